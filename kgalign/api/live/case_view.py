"""All that a reviewer is shown about one case."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kgalign.api.live.dataset import LiveDataset
from kgalign.data.arrays import unordered_pair_codes
from kgalign.graphdb.database import Database
from kgalign.reviews.case_table import facts_side_by_side
from kgalign.reviews.explain_facts import fact_reasons
from kgalign.reviews.neighbours import compared_facts
from kgalign.reviews.reasons import Waterfall, link_reasons, waterfall
from kgalign.reviews.run_index import Edge, RunIndex
from kgalign.reviews.sample import Outcome
from kgalign.reviews.side_by_side import FieldRow, Fields, fields_by_entity, lined_up
from kgalign.reviews.verdicts import ENTITY, FACT, RELATION, Case
from kgalign.reviews.wording import Reason, fact, quoted

MAX_NEIGHBOURS = 8
MAX_DUPLICATES = 5
MAX_EXAMPLES = 5


class Named(NamedTuple):
    """An entity or a relation. Its caption is its name, or else its id."""

    graph: str
    id: str
    caption: str


class Neighbour(NamedTuple):
    role: str
    entity: Named
    is_shared: bool = False


class Side(NamedTuple):
    """One end of a case."""

    named: Named
    fields: Fields
    neighbours: list[Neighbour]
    fact_count: int
    duplicates: list[Named]


@dataclass(frozen=True)
class CaseView:
    case: Case
    sides: list[Side]
    confidence: float | None
    reasons: list[Reason]
    said: list[dict[str, Any]]
    """The decisions and verdicts about this very case."""
    outcome: Outcome = Outcome.OPEN
    """What those, or any other decisions and known links, make of a link."""
    waterfall: Waterfall | None = None
    rows: list[FieldRow] = field(default_factory=list)
    """The fields of two entities that may be the same."""
    relation: str = ""
    """The caption of a fact's relation."""
    examples: dict[str, tuple[int, list[tuple[Named, Named]]]] = field(default_factory=dict)
    """For two relations, the number of facts that are "shared" and "lacking", and the ends of a few."""


def named_entity(index: RunIndex, row: int) -> Named:
    return Named(index.graphs[ENTITY][row], index.run.entities["id"].array[row], index.caption(row))


def view_case(live: LiveDataset, database: Database, case: Case) -> CaseView:
    views = {ENTITY: _view_entities, RELATION: _view_relations, FACT: _view_fact}
    return views[case.kind](live, database, case)


def case_in_words(live: LiveDataset, case: Case) -> str:
    """Return what a case claims, in a few words."""
    trained = live.trained
    if case.kind == RELATION:
        return " = ".join(quoted(trained.index.relation_caption(row)) for row in case.rows(trained.relations))
    first, second = map(trained.index.caption, case.rows(trained.entities))
    if case.kind == ENTITY:
        return f"{quoted(first)} = {quoted(second)}"
    return quoted(fact(first, trained.index.relation_caption(case.relation_row(trained.relations)), second))


def side_of(live: LiveDataset, database: Database, row: int) -> Side:
    """Return one entity with its values and some of its facts."""
    index = live.trained.index
    fields = fields_by_entity(index, live.trained.attributes(database, [row]), [row], with_names=False)
    edges = list(map(Edge._make, index.distinct_edge_rows(row)[:MAX_NEIGHBOURS].tolist()))
    return _side(index, row, fields[row], edges, 0, [])


def said_about(live: LiveDataset, kind: str, x: int, y: int, relation: int = -1) -> list[dict[str, Any]]:
    """Return the decisions that count and the verdicts about one case, the oldest first."""
    found = []
    for table in (live.verdicts(kind), *([live.log.decisions] if kind == ENTITY else [])):
        own_x, own_y = table["x"].to_numpy(), table["y"].to_numpy()
        is_about = (own_x == x) & (own_y == y)
        if kind == FACT:
            is_about &= table["r"].to_numpy() == relation
        else:
            is_about |= (own_x == y) & (own_y == x)
        if is_about.any():
            found += table[is_about].to_dict("records")
    counting = [own for own in found if not live.links.suspended.get(own["pair"])]
    return sorted(counting, key=lambda own: own["moment"])


