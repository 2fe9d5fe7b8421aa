"""What a user's own nodes and edges in Neo4j say."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.nodes import SCHEME, Nodes, Origin
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference
from kgalign.data.vocabulary import TYPE
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources.headings import NAMES
from kgalign.io.sources.records import Roles, id_field, no_id_error, record_statements
from kgalign.io.sources.relational.remembering import with_shape
from kgalign.io.sources.statements import Statements, text_table, unnumbered
from kgalign.io.tables.table import named_columns, words
from kgalign.text.value_types import common_type


def node_statements(
    nodes: Nodes, options: Columns, earlier_keys: Mapping[str, str] | None = None
) -> tuple[list[Statements], Origin, pd.Series]:
    """Return what the nodes say, how to find them again, and the entity's id for each element id.

    The labels in `earlier_keys` keep that key property.
    """
    properties_by_label = {}
    keys = {}
    for label, members in nodes.labels.groupby("chosen")["node"]:
        properties = nodes.properties[among(nodes.properties["node"], members)]
        properties_by_label[label] = properties
        earlier = (earlier_keys or {}).get(label)
        keys[label] = _key_property(label, properties, members.nunique(), options, earlier)
    origin = Origin(keys=keys)
    found = []
    ids_by_label = []
    for label, key in keys.items():
        properties = properties_by_label[label]
        key_values = properties[properties["property"] == key].set_index("node")["value"]
        ids = key_values.map(partial(origin.entity_id, label))
        ids_by_label.append(ids)
        of_label = _label_statements(label, key, properties, ids, options)
        relations = tuple(sorted(nodes.edges["type"][among(nodes.edges["start"], ids.index.to_series())].unique()))
        found.append(with_shape(of_label, prefix=origin.entity_id(label, ""), relations=relations))
    entity_ids = pd.concat(ids_by_label)
    found.append(edges_and_labels(found[0].path, nodes, entity_ids))
    return found, origin, entity_ids


def _label_statements(label: str, key: str, properties: pd.DataFrame, ids: pd.Series, options: Columns) -> Statements:
    """Return what the properties of one label's nodes say. `ids` has the entity's id for each element id."""
    cells = text_table(VALUE_COLUMNS, properties["node"].map(ids), properties["property"], properties["value"])
    fields = properties["property"].unique().tolist()
    name = named_columns(options.name_columns, label, fields)
    relations = named_columns(options.relations, label, fields)
    roles = Roles([key], name, relations, stated_types(properties))
    found = record_statements(Path(SCHEME + label), unnumbered(cells), unnumbered(ids), roles)
    references = dict.fromkeys(relations, Reference())
    columns = tuple(sorted(fields))
    return with_shape(found, kind="nodes", name=label, space=label, type=label, columns=columns, references=references)


def edges_and_labels(place: Path, nodes: Nodes, entity_ids: pd.Series) -> Statements:
    """Return the edges as facts with their properties, and the labels as types."""
    edges = nodes.edges
    properties = nodes.edge_properties.set_index("edge").rename(columns={"property": "attribute"})
    return Statements(
        place,
        facts=text_table(FACT_COLUMNS, edges["start"].map(entity_ids), edges["type"], edges["end"].map(entity_ids)),
        values=text_table(VALUE_COLUMNS, nodes.labels["node"].map(entity_ids), TYPE, nodes.labels["label"]),
        fact_properties=properties.loc[properties["value"] != "", ["attribute", "value"]].astype("str"),
        types={("fact", attribute): stated for attribute, stated in stated_types(nodes.edge_properties).items()},
    )


def stated_types(properties: pd.DataFrame) -> dict[str, str]:
    """Return the type of each property."""
    return {str(name): common_type(types.unique()) for name, types in properties.groupby("property")["type"]}


def _key_property(label: str, properties: pd.DataFrame, node_count: int, options: Columns, earlier: str | None) -> str:
    """Return the property that tells a label's nodes apart: the one that the user named, or else a guess."""
    place = Path(SCHEME + label)
    counts = properties.groupby("property")["value"].agg(["size", "nunique"])
    fields = counts.index.tolist()
    unique = counts.index[(counts == node_count).all(axis=1)].tolist()
    stated = [earlier] if earlier else named_columns(options.id_columns, label, fields)
    if len(stated) > 1:
        raise InputError(place, None, f"nodes have one key property, and --id-column names {' and '.join(stated)}")
    # Any property that tells the nodes apart will do, and one that is no name is likelier to stay as it is.
    fallbacks = sorted(unique, key=lambda field: words(field) in NAMES)
    key = stated[0] if stated else id_field(fields, unique, fallbacks)
    if key is None:
        raise no_id_error(place, unique)
    if key not in unique:
        values = properties["value"][properties["property"] == key]
        repeated = values[values.duplicated()].tolist()
        cause = f"two nodes have the {key} {repeated[0]!r}" if repeated else f"not every node has exactly one {key}"
        advice = "it is the key of the stored entities" if earlier else "name a key property with --id-column"
        raise InputError(place, None, f"{cause}; {advice}")
    return key
