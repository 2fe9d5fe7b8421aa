"""Finding entities and relations by what a user types: an id or a name, with or without GRAPH: before it."""

from collections.abc import Sequence
from itertools import islice, product

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.vocabulary import ending
from kgalign.reviews.run_index import RunIndex

MAX_LISTED = 6  # An error lists this many of the things that a text may mean.
MAX_SUGGESTIONS = 3  # For a text that means nothing, it suggests this many names.
MIN_SUGGESTED_SIMILARITY = 0.6
MAX_EXPLAINED = 5  # Of an entity's partners, this many are explained, besides the best in each graph.


def find_rows(table: pd.DataFrame, text: str) -> list[int]:
    """Return the rows with this id or name. Failing that, try any letter case, and then the last part of an IRI."""
    searches = _searches(table, text.strip())
    for part, wanted in searches:
        has_id = part["id"] == wanted
        # With its graph, an id names one row, whatever others are called.
        if part is not table and has_id.any():
            return list(part.index[has_id])
        found = has_id | (part["name"] == wanted)
        if found.any():
            return list(part.index[found])
    for part, wanted in searches:
        folded = _folded(pd.Series([wanted], dtype="str"))[0]
        found = _folded(part["name"]) == folded
        if not found.any():
            found = _folded(ending(part["id"])) == folded
        if found.any():
            return list(part.index[found])
    return []


def _searches(table: pd.DataFrame, text: str) -> list[tuple[pd.DataFrame, str]]:
    """Return the ways to read a text, each as the rows to search and what to look for. Those with a graph go first."""
    searches = [(table, text)]
    for graph in table["graph"].unique():
        prefix = f"{graph}:"
        if text.startswith(prefix):
            searches.insert(0, (table[table["graph"] == graph], text.removeprefix(prefix).strip()))
    return [(part, wanted) for part, wanted in searches if wanted]


def _folded(texts: pd.Series) -> pd.Series:
    return texts.str.normalize("NFC").str.lower()


def require_rows(table: pd.DataFrame, text: str, kind: str) -> list[int]:
    """Return what `find_rows` finds, or raise an error that suggests similar names."""
    if rows := find_rows(table, text):
        return rows
    from rapidfuzz import process, utils
    from rapidfuzz.distance import Indel

    nearest = process.extract(
        text,
        table["name"].tolist(),
        scorer=Indel.normalized_similarity,
        processor=utils.default_process,
        limit=MAX_SUGGESTIONS,
        score_cutoff=MIN_SUGGESTED_SIMILARITY,
    )
    hint = f"; the nearest are {_listed(table, [[row] for _, _, row in nearest])}" if nearest else ""
    raise KgalignError(f"no {kind} has the id or name {text!r}{hint}")


def one_row(table: pd.DataFrame, text: str, kind: str = "entity") -> int:
    """Return the one row that a text can mean."""
    rows = require_rows(table, text, kind)
    _require_one(table, [[row] for row in rows])
    return rows[0]


def link_ends(table: pd.DataFrame, first: str, second: str, kind: str = "entity") -> tuple[int, int]:
    """Return the one pair of rows that two texts can mean as a link. One across graphs goes before one inside."""
    graphs = table["graph"]
    first_rows = require_rows(table, first, kind)
    second_rows = require_rows(table, second, kind)
    is_inside = graphs.take(first_rows + second_rows).nunique() == 1
    pairs: dict[frozenset[int], tuple[int, int]] = {}
    for x, y in product(first_rows, second_rows):
        if x != y and (is_inside or graphs[x] != graphs[y]):
            pairs.setdefault(frozenset((x, y)), (x, y))
            if len(pairs) > MAX_LISTED:
                break
    if not pairs:
        raise KgalignError(f"{first!r} and {second!r} are one and the same {kind}, and a link joins two")
    _require_one(table, list(pairs.values()))
    return next(iter(pairs.values()))


def rows_of_one_thing(index: RunIndex, kind: str, text: str) -> list[int]:
    """Return the rows that a text names. If they are several, they must be linked to each other."""
    table = index.tables[kind]
    rows = require_rows(table, text, kind)
    if not index.partners(kind, rows[0]).keys() >= set(rows[1:]):
        _require_one(table, [[row] for row in rows])
    return rows


def links_to_explain(index: RunIndex, kind: str, texts: Sequence[str]) -> list[tuple[int, int]]:
    """Return the link that two texts name. For one text, return its best links, and its best candidate in each graph.

    A mere candidate in its own graph is left out if another graph has one.
    """
    table = index.tables[kind]
    if len(texts) == 2:
        return [link_ends(table, texts[0], texts[1], kind)]
    row, *namesakes = rows_of_one_thing(index, kind, texts[0])
    partners = index.partners(kind, row)
    if namesakes:
        listed = _listed_in_short(table, [[each] for each in (row, *namesakes)])
        log.warning("That could be %s, which are linked. This explains the first; name another as GRAPH:ID", listed)
    graphs = index.graphs[kind]
    best_by_graph = {graphs[other]: other for other in reversed(index.candidates(kind, row))}
    if not best_by_graph:
        raise KgalignError(f"the run has no candidate for {index.title(kind, row)}; name one to compare it with")
    if len(best_by_graph) > 1 and best_by_graph.get(graphs[row]) not in partners:
        best_by_graph.pop(graphs[row], None)
    others = dict.fromkeys([*best_by_graph.values(), *islice(partners, MAX_EXPLAINED)])
    return [(row, other) for other in sorted(others, key=graphs.__getitem__)]


def fact_rows(entities: pd.DataFrame, relations: pd.DataFrame, texts: Sequence[str]) -> tuple[int, int, int]:
    """Return the rows of the subject, relation and object that three texts name in one graph."""
    subjects = entities["graph"].take(require_rows(entities, texts[0], "entity"))
    predicates = relations["graph"].take(require_rows(relations, texts[1], "relation"))
    objects = entities["graph"].take(require_rows(entities, texts[2], "entity"))
    common_graphs = set(subjects) & set(predicates) & set(objects)
    if not common_graphs:
        raise KgalignError("the subject, relation and object of a fact must be of one graph")

    def only_row(table: pd.DataFrame, graph_by_row: pd.Series) -> int:
        rows = graph_by_row.index[graph_by_row.isin(common_graphs)]
        _require_one(table, [[row] for row in rows])
        return int(rows[0])

    return only_row(entities, subjects), only_row(relations, predicates), only_row(entities, objects)


def _require_one(table: pd.DataFrame, meanings: Sequence[Sequence[int]]) -> None:
    """Raise an error if a text has several meanings, each of which is one row or a pair of rows."""
    if len(meanings) > 1:
        raise KgalignError(f"that could be {_listed_in_short(table, meanings)}; name one as GRAPH:ID")


def _listed_in_short(table: pd.DataFrame, meanings: Sequence[Sequence[int]]) -> str:
    more = ", …" if len(meanings) > MAX_LISTED else ""
    return _listed(table, meanings[:MAX_LISTED]) + more


def _listed(table: pd.DataFrame, meanings: Sequence[Sequence[int]]) -> str:
    texts = []
    for rows in meanings:
        cells = table[["graph", "id", "name"]].take(np.array(rows)).to_numpy()
        texts.append(" with ".join(f"{graph}:{entity_id} {name!r}" for graph, entity_id, name in cells))
    return ", ".join(texts)
