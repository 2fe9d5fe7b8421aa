"""Ids that outlast a merge.

An id is made from one source row, and stays with that row's cluster. If the row is gone, it stays with the cluster of
the first row that is left of its node. Where two ids meet in one cluster the older one stays, and the other is retired
until its row is apart again.
"""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.merged import HISTORY
from kgalign.results.merge.lists import items_of, lists_of


def combined_history(in_target: pd.DataFrame, at_home: pd.DataFrame) -> pd.DataFrame:
    """Return the history that a target holds, with the ids that only the home knows as retired ones."""
    if in_target.empty:
        return at_home
    others = at_home[pd.Index(in_target["id"]).get_indexer(at_home["id"]) < 0]
    retired = others.assign(sources=[[] for _ in others.index], former_sources=_all_sources(others))
    return pd.concat([in_target, retired], ignore_index=True)


def check_same_data(in_target: pd.DataFrame, at_home: pd.DataFrame, entities: pd.DataFrame, name: str) -> None:
    """Refuse to replace a merged graph that has no id of this dataset's merges, and no row of these entities."""
    if not set(in_target["id"]).isdisjoint(at_home["id"]):
        return
    earlier = items_of(in_target, "sources")["item"]
    if len(earlier) and set(earlier.tolist()).isdisjoint((entities["graph"] + ":" + entities["id"]).tolist()):
        raise KgalignError(
            f"the merged graph {name!r} there comes from another dataset of that name; remove it first with --remove"
        )


def continue_ids(entities: pd.DataFrame, earlier: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Return the id of each crosswalk row's cluster, and the history afterwards, with the column `now`."""
    earlier = earlier[HISTORY].astype({"id": "str", "since": "str"}).reset_index(drop=True)
    kept = _kept_ids(entities, earlier)
    ids = entities["first"].map(kept).astype("str").fillna(entities["class"])

    members = entities.assign(merged_id=ids).sort_values("rank")
    all_ids = pd.Index(pd.concat([earlier["id"], ids]).unique()).sort_values()
    once = _with_rows(items_of(earlier.assign(sources=_all_sources(earlier)), "sources"), entities)
    once["now"] = ids.array.take(once["row"].to_numpy())
    moved = once[once["id"] != once["now"]].sort_values("item")
    staying = pd.DataFrame({"id": ids, "now": ids})
    leads = pd.concat([staying, moved[["id", "now"]].sort_values("now")]).drop_duplicates()
    history = {
        "id": all_ids,
        "since": earlier.set_index("id")["since"].reindex(all_ids).fillna(datetime.now(UTC).isoformat()).array,
        "sources": lists_of(all_ids, members["merged_id"], members["source"]),
        "former_sources": lists_of(all_ids, moved["id"], moved["item"]),
        "now": lists_of(all_ids, leads["id"], leads["now"]),
    }
    return ids, pd.DataFrame(history)


def former_ids(history: pd.DataFrame) -> pd.DataFrame:
    """Return `id`, `new_id` and `change` for each node that an id leads to, unless it leads only to its own."""
    rows = []
    for old_id, new_ids in zip(history["id"].tolist(), history["now"].tolist(), strict=True):
        if not new_ids:
            rows.append((old_id, "", "gone"))
        elif len(new_ids) > 1:
            rows += [(old_id, new_id, "split") for new_id in new_ids]
        elif new_ids != [old_id]:
            rows.append((old_id, new_ids[0], "joined"))
    return pd.DataFrame(rows, columns=["id", "new_id", "change"], dtype="str")


def _kept_ids(entities: pd.DataFrame, earlier: pd.DataFrame) -> pd.Series:
    """Return the earlier id that each cluster keeps, if any, indexed by the cluster's first row."""
    heirs = _with_rows(items_of(earlier, "sources"), entities).drop_duplicates("id").set_index("id")["row"]
    own_rows = pd.Index(entities["own_id"]).get_indexer(earlier["id"])
    rows = np.where(own_rows >= 0, own_rows, heirs.reindex(earlier["id"], fill_value=-1))
    claims = earlier.assign(
        is_retired=[not sources for sources in earlier["sources"]],
        first=entities["first"].to_numpy()[rows],
        rank=entities["rank"].to_numpy()[rows],
    )
    best_first = claims[rows >= 0].sort_values(["is_retired", "since", "rank"])
    return best_first.drop_duplicates("first").set_index("first")["id"]


def _all_sources(history: pd.DataFrame) -> list[list[str]]:
    return [own + former for own, former in zip(history["sources"], history["former_sources"], strict=True)]


def _with_rows(sources: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Return those of a table's `item`s that are still the source of an entity, each with that entity's `row`."""
    rows = pd.DataFrame({"item": entities["source"], "row": entities.index})
    return sources.merge(rows.drop_duplicates("item"))
