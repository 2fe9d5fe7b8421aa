"""What a round of matching knows at its start, and what it finds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import NO_ROWS, Mask, Reals, Sparse
from kgalign.data.dataset import Rows
from kgalign.data.renumbering import Renumbering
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

    def renumbered(self, rows: Renumbering, graphs: Rows) -> Self:
        """Return the matches among the new rows, which have these `graphs`."""
        x, y = rows.new_rows[self.x], rows.new_rows[self.y]
        runners_up = rows.moved(np.r_[rows.new_rows, -1][self.runners_up], -1)
        changes = {"graphs": graphs, "x": x, "y": y, "runners_up": runners_up}
        return self.model_copy(update=changes).where((x >= 0) & (y >= 0))

    def followed_by(self, other: "Matches") -> Self:
        """Return these matches and those of other pairs of the same rows."""
        return self.model_copy(update={name: np.r_[getattr(self, name), getattr(other, name)] for name in BY_PAIR})

    def links_by_graphs(self) -> Reals:
        """Return the expected number of links between each two graphs, shape (graphs, graphs)."""
        return self.pairs.sums_by_graphs(self.probabilities)


@dataclass(frozen=True, eq=False)
class Context:
    """The facts and the links so far, from which a round's blocking and features start."""

    adjacency: Adjacency
    resolver: Resolver
    links: Sparse
    """The known links and the probable ones, as a symmetric matrix of probabilities."""
    direct_links: Sparse
    """The probable links, with probabilities that owe nothing to third graphs."""
