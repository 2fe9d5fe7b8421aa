"""The parts of the given links and facts that are hidden for a while: one to learn from, and one to check on."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgalign.core.arrays import Mask, Sparse, mates, scaled_rows
from kgalign.core.dataset import Rows

LEAVING, MOST_LEAVING = 0.2, 5000  # of the linked rows; a link is hidden if either end leaves its class
FACT_SHARE, MOST_FACTS = 0.1, 6000
CHECKED = 0.25  # of each slice


class LinkSlice(NamedTuple):
    rest: Rows  # each row's class under the links that stay
    taught: Sparse
    checked: Sparse

    @classmethod
    def of(cls, classes: Rows, rng: np.random.Generator, staying: Mask | bool = False) -> "LinkSlice":
        size = len(classes)
        linked = rng.permutation(np.flatnonzero((np.bincount(classes)[classes] > 1) & np.logical_not(staying)))
        leaving, rest = linked[: min(MOST_LEAVING, int(LEAVING * len(linked)))], classes.copy()
        rest[leaving] = size + np.arange(len(leaving))
        hidden = sp.csr_array(mates(classes) - mates(rest))
        # A class is on one side whole, since its links follow from each other.
        checking = np.isin(classes, classes[leaving[: int(CHECKED * len(leaving))]])
        taught, checked = scaled_rows(hidden, 1.0 * ~checking).copy(), scaled_rows(hidden, 1.0 * checking).copy()
        taught.eliminate_zeros()
        checked.eliminate_zeros()
        return cls(np.unique(rest, return_inverse=True)[1], taught, checked)


class FactSlice(NamedTuple):
    rest: Rows
    taught: Rows
    checked: Rows

    @classmethod
    def of(cls, facts: Rows, rng: np.random.Generator) -> "FactSlice":
        facts, size = rng.permutation(facts), min(MOST_FACTS, int(FACT_SHARE * len(facts)))
        checked, taught, rest = np.split(facts, [int(CHECKED * size), size])
        return cls(rest, taught, checked)
