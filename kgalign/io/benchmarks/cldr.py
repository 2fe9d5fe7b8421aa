"""Three small real graphs from the Unicode CLDR, as Babel ships it, in three scripts and each with its own ids."""

import random
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import TypeVar

import pandas as pd
from babel import Locale
from babel.core import get_global

from kgalign.io.parts import FACT_COLUMNS
from kgalign.io.tables.delimited import save_tsv

GRAPHS = ("en", "ru", "ja")
# Each relation has a name in the language of each graph.
RELATIONS = {
    "official": ("official language", "официальный язык", "公用語"),
    "spoken": ("spoken language", "распространённый язык", "話される言語"),
    "currency": ("currency", "валюта", "通貨"),
    "former": ("former currency", "прежняя валюта", "旧通貨"),
    "zone": ("time zone", "часовой пояс", "標準時"),
    "script": ("written in", "письменность", "文字"),
}

T = TypeVar("T")
Thing = tuple[str, str]
"""A thing's kind, and its CLDR code."""


def write_cldr(folder: Path) -> None:
    """Write the graphs as a plain folder, with all their facts and links."""
    names = {graph: _names(Locale(graph)) for graph in GRAPHS}
    named_everywhere = set.intersection(*(set(own) for own in names.values()))
    facts = sorted({(s, r, o) for s, r, o in _facts() if s in named_everywhere and o in named_everywhere})
    things = sorted({thing for s, _, o in facts for thing in (s, o)})
    rng = random.Random(0)
    entity_ids = {graph: _shuffled_ids(things, "E", rng) for graph in GRAPHS}
    relation_ids = {graph: _shuffled_ids(list(RELATIONS), "R", rng) for graph in GRAPHS}

    def save(path: str, columns: Sequence[str], rows: list[tuple[str, ...]]) -> None:
        save_tsv(pd.DataFrame(sorted(rows), columns=list(columns)), folder / f"{path}.tsv")

    for number, graph in enumerate(GRAPHS):
        entity = entity_ids[graph]
        relation = relation_ids[graph]
        save(f"{graph}/facts", FACT_COLUMNS, [(entity[s], relation[r], entity[o]) for s, r, o in facts])
        save(f"{graph}/entities", ["id", "name"], [(entity[thing], names[graph][thing]) for thing in things])
        save(f"{graph}/relations", ["id", "name"], [(relation[r], words[number]) for r, words in RELATIONS.items()])
    for a, b in combinations(GRAPHS, 2):
        save(f"links/{a}-{b}", [a, b], [(entity_ids[a][thing], entity_ids[b][thing]) for thing in things])
        save(f"relation-links/{a}-{b}", [a, b], [(relation_ids[a][r], relation_ids[b][r]) for r in RELATIONS])


def _shuffled_ids(items: Sequence[T], prefix: str, rng: random.Random) -> dict[T, str]:
    """Number the items in a random order, so that their ids give no link away."""
    return {item: f"{prefix}{number}" for number, item in enumerate(rng.sample(items, len(items)))}


def _names(locale: Locale) -> dict[Thing, str]:
    """Return what one language calls each thing."""
    zones = {code: forms["long"].get("standard") for code, forms in locale.meta_zones.items() if "long" in forms}
    kinds = {
        "territory": locale.territories,
        "language": locale.languages,
        "currency": locale.currencies,
        "script": locale.scripts,
        "zone": zones,
    }
    return {(kind, code): name for kind, names in kinds.items() for code, name in names.items() if name}


def _facts() -> Iterator[tuple[Thing, str, Thing]]:
    for territory, languages in get_global("territory_languages").items():
        for language, use in languages.items():
            relation = "official" if use["official_status"] else "spoken"
            yield ("territory", territory), relation, ("language", language)
            if likely := get_global("likely_subtags").get(language):
                yield ("language", language), "script", ("script", likely.split("_")[1])
    for territory, currencies in get_global("territory_currencies").items():
        for currency, _, end_date, is_tender in currencies:
            if is_tender:
                relation = "former" if end_date else "currency"
                yield ("territory", territory), relation, ("currency", currency)
    for territory, zones in get_global("territory_zones").items():
        for zone in zones:
            yield ("territory", territory), "zone", ("zone", get_global("meta_zones").get(zone, ""))
