"""Which predicted links survive the decisions. A run's links and the edges in Neo4j are cut by the same rules."""

import numpy as np

from kgalign.data.arrays import Mask
from kgalign.data.clusters import connected_clusters, extended_clusters, first_members
from kgalign.data.dataset import Rows
from kgalign.match.resolver import Clustering
from kgalign.match.resolver.constraints import Constraints
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import DecisionState


def handed_over(links: ScoredPairs, graphs: Rows, decided: DecisionState) -> ScoredPairs:
    """Return the links in their order, with each entity that was split off replaced by its nearest duplicate.

    So the rest of its cluster stays together, even where the links ran through it.
    """
    ends = links.ends
    for entity, others in decided.splits():
        heir = others[0]
        if graphs[heir] == graphs[entity]:
            leads_to_others = np.isin(ends[:, ::-1], others[1:])
            ends[(ends == entity) & leads_to_others] = heir
    return ScoredPairs(ends[:, 0], ends[:, 1], links.confidences)


def survives(
    links: ScoredPairs, before: Rows, graphs: Rows, decided: DecisionState, constraints: Constraints | None = None
) -> Mask:
    """Return whether each link is still a prediction. `before` labels the clusters that the links were predicted for.

    The surest links go first, so a rejection cuts the weakest link on each chain between its two entities. A link is
    also cut if, through an acceptance, it would make duplicates that nobody predicted or accepted.
    """
    rows = np.flatnonzero(np.isin(decided.clusters, decided.clusters[links.ends]))
    ends = np.searchsorted(rows, links.ends)
    known = decided.clusters[rows]
    predicted = extended_clusters(first_members(before[rows]), ends)
    duplicates = _joined_inside_graphs(graphs[rows], predicted, known)
    rejected = np.searchsorted(rows, decided.rejected[np.isin(decided.rejected, rows).all(1)])
    constraints = constraints.among(rows) if constraints else None
    clustering = Clustering(graphs[rows].tolist(), known.tolist(), rejected, constraints, duplicates.tolist())

    is_kept: Mask = known[ends[:, 0]] != known[ends[:, 1]]
    # Of two equally sure links, the one inside a graph is cut, since fewer links follow from it.
    for position in np.lexsort((graphs[links.x] == graphs[links.y], -links.confidences)):
        smaller, larger = sorted(ends[position].tolist(), key=lambda row: len(clustering.members(row)))
        if clustering.join(larger, smaller):
            is_kept[position] = False
    return is_kept


def _joined_inside_graphs(graphs: Rows, *clusterings: Rows) -> Rows:
    """Give one label to the rows of a graph that any of the clusterings puts together."""
    rows = np.arange(len(graphs))
    links = [np.column_stack([rows, first_members(labels, graphs)]) for labels in clusterings]
    return connected_clusters(len(rows), np.concatenate(links))
