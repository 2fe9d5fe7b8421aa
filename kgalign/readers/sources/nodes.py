"""What a user's own nodes and edges in Neo4j say."""

from pathlib import Path

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.nodes import SCHEME, Nodes, Origin
from kgalign.core.settings import Columns
from kgalign.core.vocabulary import TYPE
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.sources.records import NAMES, id_field, record_statements, words
from kgalign.readers.sources.statements import VALUE_COLUMNS, Statements, among, rows, unnumbered


def node_statements(nodes: Nodes, said: Columns) -> tuple[list[Statements], Origin, pd.Series]:
    """Also how to find the nodes again, and the entity's id for each element id."""
    members = {str(label): own.drop_duplicates() for label, own in nodes.labels.groupby("chosen")["node"]}
    properties = {label: nodes.properties[among(nodes.properties["node"], own)] for label, own in members.items()}
    origin = Origin(keys={label: _key(label, properties[label], len(own), said) for label, own in members.items()})
    found, ids = [], {}
    for label, key in origin.keys.items():
        own = properties[label]
        keys = own[own["property"] == key].set_index("node")["value"]
        ids[label] = keys.map(lambda value, label=label: origin.entity_id(label, value))
        cells = rows(VALUE_COLUMNS, own["node"].map(ids[label]), own["property"], own["value"])
        entities = unnumbered(ids[label])
        found.append(record_statements(Path(SCHEME + label), unnumbered(cells), entities, key, said))
    of_nodes, labels, edges = pd.concat(ids.values()), nodes.labels, nodes.edges
    # A label that all of a graph's nodes have tells none from another.
    labels = labels[labels.groupby("label")["node"].transform("size") < len(of_nodes)]
    facts = rows(FACT_COLUMNS, edges["start"].map(of_nodes), edges["type"], edges["end"].map(of_nodes))
    types = rows(VALUE_COLUMNS, labels["node"].map(of_nodes), TYPE, labels["label"])
    return [*found, Statements(found[0].path, facts=facts, values=types)], origin, of_nodes


def _key(label: str, properties: pd.DataFrame, count: int, said: Columns) -> str:
    place, counts = Path(SCHEME + label), properties.groupby("property").agg(["size", "nunique"])
    unique = counts.index[(counts == count).all(axis=1)].tolist()
    # Any property that tells the nodes apart will do, and one that is no name is likelier to stay as it is.
    first = sorted(unique, key=lambda field: words(field) in NAMES)
    if (key := id_field(place, counts.index.tolist(), unique, said.id, first)) not in unique:
        values = properties["value"][properties["property"] == key]
        repeated = values[values.duplicated()].tolist()
        cause = f"two nodes have the {key} {repeated[0]!r}" if repeated else f"not every node has exactly one {key}"
        raise InputError(place, None, f"{cause}; name a key property with --id-column")
    return key
