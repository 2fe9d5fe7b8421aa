"""What tables of edges, triples and single values say."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from kgalign.data.results import Reading
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources.statements import Statements, text_table
from kgalign.io.sources.tabular.layouts import Edges, Values
from kgalign.io.tables.table import UNNAMED, each_value, words

NAMING_ATTRIBUTES = ("name", "label", "alias", *(name.casefold() for pair in NAMES.items() for name in pair))
MIN_ENTITY_SHARE = 0.5  # A relation is an attribute unless this share of its objects are entities.

EntityIds = Callable[[str, pd.Series], pd.Series]
"""It takes a column's heading and some of its values, and gives the ids of the entities that they stand for."""


def edge_statements(edges: Edges, entity_ids: EntityIds, known_ids: pd.Series) -> Statements:
    """Return what the rows say. `known_ids` are those of the graph's tables of entities."""
    table = edges.table
    properties = [column for column in edges.properties if column != UNNAMED.format(1)]
    facts = text_table(FACT_COLUMNS, table.single(edges.start), _relations(edges), table.single(edges.end))
    found = _with_values(Statements(table.path, facts=facts), known_ids, is_kgtk=words(edges.end) == "node2")
    if edges.ends_are_names:
        ends = pd.concat([facts["subject"], facts["object"]]).drop_duplicates()
        found.names = text_table(VALUE_COLUMNS, ends, "ids", ends)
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
    return _with_names(Statements(table.path, ids.to_frame("id"), values=found, readings=[reading]))


def _default_relation(edges: Edges) -> str:
    return edges.unnamed_relation or edges.table.name


def _relations(edges: Edges) -> pd.Series | str:
    """Return each row's relation. Only a triple must name one."""
    if edges.relation is None:
        return _default_relation(edges)
    if not edges.properties and edges.unnamed_relation is None and words(edges.relation) != "label":
        return edges.table.single(edges.relation)
    cells = edges.table.cells
    named = cells.assign(**{edges.relation: cells[edges.relation].replace("", _default_relation(edges))})
    return edges.table.with_cells(named).single(edges.relation)


def _with_values(found: Statements, known_ids: pd.Series, is_kgtk: bool) -> Statements:
    """Tell values from facts. A file that names its entities describes them all, so its other objects are values."""
    facts = found.facts
    naming = facts["relation"].str.casefold().isin(NAMING_ATTRIBUTES) & ~among(facts["object"], known_ids)
    # KGTK writes text as "Ada" or 'Ada'@en, and a date as ^1969-05-05.
    literal = r"""^(?:"(.*)"|'(.*)'@[\w-]+|\^(.*?)(?:/\d+)?)$"""
    is_literal = facts["object"].str.match(literal) if is_kgtk else pd.Series(False, facts.index)
    if not (naming | is_literal).any():
        return found
    relation = facts["relation"].where(~facts["relation"].str.casefold().isin(["type", "rdf:type"]), TYPE)
    if is_kgtk:
        is_fact = ~naming & ~is_literal & (relation != TYPE) & ~facts["object"].str.fullmatch(r"[+-]?[\d.]+")
        facts = facts.assign(object=facts["object"].str.replace(literal, r"\1\2\3", regex=True))
    else:
        is_entity = among(facts["object"], pd.concat([facts["subject"], known_ids]))
        is_fact = ~naming & (is_entity.groupby(relation).transform("mean") >= MIN_ENTITY_SHARE)
    values = facts.assign(relation=relation)[~is_fact].set_axis(VALUE_COLUMNS, axis=1)
    return _with_names(replace(found, facts=facts[is_fact], values=values))


def _with_names(found: Statements) -> Statements:
    """Move the values of attributes such as `label` to the names, in order of preference."""
    place = (
        found.values["attribute"].str.casefold().map({name: number for number, name in enumerate(NAMING_ATTRIBUTES)})
    )
    names = found.values.assign(place=place).dropna().sort_values(["place", "value"]).drop(columns="place")
    return replace(found, names=names, values=found.values[place.isna()])
