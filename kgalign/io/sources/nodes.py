"""What a user's own nodes and edges in Neo4j say."""

from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.nodes import SCHEME, Nodes, Origin
from kgalign.data.settings import Columns
from kgalign.data.vocabulary import TYPE
from kgalign.io.assemble import FACT_COLUMNS
from kgalign.io.sources.headings import NAMES
from kgalign.io.sources.records import Roles, id_field, no_id, record_statements
from kgalign.io.sources.statements import VALUE_COLUMNS, Statements, among, rows, unnumbered
from kgalign.io.tables.table import named_columns, words
from kgalign.text.value_types import common_type


def node_statements(nodes: Nodes, options: Columns) -> tuple[list[Statements], Origin, pd.Series]:
    """Return what the nodes say, how to find them again, and the entity's id for each element id."""
    members = {str(label): own.drop_duplicates() for label, own in nodes.labels.groupby("chosen")["node"]}
    properties = {label: nodes.properties[among(nodes.properties["node"], own)] for label, own in members.items()}
    origin = Origin(keys={label: _key(label, properties[label], len(own), options) for label, own in members.items()})
    found, ids = [], {}
    for label, key in origin.keys.items():
        own = properties[label]
        keys = own[own["property"] == key].set_index("node")["value"]
        ids[label] = keys.map(lambda value, label=label: origin.entity_id(label, value))
        cells = rows(VALUE_COLUMNS, own["node"].map(ids[label]), own["property"], own["value"])
        fields = own["property"].unique().tolist()
        name, relations = (named_columns(wanted, label, fields) for wanted in (options.name_columns, options.relations))
        roles = Roles([key], name, relations, _types(own))
        found.append(record_statements(Path(SCHEME + label), unnumbered(cells), unnumbered(ids[label]), roles))
    of_nodes, labels, edges = pd.concat(ids.values()), nodes.labels, nodes.edges
    of_edges = nodes.edge_properties.set_index("edge").rename(columns={"property": "attribute"})
    between = Statements(
        found[0].path,
        facts=rows(FACT_COLUMNS, edges["start"].map(of_nodes), edges["type"], edges["end"].map(of_nodes)),
        values=rows(VALUE_COLUMNS, labels["node"].map(of_nodes), TYPE, labels["label"]),
        fact_properties=of_edges.loc[of_edges["value"] != "", ["attribute", "value"]].astype("str"),
        types={("fact", attribute): stated for attribute, stated in _types(nodes.edge_properties).items()},
    )
    return [*found, between], origin, of_nodes


def _types(properties: pd.DataFrame) -> dict[str, str]:
    return {str(name): common_type(types.unique()) for name, types in properties.groupby("property")["type"]}


def _key(label: str, properties: pd.DataFrame, count: int, options: Columns) -> str:
    place, counts = Path(SCHEME + label), properties.groupby("property")["value"].agg(["size", "nunique"])
    fields, unique = counts.index.tolist(), counts.index[(counts == count).all(axis=1)].tolist()
    stated = named_columns(options.id_columns, label, fields)
    if len(stated) > 1:
        raise InputError(place, None, f"nodes have one key property, and --id-column names {' and '.join(stated)}")
    # Any property that tells the nodes apart will do, and one that is no name is likelier to stay as it is.
    first = sorted(unique, key=lambda field: words(field) in NAMES)
    key = stated[0] if stated else id_field(fields, unique, first)
    if key is None:
        raise no_id(place, unique)
    if key not in unique:
        values = properties["value"][properties["property"] == key]
        repeated = values[values.duplicated()].tolist()
        cause = f"two nodes have the {key} {repeated[0]!r}" if repeated else f"not every node has exactly one {key}"
        raise InputError(place, None, f"{cause}; name a key property with --id-column")
    return key
