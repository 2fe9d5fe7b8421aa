"""How a name sounds, roughly enough that Hammersmith and its transliteration hamasumisu sound alike."""

import re

_DIGRAPHS = {"ph": "f", "x": "ks", "th|ch|sh|ts|c(?=[eiy])|g(?=e)": "s", "(?<=[aeiou])r(?![aeiouy])": "", "ng": "n"}
_CLASSES = str.maketrans("lvpfcqgzjdm", "rbbbkkksstn", "aeiouyhw")
_REPEATS = re.compile(r"(\D)\1+")


def consonants(normalised: list[str]) -> list[str]:
    """Return each normalised name's consonants, with one letter for those that transliteration confuses."""
    text = "\n".join(normalised)
    for pattern, sound in _DIGRAPHS.items():
        text = re.sub(pattern, sound, text)
    return (
        _REPEATS.sub(r"\1", text.translate(_CLASSES).replace("\n", " \n"))
        .replace(" ", "")
        .split("\n")[: len(normalised)]
    )
