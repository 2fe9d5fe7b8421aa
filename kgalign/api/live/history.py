"""What reviewers have said about a dataset so far."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kgalign.api.live.dataset import LiveDataset
from kgalign.data.arrays import rows_in
from kgalign.reviews.sample import Outcome
from kgalign.reviews.verdicts import ENTITY, FACT, RELATION, UNSURE, decision_moments


class Counts(NamedTuple):
    decided: int
    """The number of acceptances and rejections."""
    unlearned: int
    """The number of those that the last training did not read."""
    withdrawn: int
    """The number that it did read, and that are gone."""


def counts(live: LiveDataset) -> Counts:
    moments = decision_moments(live.log.decisions, live.log.verdicts)
    manifest = live.trained.run.manifest
    if manifest.heeded is None:
        return Counts(len(moments), int((moments > 1000 * manifest.created.timestamp()).sum()), 0)
    unlearned = int((moments > manifest.heeded.latest).sum())
    return Counts(len(moments), unlearned, manifest.heeded.decisions - (len(moments) - unlearned))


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
        row["relation_caption"] = live.trained.index.relation_caption(row["r"]) if row["r"] >= 0 else row["relation"]
        rows.append(row | {"split": ""})
    return sorted(rows, key=lambda row: -row["moment"]), len(moments)


def _open_doubts(live: LiveDataset) -> pd.DataFrame:
    """Return the verdicts "unsure" about the cases that nobody has decided."""
    doubts = []
    for kind in (ENTITY, RELATION):
        links = live.verdicts(kind)
        unsure = links[links["decision"] == UNSURE]
        outcomes = live.judgements(kind).outcomes(unsure["x"].to_numpy(), unsure["y"].to_numpy())
        doubts.append(unsure[outcomes == Outcome.UNSURE])
    facts = live.verdicts(FACT)
    is_unsure = (facts["decision"] == UNSURE).to_numpy()
    rows = facts[["x", "r", "y"]].to_numpy()
    return pd.concat([*doubts, facts[is_unsure & ~rows_in(rows, rows[~is_unsure])]])
