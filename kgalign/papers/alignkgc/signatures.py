"""The overlap of relations' SO-signatures under any entity links, known or found (AlignKGC, eq. 6 and section 5.3)."""

from itertools import combinations

import numpy as np
import pandas as pd

from kgalign.data.arrays import nonzeros, same_cluster_matrix
from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import Rows, no_rows
from kgalign.data.parameters.completion import ProposalParameters
from kgalign.data.parameters.matching import NeighbourParameters
from kgalign.match.adjacency import Adjacency
from kgalign.match.overlap import FactOverlap

CERTAIN_LINKS = NeighbourParameters(max_partners=1)  # Each cluster is one node in each graph, linked with certainty.


def implications(facts: Rows, graphs: Rows, known: Rows, links: Rows, parameters: ProposalParameters) -> pd.DataFrame:
    """Return the `overlaps` that are worth writing. `score` is the belief in start ⇒ end, and `converse` the reverse.

    Eq. 6 divides by all of a relation's pairs. A pair with an end that the other graph lacks speaks neither for nor
    against, and is left out here.
    """
    table = overlaps(facts, graphs, known, links)
    table["score"] = (table["shared"] / table.pop("comparable")).round(6)
    converses = table.drop(columns="shared").rename(columns={"start": "end", "end": "start", "score": "converse"})
    is_strong = (table["shared"] >= parameters.min_shared_pairs) & (table["score"] >= parameters.min_implication)
    return table[is_strong].merge(converses, on=["start", "end"])


def overlaps(facts: Rows, graphs: Rows, known: Rows, links: Rows) -> pd.DataFrame:
    """Return a row for each two relations of different graphs that share an SO pair, in both directions.

    `graphs` and `known` are each entity's graph and cluster, and `links` (n, 2) further pairs of entities. The columns
    are `start`, `end`, `shared`, and `comparable`: the start's pairs whose ends both have a partner in the end's graph.
    """
    found = [no_rows(4)]
    for a, b in combinations(np.unique(graphs), 2):
        # Only this pair's links count, since a chain through other graphs could join two entities of one graph.
        clusters = extended_clusters(known, links[np.isin(graphs[links], (a, b)).all(1)])
        is_in_both = np.isin(clusters, clusters[graphs == a]) & np.isin(clusters, clusters[graphs == b])
        comparable = facts[np.isin(graphs[facts[:, 0]], (a, b)) & is_in_both[facts[:, ::2]].all(1)]
        if len(comparable):
            found.append(_overlaps_of_two_graphs(comparable, clusters, (graphs == b).astype(np.int64)))
    return pd.DataFrame(np.concatenate(found), columns=["start", "end", "shared", "comparable"])


def _overlaps_of_two_graphs(facts: Rows, clusters: Rows, sides: Rows) -> Rows:
    """Return the rows of `overlaps` for facts whose ends are all in both graphs. `sides` is 0 or 1 for each entity."""
    subjects, relations, objects = facts.T
    _, ends = np.unique(np.r_[2 * clusters[subjects], 2 * clusters[objects] + 1], return_inverse=True)
    # In each graph, a cluster is one node as a subject and another as an object. So a fact from an entity to itself is
    # no loop, which an Adjacency would leave out, and no relation overlaps with the inverse of another.
    subject_nodes, object_nodes = 2 * ends.reshape(2, -1) + sides[subjects]
    node_ends, node_sides = np.divmod(np.arange(2 * ends.max() + 2), 2)
    relation_sides = np.zeros(relations.max() + 1, np.int64)
    relation_sides[relations] = sides[subjects]
    edges = pd.DataFrame(np.column_stack([subject_nodes, relations, object_nodes])).drop_duplicates().to_numpy()
    overlap = FactOverlap(Adjacency(edges, node_sides, relation_sides), same_cluster_matrix(node_ends), CERTAIN_LINKS)

    # The even roles lead from subjects to objects.
    starts, others, shared = nonzeros(overlap.common[::2, ::2].sorted_indices())
    comparable = overlap.comparable[2 * starts, relation_sides[others]]
    return np.column_stack([starts, others, shared.astype(np.int64), comparable.astype(np.int64)])