def _view_entities(live: LiveDataset, database: Database, case: Case) -> CaseView:
    index = live.trained.index
    x, y = case.rows(live.trained.entities)
    fields = fields_by_entity(index, live.trained.attributes(database, [x, y]), [x, y])
    *edges, shared = facts_side_by_side(index, x, y, MAX_NEIGHBOURS)
    sides = [
        _side(index, row, fields[row], own, shared, _duplicates(live, row, other))
        for row, other, own in zip((x, y), (y, x), edges, strict=True)
    ]
    return CaseView(
        case,
        sides,
        index.strength(ENTITY, x, y) or 0.0,
        link_reasons(index, ENTITY, x, y),
        said_about(live, ENTITY, x, y),
        _outcome(live, ENTITY, x, y),
        waterfall(index, ENTITY, x, y),
        rows=lined_up(index, x, y, fields),
    )


def _view_relations(live: LiveDataset, database: Database, case: Case) -> CaseView:
    index = live.trained.index
    x, y = case.rows(live.trained.relations)
    sides = [
        Side(Named(*end, index.relation_caption(row)), {}, [], len(index.relation_ends(row)), [])
        for row, end in zip((x, y), case.ends, strict=True)
    ]
    compared = compared_facts(index, x, y)._asdict() | {
        "first": index.relation_ends(x),
        "other": index.relation_ends(y),
    }
    examples = {
        title: (
            len(ends),
            [(named_entity(index, s), named_entity(index, o)) for s, o in ends[:MAX_EXAMPLES].tolist()],
        )
        for title, ends in compared.items()
    }
    return CaseView(
        case,
        sides,
        index.strength(RELATION, x, y) or 0.0,
        link_reasons(index, RELATION, x, y),
        said_about(live, RELATION, x, y),
        _outcome(live, RELATION, x, y),
        waterfall(index, RELATION, x, y),
        examples=examples,
    )


def _view_fact(live: LiveDataset, database: Database, case: Case) -> CaseView:
    index = live.trained.index
    s, o = case.rows(live.trained.entities)
    r = case.relation_row(live.trained.relations)
    sides = [side_of(live, database, row) for row in (s, o)]
    said = said_about(live, FACT, s, o, r)
    reasons = fact_reasons(index, s, r, o)
    return CaseView(case, sides, _fact_confidence(live, s, r, o), reasons, said, relation=index.relation_caption(r))


def _fact_confidence(live: LiveDataset, s: int, r: int, o: int) -> float | None:
    """Return a fact's confidence if it is one of the run's cases, and those have been found."""
    if (cases := live.facts.cases.latest) is None:
        return None
    confidences = cases.confidences[(cases.facts == [s, r, o]).all(1) & ~np.isnan(cases.confidences)]
    return float(confidences[0]) if len(confidences) else None


def _side(index: RunIndex, row: int, fields: Fields, edges: list[Edge], shared: int, duplicates: list[int]) -> Side:
    neighbours = [
        Neighbour(index.role(edge.role), named_entity(index, edge.neighbour), position < shared)
        for position, edge in enumerate(edges)
    ]
    others = [named_entity(index, other) for other in duplicates]
    return Side(named_entity(index, row), fields, neighbours, len(index.edge_rows(row)), others)


def _duplicates(live: LiveDataset, row: int, other: int) -> list[int]:
    """Return an entity's nearest duplicates, but for the other entity and any that a decision has parted from it."""
    rows = np.array([own for own in live.trained.index.duplicates(ENTITY, row)[1:] if own != other], np.int64)
    is_rejected = np.isin(unordered_pair_codes(np.full_like(rows, row), rows), live.links.rejected)
    return list(rows[~is_rejected][:MAX_DUPLICATES].tolist())


def _outcome(live: LiveDataset, kind: str, x: int, y: int) -> Outcome:
    return Outcome(live.judgements(kind).outcomes(np.array([x]), np.array([y]))[0])
