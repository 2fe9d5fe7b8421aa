"""Rules of one step: an edge in one role implies one in another, in the same graph or by way of the links."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, Sparse, group_maxima, nonzeros, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.match.overlap import FactOverlap

BLOCK = 2**14  # questions
WIDEST = 1000  # edges of a bundle; a hub's single out nothing


class Rules:
    def __init__(self, overlay: FactOverlap) -> None:
        self.network = net = overlay.adjacency
        self.same = sp.csr_array(overlay.links + sp.eye_array(net.entity_count, dtype=np.float32))
        # A bundle is an entity's edges in one role.
        codes, bundle = np.unique(net.source * net.role_count + net.role, return_inverse=True)
        self._codes, self._stated = codes, sparse_matrix(bundle, net.target, 1, (len(codes), net.entity_count))
        owner, self.bundle_role = np.divmod(codes, net.role_count)
        self.bundles = sparse_matrix(owner, np.arange(len(codes)), 1, (net.entity_count, len(codes)))
        narrow = np.bincount(bundle)[bundle] <= WIDEST
        ends = sparse_matrix(bundle[narrow], net.target[narrow], 1, (len(codes), net.entity_count))
        inside = [sp.diags_array((net.graphs == graph).astype(np.float32)) for graph in range(net.graph_count)]
        self.reach = [sp.csr_array(ends @ (self.same @ own)) for own in inside]

        on_tie = sparse_matrix(net.arc, net.role, 1, (len(net.first_edge), net.role_count))
        head, body, right = nonzeros(overlay.common + on_tie.T @ on_tie)
        head, body, right = head[head != body], body[head != body], right[head != body]
        linked = overlay.linked + np.eye(net.graph_count, dtype=np.float32)[net.graphs]
        # A rule is tried on each edge that the head's graph could hold, and apart on those whose owner has the head's
        # role there: AMIE's standard and PCA confidences.
        tries = np.zeros((2, len(head)))
        for graph, own in enumerate(inside):
            bodies = sparse_matrix(net.source, net.role, linked[net.target, graph], net.role_degrees.shape)
            here = net.role_graphs[head] == graph
            tries[0, here] = (linked[:, graph] @ bodies)[body[here]]
            tries[1, here] = values_at(
                sp.csr_array((own @ net.role_degrees.sign()).T @ self.same @ bodies), head[here], body[here]
            )
        self.trust = [sparse_matrix(head, body, np.minimum(right / (n + 2), 0.99), overlay.common.shape) for n in tries]

    def table(self) -> pd.DataFrame:
        """How far an edge in the role `body` is trusted to imply one in the role `head`."""
        return pd.DataFrame(dict(zip(("head", "body", "trust"), nonzeros(self.trust[1]), strict=True)))

    def promise(self, entity: Rows, role: Rows) -> Reals:
        """For questions of one graph, how strongly the rules speak for their best answer that is not stated yet."""
        net, found = self.network, np.zeros(len(entity))
        graph, order = net.graphs[entity[0]], self._codes
        for start in range(0, len(entity), BLOCK):
            own, roles = entity[start : start + BLOCK], role[start : start + BLOCK]
            question, bundle, chance = nonzeros(self.same[own] @ self.bundles)
            weight = chance * values_at(self.trust[1], roles[question], self.bundle_role[bundle]) ** 2
            fired = sparse_matrix(question[weight > 0], bundle[weight > 0], weight[weight > 0], (len(own), len(order)))
            question, answer, strength = nonzeros(fired @ self.reach[graph])
            wanted = own * net.role_count + roles
            bundle = order.searchsorted(wanted).clip(max=len(order) - 1)
            new = (order[bundle] != wanted)[question] | (values_at(self._stated, bundle[question], answer) == 0)
            found[start : start + BLOCK] = group_maxima(
                question, strength * (new & (answer != own[question])), len(own)
            )
        return found

    def evidence(self, entity: Rows, role: Rows, graph: int) -> dict[str, Sparse]:
        """For questions of one graph, (questions, entities) sums over the rules that fire, weighed in several ways."""
        question, bundle, chance = nonzeros(self.same[entity] @ self.bundles)
        standard, pca = (values_at(trust, role[question], self.bundle_role[bundle]) for trust in self.trust)
        here = self.network.role_graphs[self.bundle_role[bundle]] == graph
        weights = {
            "stated elsewhere": pca * ~here,
            "stated here": pca * here,
            "surely elsewhere": pca**3 * ~here,
            "plainly elsewhere": standard * ~here,
            "plainly here": standard * here,
            "tied elsewhere": 1.0 * ~here,
            "tied here": 1.0 * here,
        }
        shape, found = (len(entity), len(self.bundle_role)), {}
        for name, weight in weights.items():
            used = weight > 0
            found[name] = (
                sparse_matrix(question[used], bundle[used], (chance * weight)[used], shape) @ self.reach[graph]
            )
        return found
