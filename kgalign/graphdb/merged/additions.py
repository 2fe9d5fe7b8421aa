"""What a user has added to a merged graph, which neither a merge nor its removal may delete."""

from collections import Counter

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.graphdb.database import Database
from kgalign.graphdb.merged.header import MergeHeader

MAX_LISTED = 10


def check_replaceable(database: Database, name: str, old_edges: pd.DataFrame) -> None:
    """Refuse to delete these edges of a merged graph while one has a property of the user's."""
    if added := _on_edges(database, name, old_edges):
        raise KgalignError(
            f"this merge would replace or delete edges with properties that kgalign did not make ({_listed(added)}), "
            "so nothing was changed; copy those properties elsewhere and remove them first"
        )


def check_removable(database: Database, header: MergeHeader, edges: pd.DataFrame) -> None:
    """Refuse to delete a merged graph, which has these edges, while it has an edge, label or property of the user's."""
    name = header.dataset
    if found := database.read("merge/foreign_edges", dataset=name):
        counts = ", ".join(f"{record['edges']} {record['type']}" for record in found)
        raise KgalignError(
            f"edges that kgalign did not make touch the merged graph {name!r} ({counts}); remove them first"
        )
    if added := _on_nodes(database, header) + _on_edges(database, name, edges):
        raise KgalignError(
            f"the merged graph {name!r} has labels or properties that kgalign did not make ({_listed(added)}); "
            "remove them first"
        )


def _on_nodes(database: Database, header: MergeHeader) -> list[str]:
    """Describe each label and property that the user has put on the nodes."""
    records = database.read("merge/node_additions", dataset=header.dataset, own_labels=header.labels)
    return [f"the {kind} {name!r} on {count:,} of the nodes" for kind, name, count in records]


def _on_edges(database: Database, name: str, edges: pd.DataFrame) -> list[str]:
    """Describe each property that the user has put on the edges whose element ids are in the column `edge`."""
    if edges.empty:
        return []
    wanted = set(edges["edge"])
    counts: Counter[tuple[str, str]] = Counter()
    for edge, edge_type, keys in database.read("merge/edge_additions", dataset=name):
        if edge in wanted:
            counts.update((key, edge_type) for key in keys)
    return [
        f"the property {key!r} on {count:,} of the {edge_type} edges"
        for (key, edge_type), count in sorted(counts.items())
    ]


def _listed(descriptions: list[str]) -> str:
    more = ", …" if len(descriptions) > MAX_LISTED else ""
    return ", ".join(descriptions[:MAX_LISTED]) + more
