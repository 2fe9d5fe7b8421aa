"""All that is shown about one entity: its cluster, its neighbours, its merged record and the facts that it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kgalign.api.live.case_view import Named, named_entity, said_about
from kgalign.api.live.clusters import cluster_of
from kgalign.api.live.dataset import LiveDataset
from kgalign.data.dataset import Rows
from kgalign.data.node_index import Key
from kgalign.graphdb.database import Database
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.merge.record import MergedValue, merged_record
from kgalign.reviews.decisions import ACCEPT
from kgalign.reviews.explain_facts import fact_summary
from kgalign.reviews.run_index import Edge, RunIndex
from kgalign.reviews.sample import Outcome
from kgalign.reviews.side_by_side import NAME, fields_by_entity
from kgalign.reviews.verdicts import ENTITY, FACT, UNSURE, Case

MAX_MEMBERS = 100
MAX_NEIGHBOURS = 20
MAX_EDGES_TRIED = 2000
MAX_CANDIDATES = 5
MAX_FACTS = 10
MIN_FACT_CONFIDENCE = 0.2
MAX_DESCRIBING = 4  # This many values or facts describe an entity in a list.


class Listed(NamedTuple):
    entity: Named
    description: str


class Link(NamedTuple):
    """A link between two members of a cluster. It is known or accepted if it has no confidence."""

    first: Named
    second: Named
    confidence: float | None


class Connection(NamedTuple):
    """A neighbour of a cluster, with the relations that lead to it or come from it."""

    entity: Named
    relations: list[str]
    is_incoming: bool


class ProposedFact(NamedTuple):
    case: Case
    relation: str
    other: Named
    confidence: float
    reason: str


@dataclass(frozen=True)
class EntityView:
    entity: Named
    members: list[Listed]
    """The cluster, with the entity first."""
    cluster_size: int
    keys: list[int]
    """The members' keys in Neo4j."""
    links: list[Link]
    neighbours: list[Connection]
    fact_count: int
    record: dict[str, list[MergedValue]]
    candidates: list[tuple[Listed, float]]
    """The undecided pairs that fall short of a link, with their confidences."""
    splits: list[dict[str, Any]]
    """The first decision of each split that has taken this entity off."""


def listed(live: LiveDataset, database: Database, rows: list[int]) -> list[Listed]:
    """Return these entities, each with a few values or facts that tell it from its namesakes."""
    return _listed(live, live.trained.attributes(database, rows), rows)


def view_entity(live: LiveDataset, database: Database, key: Key) -> EntityView:
    trained = live.trained
    row = trained.entities.require(key)
    cluster, predicted = cluster_of(live, row)
    members = _members(row, cluster)
    candidates = _candidates(live, row, cluster)
    attributes = trained.attributes(database, [*members, *candidates])
    described = _listed(live, attributes, [*members, *candidates])
    named = {member: own.entity for member, own in zip(members, described, strict=False)}

    links = _links(live, named, predicted)
    run = replace(trained.run, attributes=attributes)
    return EntityView(
        named[row],
        described[: len(members)],
        len(cluster),
        trained.keys[members].tolist(),
        links,
        _neighbours(live, members),
        sum(len(trained.index.edge_rows(member)) for member in members),
        merged_record(run, members, trained.header.graphs, trained.header.column_rules),
        list(zip(described[len(members) :], candidates.values(), strict=True)),
        _splits(live, row),
    )


def proposed_facts(live: LiveDataset, facts: pd.DataFrame) -> list[ProposedFact]:
    """Return the likeliest of the facts that an entity may lack, less those that someone has accepted or rejected."""
    index = live.trained.index
    proposed: list[ProposedFact] = []
    likely = facts[facts["confidence"] >= MIN_FACT_CONFIDENCE]
    for s, r, o, confidence in likely[["start", "relation", "end", "confidence"]].itertuples(index=False):
        if len(proposed) < MAX_FACTS and all(own["decision"] == UNSURE for own in said_about(live, FACT, s, o, r)):
            case = Case.of(FACT, index.run.entities, s, o, index.run.relations["id"].iat[r])
            reason = fact_summary(index, s, r, o)
            proposed.append(ProposedFact(case, index.relation_caption(r), named_entity(index, o), confidence, reason))
    return proposed


