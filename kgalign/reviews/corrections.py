"""Telling a corrected entity from another thing that has taken its id."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import OSA

from kgalign.reviews.traits import NAME_FIELD, TYPE_FIELD, Traits, field_of
from kgalign.text.cell_reading import normalise_text

MIN_TYPO_LENGTH = 5  # Shorter names that differ in one letter are mostly two names, as Iran and Iraq are.
MIN_TWO_TYPOS_LENGTH = 16
MIN_KEPT_TO_CHANGED = 2  # A renamed entity keeps over this many fields for each that it changes.
MIN_IDENTIFYING_FIELDS = 3  # So many kept fields identify an entity without its name, if no other has their values.
_MARK = re.compile(r"\d+|\b(?:[a-z]|[ivx]+)\b")  # Numbers, Roman numerals and single letters set namesakes apart.

CountOthers = Callable[[Traits, frozenset[str]], int]
"""It counts the other entities of the former graph that have all these traits, and all these words in their name."""


class Version(NamedTuple):
    """An entity at one time."""

    name: str
    traits: Traits


@dataclass(frozen=True)
class Edit:
    """The change from one version to another. A field that only one of them has counts neither for nor against."""

    before: Version
    after: Version

    @cached_property
    def kept(self) -> Traits:
        """The values and facts of both. Whatever takes an entity's id has its type, so that does not count."""
        shared = self.before.traits & self.after.traits
        return frozenset(trait for trait in shared if field_of(trait) not in (NAME_FIELD, TYPE_FIELD))

    @cached_property
    def kept_fields(self) -> set[int]:
        return set(map(field_of, self.kept))

    @cached_property
    def changed_fields(self) -> set[int]:
        """The fields, besides the name, in which the two versions share no value."""
        in_both = set(map(field_of, self.before.traits)) & set(map(field_of, self.after.traits))
        return in_both - set(map(field_of, self.before.traits & self.after.traits)) - {NAME_FIELD}

    @property
    def keeps_name(self) -> bool:
        """Whether the two have a name, and it differs at most in letter case, punctuation and the order of words."""
        words = sorted(_words(self.before.name))
        if not words:
            return self.before.name == self.after.name != ""
        return words == sorted(_words(self.after.name))

    def is_correction(self, count_others: CountOthers) -> bool:
        """Return whether the two are one entity, on the evidence of a close name or of values that single it out."""
        kept, changed = len(self.kept_fields), len(self.changed_fields)
        if self.keeps_name or _is_typo(self.before.name, self.after.name):
            return changed <= kept
        if not kept:
            return False
        if not self.before.name and not self.after.name:
            is_enough = kept >= min(changed, MIN_IDENTIFYING_FIELDS)
            return is_enough and count_others(self.kept, frozenset()) <= max(kept - changed - 1, 0)
        if self._changes_numbers():
            return False
        words = frozenset(_words(self.before.name)) & frozenset(_words(self.after.name))
        if not words and kept < MIN_IDENTIFYING_FIELDS and len(_words(self.before.name)) > 1:
            return False
        margin = kept + bool(words) - MIN_KEPT_TO_CHANGED * changed
        # The more fields it keeps, the likelier it is that the few others with the same values are its duplicates.
        return margin > 0 and count_others(self.kept, words) < min(margin, kept)

    def _changes_numbers(self) -> bool:
        """Return whether both names have numbers and those differ, as those of two models of a product do."""
        first, second = (re.findall(r"\d+", normalise_text(version.name)) for version in (self.before, self.after))
        return bool(first and second and first != second)


def has_words(name: str, words: frozenset[str]) -> bool:
    return not words or words <= set(_words(name))


def _words(name: str) -> list[str]:
    return normalise_text(name).split()


def _is_typo(name: str, other_name: str) -> bool:
    """Return whether two names differ by one slip, or by two if they are long, and in no number or single letter."""
    first, second = normalise_text(name), normalise_text(other_name)
    length = max(len(first), len(second))
    if length < MIN_TYPO_LENGTH or _MARK.findall(first) != _MARK.findall(second):
        return False
    return OSA.distance(first, second) <= (2 if length >= MIN_TWO_TYPOS_LENGTH else 1)
