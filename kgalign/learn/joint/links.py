"""The ranking of candidates by their confidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.core.agreement import EVEN, settle
from kgalign.core.arrays import Sparse, cells
from kgalign.core.dataset import Rows, no_rows
from kgalign.learn.search import steady_products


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
        for block, scores in steady_products(rows, lambda block: profiles[block], profiles[candidates]):
            x, y, confidence = cells(table[block.numpy()])
            scores.sub_(1).div_(2).clamp_(max=0)[x, y] = torch.from_numpy(confidence)
            yield block, scores

    def links(self, least: float) -> tuple[Tensor, Tensor, Tensor]:
        """The new links with a confidence of `least` or more, and that confidence. They never contradict each other."""
        known = self.classes.numpy()
        classes = settle(self.table, self.graphs.numpy(), known, min(least, EVEN), self.apart)
        x, y, confidence = cells(sp.triu(self.table))
        kept = (classes[x] == classes[y]) & (known[x] != known[y]) & (confidence >= least)
        return torch.from_numpy(x[kept]), torch.from_numpy(y[kept]), torch.from_numpy(confidence[kept])
