"""Storing and withdrawing review decisions. The KgaDecision nodes are the record; their edges are made from them.

A change reads and rewrites only its own surroundings, so its time does not depend on the size of the dataset.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.node_index import Key, NodeIndex, end_keys
from kgalign.data.progress import log
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.decision_edges import show
from kgalign.graphdb.decision_reading import read_around, read_since, with_known_links
from kgalign.graphdb.headers import Header, require_unchanged
from kgalign.reviews.decisions import REJECT, DecisionState, evaluate_decisions
from kgalign.reviews.splitting import bridges

Choice = Callable[[pd.DataFrame], pd.DataFrame]
"""It picks some of the decisions that it is given, which have the column `suspended`."""


class Tally(NamedTuple):
    """The number of some decisions, and the moment of the latest. Storing or withdrawing one changes it."""

    size: int
    latest: int


class Contradiction(KgalignError):
    """The decision with this `label` in its table cannot hold."""

    def __init__(self, label: int, cause: str) -> None:
        super().__init__(cause)
        self.label = label


def read(database: Database, name: str, since: int = 0) -> pd.DataFrame:
    """Return a dataset's decisions, or those `since` a moment, the oldest first, as `evaluate_decisions` takes them."""
    return database.reading(lambda transaction: read_since(transaction, name, since))


def tally(database: Database, name: str) -> tuple[Tally, Tally]:
    """Return the tally of a dataset's decisions, and that of its verdicts."""
    ((of_decisions, of_verdicts),) = database.read("review/tally", dataset=name)
    return Tally(*of_decisions), Tally(*of_verdicts)


def warn_of_suspended(decided: DecisionState) -> None:
    if count := int((decided.decisions["suspended"] != "").sum()):
        log.warning("Suspended decisions: %s. `kgalign review DATASET --list` says why", f"{count:,}")


def record(
    database: Database, header: Header, entities: NodeIndex, new: pd.DataFrame, overwrites: bool = True
) -> pd.DataFrame:
    """Store all of `new` or none, and return those that were not there already, with their key `pair`.

    It has COLUMNS but for `at`, a `comment`, and the mark `split`, which is empty except in the rejections of a split.
    Unless it `overwrites`, a stored decision that counts is never replaced.
    """
    new = _keyed(new.reset_index(names="label"))
    is_mixed = new.drop_duplicates(["pair", "decision"]).duplicated("pair")
    if is_mixed.any():
        raise Contradiction(new["label"][is_mixed.idxmax()], "this link is both accepted and rejected")

    def work(transaction: Transaction) -> pd.DataFrame:
        require_unchanged(transaction, header)
        return _record(SingleTransaction(database, transaction), transaction, header.name, entities, new, overwrites)

    with database.exclusively(header.name):
        return database.atomically(work)


def _keyed(new: pd.DataFrame) -> pd.DataFrame:
    """Add the key `pair`. A split's rejection has its own, as it replaces no decision and can be taken back."""
    marks = [mark if decision == REJECT else "" for mark, decision in zip(new["split"], new["decision"], strict=True)]
    pairs = [f"{pair}-{mark}" if mark else pair for pair, mark in zip(pair_keys(new), marks, strict=True)]
    return new.assign(pair=pd.array(pairs, "str"))


def _record(
    writer: Writer, transaction: Transaction, name: str, index: NodeIndex, new: pd.DataFrame, overwrites: bool
) -> pd.DataFrame:
    entities, stored = read_around(transaction, name, index, end_keys(new))
    before = evaluate_decisions(stored, entities)
    counting = stored[before.decisions["suspended"] == ""]
    contested = counting[counting["pair"].isin(new["pair"])]
    new = not_stored_yet(new, contested, overwrites)

    def with_new(added: pd.DataFrame) -> DecisionState:
        earlier = stored[~stored["pair"].isin(added["pair"])]
        later = with_known_links(transaction, name, added.assign(duplicates=True), entities)
        return evaluate_decisions(pd.concat([earlier, later], ignore_index=True), entities)

    splits = new[new["split"] != ""]
    if len(splits):
        bridging = _keyed(bridges(entities, splits, before.clusters, with_new(splits)))
        new = pd.concat([splits, new[new["split"] == ""], bridging])
    new = new.drop_duplicates("pair", ignore_index=True)
    if new.empty:
        return new
    decided = with_new(new)
    outcomes = decided.decisions.tail(len(new))
    refuse_suspended(outcomes)

    columns = dict(new.drop(columns="label").assign(duplicates=(outcomes["joins"] != "").to_numpy()))
    writer.write_rows("review/record", columns, "Decisions", dataset=name)
    show(writer, name, entities, decided)
    _warn_if_any_stopped_counting(counting, decided)
    _warn_of_new_duplicates(outcomes["joins"][outcomes["split"] == ""])
    return new


