"""The GCN: two layers over the entities' vectors, and two over the vectors of the roles that they play."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.compute.graph import Tensors
from kgalign.papers.jeans.sparse import Sums, unit

HUBS = 0.35  # a neighbour with n facts counts n ** -HUBS
WEIGHTS = (1, 1, 1, 0.7)  # of the layers in an entity's vector


class Convolution:
    """A role is a relation's subject or its object. The layers have no weight matrices."""

    def __init__(self, graph: Tensors) -> None:
        s, r, o = graph.facts.cpu().numpy().T
        own, other, role = np.r_[s, o], np.r_[o, s], np.r_[2 * r, 2 * r + 1]
        size, ones = len(graph.entity_graph), np.ones(len(own), np.float32)
        discounts = np.maximum(np.bincount(own, minlength=size), 1) ** -HUBS
        neighbours = sp.csr_array((ones, (own, other)), shape=(size, size)).sqrt().multiply(discounts)
        roles = sp.csr_array((ones, (own, role)), shape=(size, 2 * len(graph.relation_graph))).sqrt()
        self._neighbours, self._roles, self.players = (
            Sums(table, graph.facts.device) for table in (neighbours, roles, roles.T)
        )

    def __call__(self, entities: Tensor, roles: Tensor, rows: Tensor) -> Tensor:
        """The four layers of `rows`, side by side."""
        near, played = unit(self._neighbours(entities)), unit(self._roles(roles))
        layers = near, self._neighbours(near), played, self._neighbours(played)
        return torch.cat([w * unit(layer.index_select(0, rows)) for w, layer in zip(WEIGHTS, layers, strict=True)], 1)
