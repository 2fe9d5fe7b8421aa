"""Rules of one step: an edge in one role implies one in another, in the same graph or by way of the links.

A rule's body is the role that is stated, and its head is the role that it predicts. An edge group is all of one
entity's edges in one role.
"""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, Sparse, empty_matrix, group_maxima, nonzeros, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import RuleParameters
from kgalign.match.overlap import FactOverlap

BLOCK_QUERIES = 2**14


class Rules:
    def __init__(self, overlap: FactOverlap, parameters: RuleParameters) -> None:
        self.adjacency = adjacency = overlap.adjacency
        size = adjacency.entity_count
        self._same = sp.csr_array(overlap.links + sp.eye_array(size, dtype=np.float32))
        """The probability that two entities are the same, shape (entities, entities)."""
        self._in_graph = [
            sp.diags_array((adjacency.graphs == graph).astype(np.float32)) for graph in range(adjacency.graph_count)
        ]
        """For each graph, a diagonal matrix that keeps its entities."""

        self._group_codes, groups = np.unique(self._codes(adjacency.source, adjacency.role), return_inverse=True)
        group_count = len(self._group_codes)
        owners, self._group_roles = np.divmod(self._group_codes, adjacency.role_count)
        self._groups_of = sparse_matrix(owners, np.arange(group_count), 1, (size, group_count))
        """Each entity's edge groups, shape (entities, groups)."""
        self._targets = sparse_matrix(groups, adjacency.target, 1, (group_count, size))
        """The entities that each edge group leads to, shape (groups, entities)."""
        is_narrow = np.bincount(groups)[groups] <= parameters.max_fan_out
        narrow_targets = sparse_matrix(groups[is_narrow], adjacency.target[is_narrow], 1, (group_count, size))
        self._targets_in = [sp.csr_array(narrow_targets @ (self._same @ in_graph)) for in_graph in self._in_graph]
        """For each graph, the probability that an edge group leads to each of its entities."""

        self._standard_confidences, self._pca_confidences, self._exclusions = self._confidences(overlap, parameters)

    def table(self) -> pd.DataFrame:
        """Return the roles `head` and `body` of each rule, and its PCA confidence under the name `trust`."""
        heads, bodies, confidences = nonzeros(self._pca_confidences)
        return pd.DataFrame({"head": heads, "body": bodies, "trust": confidences})

    def best_support(self, entities: Rows, roles: Rows) -> Reals:
        """Return, for queries of one graph, how strongly the rules support the best answer that is not stated yet."""
        graph = self.adjacency.graphs[entities[0]]
        best = np.zeros(len(entities))
        for start in range(0, len(entities), BLOCK_QUERIES):
            block = slice(start, start + BLOCK_QUERIES)
            best[block] = self._best_support_of_block(entities[block], roles[block], graph)
        return best

    def support(self, entities: Rows, roles: Rows, graph: int) -> dict[str, Sparse]:
        """Return, for queries of one graph, weighted counts of the rules that fire, each of shape (queries, entities).

        The keys are names of the reranker's features, which runs store. "here" counts the bodies in the queries' own
        graph, and "elsewhere" those in other graphs. "stated" weighs a rule by its PCA confidence, "surely" by the cube
        of that, "plainly" by its standard confidence, and "tied" counts any edge between the two entities. "ruled out"
        weighs such an edge by how firmly its role excludes the query's.
        """
        queries, groups, probabilities = nonzeros(self._same[entities] @ self._groups_of)
        bodies = self._group_roles[groups]
        standard = values_at(self._standard_confidences, roles[queries], bodies)
        pca = values_at(self._pca_confidences, roles[queries], bodies)
        is_here = self.adjacency.role_graphs[bodies] == graph
        weights = {
            "stated elsewhere": pca * ~is_here,
            "stated here": pca * is_here,
            "surely elsewhere": pca**3 * ~is_here,
            "surely here": pca**3 * is_here,
            "plainly elsewhere": standard * ~is_here,
            "plainly here": standard * is_here,
            "tied elsewhere": 1.0 * ~is_here,
            "tied here": 1.0 * is_here,
            "ruled out": values_at(self._exclusions, roles[queries], bodies),
        }
        return {
            name: self._fire(queries, groups, probabilities * weight, len(entities), graph)
            for name, weight in weights.items()
        }

    def _confidences(self, overlap: FactOverlap, parameters: RuleParameters) -> tuple[Sparse, Sparse, Sparse]:
        """Return AMIE's standard and PCA confidences of all rules, and their exclusions, each (heads, bodies).

        The first tries a rule on each edge that the head's graph could hold. The second tries it only on those whose
        source has some edge in the head's role. A body excludes a head that it has next to never met in many such
        trials, as a mother is no father.
        """
        adjacency = self.adjacency
        roles_by_arc = sparse_matrix(
            adjacency.arc, adjacency.role, 1, (len(adjacency.first_edge), adjacency.role_count)
        )
        together = sp.csr_array(overlap.common + roles_by_arc.T @ roles_by_arc)
        heads, bodies, successes = nonzeros(together)
        is_rule = heads != bodies
        heads, bodies, successes = heads[is_rule], bodies[is_rule], successes[is_rule]

        presence = overlap.linked + np.eye(adjacency.graph_count, dtype=np.float32)[adjacency.graphs]
        standard_trials = np.zeros(len(heads))
        pca_trials = np.zeros(len(heads))
        exclusions = empty_matrix(together.shape)
        for graph, in_graph in enumerate(self._in_graph):
            # This counts each entity's edges, by role, whose target is also in the graph.
            edge_counts = sparse_matrix(
                adjacency.source, adjacency.role, presence[adjacency.target, graph], adjacency.role_degrees.shape
            )
            is_here = adjacency.role_graphs[heads] == graph
            standard_trials[is_here] = (presence[:, graph] @ edge_counts)[bodies[is_here]]
            has_role = in_graph @ adjacency.role_degrees.sign()
            trials_by_rule = sp.csr_array(has_role.T @ self._same @ edge_counts)
            pca_trials[is_here] = values_at(trials_by_rule, heads[is_here], bodies[is_here])
            exclusions = sp.csr_array(exclusions + _exclusions(trials_by_rule, together, parameters))

        def confidences(trials: Reals) -> Sparse:
            shares = np.minimum(successes / (trials + parameters.smoothing), parameters.max_confidence)
            return sparse_matrix(heads, bodies, shares, overlap.common.shape)

        return confidences(standard_trials), confidences(pca_trials), exclusions

    def _best_support_of_block(self, entities: Rows, roles: Rows, graph: int) -> Reals:
        queries, groups, probabilities = nonzeros(self._same[entities] @ self._groups_of)
        weights = probabilities * values_at(self._pca_confidences, roles[queries], self._group_roles[groups]) ** 2
        queries, answers, support = nonzeros(self._fire(queries, groups, weights, len(entities), graph))

        codes = self._codes(entities, roles)
        own_groups = self._group_codes.searchsorted(codes).clip(max=len(self._group_codes) - 1)
        has_answers = self._group_codes[own_groups] == codes
        is_stated = has_answers[queries] & (values_at(self._targets, own_groups[queries], answers) > 0)
        is_new = ~is_stated & (answers != entities[queries])
        return group_maxima(queries, support * is_new, len(entities))

    def _fire(self, queries: Rows, groups: Rows, weights: Reals, query_count: int, graph: int) -> Sparse:
        """Return the weights of the edge groups, summed by query and by the entity of the graph that they lead to."""
        used = weights > 0
        fired = sparse_matrix(queries[used], groups[used], weights[used], (query_count, len(self._group_codes)))
        return fired @ self._targets_in[graph]

    def _codes(self, entities: Rows, roles: Rows) -> Rows:
        return entities * self.adjacency.role_count + roles


def _exclusions(trials: Sparse, successes: Sparse, parameters: RuleParameters) -> Sparse:
    """Return the log of how many times rarer each rule's successes are than those of a weak rule, or else 0."""
    heads, bodies, counts = nonzeros(trials)
    rarities = (1 + parameters.weak_confidence * counts) / (1 + values_at(successes, heads, bodies))
    is_rare = (rarities > 1) & (heads != bodies)
    return sparse_matrix(heads[is_rare], bodies[is_rare], np.log(rarities[is_rare]), trials.shape)
