"""Review decisions in Neo4j. The KgaDecision nodes are the record; their edges are made anew from them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from kgalign.data.arrays import NO_ROWS
from kgalign.data.dataset import Rows, unreviewed_clusters
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.clusters import follow_decisions
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.headers import Header, require_unchanged
from kgalign.graphdb.id_search import key_spans
from kgalign.reviews.decisions import COLUMNS, REJECT, DecisionState, evaluate_decisions
from kgalign.reviews.splitting import bridges

TEXTS = [*COLUMNS, "pair", "lost", "other_lost", "split"]
TRAITS = ["traits", "other_traits"]


class Contradiction(KgalignError):
    """The decision with this `label` in its table cannot hold."""

    def __init__(self, label: int, cause: str) -> None:
        super().__init__(cause)
        self.label = label


def read(database: Database, name: str) -> pd.DataFrame:
    """Return a dataset's decisions, the oldest first, as `evaluate_decisions` takes them."""
    return database.reading(lambda transaction: _read(transaction, name))


def warn_of_suspended(decided: DecisionState) -> None:
    if count := int((decided.decisions["suspended"] != "").sum()):
        log.warning("Suspended decisions: %s. `kgalign review DATASET --list` says why", f"{count:,}")


def record(database: Database, header: Header, entities: pd.DataFrame, new: pd.DataFrame) -> int:
    """Store all of `new` or none, and return how many were not there already.

    It has COLUMNS but for `at`, and the mark `split`, which is empty except in the rejections of a split.
    """
    new = _keyed(new.reset_index(names="label"))
    is_mixed = new.drop_duplicates(["pair", "decision"]).duplicated("pair")
    if is_mixed.any():
        raise Contradiction(new["label"][is_mixed.idxmax()], "this link is both accepted and rejected")
    with database.exclusively(header.name):
        require_unchanged(database, header)
        return database.atomically(lambda transaction: _record(database, transaction, header.name, entities, new))


def _keyed(new: pd.DataFrame) -> pd.DataFrame:
    """Add the key `pair`. A split's rejection has its own, as it replaces no decision and can be taken back."""
    pairs = pd.Series(pair_keys(new), new.index, "str")
    is_of_split = (new["split"] != "") & (new["decision"] == REJECT)
    return new.assign(pair=pairs.mask(is_of_split, pairs + "-" + new["split"].astype("str")))


def _record(database: Database, transaction: Transaction, name: str, entities: pd.DataFrame, new: pd.DataFrame) -> int:
    stored = _read(transaction, name)
    before = evaluate_decisions(stored, entities)
    counting = stored[before.decisions["suspended"] == ""]

    def with_new(added: pd.DataFrame) -> DecisionState:
        earlier = stored[~stored["pair"].isin(added["pair"])]
        later = _with_known_links(transaction, name, added.assign(duplicates=True))
        return evaluate_decisions(pd.concat([earlier, later], ignore_index=True), entities)

    held = set(zip(counting["pair"], counting["decision"], strict=True))
    new = new.loc[[key not in held for key in zip(new["pair"], new["decision"], strict=True)]]
    splits = new[new["split"] != ""]
    if len(splits):
        bridging = _keyed(bridges(entities, splits, before.clusters, with_new(splits)))
        new = pd.concat([splits, new[new["split"] == ""], bridging])
    new = new.drop_duplicates("pair", ignore_index=True)
    outcomes = with_new(new).decisions.tail(len(new)).set_axis(new.index)
    refused = outcomes[outcomes["suspended"] != ""]
    if len(refused):
        first = refused.iloc[0]
        raise Contradiction(int(first["label"]), f"cannot {first['decision']} this link: {first['suspended']}")

    writer = SingleTransaction(database, transaction)
    columns = dict(new.drop(columns="label").assign(duplicates=outcomes["joins"] != ""))
    writer.write_rows("review/record", columns, "Decisions", dataset=name)
    decided = mirror(writer, name, entities)
    _warn_if_any_stopped_counting(counting, decided)
    _warn_of_new_duplicates(outcomes["joins"][outcomes["split"] == ""])
    return len(new)


def _warn_of_new_duplicates(joins: pd.Series) -> None:
    joins = joins[joins != ""]
    if len(joins):
        more = f", as are {len(joins) - 1:,} more pairs" if len(joins) > 1 else ""
        advice = "if they are two things, reject the link that is wrong"
        log.warning("Through a shared partner, %s are now duplicates%s; %s", joins.iloc[0], more, advice)


def forget(database: Database, header: Header, entities: pd.DataFrame, pair: pd.DataFrame) -> bool:
    """Delete the decision about this one pair, and return whether there was one. One that counts goes first."""

    def chosen(stored: pd.DataFrame) -> pd.DataFrame:
        about_pair = stored[stored["pair"].str.startswith(pair_keys(pair)[0])].sort_values("pair")
        counting = about_pair[about_pair["suspended"] == ""]
        return (counting if len(counting) else about_pair).head(1)

    return _forget(database, header, entities, chosen)


def forget_splits(database: Database, header: Header, entities: pd.DataFrame, graph: str, entity_id: str) -> bool:
    """Delete all decisions that were made to split this entity off, and return whether there were any."""

    def chosen(stored: pd.DataFrame) -> pd.DataFrame:
        of_splits = stored[stored["split"] != ""]
        is_own = (of_splits["graph"] == graph) & (of_splits["id"] == entity_id) & (of_splits["decision"] == REJECT)
        return of_splits[of_splits["split"].isin(of_splits["split"][is_own])]

    return _forget(database, header, entities, chosen)


