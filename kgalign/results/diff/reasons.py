"""Why each link was gained or lost. Of the reasons that fit, the most direct one is given."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.diff import GAINED, LOST
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.diff.decided import Decided
from kgalign.results.diff.edits import edits
from kgalign.results.diff.sides import Side, Sides
from kgalign.results.diff.training import is_one_training, weighed_otherwise

MIN_RIVAL_CONFIDENCE = 0.1  # A weaker candidate takes too little from a pair to explain a change.
Reason = Callable[[pd.DataFrame], pd.Series]


def with_reasons(links: pd.DataFrame, sides: Sides, decisions: pd.DataFrame) -> pd.DataFrame:
    """Return the gained and lost links with their `reason`, and its `rank` from the most direct kind on."""
    decided = Decided(sides, decisions)
    edited = _Edited(sides, links)
    kinds: list[tuple[tuple[str, ...], Reason]] = [
        ((GAINED,), decided.joined),
        ((GAINED, LOST), edited.added_or_deleted),
        ((LOST,), decided.parted),
        ((GAINED,), decided.freed),
        ((LOST,), edited.broken_chain),
        ((LOST,), decided.withdrawn),
        ((GAINED, LOST), edited.changed),
        ((LOST,), edited.displaced),
        ((GAINED, LOST), decided.nearby),
        ((GAINED, LOST), edited.of_members),
        ((GAINED,), decided.vacated),
        ((GAINED, LOST), edited.of_rivals),
        ((GAINED, LOST), edited.of_neighbours),
        ((GAINED, LOST), lambda rest: weighed_otherwise(rest, sides)),
    ]
    found = [pd.DataFrame({"reason": pd.Series(dtype="str"), "rank": 0})]
    unexplained = links
    for rank, (changes, reason) in enumerate(kinds):
        own = unexplained[unexplained["change"].isin(changes)]
        if len(own):
            found.append(pd.DataFrame({"reason": reason(own).astype("str"), "rank": rank}))
            unexplained = unexplained.drop(found[-1].index)
    return links.join(pd.concat(found))


class _Edited:
    """Each public method takes some of the links, and returns a reason for those that an entity's fate explains."""

    def __init__(self, sides: Sides, links: pd.DataFrame) -> None:
        self._sides = sides
        self._gained = links[links["change"] == GAINED]

    def added_or_deleted(self, links: pd.DataFrame) -> pd.Series:
        ends = _ends(links)
        is_in_both = self._sides.old.has[ends] & self._sides.new.has[ends]
        return self._of_ends(ends[~is_in_both])

    def changed(self, links: pd.DataFrame) -> pd.Series:
        return self._of_ends(_ends(links))

    def broken_chain(self, lost: pd.DataFrame) -> pd.Series:
        """Explain the certain links that followed from others through an entity that is deleted."""
        deleted = np.flatnonzero(~self._sides.new.has)
        pairs = pd.DataFrame({"group": self._sides.old.labels[deleted], "other": deleted})
        return self._through(lost[lost["confidence"] == 1], self._sides.old.labels, pairs, "in its cluster, ")

    def displaced(self, lost: pd.DataFrame) -> pd.Series:
        """Explain the links across graphs of which one end has gained another partner in the other's graph."""
        sides = self._sides
        gained, former = (_both_ways(links, sides.graphs) for links in (self._gained, lost))
        best = gained.sort_values(["confidence", "other"], ascending=[False, True]).drop_duplicates(["own", "graph"])
        former = former[sides.graphs[former["own"]] != former["graph"]].reset_index(names="link")
        taken = former.merge(best, on=["own", "graph"], suffixes=("", "_now")).drop_duplicates("link").set_index("link")
        own, other, successor = (sides.called(taken[column]) for column in ("own", "other", "other_now"))
        return successor + " took the place of " + other + " as the partner of " + own

    def of_members(self, links: pd.DataFrame) -> pd.Series:
        reasons = []
        for side, lead in ((self._sides.old, "in its former cluster, "), (self._sides.new, "in its cluster, ")):
            pairs = pd.DataFrame({"group": side.labels, "other": np.arange(len(side.labels))})
            reasons.append(self._through(links, side.labels, pairs, lead))
        return _first(pd.concat(reasons))

    def of_rivals(self, links: pd.DataFrame) -> pd.Series:
        pairs = np.concatenate([_candidates(side) for side in (self._sides.old, self._sides.new)])
        return self._through(links, self._alone, _as_groups(pairs), "the rival candidate ")

    def of_neighbours(self, links: pd.DataFrame) -> pd.Series:
        """Explain links by a changed neighbour. After a new training, that is too weak a guess."""
        if not is_one_training(self._sides):
            return pd.Series(dtype="str")
        new = self._sides.new
        return self._through(links, self._alone, _as_groups(new.numbers[new.run.facts[:, ::2]]), "the neighbour ")

    @cached_property
    def _alone(self) -> Rows:
        return np.arange(len(self._sides.entities))

    def _of_ends(self, ends: pd.Series) -> pd.Series:
        """Say what happened to the one or two ends of each link."""
        sentences = edits(self._sides, ends.to_numpy()).reindex(ends).set_axis(ends.index).dropna()
        is_second = sentences.index.duplicated()
        first = sentences[~is_second]
        return first + ("; " + sentences[is_second]).reindex(first.index, fill_value="")

    def _through(self, links: pd.DataFrame, groups: Rows, pairs: pd.DataFrame, lead: str) -> pd.Series:
        """Name an edited entity for each link. It is the `other` in one of the `pairs` with the `group` of an end."""
        ends = _ends(links)
        pairs = pairs[pairs["group"].isin(groups[ends])].sort_values("other")
        sentences = edits(self._sides, pairs["other"].to_numpy()).reindex(pairs["other"]).set_axis(pairs["group"])
        return lead + _first(_first(sentences.dropna()).reindex(groups[ends]).set_axis(ends.index).dropna())


def _ends(links: pd.DataFrame) -> pd.Series:
    """Return the starts and then the ends, each under the label of its link."""
    return pd.concat([links["start"], links["end"]])


def _first(reasons: pd.Series) -> pd.Series:
    return reasons[~reasons.index.duplicated()]


def _both_ways(links: pd.DataFrame, graphs: Rows) -> pd.DataFrame:
    """Return each link from each of its ends, as `own` and `other`, with the other's `graph`."""
    ways = [{"start": "own", "end": "other"}, {"end": "own", "start": "other"}]
    table = pd.concat([links[["start", "end", "confidence"]].rename(columns=names) for names in ways])
    return table.assign(graph=graphs[table["other"]])


def _candidates(side: Side) -> Rows:
    pairs = ScoredPairs.joined(side.run_links.across, side.run_links.inside)
    return np.asarray(side.numbers[pairs.at_least(MIN_RIVAL_CONFIDENCE).ends])


def _as_groups(pairs: Rows) -> pd.DataFrame:
    return pd.DataFrame(np.concatenate([pairs, pairs[:, ::-1]]), columns=["group", "other"])
