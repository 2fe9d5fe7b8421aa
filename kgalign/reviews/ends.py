"""The two entities of a decision, as it stores them."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from kgalign.reviews.decisions import REJECT


class End(NamedTuple):
    """One entity of a decision. `lost` says why the data has no such entity, and then `traits` are its last ones."""

    graph: str
    id: str
    name: str
    lost: str
    traits: tuple[int, ...]


SIDES = [[prefix + column for column in End._fields] for prefix in ("", "other_")]


def ends_of(decisions: pd.DataFrame) -> list[tuple[End, bool]]:
    """Return the first entity of each decision and then the second of each, with whether it is of a rejection."""
    rejects = decisions.reindex(columns=["decision"])["decision"].eq(REJECT).tolist()
    ends = [End(*row) for columns in SIDES for row in decisions[columns].itertuples(index=False)]
    return list(zip(ends, rejects * 2, strict=True))


def with_ends(decisions: pd.DataFrame, trace: Callable[[End, bool], End]) -> pd.DataFrame:
    """Return the decisions with each of their `ends_of` replaced by what `trace` makes of it."""
    ends = ends_of(decisions)
    found = {end: trace(*end) for end in set(ends)}
    result = decisions.copy()
    for columns, own in zip(SIDES, (ends[: len(decisions)], ends[len(decisions) :]), strict=True):
        result[columns] = pd.DataFrame([found[end] for end in own], index=decisions.index, columns=columns)
    return result
