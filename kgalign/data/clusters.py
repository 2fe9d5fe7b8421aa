"""Clusters of entities, or of relations, that links make the same. A clustering is one label for each row."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from kgalign.data.dataset import Rows


def connected_clusters(size: int, links: Rows) -> Rows:
    """Label each row with the lowest row that a chain of links joins it to."""
    # This module is slow to load, and `explain` mostly does without it.
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(size, size))
    _, labels = connected_components(edges, directed=False)
    _, lowest_rows = np.unique(labels, return_index=True)
    return lowest_rows[labels].astype(np.int64)


def extended_clusters(known: Rows, links: Rows) -> Rows:
    """Return the `known` clusters, joined further by `links`."""
    return connected_clusters(len(known), known[links])[known]


def merged_facts(facts: Rows, entity_clusters: Rows, relation_clusters: Rows) -> Rows:
    """Return the facts with each entity and relation replaced by its label, such as its cluster or a new row."""
    subjects, relations, objects = facts.T
    return np.column_stack([entity_clusters[subjects], relation_clusters[relations], entity_clusters[objects]])


def connected_graphs(graphs: Rows, clusters: Rows, groups: Sequence[Rows]) -> Rows:
    """Give one label to graphs that a cluster or one of the `groups` of graphs connects, directly or not.

    `graphs` and `clusters` have a number for each entity, and the result has one for each graph.
    """
    count = int(graphs.max()) + 1
    # The nodes to connect are the graphs, then the groups, then the clusters.
    edges = [np.column_stack([group, np.full_like(group, count + n)]) for n, group in enumerate(groups)]
    edges.append(np.column_stack([graphs, count + len(groups) + clusters]))
    return connected_clusters(count + len(groups) + len(graphs), np.concatenate(edges))[:count]
