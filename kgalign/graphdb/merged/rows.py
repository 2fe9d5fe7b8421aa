"""A merged graph as the rows that Neo4j is to hold. Each has a digest, by which a later merge sees what has changed."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Self

import pandas as pd

from kgalign.data.merged import MARK, Properties, PropertyGraph, unreserved_label
from kgalign.graphdb.journal import Tables

RETIRED = "KgaRetired"
DIGEST = "kga_digest"
DIGEST_BYTES = 12


@dataclass(frozen=True)
class GraphRows:
    nodes: pd.DataFrame
    """The columns `id`, `labels`, `properties` and `digest`. The retired ids come first."""
    edges: pd.DataFrame
    """The columns `start`, `type`, `end`, `properties` and `digest`."""

    @classmethod
    def of(cls, graph: PropertyGraph, prefix: str) -> Self:
        live = dict(
            zip(graph.nodes["id"], zip(graph.nodes["labels"], graph.nodes["properties"], strict=True), strict=True)
        )
        retired_nodes: list[tuple[str, list[str], Properties]] = []
        live_nodes = []
        for node, since, former_sources, now in graph.history[["id", "since", "former_sources", "now"]].to_numpy():
            bookkeeping = {"kga_since": since, "kga_now": now}
            if former_sources:
                bookkeeping["kga_former_sources"] = former_sources
            if node in live:
                labels, properties = live[node]
                labels = [unreserved_label(prefix + label) for label in labels]
                live_nodes.append((node, labels, properties | bookkeeping))
            else:
                retired_nodes.append((node, [RETIRED], bookkeeping))
        edges = [
            (start, prefix + edge_type, end, properties | {MARK: True})
            for start, edge_type, end, properties in graph.edges[["start", "type", "end", "properties"]].to_numpy()
        ]
        return cls(
            _with_digests(retired_nodes + live_nodes, ["id", "labels"]), _with_digests(edges, ["start", "type", "end"])
        )

    @classmethod
    def from_tables(cls, tables: Tables) -> Self:
        """Read what `as_tables` returns."""
        nodes, edges = (
            [json.loads(row, object_hook=_untagged) for row in tables[name]["row"]] for name in ("nodes", "edges")
        )
        return cls(
            pd.DataFrame(nodes, columns=["id", "labels", "properties", "digest"], dtype=object),
            pd.DataFrame(edges, columns=["start", "type", "end", "properties", "digest"], dtype=object),
        )

    def as_tables(self) -> Tables:
        """Return the rows as JSON, which the journal can hold."""
        return {
            name: pd.DataFrame({"row": list(map(_ENCODER.encode, table.to_numpy().tolist()))}, dtype="str")
            for name, table in vars(self).items()
        }

    @property
    def labels(self) -> list[str]:
        return sorted({label for labels in self.nodes["labels"] for label in labels})

    @property
    def types(self) -> list[str]:
        return sorted(set(self.edges["type"]))

    @property
    def keys(self) -> list[str]:
        return sorted({key for properties in self.nodes["properties"] for key in properties})


def _with_digests(rows: list[Any], columns: list[str]) -> pd.DataFrame:
    """Return rows that end in their properties as a table, with a digest of each both in those and beside them."""
    digests = [hashlib.blake2b(_ENCODER.encode(row).encode(), digest_size=DIGEST_BYTES).hexdigest() for row in rows]
    for row, digest in zip(rows, digests, strict=True):
        row[-1][DIGEST] = digest
    table = pd.DataFrame(rows, columns=[*columns, "properties"], dtype=object)
    return table.assign(digest=pd.Series(digests, dtype=object))


def _tagged(value: date) -> dict[str, str]:
    """Return a date or a time as a map, which no property's value can otherwise be."""
    return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}


def _untagged(found: dict[str, Any]) -> object:
    if found.keys() == {"datetime"}:
        return datetime.fromisoformat(found["datetime"])
    return date.fromisoformat(found["date"]) if found.keys() == {"date"} else found


_ENCODER = json.JSONEncoder(default=_tagged, sort_keys=True, check_circular=False)
