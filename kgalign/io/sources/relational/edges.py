"""What tables of edges, triples and single values say."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd

from kgalign.data.results import Reading
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources.relational.remembering import commonest_attributes, table_fields
from kgalign.io.sources.statements import FROM_IDS, Statements, text_table
from kgalign.io.sources.tabular.layouts import Edges, Values
from kgalign.io.tables.table import UNNAMED, each_value, words

NAMING_ATTRIBUTES = ("name", "label", "alias", *(name.casefold() for pair in NAMES.items() for name in pair))
MIN_ENTITY_SHARE = 0.5  # A relation is an attribute unless this share of its objects are entities.

EntityIds = Callable[[str, pd.Series], pd.Series]
"""It takes a column's heading and some of its values, and gives the ids of the entities that they stand for."""


def edge_statements(
    edges: Edges, entity_ids: EntityIds, known_ids: pd.Series, settled: Mapping[str, bool] | None = None
) -> Statements:
    """Return what the rows say. `known_ids` are those of the graph's tables of entities.

    `settled` says of the predicates that an earlier ingest has met whether they are relations.
    """
    table = edges.table
    properties = [column for column in edges.properties if column != UNNAMED.format(1)]
    facts = text_table(FACT_COLUMNS, table.single(edges.start), _relations(edges), table.single(edges.end))
    found = _with_values(Statements(table.path, facts=facts), known_ids, words(edges.end) == "node2", settled or {})
    shape = _shape(edges, facts, found)
    if edges.ends_are_names:
        ends = pd.concat([facts["subject"], facts["object"]]).drop_duplicates()
        found.names = text_table(VALUE_COLUMNS, ends, FROM_IDS, ends)
    starts = entity_ids(edges.start, found.facts["subject"])
    ends = entity_ids(edges.end, found.facts["object"])
    notes = [f"from {edges.start} to {edges.end}"]
    notes.append(
        f"relation from {edges.relation}" if edges.relation else f"all of the relation {_default_relation(edges)}"
    )
    if properties:
        notes.append(f"properties: {', '.join(properties)}")
    kind = "triples" if edges.relation and not properties else "edges"
    return replace(
        found,
        facts=found.facts.assign(subject=starts, object=ends),
        values=found.values.assign(id=entity_ids(edges.start, found.values["id"]).array),
        names=found.names.assign(id=entity_ids(edges.start, found.names["id"]).array),
        fact_properties=table.values(properties),
        types={("fact", column): table.types[column] for column in properties if column in table.types},
        readings=[Reading(table.path.name, kind, (*notes, *edges.notes))],
        shapes=[shape],
    )


def value_statements(values: Values, entity_ids: EntityIds) -> Statements:
    table = values.table
    ids = entity_ids(values.id, table.single(values.id))
    attributes = table.single(values.attribute)
    cells = each_value(table.cells[values.value]).to_frame("value")
    others = [
        column
        for column in table.columns
        if column not in (values.id, values.attribute, values.value, UNNAMED.format(1))
    ]
    found = pd.concat([cells.assign(attribute=attributes[cells.index].array), table.values(others)])
    found = found.assign(id=ids[found.index].array)[list(VALUE_COLUMNS)]
    reading = Reading(table.path.name, "values", (f"id from {values.id}",))
    key = (values.id, values.attribute, values.value)
    commonest = commonest_attributes(found["attribute"])
    shape = TableShape(**table_fields(table), kind="values", key=key, attributes=commonest)
    return _with_names(Statements(table.path, ids.to_frame("id"), values=found, readings=[reading], shapes=[shape]))


def _shape(edges: Edges, triples: pd.DataFrame, found: Statements) -> TableShape:
    """Return the shape of a table whose rows are `triples`, of which `found` has told the facts from the values."""
    table = edges.table
    ends = (edges.start, edges.end)
    is_value = ~triples.index.isin(found.facts.index)
    return TableShape(
        **table_fields(table),
        kind="edges",
        key=ends,
        relation_column=edges.relation,
        relation="" if _must_name_relation(edges) else _default_relation(edges),
        has_header=table.header_line is not None or bool(table.types),
        has_parallel_edges=bool(edges.properties) and bool(triples.duplicated().any()),
        attributes=tuple(sorted(triples["relation"][is_value].unique())),
    )


def _must_name_relation(edges: Edges) -> bool:
    is_triple = edges.relation is not None and not edges.properties and edges.unnamed_relation is None
    return is_triple and words(edges.relation or "") != "label"


def _default_relation(edges: Edges) -> str:
    return edges.unnamed_relation or edges.table.name


def _relations(edges: Edges) -> pd.Series | str:
    """Return each row's relation. Only a triple must name one."""
    if edges.relation is None:
        return _default_relation(edges)
    if _must_name_relation(edges):
        return edges.table.single(edges.relation)
    cells = edges.table.cells
    named = cells.assign(**{edges.relation: cells[edges.relation].replace("", _default_relation(edges))})
    return edges.table.with_cells(named).single(edges.relation)


def _with_values(found: Statements, known_ids: pd.Series, is_kgtk: bool, settled: Mapping[str, bool]) -> Statements:
    """Tell values from facts. A file that names its entities describes them all, so its other objects are values."""
    facts = found.facts
    naming = facts["relation"].str.casefold().isin(NAMING_ATTRIBUTES) & ~among(facts["object"], known_ids)
    is_relation = facts["relation"].isin([name for name in settled if settled[name]])
    is_attribute = facts["relation"].isin(settled) & ~is_relation
    naming &= ~is_relation
    # KGTK writes text as "Ada" or 'Ada'@en, and a date as ^1969-05-05.
    literal = r"""^(?:"(.*)"|'(.*)'@[\w-]+|\^(.*?)(?:/\d+)?)$"""
    is_literal = facts["object"].str.match(literal) if is_kgtk else pd.Series(False, facts.index)
    if all(settled.values()) and not (naming | is_literal).any():
        return found
    relation = facts["relation"].where(~facts["relation"].str.casefold().isin(["type", "rdf:type"]), TYPE)
    if is_kgtk:
        is_fact = ~naming & ~is_literal & (relation != TYPE) & ~facts["object"].str.fullmatch(r"[+-]?[\d.]+")
        facts = facts.assign(object=facts["object"].str.replace(literal, r"\1\2\3", regex=True))
    else:
        is_entity = among(facts["object"], pd.concat([facts["subject"], known_ids]))
        is_fact = ~naming & (is_entity.groupby(relation).transform("mean") >= MIN_ENTITY_SHARE)
        is_fact = (is_fact | is_relation) & ~is_attribute
    values = facts.assign(relation=relation)[~is_fact].set_axis(VALUE_COLUMNS, axis=1)
    return _with_names(replace(found, facts=facts[is_fact], values=values))


def _with_names(found: Statements) -> Statements:
    """Move the values of attributes such as `label` to the names, in order of preference."""
    place = (
        found.values["attribute"].str.casefold().map({name: number for number, name in enumerate(NAMING_ATTRIBUTES)})
    )
    names = found.values.assign(place=place).dropna().sort_values(["place", "value"]).drop(columns="place")
    return replace(found, names=names, values=found.values[place.isna()])
