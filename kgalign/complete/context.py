"""What counts and names say about a candidate for the missing end of a fact."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.pair_products import reproducible_pair_products
from kgalign.data.arrays import Reals, Sparse, expand_ranges, group_sums, nonzeros, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.match.adjacency import Adjacency
from kgalign.match.scorer import Features


class Context:
    """`classes` and `relation_classes` are those of the merged graph, and the last two hold the names' vectors."""

    def __init__(
        self, network: Adjacency, classes: Rows, relation_classes: Rows, spelling: Sparse | None, meaning: Tensor | None
    ) -> None:
        self.network, self.classes, self.spelling, self.meaning = network, classes, spelling, meaning
        net = network
        self.role_classes = (2 * relation_classes[:, None] + np.arange(2)).ravel()
        self.class_plays = sparse_matrix(classes[net.source], self.role_classes[net.role], 1, net.role_degrees.shape)
        self.ties = sparse_matrix(classes[net.source], classes[net.target], 1, net.arcs.shape).sign()
        self.class_degree, self.class_size = np.diff(self.ties.indptr), np.bincount(classes)
        self.edges, self.players = (
            np.bincount(roles, minlength=net.role_count) for roles in (net.role, net.role_degrees.indices)
        )
        # The share of the column's players that also play the row's role.
        self.follows = sp.csr_array(
            net.role_degrees.sign().T @ net.role_degrees.sign() @ sp.diags_array(1 / (self.players + 2.0))
        )
        _, role, count = nonzeros(net.role_degrees)
        self.answer_counts = np.sort(role << 32 | count.astype(np.int64))
        if meaning is not None:
            answers = sparse_matrix(net.role, net.target, 1, (net.role_count, net.entity_count))
            self.with_typical = torch.cat([meaning, normalize(torch.from_numpy(answers @ meaning.numpy()))])

    def odds_complete(self, entity: Rows, role: Rows) -> Reals:
        """For each question, the odds that one with as many answers in this role has no more. 0 if it has none."""
        count = values_at(self.network.role_degrees, entity, role).astype(np.int64)
        codes = role << 32 | count, role << 32 | count + 1, role + 1 << 32
        first, further, end = np.searchsorted(self.answer_counts, codes)
        return np.asarray((count > 0) * (further - first + 0.5) / (end - further + 0.5))

    def features(self, entity: Rows, role: Rows, answer: Rows) -> Features:
        net, own, other = self.network, self.classes[entity], self.classes[answer]
        counts = {
            "answers": values_at(net.role_degrees, entity, role),
            "fans": values_at(net.role_degrees, answer, role ^ 1),
            "answers anywhere": values_at(self.class_plays, own, self.role_classes[role]),
            "fans anywhere": values_at(self.class_plays, other, self.role_classes[role ^ 1]),
            "degree": net.degree[entity],
            "answer's degree": net.degree[answer],
            "degree anywhere": self.class_degree[own],
            "answer's degree anywhere": self.class_degree[other],
            "graphs": self.class_size[own],
            "answer's graphs": self.class_size[other],
            "facts": self.edges[role] ** 0.5,
            "usual answers": self.edges[role] / (self.players[role] + 1),
            "usual fans": self.edges[role] / (self.players[role ^ 1] + 1),
            "common neighbours": 20 * self._common_neighbours(own, other),
        }
        played = np.diff(net.role_degrees.indptr)[answer]
        row, n = expand_ranges(net.role_degrees.indptr[answer], played)
        fit = group_sums(
            row, values_at(self.follows, role[row] ^ 1, net.role_degrees.indices[n]), len(answer)
        ) / np.maximum(played, 1)
        features = {name: np.log1p(count) / 2 for name, count in counts.items()} | {
            "fit": np.sqrt(fit),
            "itself": 1.0 * (entity == answer),
            "first fan": 1.0 * (counts["fans"] == 0),
            "no facts": 1.0 * (played == 0),
        }
        if self.spelling is not None:
            features["spelling"] = 2 * reproducible_pair_products(self.spelling, entity, answer)
        if self.meaning is not None:
            features["meaning"] = 2 * reproducible_pair_products(self.meaning, entity, answer)
            features["typical name"] = 2 * reproducible_pair_products(
                self.with_typical, net.entity_count + role, answer
            )
        return features

    def _common_neighbours(self, own: Rows, other: Rows) -> Reals:
        """Of pairs of classes, with hubs counting less. Sought from the end with fewer, so that a hub costs nothing."""
        swap = self.class_degree[own] > self.class_degree[other]
        own, other = np.where(swap, other, own), np.where(swap, own, other)
        pair, n = expand_ranges(self.ties.indptr[own], self.class_degree[own])
        between = self.ties.indices[n]
        return group_sums(
            pair, values_at(self.ties, other[pair], between) / np.sqrt(self.class_degree[between] + 1), len(own)
        )
