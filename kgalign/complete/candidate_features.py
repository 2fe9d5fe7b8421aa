"""What counts and names say about a candidate for the missing end of a fact.

Runs store the names of the features, so these stay as they are, and so do the scales that their weights rely on.
"""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.pair_products import reproducible_pair_products
from kgalign.data.arrays import Reals, Sparse, expand_ranges, group_sums, nonzeros, pair_codes, sparse_matrix, values_at
from kgalign.data.clusters import role_clusters
from kgalign.data.dataset import Rows
from kgalign.match.adjacency import Adjacency
from kgalign.match.scorer import Features


def role_given_role(adjacency: Adjacency) -> Sparse:
    """Return the smoothed share of the entities with the column's role that also have the row's."""
    has_role = adjacency.role_degrees.sign()
    holders = np.bincount(has_role.indices, minlength=adjacency.role_count)
    return sp.csr_array(has_role.T @ has_role @ sp.diags_array(1 / (holders + 2.0))).sorted_indices()


class CountFeatures:
    """These features count edges, in the query's own graph and in the merged graph."""

    def __init__(self, adjacency: Adjacency, clusters: Rows, relation_clusters: Rows) -> None:
        """The clusters are those of the merged graph."""
        self._adjacency = adjacency
        self._clusters = clusters
        self._cluster_sizes = np.bincount(clusters)
        self._role_clusters = role_clusters(relation_clusters)
        sources = clusters[adjacency.source]
        roles = self._role_clusters[adjacency.role]
        self._merged_role_degrees = sparse_matrix(sources, roles, 1, adjacency.role_degrees.shape)
        self._merged_arcs = sparse_matrix(sources, clusters[adjacency.target], 1, adjacency.arcs.shape).sign()
        self._merged_degrees = np.diff(self._merged_arcs.indptr)

        self._edges_by_role = np.bincount(adjacency.role, minlength=adjacency.role_count)
        self._entities_by_role = np.bincount(adjacency.role_degrees.indices, minlength=adjacency.role_count)
        self._role_given_role = role_given_role(adjacency)
        _, roles, degrees = nonzeros(adjacency.role_degrees)
        self.functionality = group_sums(roles, degrees == 1, adjacency.role_count) / self._edges_by_role.clip(1)
        """The share of each role's edges that are their source's only one in that role."""
        self._sorted_role_degrees = np.sort(pair_codes(roles, degrees.astype(np.int64)))

    def odds_of_completeness(self, entities: Rows, roles: Rows) -> Reals:
        """Return the odds that a query with as many answers in each one's role has no more, or 0 if it has none."""
        degrees = values_at(self._adjacency.role_degrees, entities, roles).astype(np.int64)
        first_equal = self._sorted_role_degrees.searchsorted(pair_codes(roles, degrees))
        first_greater = self._sorted_role_degrees.searchsorted(pair_codes(roles, degrees + 1))
        end = self._sorted_role_degrees.searchsorted(pair_codes(roles + 1, np.zeros_like(degrees)))
        return np.asarray((degrees > 0) * (first_greater - first_equal + 0.5) / (end - first_greater + 0.5))

    def compute(self, entities: Rows, roles: Rows, answers: Rows) -> Features:
        """Return the features of candidate answers, each with the entity and the role of its query."""
        adjacency = self._adjacency
        inverse_roles = roles ^ 1
        clusters = self._clusters[entities]
        answer_clusters = self._clusters[answers]
        # The "fans" of an answer are the entities that already lead to it in this role. "anywhere" means in the merged
        # graph, "graphs" is the size of a cluster, and "usual" is the mean over the entities that have the role.
        counts = {
            "answers": values_at(adjacency.role_degrees, entities, roles),
            "fans": values_at(adjacency.role_degrees, answers, inverse_roles),
            "answers anywhere": values_at(self._merged_role_degrees, clusters, self._role_clusters[roles]),
            "fans anywhere": values_at(self._merged_role_degrees, answer_clusters, self._role_clusters[inverse_roles]),
            "degree": adjacency.degree[entities],
            "answer's degree": adjacency.degree[answers],
            "degree anywhere": self._merged_degrees[clusters],
            "answer's degree anywhere": self._merged_degrees[answer_clusters],
            "graphs": self._cluster_sizes[clusters],
            "answer's graphs": self._cluster_sizes[answer_clusters],
            "facts": self._edges_by_role[roles] ** 0.5,
            "usual answers": self._edges_by_role[roles] / (self._entities_by_role[roles] + 1),
            "usual fans": self._edges_by_role[roles] / (self._entities_by_role[inverse_roles] + 1),
            "common neighbours": 20 * self._common_neighbours(clusters, answer_clusters),
        }
        role_counts = np.diff(adjacency.role_degrees.indptr)[answers]
        return {name: np.log1p(count) / 2 for name, count in counts.items()} | {
            "fit": np.sqrt(self.role_fit(answers, inverse_roles)),
            "itself": 1.0 * (entities == answers),
            "first fan": 1.0 * (counts["fans"] == 0),
            "no facts": 1.0 * (role_counts == 0),
        }

    def role_fit(self, entities: Rows, wanted_roles: Rows) -> Reals:
        """Return how often the wanted role goes with the roles that each entity already has, as a mean over those."""
        role_degrees = self._adjacency.role_degrees
        role_counts = np.diff(role_degrees.indptr)[entities].astype(np.int64)
        rows, cells = expand_ranges(role_degrees.indptr[entities], role_counts)
        shares = values_at(self._role_given_role, wanted_roles[rows], role_degrees.indices[cells])
        return group_sums(rows, shares, len(entities)) / np.maximum(role_counts, 1)

    def _common_neighbours(self, x: Rows, y: Rows) -> Reals:
        """Count the neighbours that pairs of clusters share, with hubs counting less.

        The end with fewer neighbours is searched, so that a hub costs nothing.
        """
        arcs = self._merged_arcs
        degrees = self._merged_degrees
        swapped = degrees[x] > degrees[y]
        x, y = np.where(swapped, y, x), np.where(swapped, x, y)
        pairs, cells = expand_ranges(arcs.indptr[x], degrees[x])
        neighbours = arcs.indices[cells]
        return group_sums(pairs, values_at(arcs, y[pairs], neighbours) / np.sqrt(degrees[neighbours] + 1), len(x))


class NameFeatures:
    """These features compare a candidate's name with the query's, and with those of the role's other answers."""

    def __init__(self, adjacency: Adjacency, spelling: Sparse | None, meaning: Tensor | None) -> None:
        """`spelling` holds the names' n-grams and `meaning` their vectors from the text model, where there are any."""
        self._spelling = spelling
        self._entity_count = adjacency.entity_count
        self._meaning = None
        """The vector of each entity's name, and after those the mean vector of each role's answers."""
        if meaning is not None:
            answers = sparse_matrix(adjacency.role, adjacency.target, 1, (adjacency.role_count, adjacency.entity_count))
            self._meaning = torch.cat([meaning, normalize(torch.from_numpy(answers @ meaning.numpy()))])

    def compute(self, entities: Rows, roles: Rows, answers: Rows) -> Features:
        """Return the features of candidate answers, each with the entity and the role of its query."""
        cosines = {}
        if self._spelling is not None:
            cosines["spelling"] = reproducible_pair_products(self._spelling, entities, answers)
        if self._meaning is not None:
            cosines["meaning"] = reproducible_pair_products(self._meaning, entities, answers)
            cosines["typical name"] = reproducible_pair_products(self._meaning, self._entity_count + roles, answers)
        return {name: 2 * values for name, values in cosines.items()}
