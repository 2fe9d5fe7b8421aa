"""What paths, nearness and traits say about the answers to a block of queries, and which answers they propose.

Runs store the names of the features, so these stay as they are, and so do the scales that their weights rely on.
"""

import numpy as np
import scipy.sparse as sp

from kgalign.complete.lacking_edges import LackingEdges
from kgalign.complete.nearness import Nearness
from kgalign.complete.path_rules import LENGTHS, PathRules
from kgalign.complete.traits import NO_TRAIT, Traits
from kgalign.data.arrays import (
    Sparse,
    group_maxima,
    group_ranks,
    group_sums,
    nonzeros,
    pair_codes,
    sparse_matrix,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import CompletionParameters
from kgalign.match.scorer import Features


class PathEvidence:
    """This holds all that is learned or counted in the graph of paths."""

    def __init__(self, rules: PathRules, parameters: CompletionParameters) -> None:
        self.rules = rules
        self.graph = rules.graph
        self.parameters = parameters
        self.nearness = Nearness(self.graph.walker, parameters.nearness)
        self.lacking_edges = LackingEdges(self.graph.walker)
        self.traits = Traits(self.graph.walker, parameters.traits)
        self._trait_tables = self.traits.confidence_table(), self.traits.regression_table()

    def trait_features(self, nodes: Rows, roles: Rows, ends: Rows) -> Features:
        """Return what the traits of each node say about its having an edge in this role to this end."""
        size = len(nodes)
        heads = self.traits.of_edges(roles, ends)
        common = np.flatnonzero(heads != NO_TRAIT)
        positions, bodies = self.traits.of_nodes(nodes[common])
        rows = common[positions]
        confidences, weights = (table[bodies, heads[rows]] for table in self._trait_tables)
        regression = group_sums(rows, weights, size)
        mean_square = group_sums(rows, confidences**2, size) / np.bincount(rows, minlength=size).clip(1)
        return {
            "is a trait": 1.0 * (heads != NO_TRAIT),
            "best trait": 2 * np.sqrt(group_maxima(rows, confidences, size)),
            "mean trait": 2 * mean_square**0.25,
            "traits together": 2 * np.sign(regression) * np.sqrt(np.abs(regression)),
        }


class PathFindings:
    """Where the rules and the diffusion lead from a block of queries. Its tables have the shape (queries, nodes)."""

    def __init__(self, evidence: PathEvidence, entities: Rows, roles: Rows) -> None:
        self._evidence = evidence
        self._nodes = nodes = evidence.graph.nodes[entities]
        self._roles = roles = evidence.graph.roles[roles]
        self._firings = evidence.rules.fire(nodes, roles)
        distinct_nodes, self._spread_rows = np.unique(nodes, return_inverse=True)
        self._spread = evidence.nearness.spread(distinct_nodes)
        self._near = sp.csr_array(evidence.nearness.total(self._spread)[self._spread_rows])
        self._votes, self._voters = evidence.nearness.votes(self._near, nodes, roles)

    def proposals(self) -> list[tuple[Sparse, int]]:
        """Return tables of how strongly each node is proposed, each with the number of its best to take."""
        parameters = self._evidence.parameters.reranker
        firings = self._firings
        strengths = self._evidence.rules.confidences[firings.rules] ** 2
        by_rules = sparse_matrix(firings.queries, firings.ends, strengths, self._near.shape)
        queries, nodes, weights = nonzeros(self._near)
        lacking = self._evidence.lacking_edges.of(nodes, self._roles[queries] ^ 1)
        near_answers = sparse_matrix(queries, nodes, weights * lacking, self._near.shape)
        return [
            (by_rules, parameters.candidates_by_paths),
            (near_answers, parameters.candidates_by_nearness),
            (self._votes, parameters.candidates_by_votes),
        ]

    def features(self, queries: Rows, answers: Rows) -> Features:
        """Return the features of distinct candidates, each given by its query's number and its entity."""
        evidence = self._evidence
        nodes, roles, ends = self._nodes[queries], self._roles[queries], evidence.graph.nodes[answers]
        backwards = evidence.trait_features(ends, roles ^ 1, nodes)
        best_share, mean_share = evidence.traits.role_shares(ends, roles ^ 1)
        # Two candidates share a node if the training took them for duplicates, and a decision has parted them since.
        _, distinct, copies = np.unique(pair_codes(queries, ends), return_index=True, return_inverse=True)
        return (
            {name: values[copies] for name, values in self._rule_features(queries[distinct], ends[distinct]).items()}
            | self._nearness_features(queries, ends)
            | evidence.trait_features(nodes, roles, ends)
            | {f"{name}, asked back": values for name, values in backwards.items()}
            | {"best fit by traits": np.sqrt(best_share), "fit by traits": np.sqrt(mean_share)}
            | {"ruled out by traits": evidence.traits.exclusions(ends, roles ^ 1)}
            | {"appetite": np.log(evidence.lacking_edges.of(ends, roles ^ 1)) / 3}
        )

    def _rule_features(self, queries: Rows, ends: Rows) -> Features:
        rules = self._evidence.rules
        size = len(queries)
        firings = self._firings
        numbers = sparse_matrix(queries, ends, np.arange(1, size + 1), self._near.shape)
        rows = values_at(numbers, firings.queries, firings.ends).astype(np.int64) - 1
        is_listed = rows >= 0
        rows, fired = rows[is_listed], firings.rules[is_listed]
        confidences = rules.confidences[fired]
        walk_weights = rules.walk_precisions[fired] * firings.probabilities[is_listed]

        features = {
            "best path": np.log1p(300 * group_maxima(rows, confidences, size)) / 4,
            "sure paths": np.sqrt(np.log1p(group_sums(rows, confidences**2, size))),
        }
        for name, values in list(features.items()):
            features[f"{name} of any"] = group_maxima(queries, values, len(self._nodes))[queries]
            features[f"place by {name}"] = np.log1p(group_ranks(queries, values)) / 3
        for length in LENGTHS:
            is_own = rules.lengths[fired] == length
            features |= {
                f"best rule of {length}": np.sqrt(group_maxima(rows, confidences * is_own, size)),
                f"trust in rules of {length}": np.log1p(5 * group_sums(rows, confidences * is_own, size)) / 2,
                f"walks of {length}": np.log1p(300 * group_sums(rows, walk_weights * is_own, size)) / 4,
                f"rules of {length}": np.log1p(group_sums(rows, is_own, size)) / 2,
            }
        return features

    def _nearness_features(self, queries: Rows, ends: Rows) -> Features:
        rows = self._spread_rows[queries]
        weights = {f"near in {steps}": values_at(table, rows, ends) for steps, table in enumerate(self._spread[1:], 2)}
        weights |= {"near": values_at(self._near, queries, ends), "votes": values_at(self._votes, queries, ends)}
        return {name: np.log1p(1e4 * own) / 4 for name, own in weights.items()} | {
            "place by nearness": np.log1p(group_ranks(queries, weights["near"])) / 3,
            "share of votes": 2 * np.sqrt(weights["votes"] / (self._voters[queries] + 1e-4)),
        }
