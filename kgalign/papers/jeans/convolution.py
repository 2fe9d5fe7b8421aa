"""The GCN: two layers over the entities' vectors, and two over the vectors of the roles that they have."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.parameters.jeans import GcnParameters
from kgalign.papers.jeans.layers import SparseLayer, soft_normalise


class Convolution:
    """A role is a relation's subject or its object. The layers have no weight matrices."""

    def __init__(self, graph: KnowledgeGraph, parameters: GcnParameters) -> None:
        subjects, relations, objects = to_array(graph.facts).T
        sources = np.r_[subjects, objects]
        targets = np.r_[objects, subjects]
        roles = np.r_[2 * relations, 2 * relations + 1]
        size = graph.entity_count
        ones = np.ones(len(sources), np.float32)
        discounts = np.maximum(np.bincount(sources, minlength=size), 1) ** -parameters.degree_exponent
        neighbour_weights = sp.csr_array((ones, (sources, targets)), shape=(size, size)).sqrt().multiply(discounts)
        role_weights = sp.csr_array((ones, (sources, roles)), shape=(size, 2 * graph.relation_count)).sqrt()

        self._layer_weights = parameters.layer_weights
        self._sum_neighbours = SparseLayer(neighbour_weights, graph.device)
        self._sum_roles = SparseLayer(role_weights, graph.device)
        self.sum_entities_by_role = SparseLayer(role_weights.T, graph.device)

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
