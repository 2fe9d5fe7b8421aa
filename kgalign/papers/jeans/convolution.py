"""The GCN: two layers over the entities' vectors, and two over the vectors of the roles that they have."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.data.arrays import Sparse, sparse_matrix
from kgalign.data.dataset import Rows
from kgalign.data.parameters.jeans import GcnParameters
from kgalign.papers.jeans.layers import SparseLayer, soft_normalise


class Edges(NamedTuple):
    """What the GCN runs over."""

    neighbours: Sparse
    """How often two entities are joined, shape (entities, entities)."""
    roles: Sparse
    """The weight of each role in each entity, shape (entities, roles)."""

    @classmethod
    def of_facts(cls, facts: Rows, entity_count: int, relation_count: int) -> Self:
        """Return the edges of some facts, in which a role is a relation's subject or its object."""
        subjects, relations, objects = facts.T
        sources = np.r_[subjects, objects]
        neighbours = sparse_matrix(sources, np.r_[objects, subjects], 1, (entity_count, entity_count))
        roles = sparse_matrix(sources, np.r_[2 * relations, 2 * relations + 1], 1, (entity_count, 2 * relation_count))
        return cls(neighbours, roles.sqrt())

    def plus(self, others: "Edges") -> "Edges":
        """Return both kinds of edges, with the others' roles after these."""
        roles = sp.hstack([self.roles, others.roles])
        return Edges(sp.csr_array(self.neighbours + others.neighbours), sp.csr_array(roles))


class Convolution:
    """The layers have no weight matrices."""

    def __init__(self, edges: Edges, parameters: GcnParameters, device: torch.device) -> None:
        discounts = np.maximum(edges.neighbours.sum(axis=1, dtype=np.float64), 1) ** -parameters.degree_exponent
        neighbour_weights = edges.neighbours.sqrt().multiply(discounts)
        self._layer_weights = parameters.layer_weights
        self._sum_neighbours = SparseLayer(neighbour_weights, device)
        self._sum_roles = SparseLayer(edges.roles, device)
        self.sum_entities_by_role = SparseLayer(edges.roles.T, device)

    def __call__(self, entities: Tensor, roles: Tensor, rows: Tensor) -> Tensor:
        """Return the four layers of the entities `rows`, side by side, given a vector for each entity and each role."""
        by_neighbours = soft_normalise(self._sum_neighbours(entities))
        by_roles = soft_normalise(self._sum_roles(roles))
        layers = [by_neighbours, self._sum_neighbours(by_neighbours), by_roles, self._sum_neighbours(by_roles)]
        weighted = [
            weight * soft_normalise(layer.index_select(0, rows))
            for weight, layer in zip(self._layer_weights, layers, strict=True)
        ]
        return torch.cat(weighted, 1)