def _forget(
    database: Database, header: Header, entities: pd.DataFrame, choose: Callable[[pd.DataFrame], pd.DataFrame]
) -> bool:
    name = header.name

    def work(transaction: Transaction) -> bool:
        stored = evaluate_decisions(_read(transaction, name), entities).decisions
        forgotten = choose(stored)
        if forgotten.empty:
            return False
        transaction.run("review/forget", dataset=name, pair=forgotten["pair"].tolist())
        decided = evaluate_decisions(_read(transaction, name), entities)
        freed = forgotten[["x", "y"]].to_numpy().ravel()
        _show(SingleTransaction(database, transaction), name, entities, decided, freed)
        _warn_if_any_stopped_counting(stored[stored["suspended"] == ""], decided)
        return True

    with database.exclusively(name):
        require_unchanged(database, header)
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
    decided = evaluate_decisions(writer.atomically(lambda transaction: _read(transaction, name)), entities)
    if len(decided.decisions):
        _show(writer, name, entities, decided)
    return decided


def _show(writer: Writer, name: str, entities: pd.DataFrame, decided: DecisionState, freed: Rows = NO_ROWS) -> None:
    """Write the decisions' edges, and all that follows from them. `freed` are the rows of a decision that is gone."""
    restored = _clear(writer, name, entities["key"].to_numpy())
    table = decided.decisions
    keys = np.r_[entities["key"], -1]
    edges = {"pair": table["pair"], "suspended": table["suspended"], "start": keys[table["x"]], "end": keys[table["y"]]}
    writer.write_rows("review/edges", edges, "Decisions", dataset=name)
    if decided.overrules(entities):
        _overrule(writer, name, entities, decided)
    changed = np.r_[table["x"], table["y"], freed, np.flatnonzero(entities["key"].isin(restored))].astype(np.int64)
    follow_decisions(writer, name, entities, decided, changed[changed >= 0])


def _clear(writer: Writer, name: str, keys: Rows) -> list[int]:
    """Undo what decisions did at these sorted keys. Return the keys at the ends of the links that are restored."""
    # The first and the last of each run of consecutive keys are far fewer to send than all.
    spans = np.column_stack([keys[np.diff(keys, prepend=-2) > 1], keys[np.diff(keys, append=-2) != 1]]).tolist()
    writer.exhaust("review/clear", dataset=name, spans=spans)
    restored = [key for ends in writer.write("review/displaced", dataset=name, spans=spans) for key in ends]
    if restored:
        # The clusters go first, since only the displaced links tell that any may have been split.
        writer.exhaust("review/rejoin", dataset=name, spans=spans)
        writer.exhaust("review/restore", dataset=name, spans=spans)
    return restored


def _overrule(writer: Writer, name: str, entities: pd.DataFrame, decided: DecisionState) -> None:
    """Set aside the known links that are rejected, and give the parts of each cluster a `canon` of their own."""
    keys = entities["key"].to_numpy()
    rejected = decided.active(REJECT)
    ends = {"start": keys[rejected["x"]], "end": keys[rejected["y"]]}
    writer.write_rows("review/overrule", ends, "Decisions", dataset=name)
    before = pd.Series(keys).groupby(unreviewed_clusters(entities)).transform("min").to_numpy()
    after = pd.Series(keys).groupby(decided.known).transform("min").to_numpy()
    parted = {"key": keys[before != after], "canon": after[before != after]}
    writer.write_rows("review/split", parted, "Decisions", dataset=name)


def _read(transaction: Transaction, name: str) -> pd.DataFrame:
    records = transaction.run("review/decisions", dataset=name)
    # The server would need memory for all of them to sort them.
    table = pd.DataFrame(map(tuple, records), columns=[*TEXTS, *TRAITS, "duplicates", "number"])
    table = table.sort_values("number", ignore_index=True).drop(columns="number").astype(dict.fromkeys(TEXTS, "str"))
    table = table.assign(**{column: table[column].map(tuple) for column in TRAITS})
    return _with_known_links(transaction, name, table)


def _with_known_links(transaction: Transaction, name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Add the column `known_links`, which `evaluate_decisions` needs where a rejection lies in an ingested cluster."""
    contested = _contested_clusters(transaction, name, table[table["decision"] == REJECT])
    links = defaultdict(list)
    if contested:
        for label, *link in transaction.run("review/known_links", dataset=name, labels=list(contested.values())):
            links[label].append(tuple(link))
    cells = [links[contested.get(number)] for number in table.index]
    return table.assign(known_links=pd.Series(cells, table.index, object))


def _contested_clusters(transaction: Transaction, name: str, rejections: pd.DataFrame) -> dict[int, int]:
    """Return the label of the ingested cluster of each rejection whose two entities are in one."""
    if rejections.empty:
        return {}
    ids = [*rejections["id"], *rejections["other_id"]]
    ends = set(zip([*rejections["graph"], *rejections["other_graph"]], ids, strict=True))
    records = transaction.run("review/clusters", dataset=name, ids=ids, spans=key_spans(transaction, name, ends))
    labels = {(graph, entity_id): label for graph, entity_id, label in records}
    contested = {}
    for row in rejections.itertuples():
        label = labels.get((row.graph, row.id))
        if label is not None and label == labels.get((row.other_graph, row.other_id)):
            contested[row.Index] = label
    return contested


def pair_keys(table: pd.DataFrame) -> list[str]:
    """Return a key for each pair of ids. It is the same in both directions, and short enough for an index."""
    ends = zip(table["graph"] + "\t" + table["id"], table["other_graph"] + "\t" + table["other_id"], strict=True)
    return [hashlib.sha256("\n".join(sorted(pair)).encode()).hexdigest()[:32] for pair in ends]
