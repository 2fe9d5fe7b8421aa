"""What reviewers have said about a dataset so far."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kgalign.api.live.dataset import LiveDataset
from kgalign.data.arrays import pair_codes, unordered_pair_codes
from kgalign.reviews.sample import Outcome
from kgalign.reviews.verdicts import ENTITY, FACT, UNSURE


class Counts(NamedTuple):
    decided: int
    """The number of acceptances and rejections."""
    unlearned: int
    """The number of those that are newer than the last training."""


def counts(live: LiveDataset) -> Counts:
    verdicts = live.log.verdicts
    moments = np.r_[live.log.decisions["moment"], verdicts["moment"].to_numpy()[verdicts["decision"] != UNSURE]]
    return Counts(len(moments), int((moments > live.opened.trained_moment).sum()))


def made_together(live: LiveDataset, pair: str, moment: int) -> pd.DataFrame:
    """Return the decision or verdict with this key and moment, with all others of its split if it is of one."""
    decisions, verdicts = live.log.decisions, live.log.verdicts
    found = decisions[(decisions["pair"] == pair) & (decisions["moment"] == moment)]
    if found.empty:
        return verdicts[(verdicts["pair"] == pair) & (verdicts["moment"] == moment)]
    mark = found["split"].iat[0]
    return decisions[decisions["split"] == mark] if mark else found


def history(live: LiveDataset, start: int, count: int, only_unsure: bool) -> tuple[list[dict[str, Any]], int]:
    """Return some of all that reviewers have said, the latest first, and how much there is.

    With `only_unsure`, these are the doubts about cases that nobody has decided since.
    """
    verdicts = live.log.verdicts
    decisions = live.log.decisions
    if only_unsure:
        verdicts, decisions = _open_doubts(live), decisions[:0]
    moments = np.r_[decisions["moment"], verdicts["moment"]]
    chosen = np.argsort(-moments, kind="stable")[start : start + count]
    rows = decisions.take(chosen[chosen < len(decisions)]).assign(kind=ENTITY, relation="").to_dict("records")
    for row in rows:
        row["suspended"] = live.links.suspended.get(row["pair"], "neither record is there any more")
    for row in verdicts.take(chosen[chosen >= len(decisions)] - len(decisions)).to_dict("records"):
        row["suspended"] = "" if row["present"] else "one of the two is gone or renamed"
        row["relation_caption"] = live.opened.index.relation_caption(row["r"]) if row["r"] >= 0 else row["relation"]
        rows.append(row | {"split": ""})
    return sorted(rows, key=lambda row: -row["moment"]), len(moments)


def _open_doubts(live: LiveDataset) -> pd.DataFrame:
    verdicts = live.log.verdicts[live.log.verdicts["present"]]
    is_unsure = verdicts["decision"] == UNSURE
    is_link = (verdicts["kind"] != FACT).to_numpy()
    x, y = verdicts["x"].to_numpy(), verdicts["y"].to_numpy()
    codes = np.where(is_link, unordered_pair_codes(x, y), pair_codes(x, y))
    cases = pd.MultiIndex.from_arrays([verdicts["kind"], codes, verdicts["r"]])
    is_open = np.array(is_unsure & ~cases.isin(cases[~is_unsure]))
    of_entities = np.flatnonzero(verdicts["kind"] == ENTITY)
    is_open[of_entities] &= live.judgements().outcomes(x[of_entities], y[of_entities]) == Outcome.UNSURE
    return verdicts[is_open]
