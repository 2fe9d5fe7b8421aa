"""The numbers of the small network that scores links, and that reranks facts."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices


class ScorerParameters(Choices):
    hidden_units: PositiveInt = 32
    """The width of the hidden layer."""
    weight_decay: NonNegativeFloat = 2.0
    """The pull towards the initial weights, against a loss that is summed over the queries."""
    learning_rate: PositiveFloat = 0.02
    """Adam's rate in the first half of the steps. It falls to zero in the second."""
    beta1: float = Field(default=0.8, ge=0, lt=1)
    """The decay of Adam's mean gradient."""
    beta2: float = Field(default=0.95, ge=0, lt=1)
    """The decay of Adam's mean squared gradient."""
    batch_rows: PositiveInt = 2**14
    """About this many candidates make a batch."""
