"""Ranking the entities, or the relations, of another graph as partners."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from kgalign.compute.products import mutual_best, reproducible_products, row_and_column_maxima
from kgalign.compute.tensors import equal_positions
from kgalign.papers.links import Links
from kgalign.papers.partners import GraphPair, graph_pairs, unmatched_pairs

MAX_SIMILARITY = 0.9999  # Rounding can lift a product a little over 1, and a known partner must stay first.


@dataclass(frozen=True)
class Aligner:
    """Two rows' similarity is the dot product of their profiles, plus any bonus. It is 1 under a known link.

    A candidate's score is its similarity, less the margin by which it is more similar to another row of the query's
    graph. That ranks as CSLS with one neighbour does, and keeps a hub from being everyone's first answer.
    """

    profiles: Tensor
    """A row for each entity or relation, shape (n, d)."""
    graphs: Tensor
    """The number of each row's graph, shape (n,)."""
    clusters: Tensor
    """Each row's cluster under the known links, shape (n,)."""
    best: Tensor
    """Each row's highest similarity in each other graph, shape (n, graphs)."""
    bonuses: Links | None = None
    """What is added to the similarity of some pairs, each of which is listed in both directions."""

    @classmethod
    def fit(
        cls, profiles: Tensor, graphs: Tensor, clusters: Tensor, graph_count: int, bonuses: Links | None = None
    ) -> Self:
        aligner = cls(profiles, graphs, clusters, torch.zeros(len(graphs), graph_count, device=graphs.device), bonuses)
        for a, b, left, right in graph_pairs(graphs, torch.ones_like(graphs, dtype=torch.bool)):
            blocks = (similarities for _, similarities in aligner._similarities(left, right))
            aligner.best[left, b], aligner.best[right, a] = row_and_column_maxima(blocks)
        return aligner

    def scores(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield blocks of `rows` (n,) of one graph, each with the scores of `candidates` (m,) of one graph."""
        candidates_best = self.best[candidates, self.graphs[rows[0]]]
        for block, similarities in self._similarities(rows, candidates):
            yield block, similarities.mul_(2).sub_(candidates_best)

    def confidences(self, scores: Tensor) -> Tensor:
        """Return NaN for each score, since a similarity is no probability."""
        return torch.full_like(scores, torch.nan)

    def links(self, spaces: Tensor) -> Links:
        """Return the unmatched rows that are each other's best candidates, with the mean of their two scores.

        Only graphs with the same label in `spaces` (graphs,) are compared. A row with no profile gets no link.
        """
        links = Links.none(self.graphs.device)
        for pair in unmatched_pairs(self.graphs, self.clusters, self.profiles.any(1)):
            if spaces[pair.left_graph] == spaces[pair.right_graph]:
                links = links.plus(self._mutual_best(pair))
        return links

    def _mutual_best(self, pair: GraphPair) -> Links:
        a, b, left, right = pair
        # Less the row's own best similarity, a score is the same from either side.
        symmetric_blocks = (scores - self.best[block, b, None] for block, scores in self.scores(left, right))
        rows, columns, scores = mutual_best(symmetric_blocks)
        x = left[rows]
        y = right[columns]
        scores += (self.best[x, b] + self.best[y, a]) / 2
        return Links(torch.stack([x, y], 1), scores).where(scores > 0)

    def _similarities(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        clusters, order = self.clusters[candidates].sort()
        for block, products in reproducible_products(rows, self.profiles.__getitem__, self.profiles[candidates]):
            if self.bonuses:
                _add_bonuses(products, block, candidates, self.bonuses)
            products.clamp_(max=MAX_SIMILARITY)
            linked, positions = equal_positions(self.clusters[block], clusters)
            products[linked, order[positions]] = 1
            yield block, products


def _add_bonuses(products: Tensor, rows: Tensor, candidates: Tensor, bonuses: Links) -> None:
    """Add to `products` (n, m) the bonuses between `rows` (n,) and the sorted `candidates` (m,)."""
    pairs, strengths = bonuses.where(torch.isin(bonuses.pairs[:, 1], candidates))
    starts, order = pairs[:, 0].sort()
    x, positions = equal_positions(rows, starts)
    found = order[positions]
    products[x, torch.searchsorted(candidates, pairs[found, 1])] += strengths[found]
