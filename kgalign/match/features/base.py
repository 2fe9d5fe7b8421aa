"""What every kind of evidence has in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kgalign.data.arrays import NO_ROWS, Mask, Sparse, sparse_matrix
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.blocking.index import Index
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.aspects import Observations
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State

if TYPE_CHECKING:
    from kgalign.match.features.collection import EvidenceCollection


class Evidence(ABC):
    """One kind of evidence about pairs of entities, or of relations."""

    label: ClassVar[str]
    """What explanations call it. Kinds with one label are added up."""
    initial_weights: ClassVar[Mapping[str, float]]
    """The scorer's weight for each feature before it has learned anything. Any other feature starts at 0."""
    is_transitive: ClassVar[bool] = False
    """Whether it rests on the pair's own links to third graphs."""

    index: Index | None = None
    """Vectors by which blocking can search."""

    def starting_weights(self) -> Mapping[str, float]:
        """Return the initial weights for the rows at hand."""
        return self.initial_weights

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:  # noqa: B027
        """Learn from the links so far. `Matcher.fit` calls this before each of its rounds, which count from 0."""

    def propose(self, context: Context) -> Proposal:
        """Return the pairs that this evidence puts forward as candidates."""
        return self.index.nearest if self.index else (NO_ROWS, NO_ROWS)

    def permits(self, pairs: Pairs) -> Mask:
        """Return whether each proposed pair may be a candidate. One that is not can never be predicted."""
        return np.ones(len(pairs), bool)

    @abstractmethod
    def compute(self, pairs: Pairs, context: Context) -> Features:
        """Return the same features in every round, each with a value for each pair.

        This learns nothing, and changes nothing that other evidence reads: the kinds compute side by side in threads.
        """

    def combine(self, pairs: Pairs, features: Features) -> Features:
        """Return further features that follow from those which all kinds of evidence have computed."""
        return {}

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        """Return the aspects in which some probable pairs agree or differ, for the check for look-alikes."""
        return {}


class EntityEvidence(Evidence):
    """A kind of evidence about entities, prepared for one set of them.

    It keeps all that it learns in `learned`, which is saved with the run. When a saved matcher prepares it for other
    entities, it gets that back; in `Matcher.fit` it gets None. So `learned` must not refer to rows.
    """

    saved_as: ClassVar[type[State]] = State
    """The type of `learned`."""
    initial_weights_without_names: ClassVar[Mapping[str, float] | None] = None
    """Where no entity has a name, these take the place of `initial_weights`."""

    def __init__(self, entities: Entities, learned: State | None, others: "EvidenceCollection") -> None:
        self.entities = entities
        self.learned = learned

    def starting_weights(self) -> Mapping[str, float]:
        if self.initial_weights_without_names and not self.entities.has_names:
            return self.initial_weights_without_names
        return self.initial_weights

    @classmethod
    @abstractmethod
    def applies_to(cls, entities: Entities) -> bool:
        """Return whether `Matcher.fit` should use this evidence for these entities."""


def key_matrix(present: Sequence[Hashable], saved: Sequence[Hashable]) -> Sparse:
    """Return a matrix (present, saved) with 1 where the keys are equal.

    Multiplying by it rearranges the rows of a saved table for the present data, with zeros for any new key.
    """
    position = {key: number for number, key in enumerate(saved)}
    columns = np.array([position.get(key, -1) for key in present], np.int64)
    rows = np.flatnonzero(columns >= 0)
    return sparse_matrix(rows, columns[rows], 1, (len(present), len(saved)))
