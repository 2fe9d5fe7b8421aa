"""Clusters of entities, or of relations, that links make the same. A clustering is one label for each row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from kgalign.data.arrays import Mask, Sparse, sparse_matrix
from kgalign.data.dataset import Rows


def connected_clusters(size: int, links: Rows) -> Rows:
    """Label each row with the lowest row that a chain of links joins it to."""
    # This module is slow to load, and `explain` mostly does without it.
    from scipy.sparse.csgraph import connected_components

    links = links[links[:, 0] != links[:, 1]]
    edges = coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(size, size))
    _, labels = connected_components(edges, directed=False)
    return first_members(labels.astype(np.int64))


def extended_clusters(known: Rows, links: Rows) -> Rows:
    """Return the `known` clusters, joined further by `links`."""
    return connected_clusters(len(known), known[links])[known]


def first_members(labels: Rows, graphs: Rows | None = None) -> Rows:
    """Return the lowest row of each row's cluster or, given the `graphs`, the lowest of those in its own graph."""
    numbers, _ = pd.factorize(labels if graphs is None else labels * (graphs.max(initial=0) + 1) + graphs)
    # The clusters are numbered in the order of their first rows.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
    return np.asarray(firsts[numbers], np.int64)


def have_partners(labels: Rows, graphs: Rows) -> Mask:
    """Return whether each row's cluster reaches into another graph."""
    return are_split(labels, by=graphs)


def are_split(labels: Rows, by: Rows) -> Mask:
    """Return whether the members of each row's cluster differ in another labelling."""
    return np.asarray(pd.Series(by).groupby(labels).transform("nunique") > 1)


def member_matrix(labels: Rows) -> Sparse:
    """Return a matrix (clusters, rows) with 1 for each member."""
    return sparse_matrix(labels, np.arange(len(labels)), 1, (int(labels.max(initial=0)) + 1, len(labels)))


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


def role_clusters(relation_clusters: Rows) -> Rows:
    """Return the cluster of each role. The relation r has the roles 2r and 2r + 1, and so does the cluster r."""
    return (2 * relation_clusters[:, None] + np.arange(2)).ravel()
