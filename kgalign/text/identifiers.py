"""The words of a name that is written as an identifier, as ontologies' are."""

import regex

# A capital begins a word after two small letters, or where it ends an acronym. So mRNA, pH and IgG stay whole.
_WORD_START = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Lu}{2})(?=\p{Lu}\p{Ll}{2})")
_POSSESSIVE = regex.compile(r"(?<=\p{L}{2})_s(?=_|$)")


def identifier_words(name: str) -> str:
    """Return `PCMember` as "PC Member", and `Peyer_s_Patch` as "Peyer's Patch"."""
    spaced = _POSSESSIVE.sub("'s", name).replace("_", " ")
    return " ".join(_WORD_START.sub(" ", spaced).split())
