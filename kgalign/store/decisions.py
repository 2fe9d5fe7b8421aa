"""Review decisions in Neo4j. The KgaDecision nodes are the record; their edges are made anew from them."""

import hashlib

import numpy as np
import pandas as pd

from kgalign.core.decisions import ACCEPT, COLUMNS, Standing, standing
from kgalign.core.errors import KgalignError
from kgalign.core.progress import log
from kgalign.store import catalogue
from kgalign.store.catalogue import Header
from kgalign.store.database import Database, Transaction, batches


class Contradiction(KgalignError):
    """The decision with this `label` in its table cannot hold."""

    def __init__(self, label: int, cause: str) -> None:
        super().__init__(cause)
        self.label = label


def read(database: Database, name: str) -> pd.DataFrame:
    with database.reading() as transaction:
        return _read(transaction, name)


def warn_of_suspended(decided: Standing) -> None:
    if count := int((decided.decisions["suspended"] != "").sum()):
        log.warning("Suspended decisions: %s. `kgalign review DATASET --list` says why", f"{count:,}")


def record(database: Database, header: Header, entities: pd.DataFrame, new: pd.DataFrame) -> int:
    """Store all of `new`, which has COLUMNS but for `at`, or none. Returns how many were not there already."""
    new = new.assign(pair=_pairs(new))
    if (mixed := new.drop_duplicates(["pair", "decision"]).duplicated("pair")).any():
        raise Contradiction(mixed.idxmax(), "this link is both accepted and rejected")
    with database.exclusively(header.name):
        catalogue.require_unchanged(database, header)
        with database.transaction() as transaction:
            old = standing(_read(transaction, header.name), entities).decisions
            old["pair"] = _pairs(old)
            held = set(old.loc[old["suspended"] == "", ["pair", "decision"]].itertuples(index=False, name=None))
            new = new.loc[[key not in held for key in zip(new["pair"], new["decision"], strict=True)]]
            new = new.drop_duplicates("pair")
            both = pd.concat([old[~old["pair"].isin(new["pair"])], new], ignore_index=True)
            causes = standing(both, entities).decisions["suspended"][len(both) - len(new) :].set_axis(new.index)
            if (causes != "").any():
                label = (causes != "").idxmax()
                raise Contradiction(label, f"cannot {new['decision'][label]} this link: {causes[label]}")
            for part in batches(dict(new), "Decisions"):
                transaction.run("review/record", dataset=header.name, **part)
            mirror(transaction, header.name, entities)
    return len(new)


def forget(database: Database, header: Header, entities: pd.DataFrame, pair: pd.DataFrame) -> bool:
    """Whether there was a decision about this one pair."""
    with database.exclusively(header.name):
        catalogue.require_unchanged(database, header)
        with database.transaction() as transaction:
            (found,) = transaction.run("review/forget", dataset=header.name, pair=_pairs(pair)[0])
            transaction.run("review/clear", dataset=header.name)
            mirror(transaction, header.name, entities)
    return bool(found["deleted"])


def mirror(transaction: Transaction, name: str, entities: pd.DataFrame) -> Standing:
    """Make the dataset's edges show the decisions."""
    decided = standing(_read(transaction, name), entities)
    if len(table := decided.decisions):
        transaction.run("review/clear", dataset=name)
        keys = np.r_[entities["key"], -1]
        ends = {"start": keys[table["x"]], "end": keys[table["y"]]}
        for part in batches({"pair": _pairs(table), "suspended": table["suspended"], **ends}, "Decisions"):
            transaction.run("review/edges", dataset=name, **part)
        transaction.run("review/supersede", dataset=name, entities=_ruled_out(decided, entities))
    return decided


def _ruled_out(decided: Standing, entities: pd.DataFrame) -> list[dict[str, object]]:
    labels, keys = decided.classes, entities["key"].to_numpy()
    joined = np.isin(labels, labels[decided.active(ACCEPT)["x"]])
    graphs = entities["graph"][joined].groupby(labels[joined]).agg(list)
    found: list[dict[str, object]] = [
        {"key": int(key), "graphs": graphs[label], "rejected": []}
        for key, label in zip(keys[joined], labels[joined], strict=True)
    ]
    return found + [{"key": x, "graphs": [], "rejected": [y]} for x, y in keys[decided.rejected].tolist()]


def _read(transaction: Transaction, name: str) -> pd.DataFrame:
    return pd.DataFrame(map(tuple, transaction.run("review/decisions", dataset=name)), columns=COLUMNS, dtype="str")


def _pairs(table: pd.DataFrame) -> list[str]:
    """A key that is the same in both directions, and short enough for an index."""
    ends = zip(table["graph"] + "\t" + table["id"], table["other_graph"] + "\t" + table["other_id"], strict=True)
    return [hashlib.sha256("\n".join(sorted(pair)).encode()).hexdigest()[:32] for pair in ends]
