"""Three small real graphs from the Unicode CLDR, as Babel ships it, in three scripts and each with its own ids."""

import random
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import pandas as pd
from babel import Locale
from babel.core import get_global

from kgalign.io.tables.delimited import save_tsv

GRAPHS = ("en", "ru", "ja")
RELATIONS = {
    "official": ("official language", "официальный язык", "公用語"),
    "spoken": ("spoken language", "распространённый язык", "話される言語"),
    "currency": ("currency", "валюта", "通貨"),
    "former": ("former currency", "прежняя валюта", "旧通貨"),
    "zone": ("time zone", "часовой пояс", "標準時"),
    "script": ("written in", "письменность", "文字"),
}

Thing = tuple[str, str]  # its kind, and its CLDR code


def write_cldr(folder: Path) -> None:
    """Write the graphs as a plain folder, with all their facts and links."""
    names = {graph: _names(Locale(graph)) for graph in GRAPHS}
    facts = sorted({fact for fact in _facts() if all(fact[0] in own and fact[2] in own for own in names.values())})
    things = sorted({thing for s, _, o in facts for thing in (s, o)})
    rng = random.Random(0)

    def save(path: str, columns: list[str], rows: list[tuple[str, ...]]) -> None:
        save_tsv(pd.DataFrame(sorted(rows), columns=columns), folder / f"{path}.tsv")

    entity = {graph: {x: f"E{n}" for n, x in enumerate(rng.sample(things, len(things)))} for graph in GRAPHS}
    relation = {graph: {r: f"R{n}" for n, r in enumerate(rng.sample([*RELATIONS], len(RELATIONS)))} for graph in GRAPHS}
    for number, graph in enumerate(GRAPHS):
        e, r = entity[graph], relation[graph]
        save(f"{graph}/facts", ["subject", "relation", "object"], [(e[s], r[p], e[o]) for s, p, o in facts])
        save(f"{graph}/entities", ["id", "name"], [(e[thing], names[graph][thing]) for thing in things])
        save(f"{graph}/relations", ["id", "name"], [(r[p], words[number]) for p, words in RELATIONS.items()])
    for a, b in combinations(GRAPHS, 2):
        save(f"links/{a}-{b}", [a, b], [(entity[a][thing], entity[b][thing]) for thing in things])
        save(f"relation-links/{a}-{b}", [a, b], [(relation[a][p], relation[b][p]) for p in RELATIONS])


def _names(locale: Locale) -> dict[Thing, str]:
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
            yield ("territory", territory), "official" if use["official_status"] else "spoken", ("language", language)
            if likely := get_global("likely_subtags").get(language):
                yield ("language", language), "script", ("script", likely.split("_")[1])
    for territory, currencies in get_global("territory_currencies").items():
        for currency, _, end, tender in currencies:
            if tender:
                yield ("territory", territory), "former" if end else "currency", ("currency", currency)
    for territory, zones in get_global("territory_zones").items():
        for zone in zones:
            yield ("territory", territory), "zone", ("zone", get_global("meta_zones").get(zone, ""))