def not_stored_yet(new: pd.DataFrame, stored: pd.DataFrame, overwrites: bool) -> pd.DataFrame:
    """Return the rows of `new` that say more than those stored under the same key `pair`.

    Unless it `overwrites`, a decision that differs from the stored one is an error, and a comment is added to the
    stored one's, which keeps its reviewer.
    """
    stored_by_pair = {row.pair: row for row in stored.itertuples()} if len(stored) else {}
    if stored_by_pair.keys().isdisjoint(new["pair"]):
        return new
    new = new.copy()
    repeated = []
    for row in new.itertuples():
        earlier = stored_by_pair.get(row.pair)
        if earlier and earlier.decision == row.decision and row.comment in earlier.comment:
            repeated.append(row.Index)
        elif earlier and not overwrites and earlier.decision == row.decision:
            added = row.comment if row.by == earlier.by else f"{row.by}: {row.comment}"
            new.loc[row.Index, ["by", "comment"]] = [earlier.by, f"{earlier.comment}\n{added}".strip()]
        elif earlier and not overwrites:
            raise Contradiction(
                row.label, f"{earlier.by} has {earlier.decision}ed this already, and that decision was kept"
            )
    return new.drop(repeated)


def refuse_suspended(outcomes: pd.DataFrame) -> None:
    """Raise an error if any of these new decisions, each with its `label`, would be suspended at once."""
    refused = outcomes[outcomes["suspended"] != ""]
    if len(refused):
        first = refused.iloc[0]
        raise Contradiction(int(first["label"]), f"cannot {first['decision']} this link: {first['suspended']}")


def _warn_of_new_duplicates(joins: pd.Series) -> None:
    joins = joins[joins != ""]
    if len(joins):
        more = f", as are {len(joins) - 1:,} more pairs" if len(joins) > 1 else ""
        advice = "if they are two things, reject the link that is wrong"
        log.warning("Through a shared partner, %s are now duplicates%s; %s", joins.iloc[0], more, advice)


def forget(database: Database, header: Header, entities: NodeIndex, pair: pd.DataFrame) -> bool:
    """Delete the decision about this one pair, and return whether there was one. One that counts goes first."""

    def chosen(stored: pd.DataFrame) -> pd.DataFrame:
        about_pair = stored[stored["pair"].str.startswith(pair_keys(pair)[0])].sort_values("pair")
        counting = about_pair[about_pair["suspended"] == ""]
        return (counting if len(counting) else about_pair).head(1)

    return forget_chosen(database, header, entities, end_keys(pair), chosen)


def forget_splits(database: Database, header: Header, entities: NodeIndex, graph: str, entity_id: str) -> bool:
    """Delete all decisions that were made to split this entity off, and return whether there were any."""

    def chosen(stored: pd.DataFrame) -> pd.DataFrame:
        of_splits = stored[stored["split"] != ""]
        is_own = (of_splits["graph"] == graph) & (of_splits["id"] == entity_id) & (of_splits["decision"] == REJECT)
        return of_splits[of_splits["split"].isin(of_splits["split"][is_own])]

    return forget_chosen(database, header, entities, [(graph, entity_id)], chosen)


def forget_chosen(database: Database, header: Header, index: NodeIndex, near: Iterable[Key], choose: Choice) -> bool:
    """Delete some of the decisions around the entities `near`, and return whether there were any."""
    name = header.name

    def work(transaction: Transaction) -> bool:
        require_unchanged(transaction, header)
        entities, stored = read_around(transaction, name, index, near)
        before = evaluate_decisions(stored, entities).decisions
        forgotten = choose(before)
        if forgotten.empty:
            return False
        transaction.run("review/forget", dataset=name, pair=forgotten["pair"].tolist())
        decided = evaluate_decisions(stored.drop(forgotten.index), entities)
        freed = forgotten[["x", "y"]].to_numpy(np.int64).ravel()
        show(SingleTransaction(database, transaction), name, entities, decided, freed)
        _warn_if_any_stopped_counting(before[before["suspended"] == ""], decided)
        return True

    with database.exclusively(name):
        return database.atomically(work)


def _warn_if_any_stopped_counting(counted: pd.DataFrame, decided: DecisionState) -> None:
    """Warn if a decision that `counted` is now suspended, as an acceptance is once a known link is restored."""
    suspended = decided.decisions[decided.decisions["suspended"] != ""]
    if suspended["pair"].isin(counted["pair"]).any():
        warn_of_suspended(decided)


def mirror(writer: Writer, name: str, entities: pd.DataFrame) -> DecisionState:
    """Make the dataset's edges show the decisions. This begins by undoing itself, so it may be repeated.

    The `entities` are all, or at least every cluster that a decision touches.
    """
    decided = evaluate_decisions(writer.atomically(lambda transaction: read_since(transaction, name)), entities)
    if len(decided.decisions):
        show(writer, name, entities, decided)
    return decided


def pair_keys(table: pd.DataFrame) -> list[str]:
    """Return a key for each pair of ids. It is the same in both directions, and short enough for an index."""
    ends = zip(table["graph"] + "\t" + table["id"], table["other_graph"] + "\t" + table["other_id"], strict=True)
    return [hashlib.sha256("\n".join(sorted(pair)).encode()).hexdigest()[:32] for pair in ends]
