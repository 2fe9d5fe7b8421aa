"""Whether two relations' names have the same words, or differ in a way that changes the meaning."""

import re
from collections import Counter
from typing import NamedTuple, Self

import regex

from kgalign.match.synonyms.lexicon import (
    ALTERNATIVES,
    ARTICLES,
    FORMS_OF_BE,
    FORMS_OF_HAVE,
    MODIFIERS,
    PARAPHRASES,
    PREPOSITIONS,
)
from kgalign.text.literals import MAX_CHARACTERS, normalise_text

MIN_STEM_LETTERS = 3

_CAMEL_CASE_GAP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+")
_INFLECTION = re.compile(r"(ed|ing|es|s|e)$")
_PARAPHRASE_GROUPS = {text: group for group, texts in enumerate(PARAPHRASES) for text in texts.split(" | ")}
_ALTERNATIVES_OF_WORD = [
    (word, group, alternative)
    for group, text in enumerate(ALTERNATIVES)
    for alternative, words in enumerate(text.split("|"))
    for word in words.split()
]


class Wording(NamedTuple):
    """A relation's name, taken apart."""

    text: str
    """The name in lower-case words, without articles and auxiliary verbs."""
    stems: Counter[str]
    """The stems of those words that are no prepositions."""
    prepositions: frozenset[str]
    voice: str
    """How the name ends or begins: "by", "of", another preposition, "has", "is", or else ""."""
    marks: frozenset[str]
    """Its modifiers and numbers."""
    alternatives: frozenset[tuple[int, int]]
    """The group and the alternative of each of its words that ALTERNATIVES lists."""

    @classmethod
    def of(cls, name: str) -> Self:
        all_words = _WORD.findall(_CAMEL_CASE_GAP.sub(" ", name[:MAX_CHARACTERS]).casefold())
        # A letter at the end, as in "part a", is no article.
        words = [word for word in all_words[:-1] if word not in ARTICLES | FORMS_OF_BE | FORMS_OF_HAVE] + all_words[-1:]
        return cls(
            text=" ".join(words),
            stems=Counter(_stem(word) for word in words if word not in PREPOSITIONS),
            prepositions=PREPOSITIONS.intersection(words),
            voice=_voice(all_words),
            marks=frozenset(word for word in words if word in MODIFIERS or word.isdigit()),
            alternatives=frozenset((group, place) for word, group, place in _ALTERNATIVES_OF_WORD if word in words),
        )


class WordComparison(NamedTuple):
    same_words: bool = False
    """The names are equal but for letter case, punctuation, articles and auxiliary verbs."""
    same_stems: bool = False
    """They differ only in inflection and order."""
    paraphrases: bool = False
    """They are in one group of PARAPHRASES."""
    narrower: bool = False
    """One has all the other's words and more, as "executive producer" has."""
    other_word: bool = False
    """They share a word, and each has one that the other lacks."""
    opposed: bool = False
    """They differ in voice, in a modifier or a number, or by two alternatives."""


def compare_words(left: Wording, right: Wording) -> WordComparison:
    if not left.text or not right.text:
        return WordComparison()
    are_listed = left.text in _PARAPHRASE_GROUPS and _PARAPHRASE_GROUPS[left.text] == _PARAPHRASE_GROUPS.get(right.text)
    have_same_words = left.text.replace(" ", "") == right.text.replace(" ", "")
    if are_listed and not have_same_words:
        return WordComparison(paraphrases=True)
    if _are_opposed(left, right):
        return WordComparison(opposed=True)
    if have_same_words:
        return WordComparison(same_words=True)
    if not left.stems & right.stems:
        return WordComparison()
    if left.stems == right.stems:
        return _compare_prepositions(left.prepositions - {"of"}, right.prepositions - {"of"})
    if left.stems < right.stems or right.stems < left.stems:
        return WordComparison(narrower=True)
    return WordComparison(other_word=True)


def word_overlap(left: Wording, right: Wording) -> float:
    """Return the Jaccard similarity of two names' stems."""
    return (left.stems & right.stems).total() / max((left.stems | right.stems).total(), 1)


def _compare_prepositions(left: frozenset[str], right: frozenset[str]) -> WordComparison:
    """Compare two names with the same stems, such as "worked at", "works at", "works in" and "worked with"."""
    if left == right or left | right == {"in", "at"}:
        return WordComparison(same_stems=True)
    return WordComparison(other_word=True) if left and right else WordComparison(narrower=True)


def _are_opposed(left: Wording, right: Wording) -> bool:
    if left.marks != right.marks:
        return True
    # A noun alone mostly names the object, and with "of" the subject, as in "parent" and "parent of".
    if left.text == f"{right.text} of" or right.text == f"{left.text} of":
        return True
    only_left = {group for group, _ in left.alternatives - right.alternatives}
    if any(group in only_left for group, _ in right.alternatives - left.alternatives):
        return True
    voices = {left.voice, right.voice}
    is_passive = voices == {"is", ""} and left.text.endswith("ed") and right.text.endswith("ed")
    is_turned = len(voices) == 2 and ("by" in voices or voices in ({"has", "of"}, {"has", "is"}, {"to", "from"}))
    return (is_passive or is_turned) and left.stems == right.stems


def _voice(words: list[str]) -> str:
    if not words:
        return ""
    if words[-1] in PREPOSITIONS:
        return words[-1]
    if words[0] in FORMS_OF_HAVE:
        return "has"
    return "is" if words[0] in FORMS_OF_BE else ""


def _stem(word: str) -> str:
    latin = normalise_text(word) if regex.match(r"\p{Latin}", word) else word
    stem = _INFLECTION.sub("", latin)
    return stem if len(stem) >= MIN_STEM_LETTERS else latin
