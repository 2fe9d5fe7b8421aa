"""A name without the parts that people add or leave out at will: titles, legal forms and qualifiers."""

import re
from itertools import chain
from typing import NamedTuple

from cleanco.termdata import terms_by_country, terms_by_type

from kgalign.text.words import split_words

TITLES = frozenset(("mr", "mrs", "ms", "dr", "prof", "sir"))
MAX_FORM_WORDS = 4
# Any other two letters at the end of a name are more often a model or a syllable, as in iPhone SE.
SHORT_FORMS = frozenset(("ab", "ag", "bv", "co", "kg", "lp", "nv", "oy", "sa"))

_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$|,[^,]*$")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d) (?=\d)")
_LEGAL_FORMS = frozenset(
    tuple(words)
    for words in map(split_words, chain(*terms_by_type.values(), *terms_by_country.values()))
    if len("".join(words)) > 2 or "".join(words) in SHORT_FORMS
)


class CoreName(NamedTuple):
    """Each field is some of a name's words, with no spaces between them."""

    title: str
    whole: str
    """All words but a leading article or title."""
    without_form: str
    """Those, less a legal form at the end."""
    without_qualifier: str
    """Those, less also what follows the last comma or stands in brackets at the end."""


def core_name(name: str, words: list[str]) -> CoreName:
    """Return the spellings of a name that has these words."""
    unqualified = _QUALIFIER.sub("", name)
    unqualified_words = words if unqualified == name else split_words(unqualified) or words
    whole = _without_leading_word(words)
    return CoreName(
        title=words[0] if len(whole) < len(words) and words[0] in TITLES else "",
        whole=_joined(whole),
        without_form=_joined(_without_form(whole)),
        without_qualifier=_joined(_without_form(_without_leading_word(unqualified_words))),
    )


def _joined(words: list[str]) -> str:
    return _BETWEEN_NUMBERS.sub("_", " ".join(words)).replace(" ", "")


def _without_leading_word(words: list[str]) -> list[str]:
    return words[1:] if len(words) > 1 and (words[0] in TITLES or words[0] == "the") else words


def _without_form(words: list[str]) -> list[str]:
    for start in range(max(len(words) - MAX_FORM_WORDS, 1), len(words)):
        if tuple(words[start:]) in _LEGAL_FORMS:
            return words[:start]
    return words
