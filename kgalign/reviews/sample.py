"""Measuring a run's precision on a random sample of its links.

The links are put in an order that only chance decides. The sample is the start of that order, as far as every link has
been judged. So it needs no storing, and a decision on a link that the review picked for its doubt cannot bias it.
"""

import hashlib
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from kgalign.data.arrays import NO_ROWS, pair_codes, unordered_pair_codes
from kgalign.data.dataset import Rows
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews import wording
from kgalign.reviews.decisions import DecisionState, located
from kgalign.reviews.verdicts import ENTITY, UNSURE
from kgalign.store.run import Run

INTERVAL_LEVEL = 0.95


class Outcome(IntEnum):
    OPEN = 0
    RIGHT = 1
    WRONG = 2
    UNSURE = 3


@dataclass(frozen=True)
class Judgements:
    """What reviewers have said of any pair of entities, directly or through other decisions."""

    clusters: Rows
    """Each entity's cluster under the known and the accepted links."""
    rejected: Rows
    """The `unordered_pair_codes` of the pairs that are ruled out."""
    unsure: Rows

    @classmethod
    def of(cls, decided: DecisionState, verdicts: pd.DataFrame, entities: pd.DataFrame) -> Self:
        unsure = verdicts[(verdicts["kind"] == ENTITY) & (verdicts["decision"] == UNSURE)]
        present = located(unsure, entities).query("suspended == ''")
        codes = unordered_pair_codes(present["x"].to_numpy(), present["y"].to_numpy())
        return cls(decided.clusters, pair_codes(*decided.rejected.T), codes)

    def outcomes(self, x: Rows, y: Rows) -> Rows:
        codes = unordered_pair_codes(x, y)
        said = [self.clusters[x] == self.clusters[y], np.isin(codes, self.rejected), np.isin(codes, self.unsure)]
        return np.select(said, [Outcome.RIGHT, Outcome.WRONG, Outcome.UNSURE], Outcome.OPEN)


class Measurement(NamedTuple):
    """How many links of the sample were judged in each way, and how many there are to draw from."""

    right: int
    wrong: int
    unsure: int
    population: int

    @property
    def size(self) -> int:
        return self.right + self.wrong + self.unsure

    @property
    def precision(self) -> float:
        return self.right / max(self.right + self.wrong, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """The Clopper-Pearson interval. An unsure link counts as wrong at its lower end, and right at its upper."""
        most_wrong, most_right = self.wrong + self.unsure, self.right + self.unsure
        if self.size == self.population:
            return self.right / self.size, most_right / self.size
        tail = (1 - INTERVAL_LEVEL) / 2
        low = betaincinv(self.right, most_wrong + 1, tail) if self.right else 0
        high = betaincinv(most_right + 1, self.wrong, 1 - tail) if self.wrong else 1
        return float(low), float(high)

    def in_words(self) -> str:
        if not self.right + self.wrong:
            return "No random sample of the links has been judged, so their precision is not measured."
        low, high = 100 * np.array(self.interval)
        unsure = f", {self.unsure:,} unsure" if self.unsure else ""
        sample = wording.counted(self.size, "link")
        return (
            f"A random sample of {sample} was judged: {self.right:,} right, {self.wrong:,} wrong{unsure}. "
            f"That is a precision of {self.precision:.0%}. With {INTERVAL_LEVEL:.0%} certainty, that of all "
            f"{self.population:,} links of the run lies between {np.floor(low):.0f}% and {np.ceil(high):.0f}%."
        )


def in_random_order(run: Run, links: ScoredPairs) -> ScoredPairs:
    """Return the run's predicted links in the order of the sample. Each training has a new one, and updates keep it."""
    salt = hashlib.sha256(run.manifest.training_id.encode()).hexdigest()[:16]
    hashes = pd.util.hash_pandas_object(run.entities[["graph", "id"]], index=False, hash_key=salt).to_numpy()
    return links.where(np.argsort(pd.util.hash_array(hashes[links.x] + hashes[links.y]), kind="stable"))


def measure(ordered: ScoredPairs, judgements: Judgements, in_progress: Rows = NO_ROWS) -> Measurement:
    """Count the outcomes of the links `in_random_order`, up to the first that nobody has judged.

    `in_progress` has the codes of the pairs that someone is judging just now. They do not end the sample.
    """
    length = 256
    while True:
        x, y = ordered.x[:length], ordered.y[:length]
        outcomes = judgements.outcomes(x, y)
        outcomes = outcomes[(outcomes != Outcome.OPEN) | ~np.isin(unordered_pair_codes(x, y), in_progress)]
        if length >= len(ordered.x) or (outcomes == Outcome.OPEN).any():
            break
        length *= 4
    judged = outcomes[: np.argmax(np.r_[outcomes, Outcome.OPEN] == Outcome.OPEN)]
    right, wrong, unsure = (int((judged == own).sum()) for own in (Outcome.RIGHT, Outcome.WRONG, Outcome.UNSURE))
    return Measurement(right, wrong, unsure, len(ordered.x))
