"""Words with a meaning of their own: numerals, colours, metric units, and the minor words of a name."""

import re

# An acronym may leave these words out.
MINOR_WORDS = (
    *("of", "and", "the", "for", "in", "on", "at", "de", "del", "della", "des", "di", "du", "la", "le", "les", "et"),
    *("y", "e", "da", "do", "dos", "und", "fur", "der", "die", "von", "van", "voor", "en"),
)
# A name of these words alone fills a gap.
FILLER_WORDS = frozenset(
    (
        *("unknown", "anonymous", "none", "null", "na", "n", "a", "no", "not", "name", "given"),
        *("test", "dummy", "sample", "user", "customer", "client", "guest", "walk", "walkin", "in"),
    )
)
COLOURS = (
    *("black", "white", "red", "green", "blue", "yellow", "orange", "pink", "purple", "brown", "silver", "gold"),
    *("grey", "gray"),
)
# Any word may follow a number in free text, so only these few are taken for units that can be converted.
METRIC_UNITS = {
    **{"mcg": ("g", 1e-6), "mg": ("g", 1e-3), "g": ("g", 1), "kg": ("g", 1e3)},
    **{"ml": ("l", 1e-3), "cl": ("l", 1e-2), "l": ("l", 1)},
    **{"mm": ("m", 1e-3), "cm": ("m", 1e-2), "m": ("m", 1), "km": ("m", 1e3)},
    **{"mb": ("gb", 1e-3), "gb": ("gb", 1), "tb": ("gb", 1e3)},
}
_COUNTING = (
    "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
)
# I, V and X stay letters, since they may be initials.
NUMERALS = {word: str(number) for words in _COUNTING for number, word in enumerate(words.split(), 1) if len(word) > 1}


def quantity(number: str, unit: str) -> str:
    """Return one text for all ways to give a quantity in metric units, or "" if these two words are no such thing."""
    if unit not in METRIC_UNITS or not re.fullmatch(r"-?\d+(\.\d+)?", number):
        return ""
    base, factor = METRIC_UNITS[unit]
    return f"{float(number) * factor:.9g} {base}"
