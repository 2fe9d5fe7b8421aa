"""The ranking of candidates by their confidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor

from kgalign.compute.search import reproducible_products
from kgalign.data.arrays import Sparse, nonzeros
from kgalign.data.dataset import Rows, no_rows


@dataclass(frozen=True)
class LinkRanker:
    """A candidate's score is its confidence. Those that were never weighed follow, by the likeness of `profiles`."""

    table: Sparse  # (n, n) confidences
    profiles: Callable[[], Tensor]  # (n, d)
    graphs: Tensor  # (n,)
    classes: Tensor  # (n,) under the known links
    apart: Rows = field(default_factory=lambda: no_rows(2))

    def scores(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Blocks of `rows` (n,), all of one graph, each with the scores of `candidates` (m,), all of another."""
        table, profiles = self.table[:, candidates.numpy()], self.profiles()
        for block, scores in reproducible_products(rows, lambda block: profiles[block], profiles[candidates]):
            x, y, confidence = nonzeros(table[block.numpy()])
            scores.sub_(1).div_(2).clamp_(max=0)[x, y] = torch.from_numpy(confidence)
            yield block, scores
