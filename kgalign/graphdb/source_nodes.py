"""Reading a user's own nodes, and the edges among them, as the source of a graph."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.merged import OWN_LABELS
from kgalign.data.nodes import Nodes
from kgalign.graphdb.database import Database
from kgalign.graphdb.property_values import typed_texts
from kgalign.graphdb.statements import statement
from kgalign.text.value_types import MAX_LIST_ITEMS


def read_nodes(database: Database, labels: Sequence[str], may_be_unused: Sequence[str] = ()) -> Nodes:
    """Return the nodes that have any of these labels, and the edges among them. Merged nodes are not the user's."""
    if wrong := [label for label in labels if OWN_LABELS.fullmatch(label) or not label]:
        raise KgalignError(f"{wrong[0]!r} is no label of your own nodes")
    labels = sorted(set(labels))
    labelled = []
    node_properties = []
    edge_rows = []
    for number, chosen in enumerate(labels):
        parameters = {"earlier": labels[:number], "max_floats": MAX_LIST_ITEMS}
        for node, own_labels, properties in _read_label(database, "nodes", chosen, **parameters):
            labelled += [(node, chosen, label) for label in own_labels]
            node_properties += _property_rows(node, properties)
        edge_rows += _read_label(database, "edges", chosen, labels=labels, **parameters)
    found = pd.DataFrame(labelled, columns=["node", "chosen", "label"], dtype="str")
    if missing := sorted(set(labels) - set(found["label"]) - set(may_be_unused)):
        advice = "letter case counts, and the nodes of a merged graph are not read"
        if "," in missing[0]:
            advice = "for several labels, repeat the option: --graph NAME=neo4j:ONE --graph NAME=neo4j:OTHER"
        raise KgalignError(f"no node at {database.server} has the label {missing[0]!r}; {advice}")
    edges = pd.DataFrame((row[:3] for row in edge_rows), columns=["start", "type", "end"], dtype="str")
    edge_properties = [row for edge, (*_, own) in enumerate(edge_rows) for row in _property_rows(edge, own)]
    # Nodes may have come between two statements.
    nodes = pd.Index(found["node"].unique())
    inside = (nodes.get_indexer(edges["start"]) >= 0) & (nodes.get_indexer(edges["end"]) >= 0)
    return Nodes(
        found,
        pd.DataFrame(node_properties, columns=["node", "property", "value", "type"], dtype="str"),
        edges[inside],
        pd.DataFrame(edge_properties, columns=["edge", "property", "value", "type"]),
    )


def user_labels(database: Database) -> list[str]:
    """Return the database's labels, but for those of kgalign's own nodes."""
    return [label for (label,) in database.read("source/labels") if not OWN_LABELS.fullmatch(label)]


def read_keys(database: Database, label: str, key: str) -> list[tuple[str, str]]:
    """Return the element id of each node of this label that has one value for `key`, and that value as text."""
    found = ((node, typed_texts(value)) for node, value in _read_label(database, "keys", label, key=key))
    return [(node, texts[0][0]) for node, texts in found if len(texts) == 1]


def _read_label(database: Database, name: str, label: str, **parameters: object) -> list[list[Any]]:
    """Run a statement of cypher/source with its label spelled out. As a parameter, it would scan every node."""
    return database.query(statement(f"source/{name}").replace("$($label)", _quoted(label)), parameters)[1]


def _quoted(label: str) -> str:
    r"""Return the label as a Cypher identifier.

    Neo4j decodes escapes such as \u0060, a backtick, before it parses. So each backslash is itself given as an escape.
    """
    return "`" + label.replace("`", "``").replace("\\", r"\u005C") + "`"


def _property_rows(owner: object, properties: list[list[Any]]) -> list[tuple[object, str, str, str]]:
    return [(owner, name, *typed) for name, value in properties for typed in typed_texts(value)]
