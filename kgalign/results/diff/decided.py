"""The reasons for which people, and no model, have changed a link: review decisions and known links."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import rows_in, unordered_pair_codes
from kgalign.data.dataset import Rows, rows_by_id
from kgalign.results.diff.sides import Side, Sides
from kgalign.reviews.decisions import ACCEPT, ENDS, REJECT
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED


class Decided:
    """Each method takes links with `start` and `end`, and returns a reason for those that it explains."""

    def __init__(self, sides: Sides, decisions: pd.DataFrame) -> None:
        self._sides = sides
        x, y = (rows_by_id(sides.entities, decisions[ENDS[end]].set_axis(ENDS["x"], axis=1)) for end in "xy")
        self._decisions = decisions.assign(start=x, end=y)[(x >= 0) & (y >= 0)]

    def joined(self, gained: pd.DataFrame) -> pd.Series:
        """Explain the links that are known or accepted."""
        known = pd.Series("it is a known link", gained.index[gained["status"] == KNOWN], "str")
        accepted = gained[gained["status"] == ACCEPTED]
        own = self._naming(accepted, self._counting(ACCEPT), np.arange(len(self._sides.entities)))
        of_others = pd.Series("it follows from an accepted link", accepted.index.difference(own.index), "str")
        return pd.concat([known, own, of_others])

    def parted(self, lost: pd.DataFrame) -> pd.Series:
        """Explain the links whose ends a rejection keeps apart, or whose acceptance is suspended."""
        alone = np.arange(len(self._sides.entities))
        rejections = self._counting(REJECT)
        rejections = rejections[self._is_rejected(rejections, self._sides.new, alone)]
        suspended = self._decisions[(self._decisions["decision"] == ACCEPT) & (self._decisions["suspended"] != "")]
        cause = suspended.assign(reason="its acceptance is suspended: " + suspended["suspended"].astype("str"))
        reasons = [
            self._naming(lost, rejections, alone),
            self._naming(lost, rejections, self._sides.new.labels),
            _matching(lost[lost["status"] == ACCEPTED], cause, alone),
        ]
        found = pd.concat(reasons)
        return found[~found.index.duplicated()]

    def freed(self, gained: pd.DataFrame) -> pd.Series:
        """Explain the links whose ends a rejection kept apart in the old run."""
        is_freed = self._is_rejected(gained, self._sides.old, self._sides.old.labels)
        return pd.Series("a rejection that kept the two apart no longer holds", gained.index[is_freed], "str")

    def withdrawn(self, lost: pd.DataFrame) -> pd.Series:
        """Explain the links that were known or accepted."""
        reasons = {KNOWN: "it is no longer a known link", ACCEPTED: "the acceptance that made it no longer holds"}
        return lost["status"].map(reasons).dropna().astype("str")

    def nearby(self, links: pd.DataFrame) -> pd.Series:
        """Explain the links by a decision about a member of their ends' clusters, which only the new run heeds."""
        old, new = self._sides.old, self._sides.new
        accepted, rejected = self._counting(ACCEPT), self._counting(REJECT)
        old_labels, new_labels = old.labels[accepted[["start", "end"]]], new.labels[accepted[["start", "end"]]]
        accepted = accepted[(old_labels[:, 0] != old_labels[:, 1]) & (new_labels[:, 0] == new_labels[:, 1])]
        old_labels = old.labels[rejected[["start", "end"]]]
        fresh = pd.concat([accepted, rejected[old_labels[:, 0] == old_labels[:, 1]]])
        return _of_clusters(links, fresh.assign(reason=self._sentences(fresh)), old.labels)

    def vacated(self, gained: pd.DataFrame) -> pd.Series:
        """Explain the links that take the place of a known or accepted one."""
        sides = self._sides
        lost = sides.old.links_missing_in(sides.new)
        lost = lost[lost["status"] != PREDICTED]
        named = lost["status"] + " link " + sides.called(lost["start"]) + " = " + sides.called(lost["end"])
        return _of_clusters(gained, lost.assign(reason="the " + named + " no longer holds"), sides.old.labels)

    def _counting(self, decision: str) -> pd.DataFrame:
        decisions = self._decisions
        return decisions[(decisions["decision"] == decision) & (decisions["suspended"] == "")]

    def _naming(self, links: pd.DataFrame, decisions: pd.DataFrame, labels: Rows) -> pd.Series:
        return _matching(links, decisions.assign(reason=self._sentences(decisions)), labels)

    def _sentences(self, decisions: pd.DataFrame) -> pd.Series:
        first, second = self._sides.called(decisions["start"]), self._sides.called(decisions["end"])
        by, verb = decisions["by"].astype("str"), decisions["decision"].astype("str") + "ed"
        is_split = (decisions["split"] != "") & (decisions["decision"] == REJECT)
        return (by + " " + verb + " " + first + " = " + second).mask(is_split, by + " split " + first + " off")

    @staticmethod
    def _is_rejected(pairs: pd.DataFrame, side: Side, labels: Rows) -> np.ndarray:
        rejected = np.sort(labels[side.numbers[side.run.rejected]])
        return rows_in(np.sort(labels[pairs[["start", "end"]].to_numpy()]), rejected)


def _of_clusters(links: pd.DataFrame, pairs: pd.DataFrame, labels: Rows) -> pd.Series:
    """Return the `reason` of a pair with an end in the cluster of either end, for each link that has one."""
    reasons = pd.concat([pairs["reason"].set_axis(labels[pairs[end]]) for end in ("start", "end")])
    by_cluster = reasons[~reasons.index.duplicated()]
    first, second = (by_cluster.reindex(labels[links[end]]).set_axis(links.index) for end in ("start", "end"))
    return first.fillna(second).dropna()


def _matching(links: pd.DataFrame, decisions: pd.DataFrame, labels: Rows) -> pd.Series:
    """Return the `reason` of the latest decision between the same two clusters, for each link that has one."""

    def codes(pairs: pd.DataFrame) -> Rows:
        return unordered_pair_codes(labels[pairs["start"]], labels[pairs["end"]])

    reasons = decisions["reason"].set_axis(codes(decisions))
    return reasons[~reasons.index.duplicated(keep="last")].reindex(codes(links)).set_axis(links.index).dropna()
