"""Ranking the candidates for a link by their confidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from kgalign.compute.products import reproducible_products
from kgalign.data.arrays import nonzeros
from kgalign.match.resolver.run_links import RunLinks


@dataclass(frozen=True)
class LinkRanker:
    """A candidate's score is its confidence. Those that the matcher never scored follow, with scores of 0 or less."""

    links: RunLinks
    profiles: Tensor
    """The rows whose similarity orders the candidates that have no confidence, shape (n, d)."""
    graphs: Tensor
    """The number of each row's graph, shape (n,)."""

    def scores(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield blocks of `rows` (n,) of one graph, each with the scores of `candidates` (m,) of one graph."""
        for block, similarities in reproducible_products(rows, self.profiles.__getitem__, self.profiles[candidates]):
            scores = similarities.sub_(1).div_(2).clamp_(max=0)
            x, y, confidences = nonzeros(self.links.confidences(block.numpy())[:, candidates.numpy()])
            scores[x, y] = torch.from_numpy(confidences)
            yield block, scores

    def confidences(self, scores: Tensor) -> Tensor:
        return scores.clamp_min(0)
