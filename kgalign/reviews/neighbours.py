"""The facts in which two entities, or two relations, agree and differ."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import pair_codes
from kgalign.data.dataset import Rows
from kgalign.reviews.run_index import Edge, RunIndex


class SharedNeighbour(NamedTuple):
    """An edge of each of two entities. The two neighbours are the same, with this strength."""

    edge: Edge
    other_edge: Edge
    strength: float


class ComparedFacts(NamedTuple):
    """The subjects and objects of those facts of a relation whose ends both have partners in another's graph."""

    shared: Rows
    lacking: Rows


def compared_edge_rows(index: RunIndex, entity: int, other: int) -> Rows:
    """Return the edges of an entity and of its duplicates, or only its own if the other is one of those."""
    if not len(index.run.facts):
        return index.edge_rows(entity)
    duplicates = index.duplicates("entity", entity)
    return index.distinct_edge_rows(*([entity] if other in duplicates else duplicates))


def shared_neighbours(index: RunIndex, x: int, y: int) -> list[SharedNeighbour]:
    """Return, for each two neighbours that may be the same, the two facts whose relations agree best."""
    edges = compared_edge_rows(index, x, y)
    other_edges = compared_edge_rows(index, y, x)
    if not len(edges) or not len(other_edges):
        return []
    positions, partners, strengths = index.counterparts_of(edges[:, 1], index.graphs["entity"][y], linked_only=False)
    is_shared = np.isin(partners, other_edges[:, 1])
    by_neighbour = defaultdict(list)
    for other in map(Edge._make, other_edges[np.isin(other_edges[:, 1], partners)].tolist()):
        by_neighbour[other.neighbour].append(other)

    best: dict[tuple[int, int], tuple[float, SharedNeighbour]] = {}
    own_edges = map(Edge._make, edges[positions[is_shared]].tolist())
    for edge, partner, strength in zip(own_edges, partners[is_shared].tolist(), strengths[is_shared], strict=True):
        for other in by_neighbour[partner]:
            found = (index.rule_confidence(edge.role, other.role), SharedNeighbour(edge, other, float(strength)))
            best[edge.neighbour, partner] = max(found, best.get((edge.neighbour, partner), found))
    return [shared for _, shared in best.values()]


def compared_facts(index: RunIndex, x: int, y: int) -> ComparedFacts:
    """Compare the facts of the relation x with those of the relation y."""
    clusters = index.entity_clusters
    ends, other_ends = index.relation_ends(x), index.relation_ends(y)
    is_shared = np.isin(pair_codes(*clusters[ends].T), pair_codes(*clusters[other_ends].T))
    is_comparable = index.clusters_in(index.graphs["relation"][y])[clusters[ends]].all(1)
    return ComparedFacts(ends[is_shared], ends[is_comparable & ~is_shared])
