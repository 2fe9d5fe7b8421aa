"""Facts that are hidden for a while, to stop ComplEx's training and to train the reranker."""

from typing import NamedTuple, Self

import numpy as np

from kgalign.data.dataset import Rows

SHARE, MOST, VALIDATION_SHARE = 0.1, 6000, 0.25


class FactHoldout(NamedTuple):
    visible: Rows
    training: Rows
    """The hidden facts that train the reranker."""
    validation: Rows
    """The hidden facts that measure it."""

    @classmethod
    def draw(cls, facts: Rows, rng: np.random.Generator) -> Self:
        size = min(MOST, int(SHARE * len(facts)))
        validation, training, visible = np.split(rng.permutation(facts), [int(VALIDATION_SHARE * size), size])
        return cls(visible, training, validation)
