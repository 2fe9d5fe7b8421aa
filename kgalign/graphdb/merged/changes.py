"""The difference between a merged graph and the one that a database holds."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.merged.header import MergeHeader
from kgalign.graphdb.merged.rows import GraphRows
from kgalign.graphdb.reading import table_of


@dataclass(frozen=True)
class Changes:
    """No node is ever deleted, since its id is to lead on."""

    nodes: pd.DataFrame
    """The nodes that are new or have changed."""
    new_edges: pd.DataFrame
    old_edges: pd.DataFrame
    """The element id, as `edge`, and the `digest` of each edge to delete."""

    @classmethod
    def towards(cls, database: Database, name: str, rows: GraphRows) -> Self:
        digests = {record["id"]: record["digest"] for record in database.read("merge/node_digests", dataset=name)}
        nodes = rows.nodes[rows.nodes["id"].map(digests.get) != rows.nodes["digest"]]
        # A node gives up a value before a new one takes it, which a user's constraint may require.
        is_new = nodes["id"].map(digests.get).isna()
        nodes = pd.concat([nodes[~is_new], nodes[is_new]])
        stored = stored_edges(database, name)
        is_kept = stored["digest"].isin(rows.edges["digest"]) & ~stored["digest"].duplicated()
        return cls(nodes, rows.edges[~rows.edges["digest"].isin(stored["digest"])], stored[~is_kept])

    def __len__(self) -> int:
        return len(self.nodes) + len(self.new_edges) + len(self.old_edges)

    def write(self, writer: Writer, header: MergeHeader) -> None:
        """Make the changes. The header has all labels and keys of the old graph."""
        delete_edges(writer, self.old_edges)
        write_nodes(writer, header, self.nodes)
        columns = dict(self.new_edges.drop(columns="digest"))
        writer.write_rows("merge/add_edges", columns, "Merged edges", dataset=header.dataset)


def stored_edges(database: Database, name: str) -> pd.DataFrame:
    return table_of(database.read("merge/edge_digests", dataset=name), {"edge": "object", "digest": "object"})


def delete_edges(writer: Writer, edges: pd.DataFrame) -> None:
    writer.write_rows("merge/delete_edges", dict(edges), "Earlier merged edges")


def write_nodes(writer: Writer, header: MergeHeader, nodes: pd.DataFrame) -> None:
    constants = {"dataset": header.dataset, "own_labels": header.labels, "own_keys": header.keys}
    writer.write_rows("merge/write_nodes", dict(nodes.drop(columns="digest")), "Merged nodes", **constants)
