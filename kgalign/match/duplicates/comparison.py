"""What every comparison of two entities of one graph has in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import Mask, Reals
from kgalign.data.dataset import Rows
from kgalign.match.lookalikes.aspects import Observations
from kgalign.match.pairs import Pairs

MISSING = -1


class Outcomes(NamedTuple):
    """How some pairs compare, in the terms of Fellegi and Sunter (1969)."""

    levels: Rows
    """The comparison level of each pair, or MISSING."""
    u: Reals
    """The probability that two different things compare like this."""

    @classmethod
    def of_some(cls, size: int, rows: Rows, levels: Rows, u: Reals) -> "Outcomes":
        """Return the outcomes of `size` pairs, of which only those at the `rows` can be compared."""
        outcomes = cls(np.full(size, MISSING), np.ones(size))
        outcomes.levels[rows] = levels
        outcomes.u[rows] = u
        return outcomes


class Comparison(ABC):
    """One element of the comparison vector: the names, a field, the types, or something about the facts."""

    label: str
    """What explanations call it. Comparisons with one label are added up."""
    caption: str
    """What a saved model knows it by."""
    assumed_m: Reals
    """The probability of each level between duplicates, before any is seen."""
    assumed_share: float = 0
    """However many duplicates are seen, the assumption keeps this share of the estimate."""
    weight: float = 1
    """The factor for its match weights."""

    @abstractmethod
    def outcomes(self, x: Rows, y: Rows) -> Outcomes: ...

    def counted_shares(self, levels: Rows, probabilities: Reals) -> Reals:
        """Return the share of each pair's probability that may count towards the model's estimates."""
        return np.ones(len(levels))

    def are_loose(self, levels: Rows) -> Mask:
        """Return whether each level is one that related things reach as often as duplicates do."""
        return np.zeros(len(levels), bool)

    def observe(self, pairs: Pairs) -> Observations:
        """Return the aspects in which some pairs agree or differ, for the check for look-alikes."""
        return {}
