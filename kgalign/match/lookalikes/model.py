"""The look-alikes of every two graphs."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from kgalign.data.arrays import Mask, Reals
from kgalign.data.dataset import Rows
from kgalign.data.parameters.lookalikes import LookalikeParameters
from kgalign.match.lookalikes.aspects import Aspect, Observations
from kgalign.match.lookalikes.mixture import Mixture
from kgalign.match.lookalikes.table import Table
from kgalign.match.pairs import Pairs
from kgalign.store.state import State

MAX_LOG_ODDS = 30


class Lookalikes(State):
    mixtures: list[tuple[tuple[int, int], Mixture]] = []
    """The numbers of two graphs, with their model. Graphs with nothing to compare have none."""
    corrections: list[tuple[Aspect, float]] = []
    """What reviewers' decisions add to the log-odds of a pair that differs in an aspect."""

    @classmethod
    def fit(
        cls, pairs: Pairs, observations: Observations, weights: Reals, is_known: Mask, parameters: LookalikeParameters
    ) -> Self:
        """Fit the model to pairs with these probabilities. A known pair is a match."""
        mixtures = []
        for graphs, rows in _by_graphs(pairs):
            seen = [aspect for aspect, own in observations.items() if own.compared[rows].any()]
            if seen:
                table = Table.of(observations, seen, rows)
                mixtures.append((graphs, Mixture.fit(table, weights[rows], is_known[rows], parameters)))
        return cls(mixtures=mixtures)

    def log_odds(self, pairs: Pairs, observations: Observations, parameters: LookalikeParameters) -> Reals:
        """Return each pair's log-odds of being a match rather than a look-alike."""
        log_odds = np.full(len(pairs), MAX_LOG_ODDS, np.float64)
        for mixture, rows, table in self.tables(pairs, observations):
            log_odds[rows] = mixture.log_odds(table, parameters).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
        if not self.corrections:
            return log_odds
        aspects, weights = zip(*self.corrections, strict=True)
        differs = Table.of(observations, list(aspects), np.arange(len(pairs))).differs
        return np.asarray(correctable(log_odds, differs, parameters) + differs @ weights)

    def tables(self, pairs: Pairs, observations: Observations) -> Iterator[tuple[Mixture, Rows, Table]]:
        """Yield the model of each two graphs, with the positions of their pairs and the table of those."""
        mixtures = dict(self.mixtures)
        for graphs, rows in _by_graphs(pairs):
            if mixture := mixtures.get(graphs):
                yield mixture, rows, Table.of(observations, mixture.aspects, rows)


def correctable(log_odds: Reals, differs: Reals, parameters: LookalikeParameters) -> Reals:
    """Bound the log-odds of the pairs that differ in any aspect, so that a few decisions can overturn them."""
    bounded = log_odds.clip(-parameters.max_corrected_log_odds, parameters.max_corrected_log_odds)
    return np.asarray(log_odds + differs.max(1, initial=0) * (bounded - log_odds))


def _by_graphs(pairs: Pairs) -> Iterator[tuple[tuple[int, int], Rows]]:
    codes = pairs.graphs[pairs.x] * pairs.graph_count + pairs.graphs[pairs.y]
    for code in np.unique(codes).tolist():
        yield divmod(code, pairs.graph_count), np.flatnonzero(codes == code)
