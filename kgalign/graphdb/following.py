"""Carrying review decisions over a replace or an update, so that each stays with its entities."""

import numpy as np
import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.dataset import Dataset
from kgalign.data.progress import log
from kgalign.graphdb import decisions, reading
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.stored_entities import StoredEntities
from kgalign.reviews.tracing import traced
from kgalign.reviews.tracing_by_id import is_touched, traced_by_id
from kgalign.reviews.traits import Contents

MOVED = [prefix + column for prefix in ("", "other_") for column in ("id", "name", "lost", "traits")]


def trace(database: Database, earlier: Header, dataset: Dataset) -> pd.DataFrame:
    """Return the decisions that change when `dataset` replaces the stored data. This writes nothing."""
    stored = decisions.read(database, earlier.name)
    if stored.empty:
        return pd.DataFrame()
    new = Contents(dataset.entities, dataset.relations, dataset.facts, dataset.attributes)
    found = traced(stored, reading.contents(database, earlier), new)
    if count := int((found[["id", "other_id"]] != stored[["id", "other_id"]]).any(axis=1).sum()):
        log.info("Decisions that follow an entity to its new id: %s", f"{count:,}")
    found["new_pair"] = _unique_pairs(found)
    return _moves(stored, found)


def trace_changes(database: Database, header: Header, changes: Changes) -> pd.DataFrame:
    """Return the decisions that an update changes, as `trace` does. This writes nothing, and comes before the update.

    It reads entities only if the update names one that a decision is about.
    """
    if changes.entities.empty and changes.deleted.empty:
        return pd.DataFrame()
    stored = decisions.read(database, header.name)
    stored = stored[is_touched(stored, changes)]
    if stored.empty:
        return pd.DataFrame()
    found = traced_by_id(stored, changes, StoredEntities(database, header))
    return _moves(stored, found.assign(new_pair=found["pair"]))


def moved(stored: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions as they will be once `move` has stored these moves."""
    if moves.empty:
        return stored
    is_moved = stored["pair"].isin(moves["pair"])
    new = moves.set_index("pair").loc[stored["pair"][is_moved]].set_axis(stored.index[is_moved])
    new = new.rename(columns={"new_pair": "pair"})
    return stored.assign(**{column: stored[column].mask(is_moved, new[column]) for column in new})


def set_aside(writer: Writer, name: str, changes: pd.DataFrame) -> None:
    """Free the keys of the decisions that `trace` returned. They may swap keys, which must always be unique.

    This may be repeated until `move` has begun.
    """
    writer.write_rows("review/set_aside", {"pair": changes["pair"]}, "Decisions", dataset=name)


def move(writer: Writer, name: str, changes: pd.DataFrame) -> None:
    """Store what `trace` returned in the decisions that are still set aside. This may be repeated."""
    writer.write_rows("review/move", dict(changes), "Decisions", dataset=name)


def _moves(stored: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    changed = (found[MOVED] != stored[MOVED]).any(axis=1) | (found["new_pair"] != found["pair"])
    return found.loc[changed, ["pair", "new_pair", *MOVED]]


def _unique_pairs(table: pd.DataFrame) -> pd.Series:
    """Return a unique key for each decision. Of several on the same ids, the latest that is not lost gets no suffix."""
    pairs = pd.Series(decisions.pair_keys(table), table.index, "str")
    is_found = (table["lost"] == "") & (table["other_lost"] == "")
    by_precedence = pairs.take(np.argsort(is_found.to_numpy(), kind="stable")[::-1])
    rank = by_precedence.groupby(by_precedence).cumcount().sort_index()
    return pairs.where(rank == 0, pairs + "-" + rank.astype("str"))
