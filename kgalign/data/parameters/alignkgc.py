"""The numbers of AlignKGC that its paper leaves open, or that differ from the paper's."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Share


class SoftOverlapParameters(Choices):
    interval: PositiveInt = 3
    """The soft overlaps are computed anew once in this many epochs."""
    nearest: PositiveInt = 3
    """Two facts are compared if each end of one is among this many nearest neighbours of that end of the other."""
    prior_slope: NonNegativeFloat = 10
    """This is w of eq. 14 before any evidence."""
    prior_intercept: float = -5
    """This is c of eq. 14 before any evidence. The defaults give even odds at a similarity of one half."""


class FineTuningParameters(Choices):
    dimensions: PositiveInt = 300
    """The [CLS] vector is projected to this many dimensions."""
    batch_pairs: int = Field(default=64, ge=2)
    """A step has this many pairs of names. The names of the other pairs are a pair's negatives."""
    min_steps: PositiveInt = 50
    """Training makes one pass over the pairs, or as many passes as give this many steps."""
    learning_rate: NonNegativeFloat = 5e-5
    """AdamW's rate falls linearly from this value to zero."""
    warmup_slope: PositiveFloat = 10
    """At first the rate rises from zero, this many times as steeply as it later falls."""
    inverse_temperature: PositiveFloat = 20
    """Cosines are multiplied by this before the softmax."""


class AlignKgcParameters(Choices):
    jaccard_threshold: Share = 0.01
    """Relations with a greater Jaccard overlap are silver alignments in eq. 5."""
    shared_pairs_weight: Share = 1 / 3
    """Shared subject-object pairs decide this part of two relations' similarity. JEANS ranks relations alike."""

    soft_overlap: SoftOverlapParameters = SoftOverlapParameters()
    fine_tuning: FineTuningParameters = FineTuningParameters()
