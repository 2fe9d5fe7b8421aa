"""The observations of some pairs in all aspects, side by side."""

from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import Mask, Reals
from kgalign.data.dataset import Rows
from kgalign.data.parameters.lookalikes import AspectKind
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations

UNDEFINING_KINDS: tuple[AspectKind, ...] = ("contact", "text", "detail", "neighbours")
"""A difference of these kinds does not define a class of siblings."""


class Table(NamedTuple):
    """Each array is a column of Observation for all aspects, shape (pairs, aspects)."""

    aspects: list[Aspect]
    compared: Reals
    agrees: Reals
    differs: Reals
    identifies: Reals

    @classmethod
    def of(cls, observations: Observations, aspects: list[Aspect], rows: Rows) -> "Table":
        """Return the table of some of the observed pairs. An aspect that was not observed is compared in none."""
        columns = np.zeros((len(Observation._fields), len(rows), len(aspects)), np.float32)
        for number, aspect in enumerate(aspects):
            if aspect in observations:
                columns[:, :, number] = [part[rows] for part in observations[aspect]]
        return cls(aspects, *columns)

    def are(self, *kinds: AspectKind) -> Mask:
        """Return whether each aspect is of one of these kinds."""
        return np.array([aspect.kind in kinds for aspect in self.aspects], bool)

    def same_field(self) -> Mask:
        """Return whether each two aspects are of one field, shape (aspects, aspects)."""
        fields = np.array([aspect.field for aspect in self.aspects])
        return np.asarray(fields[:, None] == fields)

    def in_other_fields(self, values: Reals, among: Mask) -> Reals:
        """Return for each pair and aspect the sum of the `values` `among` the aspects of other fields, up to 1."""
        return np.asarray(np.minimum((values * among) @ ~self.same_field(), 1))


def any_of(values: Reals, aspects: Mask) -> Reals:
    """Return each pair's greatest value among some aspects, or 0."""
    return np.asarray(values[:, aspects].max(1, initial=0))
