"""The other names by which documents call an entity. Each function lists all that its rule can make of a name."""

import re
from collections.abc import Callable
from random import Random
from typing import NamedTuple, get_args

from anyascii import anyascii

from benchmarks.extracted.kinds import Kind

SECOND_CHANGE_RATE = 0.1  # This share of the variants also differs in letter case, punctuation or spelling.
NO_VARIANT_WEIGHT = 2  # This weight goes to making no mention, so that a name with few variants gets few.
MIN_MISSPELLED_LETTERS = 6
MAX_ACRONYM_LETTERS = 6

QUALIFIER = re.compile(r"\s*\([^()]*\)$")
LEGAL_FORM = re.compile(r",? (Inc\.?|Ltd\.?|LLC|plc|Corp\.?|Corporation|Company|Co\.|Limited|S\.?A\.?|AG|GmbH)$")
NEW_LEGAL_FORMS = (" Inc.", ", Inc.", " Ltd", " LLC", " Corp.", " Co.")
GENERIC_END = re.compile(
    r" (Records|Recordings|Pictures|Studios?|Entertainment|Productions|Films|Group|Network|University|College|County"
    r"|City|Province|Prefecture|language|music|people|Football Club|A?\.?F\.?C\.?|national football team)$"
)
GENERIC_START = re.compile(r"^(A?\.?F\.?[CK]\.?|[AS]\.?[CS]\.?|Universit[yé] (of|de)|Comté de|Province (of|de)) ")
NAME_PARTICLES = ("de", "del", "der", "van", "von", "da", "di", "du", "la", "le")
# Either side of a pair may stand for the other.
ABBREVIATIONS = (
    *(("University", "Univ."), ("Université", "Univ."), ("Saint", "St."), ("Mount", "Mt."), ("Fort", "Ft.")),
    *(("International", "Int'l"), ("Institute", "Inst."), ("Association", "Assn."), ("Department", "Dept.")),
    *(("Brothers", "Bros."), ("Football Club", "FC"), ("United States", "U.S."), ("County", "Co."), ("and", "&")),
    *(("Corporation", "Corp."), ("Television", "TV"), ("II", "2"), ("III", "3"), ("Junior", "Jr.")),
)
NICKNAMES = (
    *(("Robert", "Bob"), ("William", "Bill"), ("James", "Jim"), ("Michael", "Mike"), ("Thomas", "Tom")),
    *(("David", "Dave"), ("Christopher", "Chris"), ("Daniel", "Dan"), ("Richard", "Rick"), ("Joseph", "Joe")),
    *(("Steven", "Steve"), ("Anthony", "Tony"), ("Edward", "Ed"), ("Matthew", "Matt"), ("Andrew", "Andy")),
    *(("Elizabeth", "Liz"), ("Katherine", "Kate"), ("Jennifer", "Jenny"), ("Margaret", "Maggie"), ("Susan", "Sue")),
)
RESPELLINGS = (
    *((r"ph", "f"), (r"([b-df-hj-np-tv-z])\1", r"\1"), (r"our\b", "or"), (r"tre\b", "ter"), (r"iz", "is")),
    *((r"(?<=[^aeiou ])y", "i"), (r"ie\b", "y"), (r"ck", "k"), (r"c(?=[aou])", "k"), (r"ov\b", "off")),
    *((r"son\b", "sen"), (r"\bMc", "Mac"), (r"ü", "ue"), (r"ö", "oe"), (r"(?<=[aeiou])([lnt])(?=[aeiou])", r"\1\1")),
)


def bare(name: str) -> str:
    """Return the name without a qualifier in brackets at its end."""
    return QUALIFIER.sub("", name) or name


def without_qualifier(name: str) -> list[str]:
    return [bare(name)]


def without_region(name: str) -> list[str]:
    return [bare(name).partition(", ")[0]]


def without_subtitle(name: str) -> list[str]:
    return [re.split(r" ?: ", bare(name))[0]]


def without_generic_word(name: str) -> list[str]:
    return [pattern.sub("", bare(name)) for pattern in (GENERIC_END, GENERIC_START) if pattern.search(bare(name))]


def acronyms(name: str, min_letters: int = 3) -> list[str]:
    words = re.split(r"[ -]", LEGAL_FORM.sub("", bare(name)).removeprefix("The "))
    letters = [word[0] for word in words if word[:1].isupper()]
    is_plain = all(word.isalpha() and not word.isupper() for word in words)
    if not is_plain or not min_letters <= len(letters) <= MAX_ACRONYM_LETTERS:
        return []
    return ["".join(letters), ".".join(letters) + "."]


def short_acronyms(name: str) -> list[str]:
    return [] if acronyms(name) else acronyms(name, min_letters=2)


def surname_alone(name: str) -> list[str]:
    given, surname = _given_names_and_surname(name)
    return [surname] if given else []


def with_initials(name: str) -> list[str]:
    given, surname = _given_names_and_surname(name)
    if not given:
        return []
    initials = [f"{word[0]}." for word in given]
    return [f"{initials[0]} {surname}", f"{' '.join(initials)} {surname}", f"{''.join(initials)} {surname}"]


def without_middle_names(name: str) -> list[str]:
    given, surname = _given_names_and_surname(name)
    return [f"{given[0]} {surname}"] if len(given) > 1 else []


def surname_first(name: str) -> list[str]:
    given, surname = _given_names_and_surname(name)
    return [f"{surname}, {' '.join(given)}"] if given else []


