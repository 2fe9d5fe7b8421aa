"""Reading a user's own nodes, and the edges among them, as the source of a graph."""

import re
from collections.abc import Sequence

import pandas as pd

from kgalign.core.cells import as_text
from kgalign.core.errors import KgalignError
from kgalign.core.nodes import Nodes
from kgalign.core.value_types import type_of
from kgalign.store.database import Database

OWN_LABELS = re.compile(r"Kga(Dataset|Entity|Relation|Run|Lock|Decision|Graph\d)")
VECTOR = 16  # a list of more numbers than this is an embedding, and no value to compare


def read_nodes(database: Database, labels: Sequence[str]) -> Nodes:
    if wrong := [label for label in labels if OWN_LABELS.fullmatch(label) or not label]:
        raise KgalignError(f"{wrong[0]!r} is no label of your own nodes")
    labels, labelled, properties = sorted(set(labels)), [], []
    for node, own, values in database.read("source/nodes", labels=labels):
        labelled += [(node, min(set(own).intersection(labels)), label) for label in own]
        properties += _properties(node, values)
    found = pd.DataFrame(labelled, columns=["node", "chosen", "label"], dtype="str")
    if missing := sorted(set(labels) - set(found["label"])):
        raise KgalignError(f"no node at {database.server} has the label {missing[0]!r}; letter case counts")
    records = database.read("source/edges", labels=labels)
    edges = pd.DataFrame((record[:3] for record in map(tuple, records)), columns=["start", "type", "end"], dtype="str")
    of_edges = [row for edge, record in enumerate(records) for row in _properties(edge, record["properties"])]
    values = pd.DataFrame(properties, columns=["node", "property", "value", "type"], dtype="str")
    # Nodes may have come between the two statements.
    nodes = pd.Index(found["node"].unique())
    inside = (nodes.get_indexer(edges["start"]) >= 0) & (nodes.get_indexer(edges["end"]) >= 0)
    return Nodes(found, values, edges[inside], pd.DataFrame(of_edges, columns=["edge", "property", "value", "type"]))


def _properties(owner: object, values: dict[str, object]) -> list[tuple[object, str, str, str]]:
    return [(owner, name, as_text(item), type_of(item)) for name, value in values.items() for item in _items(value)]


def _items(value: object) -> list[object]:
    if isinstance(value, list):
        return [] if len(value) > VECTOR and isinstance(value[0], float) else value
    return [] if isinstance(value, bytes | bytearray) else [value]
