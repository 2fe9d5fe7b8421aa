"""A name without the parts that people add or leave out at will: titles, legal forms and qualifiers."""

import re
from itertools import chain
from typing import NamedTuple

from cleanco.termdata import terms_by_country, terms_by_type

from kgalign.text.words import split_words

LEADING_WORDS = frozenset(("the", "mr", "mrs", "ms", "dr", "prof", "sir"))
MAX_FORM_WORDS = 4
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$|,[^,]*$")
_LEGAL_FORMS = frozenset(
    tuple(split_words(term)) for term in chain(*terms_by_type.values(), *terms_by_country.values())
)


class CoreName(NamedTuple):
    """Each field is some of a name's words, joined with nothing between them."""

    whole: str
    """All words but a leading article or title."""
    without_form: str
    """Those, less a legal form at the end."""
    without_qualifier: str
    """Those, less also what follows the last comma or stands in brackets at the end."""


def core_name(name: str, words: list[str]) -> CoreName:
    """Return the spellings of a name that has these words."""
    unqualified = _QUALIFIER.sub("", name)
    shorter = words if unqualified == name else split_words(unqualified) or words
    whole = _without_title(words)
    return CoreName("".join(whole), "".join(_without_form(whole)), "".join(_without_form(_without_title(shorter))))


def _without_title(words: list[str]) -> list[str]:
    return words[1:] if len(words) > 1 and words[0] in LEADING_WORDS else words


def _without_form(words: list[str]) -> list[str]:
    for start in range(max(len(words) - MAX_FORM_WORDS, 1), len(words)):
        if tuple(words[start:]) in _LEGAL_FORMS:
            return words[:start]
    return words