def with_nickname(name: str) -> list[str]:
    return _swapped(bare(name), NICKNAMES)


def abbreviated(name: str) -> list[str]:
    return _swapped(bare(name), ABBREVIATIONS)


def reordered(name: str) -> list[str]:
    found = re.fullmatch(r"(University|Republic|Kingdom|Province|Bank|Battle) of ([\w ]+)", bare(name))
    return [f"{found[2]} {found[1]}"] if found else []


def other_legal_form(name: str) -> list[str]:
    stem = LEGAL_FORM.sub("", bare(name))
    return [stem + form for form in NEW_LEGAL_FORMS] if stem == bare(name) else [stem]


def with_article(name: str) -> list[str]:
    has_article = re.match(r"(The|An?|Les?|La) |L'", name)
    return [] if has_article or " " not in bare(name) else [f"The {bare(name)}", f"the {bare(name)}"]


def without_article(name: str) -> list[str]:
    return [bare(name).removeprefix("The ")] if name.startswith("The ") else []


def other_case(name: str) -> list[str]:
    return [bare(name).upper(), bare(name).lower(), bare(name).title()]


def other_punctuation(name: str) -> list[str]:
    name = bare(name)
    changed = [anyascii(name), name.replace("-", " "), re.sub(r"[.,:'!]", "", name)]
    return [other for other in changed if other != name]


def respelled(name: str) -> list[str]:
    name = bare(name)
    if len(name) < MIN_MISSPELLED_LETTERS:
        return []
    return [re.sub(old, new, name, count=1) for old, new in RESPELLINGS if re.search(old, name)]


def mistyped(name: str) -> list[str]:
    """Return the name with one letter dropped, or with two swapped, inside a word."""
    name = bare(name)
    if len(name) < MIN_MISSPELLED_LETTERS:
        return []
    places = [found.start() for found in re.finditer(r"(?<=\w\w)[a-z](?=[a-z])", name)]
    dropped = [name[:place] + name[place + 1 :] for place in places]
    swapped = [name[:place] + name[place + 1] + name[place] + name[place + 2 :] for place in places]
    return dropped + swapped


class Rule(NamedTuple):
    variants: Callable[[str], list[str]]
    weight: float
    kinds: tuple[Kind, ...] = get_args(Kind)


SURFACE_RULES = (Rule(other_case, 0.6), Rule(other_punctuation, 2), Rule(respelled, 0.4), Rule(mistyped, 0.15))
RULES = (
    *SURFACE_RULES,
    Rule(without_qualifier, 5),
    Rule(without_region, 4, ("place", "organisation")),
    Rule(without_subtitle, 1, ("other",)),
    Rule(without_generic_word, 3, ("company", "organisation", "place", "other")),
    Rule(acronyms, 10, ("company", "organisation")),
    Rule(acronyms, 2, ("place", "other")),
    Rule(short_acronyms, 1, ("company", "organisation", "place")),
    Rule(surname_alone, 2.5, ("person",)),
    Rule(with_initials, 2.5, ("person",)),
    Rule(without_middle_names, 3, ("person",)),
    Rule(surname_first, 0.5, ("person",)),
    Rule(with_nickname, 1.5, ("person",)),
    Rule(abbreviated, 2),
    Rule(reordered, 1),
    Rule(other_legal_form, 4, ("company",)),
    Rule(with_article, 1, ("company", "organisation")),
    Rule(without_article, 3),
)


class Mention(NamedTuple):
    name: str
    rule: str
    """The name of the rule that made it, for the analysis of errors."""


def draw_variant(name: str, kind: Kind, taken: set[str], rng: Random) -> Mention | None:
    """Return a mention whose name is not yet `taken`, or by chance none. `taken` holds the name itself."""
    mention = _draw(name, [rule for rule in RULES if kind in rule.kinds], taken, NO_VARIANT_WEIGHT, rng)
    if mention and rng.random() < SECOND_CHANGE_RATE:
        second = _draw(mention.name, list(SURFACE_RULES), taken | {mention.name}, 0, rng)
        if second:
            return Mention(second.name, f"{mention.rule}+{second.rule}")
    return mention


def _draw(name: str, rules: list[Rule], taken: set[str], no_variant_weight: float, rng: Random) -> Mention | None:
    options: list[Mention | None] = [None]
    weights = [no_variant_weight]
    for rule in rules:
        if new := [variant for variant in rule.variants(name) if variant.strip() and variant not in taken]:
            options.append(Mention(rng.choice(new), rule.variants.__name__))
            weights.append(rule.weight)
    return rng.choices(options, weights)[0] if any(weights) else None


def _given_names_and_surname(name: str) -> tuple[list[str], str]:
    """Split a person's name. There are no given names where it does not look like given names and a surname."""
    words = re.sub(r",? [JS]r\.$", "", bare(name)).split()
    start = next((place for place, word in enumerate(words) if word in NAME_PARTICLES), len(words) - 1)
    given = words[:start]
    surname = " ".join(words[start:])
    is_plain = all(word[0].isupper() for word in given) and not surname.isupper() and "," not in name
    return given if is_plain else [], surname


def _swapped(name: str, pairs: tuple[tuple[str, str], ...]) -> list[str]:
    """Return the name with one side of a pair in place of the other, for each side that it holds as whole words."""
    padded = f" {name} "
    swaps = [swap for pair in pairs for swap in (pair, pair[::-1])]
    return [padded.replace(f" {old} ", f" {new} ", 1).strip() for old, new in swaps if f" {old} " in padded]
