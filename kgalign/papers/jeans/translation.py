"""Ranking the missing end of a fact by JEANS's translational model."""

from collections.abc import Iterator

import torch
from torch import Tensor

from kgalign.complete.ranker import FactRanker
from kgalign.compute.products import reproducible_products
from kgalign.papers.jeans.losses import squared_distances_to_units, translational_scores


class TranslationalRanker(FactRanker):
    def __init__(self, entities: Tensor, relations: Tensor, graphs: Tensor, inverse_temperature: float) -> None:
        super().__init__(entities, relations, graphs)
        self._inverse_temperature = inverse_temperature

    def scores(self, queries: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield blocks of `queries` (n, 3), each with log Pr(candidate | query) over `candidates` (m,).

        As in training, an entity with no vector is as far from a query as one at right angles to it.
        """
        for block, products in reproducible_products(queries, self.query_vectors, self.entities[candidates]):
            squared_distances = squared_distances_to_units(self.query_vectors(block), products)
            yield block, translational_scores(squared_distances, self._inverse_temperature).log_softmax(1)

    def query_vectors(self, queries: Tensor) -> Tensor:
        """Return h + r for a query that asks for the object, and t − r for one that asks for the subject."""
        signs = 1 - 2 * queries[:, 2:3].float()
        return torch.addcmul(self.entities[queries[:, 0]], self.relations[queries[:, 1]], signs)
