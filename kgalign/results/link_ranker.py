"""The ranking of candidates by their confidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.compute.search import reproducible_products
from kgalign.data.arrays import Sparse, nonzeros
from kgalign.data.dataset import Rows, no_rows
from kgalign.match.resolver import LINK_THRESHOLD, Resolver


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

    def links(self, least: float) -> tuple[Tensor, Tensor, Tensor]:
        """The new links with a confidence of `least` or more, and that confidence. They never contradict each other."""
        known = self.classes.numpy()
        classes = Resolver(self.graphs.numpy(), known, self.apart).clusters(self.table, min(least, LINK_THRESHOLD))
        x, y, confidence = nonzeros(sp.triu(self.table))
        kept = (classes[x] == classes[y]) & (known[x] != known[y]) & (confidence >= least)
        return torch.from_numpy(x[kept]), torch.from_numpy(y[kept]), torch.from_numpy(confidence[kept])
