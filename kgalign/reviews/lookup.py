"""Entities and relations by what a user types: an id or a name, with or without GRAPH: before it."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import ending
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews.run_index import RunIndex

LISTED = 6


def matches(table: pd.DataFrame, text: str) -> list[int]:
    """Rows by id or name as typed. Failing that in any letter case, and then by the last part of an IRI."""
    text = text.strip()
    readings = [(table, text)]
    for graph in table["graph"].unique():
        if text.startswith(f"{graph}:"):
            readings.insert(0, (table[table["graph"] == graph], text[len(graph) + 1 :].strip()))
    for part, wanted in (reading for reading in readings if reading[1]):
        # With its graph, an id names one row, whatever others are called.
        if part is not table and (part["id"] == wanted).any():
            return list(part.index[part["id"] == wanted])
        if (found := (part["id"] == wanted) | (part["name"] == wanted)).any():
            return list(part.index[found])
    for part, wanted in (reading for reading in readings if reading[1]):
        folded = _folded(pd.Series([wanted], dtype="str"))[0]
        if (found := _folded(part["name"]) == folded).any() or (found := _folded(ending(part["id"])) == folded).any():
            return list(part.index[found])
    return []


def _folded(texts: pd.Series) -> pd.Series:
    return texts.str.normalize("NFC").str.lower()


def required(table: pd.DataFrame, text: str, kind: str = "entity") -> list[int]:
    if found := matches(table, text):
        return found
    from rapidfuzz import process, utils
    from rapidfuzz.distance import Indel

    names, scorer = table["name"].tolist(), Indel.normalized_similarity
    near = process.extract(text, names, scorer=scorer, processor=utils.default_process, limit=3, score_cutoff=0.6)
    hint = f"; the nearest are {_listed(table, ([row] for *_, row in near))}" if near else ""
    raise KgalignError(f"no {kind} has the id or name {text!r}{hint}")


def link_ends(table: pd.DataFrame, first: str, second: str, kind: str = "entity") -> tuple[int, int]:
    graphs, left, right = table["graph"], required(table, first, kind), required(table, second, kind)
    found: dict[frozenset[int], tuple[int, int]] = {}
    for x, y in product(left, right):
        if graphs[x] != graphs[y]:
            found.setdefault(frozenset((x, y)), (x, y))
            if len(found) > LISTED:
                break
    if not found:
        raise KgalignError(f"{first!r} and {second!r} are both of {graphs[left[0]]}, and a link joins two graphs")
    x, y = only(table, list(found.values()))
    return x, y


def pairs(view: RunIndex, kind: str, texts: Sequence[str]) -> list[tuple[int, int]]:
    """The link between two, or the best link of one in each other graph."""
    table = view.tables[kind]
    if len(texts) == 2:
        return [link_ends(table, texts[0], texts[1], kind)]
    first, *others = required(table, texts[0], kind)
    # Namesakes that are linked to each other are one thing.
    linked = view.partners(kind, first, None, LINK_THRESHOLD).keys() >= set(others)
    (row,) = [first] if linked else only(table, [[row] for row in (first, *others)])
    best = {view.graphs[kind][other]: other for other in reversed(view.candidates(kind, row))}
    if not best:
        raise KgalignError(f"the run has no candidate for {view.title(kind, row)}; name one to compare it with")
    return [(row, other) for _, other in sorted(best.items())]


def fact_rows(entities: pd.DataFrame, relations: pd.DataFrame, texts: Sequence[str]) -> tuple[int, int, int]:
    parts = list(zip((entities, relations, entities), texts, ("entity", "relation", "entity"), strict=True))
    found = [table["graph"].take(required(table, text, kind)) for table, text, kind in parts]
    if not (graphs := sorted(set(found[0]).intersection(*found[1:]))):
        raise KgalignError("the subject, relation and object of a fact must be of one graph")
    subjects, between, objects = (own.index[own.isin(graphs)] for own in found)
    (s,) = only(entities, [[row] for row in subjects])
    (r,), (o,) = only(relations, [[row] for row in between]), only(entities, [[row] for row in objects])
    return s, r, o


def only(table: pd.DataFrame, readings: Sequence[Sequence[int]]) -> Sequence[int]:
    if len(readings) > 1:
        listed = _listed(table, readings[:LISTED]) + ", …" * (len(readings) > LISTED)
        raise KgalignError(f"that could be {listed}; name one as GRAPH:ID")
    return readings[0]


def _listed(table: pd.DataFrame, readings: Iterable[Sequence[int]]) -> str:
    rows = (table[["graph", "id", "name"]].take(np.array(reading)).to_numpy() for reading in readings)
    return ", ".join(" with ".join(f"{graph}:{key} {name!r}" for graph, key, name in own) for own in rows)
