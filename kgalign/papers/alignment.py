"""Ranking the entities, or the relations, of another graph as partners."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from kgalign.compute.search import (
    graph_pairs,
    mutual_best,
    reproducible_products,
    row_and_column_maxima,
    sorted_tensor_join,
)
from kgalign.papers.alignkgc.beliefs import Beliefs


def entity_profiles(vectors: Tensor, names: Tensor | None, facts: Tensor, classes: Tensor) -> Tensor:
    """Rows whose dot product is the mean of the embeddings' cosine and the names'. No facts, no embedding."""
    views = [normalize(vectors) * torch.isin(classes, classes[facts[:, ::2]])[:, None]]
    return _side_by_side(views if names is None else [*views, names])


def relation_profiles(vectors: Tensor, entities: Tensor, facts: Tensor) -> Tensor:
    """[r, mean subject, mean object], as in AlignKGC's section 5.3. A relation with no facts has zeros."""
    s, r, o = facts[facts[:, 1].argsort(stable=True)].T
    sizes, units = torch.bincount(r, minlength=len(vectors)), normalize(entities)
    ends = [normalize(embedding_bag(end, units, sizes.cumsum(0) - sizes, mode="sum")) for end in (s, o)]
    return _side_by_side([normalize(vectors) * (sizes > 0)[:, None], *ends])


def _side_by_side(views: list[Tensor]) -> Tensor:
    return torch.cat([(view / len(views) ** 0.5).half() for view in views], 1)


def _add_bonuses(products: Tensor, rows: Tensor, candidates: Tensor, bonuses: Beliefs) -> None:
    """`candidates` are in order."""
    pairs, strengths = bonuses.where(torch.isin(bonuses.pairs[:, 1], candidates))
    starts, order = pairs[:, 0].sort()
    x, found = sorted_tensor_join(rows, starts)
    products[x, torch.searchsorted(candidates, pairs[order[found], 1])] += strengths[order[found]]


@dataclass(frozen=True)
class Aligner:
    """Similarity is the dot product of profiles, plus any bonus, and 1 under a known link.

    A candidate's score is its similarity, less the margin by which it is more similar to another row of the asking
    graph. That ranks as CSLS with one neighbour does, and keeps a hub from being everyone's first answer.
    """

    profiles: Tensor  # (n, d)
    graphs: Tensor  # (n,)
    classes: Tensor  # (n,) under the known links
    best: Tensor  # (n, graphs): each row's highest similarity in each other graph
    bonuses: Beliefs | None = None  # each pair in both directions

    @classmethod
    def fit(
        cls, profiles: Tensor, graphs: Tensor, classes: Tensor, graph_count: int, bonuses: Beliefs | None = None
    ) -> "Aligner":
        aligner = cls(profiles, graphs, classes, torch.zeros(len(graphs), graph_count, device=graphs.device), bonuses)
        for a, b, left, right in graph_pairs(graphs, torch.ones_like(graphs, dtype=torch.bool)):
            blocks = (similarities for _, similarities in aligner._similarities(left, right))
            aligner.best[left, b], aligner.best[right, a] = row_and_column_maxima(blocks)
        return aligner

    def scores(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Blocks of `rows` (n,), all of one graph, each with the scores of `candidates` (m,), all of another."""
        rivals = self.best[candidates, self.graphs[rows[0]]]
        for block, similarities in self._similarities(rows, candidates):
            yield block, similarities.mul_(2).sub_(rivals)

    def links(self, a: int, b: int) -> tuple[Tensor, Tensor, Tensor]:
        """Rows of graphs a and b that are each other's best candidates, and the mean of their two scores.

        Rows that a known link already gives a partner in the other graph get none, and nor do rows with no profile.
        """
        left, right = self._free(a, b), self._free(b, a)
        if not len(left) or not len(right):
            return left[:0], right[:0], torch.empty(0)
        x, y, scores = mutual_best(scores - self.best[block, b, None] for block, scores in self.scores(left, right))
        x, y = left[x], right[y]
        scores += (self.best[x, b] + self.best[y, a]) / 2
        return x[scores > 0], y[scores > 0], scores[scores > 0]

    def _free(self, own: int, other: int) -> Tensor:
        linked = torch.isin(self.classes, self.classes[self.graphs == other])
        return ((self.graphs == own) & ~linked & self.profiles.any(1)).nonzero()[:, 0]

    def _similarities(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        classes, order = self.classes[candidates].sort()
        for block, products in reproducible_products(
            rows, lambda block: self.profiles[block], self.profiles[candidates]
        ):
            if self.bonuses:
                _add_bonuses(products, block, candidates, self.bonuses)
            x, y = sorted_tensor_join(self.classes[block], classes)
            # Rounding can lift a product a little over 1, and a known partner must stay first.
            products.clamp_(max=0.9999)[x, order[y]] = 1
            yield block, products
