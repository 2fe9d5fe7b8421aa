"""Which fields of two graphs correspond, and what it says that two entities agree or differ in them.

This is the model of Fellegi and Sunter (1969), fitted to the links so far: an outcome counts by how much more often
it is seen between linked entities than between any two.
"""

from itertools import chain

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.core.arrays import Reals, Sparse, at, cells, equal_places, matrix, maxima, places, range_pairs, sums
from kgalign.core.dataset import Rows
from kgalign.learn.joint.pairs import Remembered
from kgalign.learn.joint.values.descriptions import Descriptions

LEVELS = (0.3, 0.5, 0.65, 0.8, 0.9, 1)  # of likeness
EXPECTED = np.array([0.1, 0.05, 0.05, 0.05, 0.07, 0.08, 0.6])  # between linked entities, before any is seen
TRUST = 5  # links for which that counts
MOST_LINKS, RANDOM_PAIRS = 4000, 2000
LEAST_LIKENESS, LEAST_SEEN = 0.15, 0.5  # of two fields: over the links that have both, on average and in all
MOST_PAIRS = 150  # of fields, for each two graphs
WORST = -4  # log-odds of one field
SPELLED = ("field", "value", "other field", "other value")


class Fields:
    def __init__(self, descriptions: Descriptions, rng: np.random.Generator) -> None:
        self.descriptions, self.rng = descriptions, rng
        held, shape = descriptions.held, (descriptions.size, descriptions.field_count)
        self._has = sp.csr_array(matrix(held.entity, held.field, 1, shape).sign())
        counts = np.bincount(held.field, minlength=shape[1])
        self.weights = sums(held.field, held.weight, shape[1]) / counts.clip(1)
        self._rarity = sums(held.field, descriptions.values.rarity[held.value], shape[1]) / counts.clip(1)
        self._graphs = np.zeros(shape[1], np.int64)
        self._graphs[held.field] = descriptions.graphs[held.entity]
        self._order, self._starts = np.argsort(held.field, kind="stable"), np.r_[0, np.cumsum(counts)]
        self._pairs: dict[tuple[int, int], _Pair] = {}
        self._corresponding_weights: dict[tuple[int, int], float] = {}

    def odds(self, links: Sparse, x: Rows, y: Rows) -> tuple[Reals, Reals]:
        """For pairs with x in the earlier graph: the log-odds that speak for them, and those against."""
        i, j, chance = cells(sp.triu(links))
        drawn = np.sort(np.argsort(self.rng.random(len(i)) / chance)[:MOST_LINKS])
        i, j, chance = i[drawn], j[drawn], chance[drawn]
        agreement, conflict = np.zeros((2, len(x)), np.float32)
        corresponding = self._corresponding_weights = self._corresponding(i, j, chance)
        self._pairs = {key: self._pairs.get(key) or _Pair(self, *key) for key in corresponding}
        for key, weight in corresponding.items():
            rows, odds = self._pairs[key].odds(i, j, chance, x, y)
            agreement[rows] += weight * np.maximum(odds, 0)
            conflict[rows] -= weight * np.minimum(odds, 0)
        return agreement, conflict

    def compared(self, x: Rows, y: Rows) -> pd.DataFrame:
        """For some of the last pairs weighed: their closest values in each two fields, and the log-odds of those."""
        tables = [pd.DataFrame({"x": x[:0], "y": y[:0], "weight": 0.0} | dict.fromkeys(SPELLED, ""))]
        for key, weight in self._corresponding_weights.items():
            rows, odds, *values = self._pairs[key].closest(x, y)
            if len(rows):
                texts = chain(*map(self.descriptions.spelled, key, values))
                columns = {"x": x[rows], "y": y[rows], "weight": (weight * odds).round(2)}
                tables.append(pd.DataFrame(columns | dict(zip(SPELLED, texts, strict=True))))
        return pd.concat(tables, ignore_index=True)

    def column(self, field: int) -> tuple[Rows, Rows]:
        """The entities, in order, and the values that they hold in a field."""
        rows, held = self._order[self._starts[field] : self._starts[field + 1]], self.descriptions.held
        return held.entity[rows], held.value[rows]

    def _corresponding(self, x: Rows, y: Rows, chance: Reals) -> dict[tuple[int, int], float]:
        """Each field with the one of another graph whose tokens it shares most, and what the pair's outcome weighs."""
        (left, left_fields, left_weights), (right, right_fields, right_weights) = self._tokens(x), self._tokens(y)
        rows, codes = pd.factorize(np.r_[left, right])
        shape = len(codes), len(self.weights)
        left_tokens = matrix(rows[: len(left)], left_fields, left_weights * chance[left >> 32], shape)
        p, q, seen = cells(left_tokens.T @ matrix(rows[len(left) :], right_fields, right_weights, shape))
        both = at(sp.csr_array(self._has[x].T @ self._has[y].multiply(chance[:, None])), p, q)
        kept = (seen >= LEAST_LIKENESS * both) & (seen >= LEAST_SEEN)
        p, q, seen, graphs = p[kept], q[kept], np.minimum(seen, both)[kept], self.descriptions.name_fields
        weights = np.sqrt(self.weights[p] * self.weights[q])
        worth = seen * weights * (0.2 + np.minimum(self._rarity[p], self._rarity[q]))
        best = [places(own * graphs + self._graphs[other], worth) == 0 for own, other in ((p, q), (q, p))]
        weights *= np.mean(best, axis=0) * seen / (seen + 0.5)
        # Two names have views of their own.
        kept = (weights > 0) & ((p >= graphs) | (q >= graphs))
        kept &= places(self._graphs[p] * graphs + self._graphs[q], worth * kept) < MOST_PAIRS
        return dict(zip(zip(p[kept].tolist(), q[kept].tolist(), strict=True), weights[kept].tolist(), strict=True))

    def _tokens(self, entities: Rows) -> tuple[Rows, Rows, Reals]:
        """For each token of these entities: a code of the entity's place and the token, its field, and its weight."""
        held = self.descriptions.held
        place, rows = equal_places(entities, held.entity)
        row, token, weight = cells(self.descriptions.values.vectors[held.value[rows]])
        return place[row] << 32 | token, held.field[rows[row]], weight


