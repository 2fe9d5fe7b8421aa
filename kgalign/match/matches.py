"""What a round of matching knows at its start, and what it finds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import NO_ROWS, Mask, Sparse
from kgalign.data.dataset import Rows
from kgalign.match.adjacency import Adjacency
from kgalign.match.pairs import Pairs, count_graphs
from kgalign.match.resolver import Resolver
from kgalign.store.state import State

BY_PAIR = ("x", "y", "logits", "unchecked", "checks", "probabilities", "direct_logits", "direct_probabilities")


class Matches(State):
    """The candidate pairs of a round, each with its score and its probability. Known links are not among them."""

    graphs: np.ndarray
    """The number of each row's graph."""
    x: np.ndarray
    y: np.ndarray
    logits: np.ndarray
    """The scorer's log-odds, without the prior."""
    unchecked: np.ndarray
    """The resolver's probabilities."""
    checks: np.ndarray
    """The probability that a pair is no look-alike."""
    probabilities: np.ndarray
    """The product of those two."""
    direct_logits: np.ndarray
    """The log-odds without the evidence of third graphs."""
    direct_probabilities: np.ndarray
    runners_up: np.ndarray
    """Each row's second best candidate in each graph when it last had one, or -1, shape (rows, graphs)."""

    @classmethod
    def none(cls, graphs: Rows) -> Self:
        columns = dict.fromkeys(BY_PAIR, np.empty(0, np.float32)) | {"x": NO_ROWS, "y": NO_ROWS}
        return cls(graphs=graphs, runners_up=np.full((len(graphs), count_graphs(graphs)), -1), **columns)

    @property
    def pairs(self) -> Pairs:
        return Pairs(self.x, self.y, self.graphs)

    def links(self, resolver: Resolver, threshold: float = 0) -> Sparse:
        """Return a symmetric matrix of the probabilities above the threshold, with 1 for the known links."""
        return sp.csr_array(resolver.known_links + self.pairs.links(self.probabilities, threshold))

    def where(self, kept: Mask | Rows) -> Self:
        return self.model_copy(update={name: getattr(self, name)[kept] for name in BY_PAIR})

    def allowed_by(self, resolver: Resolver) -> Self:
        """Return the matches that this resolver's known links and rejections leave possible."""
        return self.where(resolver.allows(self.x, self.y))

    def expected_links(self) -> float:
        return round(float(self.probabilities.sum(dtype=np.float64)), 1)

    def renumbered(self, rows: Rows, graphs: Rows) -> Self:
        """Return the matches among more entities, which have these `graphs` and hold the old ones at these `rows`."""
        runners_up = np.full((len(graphs), count_graphs(graphs)), -1)
        runners_up[rows] = np.where(self.runners_up < 0, -1, rows[self.runners_up])
        changes = {"graphs": graphs, "x": rows[self.x], "y": rows[self.y], "runners_up": runners_up}
        return self.model_copy(update=changes)


@dataclass(frozen=True, eq=False)
class Context:
    """The facts and the links so far, from which a round's blocking and features start."""

    adjacency: Adjacency
    resolver: Resolver
    links: Sparse
    """The known links and the probable ones, as a symmetric matrix of probabilities."""
    direct_links: Sparse
    """The probable links, with probabilities that owe nothing to third graphs."""
