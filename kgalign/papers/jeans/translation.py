"""Facts ranked by the translational model."""

from collections.abc import Iterator

import torch
from torch import Tensor

from kgalign.complete.ranker import FactRanker
from kgalign.compute.search import reproducible_products
from kgalign.papers.jeans.losses import FACT_SHARPNESS


class Translator(FactRanker):
    def scores(self, questions: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """As in training, an entity with no vector is as far from a query as one at right angles to it."""
        for block, products in reproducible_products(questions, self._queries, self.entities[candidates]):
            squares = self._queries(block).square().sum(1, keepdim=True) + 1 - 2 * products
            yield block, (-FACT_SHARPNESS * squares.clamp_min_(1e-4).sqrt_()).log_softmax(1)

    def _queries(self, questions: Tensor) -> Tensor:
        forwards = 1 - 2 * questions[:, 2:3].float()
        return torch.addcmul(self.entities[questions[:, 0]], self.relations[questions[:, 1]], forwards)