def view_cluster(live: LiveDataset, database: Database, row: int) -> tuple[list[Listed], int]:
    """Return an entity and then other members of its cluster, and the size of that."""
    cluster, _ = cluster_of(live, row)
    return listed(live, database, _members(row, cluster)), len(cluster)


def _members(row: int, cluster: Rows) -> list[int]:
    return [row, *(own for own in cluster[:MAX_MEMBERS].tolist() if own != row)]


def _links(live: LiveDataset, named: dict[int, Named], predicted: ScoredPairs) -> list[Link]:
    """Return the predicted links among some members, and a star of certain ones for each known cluster."""
    scored = zip(predicted.x.tolist(), predicted.y.tolist(), predicted.confidences.tolist(), strict=True)
    links = [Link(named[x], named[y], confidence) for x, y, confidence in scored if x in named and y in named]
    firsts: dict[int, int] = {}
    for member in named:
        if (first := firsts.setdefault(live.links.known[member], member)) != member:
            links.append(Link(named[first], named[member], None))
    return links


def _splits(live: LiveDataset, row: int) -> list[dict[str, Any]]:
    decisions = live.log.decisions
    own = decisions[decisions["x"].to_numpy() == row]
    if own.empty:
        return []
    return list(own[(own["split"] != "") & (own["decision"] != ACCEPT)].drop_duplicates("split").to_dict("records"))


def _listed(live: LiveDataset, attributes: pd.DataFrame, rows: list[int]) -> list[Listed]:
    index = live.trained.index
    fields = fields_by_entity(index, attributes, rows)
    found = []
    for row in rows:
        name = " ".join(fields[row].pop(NAME, []))
        values = [own[0] for own in fields[row].values() if own[0] not in name]
        facts = [index.step(Edge(*edge)) for edge in index.edge_rows(row)[:MAX_DESCRIBING].tolist()]
        found.append(Listed(named_entity(index, row), " · ".join([*values, *facts][:MAX_DESCRIBING])))
    return found


def _candidates(live: LiveDataset, row: int, cluster: Rows) -> dict[int, float]:
    found = live.trained.index.possible_partners(ENTITY, row)
    rows = np.array(list(found), np.int64)
    outcomes = live.judgements().outcomes(np.full_like(rows, row), rows)
    kept = rows[(outcomes != Outcome.WRONG) & ~np.isin(rows, cluster)]
    return {other: found[other] for other in kept[:MAX_CANDIDATES].tolist()}


def _neighbours(live: LiveDataset, members: list[int]) -> list[Connection]:
    """Return some of a cluster's neighbours, by their relations. Neighbours that are linked count as one."""
    index = live.trained.index
    labels, _ = live.present_links()
    found: dict[tuple[int, bool], Connection] = {}
    edges = chain.from_iterable(_varied_edges(index, member) for member in members)
    for edge in islice(edges, MAX_EDGES_TRIED):
        key = (labels[edge.neighbour], bool(edge.role % 2))
        if key not in found and len(found) < MAX_NEIGHBOURS:
            found[key] = Connection(named_entity(index, edge.neighbour), [], key[1])
        if key in found and (relation := index.relation_caption(edge.role // 2)) not in found[key].relations:
            found[key].relations.append(relation)
    return sorted(found.values(), key=lambda connection: connection.relations[0])


def _varied_edges(index: RunIndex, entity: int) -> Iterator[Edge]:
    """Yield an entity's edges, one of each role in turn."""
    by_role: dict[int, list[Edge]] = {}
    for edge in map(Edge._make, index.distinct_edge_rows(entity)[:MAX_EDGES_TRIED].tolist()):
        by_role.setdefault(edge.role, []).append(edge)
    return filter(None, chain.from_iterable(zip_longest(*by_role.values())))
