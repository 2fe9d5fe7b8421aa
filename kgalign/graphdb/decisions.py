"""Review decisions in Neo4j. The KgaDecision nodes are the record; their edges are made anew from them."""

import hashlib
from collections import defaultdict

import numpy as np
import pandas as pd

from kgalign.data.dataset import unreviewed_clusters
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.headers import Header, require_unchanged
from kgalign.match.resolver import Resolver
from kgalign.reviews.decisions import ACCEPT, COLUMNS, REJECT, DecisionState, evaluate_decisions

TEXTS = [*COLUMNS, "pair", "lost", "other_lost"]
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
    """Store all of `new`, which has COLUMNS but for `at`, or none. Return how many were not there already."""
    new = new.assign(pair=pair_keys(new))
    is_mixed = new.drop_duplicates(["pair", "decision"]).duplicated("pair")
    if is_mixed.any():
        raise Contradiction(is_mixed.idxmax(), "this link is both accepted and rejected")
    with database.exclusively(header.name):
        require_unchanged(database, header)
        return database.atomically(lambda transaction: _record(database, transaction, header.name, entities, new))


def _record(database: Database, transaction: Transaction, name: str, entities: pd.DataFrame, new: pd.DataFrame) -> int:
    stored = _read(transaction, name)
    counting = stored[evaluate_decisions(stored, entities).decisions["suspended"] == ""]
    held = set(zip(counting["pair"], counting["decision"], strict=True))
    new = new.loc[[key not in held for key in zip(new["pair"], new["decision"], strict=True)]]
    new = new.drop_duplicates("pair")
    earlier = stored[~stored["pair"].isin(new["pair"])]
    both = pd.concat([earlier, _with_known_links(transaction, name, new)], ignore_index=True)
    causes = evaluate_decisions(both, entities).decisions["suspended"][len(earlier) :].set_axis(new.index)
    if (causes != "").any():
        label = (causes != "").idxmax()
        raise Contradiction(label, f"cannot {new['decision'][label]} this link: {causes[label]}")
    writer = SingleTransaction(database, transaction)
    writer.write_rows("review/record", dict(new), "Decisions", dataset=name)
    decided = mirror(writer, name, entities)
    _warn_if_any_stopped_counting(counting, decided)
    return len(new)


def forget(database: Database, header: Header, entities: pd.DataFrame, pair: pd.DataFrame) -> bool:
    """Delete the decision about this one pair, and return whether there was one."""
    with database.exclusively(header.name):
        require_unchanged(database, header)
        return database.atomically(lambda transaction: _forget(database, transaction, header.name, entities, pair))


def _forget(
    database: Database, transaction: Transaction, name: str, entities: pd.DataFrame, pair: pd.DataFrame
) -> bool:
    stored = _read(transaction, name)
    keys = stored["pair"][stored["pair"].str.startswith(pair_keys(pair)[0])]
    if keys.empty:
        return False
    counting = stored[evaluate_decisions(stored, entities).decisions["suspended"] == ""]
    transaction.run("review/forget", dataset=name, pair=keys.min())
    decided = evaluate_decisions(_read(transaction, name), entities)
    _show(SingleTransaction(database, transaction), name, entities, decided)
    _warn_if_any_stopped_counting(counting, decided)
    return True


def _warn_if_any_stopped_counting(counted: pd.DataFrame, decided: DecisionState) -> None:
    """Warn if a decision that `counted` is now suspended, as an acceptance is once a known link is restored."""
    suspended = decided.decisions[decided.decisions["suspended"] != ""]
    if suspended["pair"].isin(counted["pair"]).any():
        warn_of_suspended(decided)


def mirror(writer: Writer, name: str, entities: pd.DataFrame) -> DecisionState:
    """Make the dataset's edges show the decisions. This begins by undoing itself, so it may be repeated."""
    decided = evaluate_decisions(writer.atomically(lambda transaction: _read(transaction, name)), entities)
    if len(decided.decisions):
        _show(writer, name, entities, decided)
    return decided


def _show(writer: Writer, name: str, entities: pd.DataFrame, decided: DecisionState) -> None:
    restored = _clear(writer, name)
    table = decided.decisions
    keys = np.r_[entities["key"], -1]
    edges = {"pair": table["pair"], "suspended": table["suspended"], "start": keys[table["x"]], "end": keys[table["y"]]}
    writer.write_rows("review/edges", edges, "Decisions", dataset=name)
    if decided.overrules(entities):
        _overrule(writer, name, entities, decided)
    ruled_out = {"entities": _ruled_out(decided, entities, restored)}
    writer.write_rows("review/supersede", ruled_out, "Decisions", dataset=name)


def _clear(writer: Writer, name: str) -> list[int]:
    """Undo what decisions did to the edges and clusters. Return the keys at the ends of the links that are restored."""
    writer.exhaust("review/clear", dataset=name)
    keys = [key for ends in writer.write("review/displaced", dataset=name) for key in ends]
    if keys:
        # The clusters go first, since only the displaced links tell that any may have been split.
        writer.exhaust("review/rejoin", dataset=name)
        writer.exhaust("review/restore", dataset=name)
    return keys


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


def _ruled_out(decided: DecisionState, entities: pd.DataFrame, restored: list[int]) -> list[dict[str, object]]:
    """Return the parameter of review/supersede. A known link may be back for the entities with `restored` keys."""
    labels = decided.clusters
    keys = entities["key"].to_numpy()
    changed_clusters = np.r_[labels[decided.active(ACCEPT)["x"]], labels[np.isin(keys, restored)]]
    rows = np.flatnonzero(np.isin(labels, changed_clusters))
    ruled_out: list[dict[str, object]] = []
    if len(rows):
        graph_numbers, graph_names = entities["graph"].take(rows).factorize()
        has_room = Resolver(graph_numbers, labels[rows]).unmatched
        names = graph_names.to_numpy(object)
        for key, room in zip(keys[rows].tolist(), has_room, strict=True):
            ruled_out.append({"key": key, "graphs": names[~room].tolist(), "rejected": []})
    return ruled_out + [{"key": x, "graphs": [], "rejected": [y]} for x, y in keys[decided.rejected].tolist()]


def _read(transaction: Transaction, name: str) -> pd.DataFrame:
    records = transaction.run("review/decisions", dataset=name)
    # The server would need memory for all of them to sort them.
    table = pd.DataFrame(map(tuple, records), columns=[*TEXTS, *TRAITS, "number"])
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
    records = transaction.run("review/clusters", dataset=name, ids=[*rejections["id"], *rejections["other_id"]])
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
