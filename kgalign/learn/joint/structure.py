"""What the facts say about a pair of entities, given the links so far."""

from itertools import permutations

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.core.arrays import (
    Mask,
    Reals,
    Sparse,
    at,
    cells,
    empty,
    joined,
    matrix,
    maxima,
    places,
    scaled_rows,
    sums,
    unit_rows,
)
from kgalign.core.dataset import Rows
from kgalign.learn.joint.judge import Features
from kgalign.learn.joint.network import Overlay
from kgalign.learn.joint.pairs import pair_products
from kgalign.learn.joint.views import sparse_nearest

NEAREST = 12
PART = 64
WIDTH = 128  # of the random vectors that stand for roles; those for entities have twice as many numbers


class Structure:
    """`implies` (roles, roles) is the chance that an edge in the row's role has the column's in another graph."""

    def __init__(self, overlay: Overlay, implies: Sparse, rng: np.random.Generator) -> None:
        self.overlay, self.network, self.implies, self.rng = overlay, overlay.network, implies, rng

    def candidates(self, asking: Mask, weights: Reals) -> tuple[Rows, Rows]:
        """For each seat that is `asking`, the entities that share most neighbours, scaled by their seats' `weights`.

        An edge gives its owner two tokens: the neighbour, and the neighbour in that role.
        """
        net, found = self.network, []
        i, j, strength = cells(self.implies)
        top = places(i * net.count + net.role_graphs[j], strength) == 0
        best_role = np.full((net.role_count, net.count), -1)
        best_role[i[top], net.role_graphs[j[top]]] = j[top]
        numbers = sp.csr_array((np.arange(1, net.plays.nnz + 1), net.plays.indices, net.plays.indptr), net.plays.shape)
        shape = net.size, net.size + net.plays.nnz + 1
        by_tie = net.rarity(net.other, net.degree[net.other]) / net.width[net.tie]
        by_role = net.rarity(net.other, net.fan) / np.sqrt(net.width[net.tie])

        def tokens(edges: Rows, neighbour: Rows, role: Rows, chance: Reals) -> Sparse:
            columns = np.r_[neighbour, net.size + at(numbers, neighbour, np.maximum(role, 0) ^ 1) * (role >= 0)]
            values = np.r_[by_tie[edges] * chance, by_role[edges] * chance]
            return matrix(np.tile(net.owner[edges], 2), columns, values, shape)

        held = tokens(np.arange(len(net.owner)), net.other, net.role, np.ones(len(net.owner)))
        for a, b in permutations(range(net.count), 2):
            queries = empty(shape)
            own = np.flatnonzero((net.graphs[net.owner] == a) & asking[net.owner, b])
            for partner, chance in zip(self.overlay.partners, self.overlay.chances, strict=True):
                e = own[chance[net.other[own], b] > 0]
                there = net.other[e], b
                queries = queries + tokens(e, partner[there], best_role[net.role[e], b], chance[there])
            targets = np.flatnonzero((net.graphs == b) & (weights[:, a] > 0))
            scale = weights[targets, a] * (net.degree[targets] + 2.0) ** -0.35
            x, y = sparse_nearest(queries, scaled_rows(held[targets], scale), NEAREST)
            found.append((x, targets[y]))
        return joined(found)

    def features(self, x: Rows, y: Rows) -> Features:
        net = self.network
        rare = net.rarity(net.neighbour, net.degree[net.neighbour])
        # How surprising it would be for a tie to be missing from another graph that has both of its ends.
        surprise = np.zeros((len(net.first), net.count))
        np.maximum.at(surprise, net.tie, -np.log1p(-self.overlay.kept.clip(0, 0.95))[net.role])
        total = self._shared(x, y, rare, surprise)
        linked = self.overlay.linked[net.neighbour]
        by_owner = matrix(net.owner[net.first], np.arange(len(net.first)), 1, (net.size, len(net.first)))

        def could_share(weights: Reals) -> tuple[Reals, Reals]:
            """The lesser and the greater of the two entities' sums over neighbours that the other's graph has."""
            table = (by_owner @ (linked * weights)).astype(np.float32)
            left, right = table[x, net.graphs[y]], table[y, net.graphs[x]]
            return np.minimum(left, right), np.maximum(left, right)

        fewer, more = could_share(np.ones(1))
        expected = np.add(*could_share(surprise))
        degrees, roles = np.log1p(net.degree, dtype=np.float32) / 3, self._roles()
        return {name: np.log1p(values) for name, values in total.items()} | {
            "log close": np.log1p(100 * total["close"]) / 3,
            "log singling": np.log1p(100 * total["singling"]) / 3,
            "share of fewer": total["shared"] / (fewer + 0.5),
            "share of more": total["shared"] / (more + 0.5),
            "cosine": total["rare"] / (np.sqrt(np.multiply(*could_share(rare[:, None] ** 2))) + 0.2),
            "share of expected": total["expected"] / (expected + 1),
            "missed": np.log1p(np.maximum(expected - total["expected"], 0)) / 2,
            "missed by fewer": np.log1p(np.maximum(fewer - total["shared"], 0)) / 2,
            "missed by more": np.log1p(np.maximum(more - total["shared"], 0)) / 2,
            "lower degree": np.minimum(degrees[x], degrees[y]),
            "higher degree": np.maximum(degrees[x], degrees[y]),
            "roles": pair_products(roles, x, y),
            "neighbours' roles": pair_products(net.spread(roles), x, y),
            "two steps": self._surroundings(x, y),
        }

    def _shared(self, x: Rows, y: Rows, rare: Reals, surprise: Reals) -> Features:
        """Sums over each pair's shared neighbours, weighed in several ways. "singling" is the rule of PARIS."""
        net, total = self.network, dict[str, Reals]()
        for pairs, left, right, chance in self.overlay.squares(x, y):
            square, i, j = net.edge_pairs(left, right)
            agreement = (at(self.implies, net.role[i], net.role[j]) + at(self.implies, net.role[j], net.role[i])) / 2
            fan, n, m = np.maximum(net.fan[i], net.fan[j]), net.neighbour[left], net.neighbour[right]
            terms = {
                "shared": np.ones(1),
                "sure": chance**4,
                "rare": rare[left] * rare[right],
                "close": 1 / np.maximum(net.degree[n], net.degree[m]),
                "agreeing": maxima(square, agreement, len(left)),
                "telling": maxima(square, np.sqrt(agreement) * net.rarity(net.other[i], fan), len(left)),
                "singling": maxima(square, np.sqrt(agreement) / fan, len(left)),
                "expected": surprise[left, net.graphs[m]] + surprise[right, net.graphs[n]],
            }
            for name, term in terms.items():
                total[name] = total.get(name, 0) + sums(pairs, chance * term, len(x)).astype(np.float32)
        return total

    def _roles(self) -> Tensor:
        """Unit vectors of the roles that each entity plays, in which roles that imply each other are alike."""
        net = self.network
        alike = self.implies.multiply(self.implies.T).sqrt()
        noise = self.rng.standard_normal((net.role_count, WIDTH), np.float32)
        near = alike @ noise
        vectors = normalize(torch.from_numpy(alike @ near + near)).numpy()
        entity, role, count = cells(net.plays)
        weights = np.sqrt(1 + np.log(count)) * net.rarity(entity, np.bincount(role)[role])
        return normalize(torch.from_numpy(matrix(entity, role, weights, net.plays.shape) @ vectors))

    def _surroundings(self, x: Rows, y: Rows) -> Reals:
        """The cosine of two entities' sums of the linked entities within two steps. Walks that turn back are left out.

        The random vectors are made a few numbers at a time, which keeps them small.
        """
        linked, step = self.overlay.linked, unit_rows(self.network.steps())
        own = sp.diags_array(linked.max(1))
        labelling = scaled_rows(sp.csr_array(self.overlay.links + own), 1 / np.sqrt(1 + linked.sum(1)))
        returning = step.multiply(step.T).sum(axis=1)[:, None]
        products, squares = np.zeros(len(x), np.float32), np.zeros(self.network.size, np.float32)
        for _ in range(2 * WIDTH // PART):
            labels = labelling @ self.rng.standard_normal((self.network.size, PART), np.float32)
            around = step @ (step @ labels + labels)
            around -= np.multiply(labels, returning, out=labels)
            products += pair_products(torch.from_numpy(around), x, y)
            squares += np.einsum("ij,ij->i", around, around)
        lengths = np.sqrt(squares).clip(1e-12)
        return np.asarray(products / lengths[x] / lengths[y])
