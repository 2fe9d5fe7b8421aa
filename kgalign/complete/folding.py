"""Vectors for entities that no training has seen, made from their facts."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.complete.complex import product
from kgalign.match.adjacency import Adjacency


def folded_in(entities: Tensor, relations: Tensor, facts: Adjacency) -> Tensor:
    """Return the entities' vectors, where each that is all zeros has one that answers its neighbours' queries.

    It points along the sum of those queries, and is as long as the trained vectors usually are.
    """
    lengths = entities.norm(dim=1)
    is_new = (lengths == 0).numpy()
    edges = np.flatnonzero(is_new[facts.target] & ~is_new[facts.source])
    if not len(edges):
        return entities
    by_role = relations.view(-1, entities.shape[1])
    queries = normalize(product(entities[facts.source[edges]], by_role[facts.role[edges]]))
    rows, positions = np.unique(facts.target[edges], return_inverse=True)
    sums = torch.zeros(len(rows), entities.shape[1]).index_add_(0, torch.from_numpy(positions), queries)
    return entities.index_copy(0, torch.from_numpy(rows), lengths[lengths > 0].median() * normalize(sums))
