"""The edges that show a dataset's decisions, and the known and predicted links that they set aside."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import NO_ROWS
from kgalign.data.dataset import Rows, unreviewed_clusters
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.clusters import follow_decisions
from kgalign.reviews.decisions import REJECT, DecisionState


def show(writer: Writer, name: str, entities: pd.DataFrame, decided: DecisionState, freed: Rows = NO_ROWS) -> None:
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
