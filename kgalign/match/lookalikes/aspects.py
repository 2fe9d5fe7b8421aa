"""The aspects in which two entities can agree or differ."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import Reals
from kgalign.data.dataset import Rows
from kgalign.data.parameters.lookalikes import AspectKind
from kgalign.match.values.differences import TextDifference

NAME_KINDS: tuple[AspectKind, ...] = (
    "replaced number",
    "replaced word",
    "added word",
    "added number",
    "misspelled word",
    "common name",
)
MIN_NAME_COVERAGE = 0.7  # Two names identify a pair only if one is covered this far.


class Aspect(NamedTuple):
    field: str
    """What explanations call the field. Aspects of one field are no witnesses for each other."""
    kind: AspectKind

    def __str__(self) -> str:
        if self.kind in NAME_KINDS:
            return f"{self.field} ({self.kind})"
        return f"{self.field} (by little)" if self.kind == "near date" else self.field


class Observation(NamedTuple):
    """How some pairs compare in one aspect. Each column lies between 0 and 1.

    Two values in different languages are compared, and yet they neither agree nor differ for sure.
    """

    compared: Reals
    """Whether both entities have a value."""
    agrees: Reals
    differs: Reals
    identifies: Reals
    """Whether they share a value that no other entity of their graphs has, or have unique names that agree."""

    def where(self, rows: Rows) -> "Observation":
        return Observation(*(column[rows] for column in self))


Observations = dict[Aspect, Observation]


def merged(parts: Iterable[Observations]) -> Observations:
    """Return the observations of all parts. Several pairs of graphs may have a field of one caption."""
    observations: Observations = {}
    for part in parts:
        for aspect, own in part.items():
            if aspect in observations:
                compared, agrees, differs, identifies = np.maximum(own, observations[aspect])
                own = Observation(compared, agrees, np.minimum(differs, 1 - agrees), identifies)
            observations[aspect] = own
    return observations


def name_observations(
    field: str, difference: TextDifference, are_named: Reals, are_unique: Reals, is_common: Reals
) -> Observations:
    """Return the aspects of a name. Only the first difference that a pair has counts, so that none counts twice."""
    strengths: dict[AspectKind, Reals] = {
        "replaced number": np.maximum(difference.replaced_mark, difference.replaced_measure),
        "replaced word": difference.replaced_word,
        "added word": difference.added_word,
        "added number": difference.added_mark,
        "misspelled word": difference.misspelled_word,
    }
    identifies = are_unique * (difference.most_coverage > MIN_NAME_COVERAGE)
    observations = {}
    compared = are_named
    for kind, strength in strengths.items():
        agrees = compared * (1 - strength)
        observations[Aspect(field, kind)] = Observation(compared, agrees, compared * strength, agrees * identifies)
        compared = agrees
    common = Observation(are_named, are_named - is_common, is_common, np.zeros_like(is_common))
    return observations | {Aspect(field, "common name"): common}