class _Pair:
    """Two fields that correspond."""

    def __init__(self, fields: Fields, p: int, q: int) -> None:
        self._values, self._columns = fields.descriptions.values, (fields.column(p), fields.column(q))
        self._counts = [np.bincount(entities, minlength=fields.descriptions.size) for entities, _ in self._columns]
        holders = [np.flatnonzero(counts) for counts in self._counts]
        shares = [
            pd.Series(values).value_counts() / len(own) for (_, values), own in zip(self._columns, holders, strict=True)
        ]
        self._surprise = -np.log(shares[0] * shares[1]).dropna() / 2
        self._remembered, self._when_linked = Remembered(self._outcomes), np.log(EXPECTED)
        levels = np.digitize(self._outcomes(*(fields.rng.choice(own, RANDOM_PAIRS) for own in holders)), LEVELS)
        # Small graphs have few pairs, and the true ones are among them.
        least = max(1 / RANDOM_PAIRS, 1 / max(map(len, holders)))
        self._by_chance = np.maximum(np.bincount(levels, minlength=len(EXPECTED)) / RANDOM_PAIRS, least)

    def odds(self, i: Rows, j: Rows, chance: Reals, x: Rows, y: Rows) -> tuple[Rows, Reals]:
        """Fitted to the links (i, j): the pairs (x, y) that have both fields, and their log-odds."""
        linked, rows = self._comparable(i, j), self._comparable(x, y)
        outcomes = self._remembered(np.r_[i[linked], x[rows]], np.r_[j[linked], y[rows]])
        seen = sums(np.digitize(outcomes[: len(linked)], LEVELS), chance[linked], len(EXPECTED)) + TRUST * EXPECTED
        self._when_linked = np.log(seen / seen.sum())
        return rows, self._odds(outcomes[len(linked) :])

    def closest(self, x: Rows, y: Rows) -> tuple[Rows, Reals, Rows, Rows]:
        """The pairs that have both fields, their log-odds as last fitted, and the two values that gave those."""
        rows = self._comparable(x, y)
        pair, a, b, outcomes = self._value_pairs(x[rows], y[rows])
        best = places(pair, outcomes) == 0
        return rows, self._odds(outcomes[best]), a[best], b[best]

    def _odds(self, outcomes: Reals) -> Reals:
        by_level = (self._when_linked - np.log(self._by_chance))[np.digitize(outcomes, LEVELS)]
        odds = np.where(outcomes >= 1, np.maximum(self._when_linked[-1] + outcomes - 1, 0), by_level)
        return np.asarray(np.maximum(odds, WORST))

    def _comparable(self, x: Rows, y: Rows) -> Rows:
        return np.flatnonzero((self._counts[0][x] > 0) & (self._counts[1][y] > 0))

    def _outcomes(self, x: Rows, y: Rows) -> Reals:
        """The likeness of the two entities' closest values. For the same value, 1 and how surprising that is."""
        pair, _, _, outcomes = self._value_pairs(x, y)
        return maxima(pair, outcomes, len(x))

    def _value_pairs(self, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows, Reals]:
        (left, left_values), (right, right_values) = self._columns
        pair, i, j = range_pairs(left.searchsorted(x), self._counts[0][x], right.searchsorted(y), self._counts[1][y])
        a, b = left_values[i], right_values[j]
        outcomes = self._values.likeness(a, b)
        outcomes[a == b] += self._surprise[a[a == b]].to_numpy().clip(0)
        return pair, a, b, outcomes
