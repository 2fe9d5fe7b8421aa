"""What a user's own nodes say in an update. They are always the whole of their label."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.nodes import SCHEME, Nodes, Origin
from kgalign.data.rules.headings import PART_SEPARATOR
from kgalign.data.settings import Columns
from kgalign.data.stored_graph import Entity
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.data.vocabulary import TYPE
from kgalign.io.ids import among
from kgalign.io.sources.nodes import edges_and_labels, node_statements, stated_types
from kgalign.io.tables.table import VALUE_SEPARATOR, Table
from kgalign.io.updates.files import ShapedTable
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.statements import add_statements
from kgalign.io.updates.tables import add_tables


def add_nodes(
    pending: PendingGraph, nodes: Nodes, labels: Collection[str], earlier: Origin | None, options: Columns
) -> pd.Series:
    """Add what the nodes of `labels` say, delete the entities whose node is gone, and return the id of each node.

    `nodes` has those of the graph's other labels as well, as edges may end there.
    """
    given = pending.given
    if nodes.labels.empty:
        raise KgalignError(f"no node has the label {min(labels)!r} any more, and a graph cannot lose its last entity")
    chosen = nodes.labels.drop_duplicates("node").set_index("node")["chosen"]
    guessed, found, ids = node_statements(nodes, options, earlier.keys if earlier else None)
    origin = given.origin = found if given.is_whole or not earlier else _joined(earlier, found, pending.stored.name)
    if len(found.keys) < 2 <= len(origin.keys):
        ids = chosen[ids.index] + ":" + ids  # The other labels have lost all their nodes.

    own = nodes.labels["node"][nodes.labels["label"].isin(labels)]
    edges = nodes.edges[among(nodes.edges["start"], own) | among(nodes.edges["end"], own)]
    stored = pending.stored.all_entities()
    is_own = ids.index.isin(own)
    # A node of another label is read only if it is new, and an edge ends there.
    is_new_end = ids.index.isin(pd.concat([edges["start"], edges["end"]])) & ~ids.isin(stored.keys())
    read = ids[is_own | is_new_end]

    shapes = {shape.name: _shape(pending, shape, origin) for of_label in guessed for shape in of_label.shapes}
    add_tables(
        pending, [_table(nodes, members.index, shapes[label]) for label, members in read.groupby(chosen)], options
    )
    of_read = replace(nodes, labels=nodes.labels[nodes.labels["node"].isin(read.index)], edges=edges)
    add_statements(pending, edges_and_labels(Path(SCHEME + min(labels)), of_read, ids))
    _replace_the_rest(pending, read.tolist(), ids[is_own].tolist(), edges, ids)
    given.outdated_ids |= _with_labels(stored, labels, origin).difference(ids.tolist())
    return ids[is_own]


def _joined(earlier: Origin, found: Origin, graph: str) -> Origin:
    origin = Origin(keys=found.keys | earlier.keys)
    if len(earlier.keys) == 1 < len(origin.keys):
        advice = f"give every label, and say --complete {graph}"
        raise KgalignError(f"with a second label, each id of {graph} would begin with its label; {advice}")
    return origin


def _with_labels(entities: Mapping[str, Entity], labels: Collection[str], origin: Origin) -> set[str]:
    """Return the ids of the entities that were read from nodes with these labels."""
    prefixes = tuple(origin.entity_id(label, "") for label in origin.keys)
    types = {(TYPE, label) for label in labels}
    return {own for own, entity in entities.items() if entity.values & types and own.startswith(prefixes)}


def _shape(pending: PendingGraph, guessed: TableShape, origin: Origin) -> TableShape:
    """Return the remembered shape of a label, or else the `guessed` one with any name that the headings have."""
    label = guessed.name
    shape = next((own for own in pending.headings.tables if (own.kind, own.name) == ("nodes", label)), None)
    if shape is None:
        names = (tuple(name.split(PART_SEPARATOR)) for name in pending.headings.names)
        name = next((own for own in names if not set(own).isdisjoint(guessed.columns)), guessed.name_columns)
        references = {own: Reference() for own in guessed.columns if own in pending.stored.relations}
        shape = guessed.model_copy(update={"name_columns": name, "references": references | guessed.references})
    relations = tuple(sorted({*shape.relations, *guessed.relations}))
    return shape.model_copy(update={"prefix": origin.entity_id(label, ""), "relations": relations})


def _table(nodes: Nodes, members: pd.Index, shape: TableShape) -> ShapedTable:
    """Return some nodes as rows, with an empty column for each property that none of them has any more."""
    properties = nodes.properties[nodes.properties["node"].isin(members)]
    cells = defaultdict[str, defaultdict[str, list[str]]](lambda: defaultdict(list))
    for node, name, value in zip(*(properties[own].tolist() for own in ("node", "property", "value")), strict=True):
        cells[name][node].append(value)
    columns = {
        name: [VALUE_SEPARATOR.join(cells[name].get(node, ())) for node in members.tolist()]
        for name in dict.fromkeys([*shape.columns, *shape.name_columns, *cells])
    }
    table = Table(Path(SCHEME + shape.name), shape.name, pd.DataFrame(columns, dtype="str"), stated_types(properties))
    return ShapedTable(table, shape)


def _replace_the_rest(
    pending: PendingGraph, read: list[str], own: list[str], edges: pd.DataFrame, ids: pd.Series
) -> None:
    """Let go the values and edges that the nodes no longer have. What came from the graph's files stays."""
    given = pending.given
    shapes = pending.headings.tables
    has_only_nodes = all(shape.kind == "nodes" for shape in shapes)
    for entity_id in read:
        given.entities[entity_id].replaces_all = has_only_nodes
    for fact in zip(edges["start"].map(ids), edges["type"], edges["end"].map(ids), strict=True):
        given.facts[fact].replaces_all = True
    types = frozenset(relation for shape in shapes for relation in shape.relations)
    if has_only_nodes:
        types = frozenset(pending.stored.relations).difference(
            *(shape.references for shape in [*shapes, *given.shapes])
        )
    for entity_id in own:
        given.replace_facts(entity_id, types)
        given.replaced_to[entity_id] = types
