"""Taking over sources that make single statements: RDF, triples, edges, and rows of id, attribute and value."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from kgalign.data.stored_graph import Entity, Value
from kgalign.data.vocabulary import NAMES, OTHER_NAME
from kgalign.io.ids import check_ids
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS, GraphParts, normalised_name
from kgalign.io.sources.rdf.meaning import LABELS
from kgalign.io.sources.relational.edges import NAMING_ATTRIBUTES
from kgalign.io.sources.statements import FROM_IDS, Statements
from kgalign.io.updates.descriptions import MAIN, Description, GraphInput, Name
from kgalign.io.updates.pending import PendingGraph

# These attributes give an entity its own name, and the other naming ones give synonyms.
OWN_NAMES = {"name", "label", *(text.casefold() for iri in LABELS for text in (iri, NAMES[iri]))}


def add_statements(pending: PendingGraph, found: Statements, replaced: frozenset[str] = frozenset()) -> None:
    """Add the facts, and let the values replace those of their attributes. `replaced` are properties of the facts."""
    given = pending.given
    ids = found.ids()
    check_ids(found.path, ids, "id")
    check_ids(found.path, found.facts["relation"], "relation")
    for entity_id in ids.tolist():
        given.entities.setdefault(entity_id, Description())
    for entity_id, attribute, value in _rows(found.values, VALUE_COLUMNS):
        description = given.entities[entity_id]
        description.replaced |= {attribute}
        if value.strip():
            description.values.add((attribute, value.strip()))
    _add_names(pending, found.names)
    _add_facts(given, found.facts, found.fact_properties, replaced)
    for relation, _, name in _rows(found.relation_names, VALUE_COLUMNS):
        given.relation_names.setdefault(relation, normalised_name(name))
    given.stated_types |= found.types


def add_parts(given: GraphInput, parts: GraphParts) -> None:
    """Add a graph that has been read as an ingest reads it. Each listed entity gets its name from there."""
    listed = set(parts.entities.rows["id"].tolist()) if parts.entities else set()
    for entity_id, name in parts.entity_names().items():
        given.entities[entity_id].names.append(Name(MAIN, name))
        given.entities[entity_id].replaces_name = entity_id in listed
    for entity_id, attribute, value in _rows(parts.attributes.rows, VALUE_COLUMNS) if parts.attributes else ():
        given.entities[entity_id].replaced |= {attribute}
        if value:
            given.entities[entity_id].values.add((attribute, value))
    for fact in _rows(parts.facts.rows, FACT_COLUMNS):
        given.add_fact(fact)
    if parts.fact_properties:
        properties = parts.fact_properties.rows.set_index("edge")
        _add_facts(given, properties[~properties.index.duplicated()], properties, frozenset())
    given.relation_names |= {relation: name for relation, name in parts.relation_names().items() if name}
    given.stated_types |= parts.stated_types


def _rows(table: pd.DataFrame, columns: Sequence[str]) -> Iterator[Any]:
    return zip(*(table[column].tolist() for column in columns), strict=True)


def _add_facts(given: GraphInput, facts: pd.DataFrame, properties: pd.DataFrame, replaced: frozenset[str]) -> None:
    """Add facts whose `properties` are indexed as they are."""
    by_line = defaultdict[int, set[Value]](set)
    for line, value in zip(properties.index.tolist(), _rows(properties, ("attribute", "value")), strict=True):
        by_line[line].add(value)
    for line, fact in zip(facts.index.tolist(), _rows(facts, FACT_COLUMNS), strict=True):
        own = given.add_fact(fact)
        own.replaced = own.replaced | replaced if own.replaced else replaced
        if line in by_line:
            own.edges |= {frozenset(by_line[line])}


def _add_names(pending: PendingGraph, names: pd.DataFrame) -> None:
    """Add names that are in their order of preference. One that was read from an id overwrites none."""
    by_entity = defaultdict[str, list[Value]](list)
    for entity_id, attribute, name in _rows(names, VALUE_COLUMNS):
        by_entity[entity_id].append((attribute, name))
    stored = pending.stored_entities(pending.given.entities if by_entity else ())
    sources = {
        *pending.headings.names,
        *(own for shape in pending.headings.tables for own in shape.attributes if own.casefold() in OWN_NAMES),
    }
    for entity_id, own in by_entity.items():
        description = pending.given.entities[entity_id]
        entity = stored.get(entity_id, Entity())
        own = [(attribute, name) for attribute, name in own if attribute != FROM_IDS or not entity.name]
        if own:
            _add_own_names(description, own, entity, sources)


def _add_own_names(description: Description, names: list[Value], stored: Entity, sources: Collection[str]) -> None:
    """Add one entity's names. `sources` are the attributes and columns that the graph's entities are named from."""
    attributes = {attribute for attribute, _ in names}
    best = names[0][0]
    first_rank = max((name.rank for name in description.names), default=MAIN) + 1
    for rank, (attribute, name) in enumerate(names, first_rank):
        description.names.append(Name(rank, name, attribute if attribute in NAMES else OTHER_NAME))
    description.replaced |= {
        own if own in NAMES else OTHER_NAME for own in attributes if own in NAMES or own.casefold() == "alias"
    }
    if best.casefold() not in OWN_NAMES:
        return
    better = [own for own in sources if _place(own) < _place(best)]
    is_only_source = best in sources and all(attribute != best for attribute, _ in stored.values)
    if better and not (is_only_source and best in NAMES):
        return
    description.replaces_name = True
    earlier = min((own for own in sources if own in NAMES), key=_place, default=best)
    if best not in sources and earlier not in attributes and all(own != earlier for own, _ in stored.values):
        # A better kind of name has come, and the one so far is now a further name.
        description.names.append(Name(first_rank + len(names), stored.name, earlier))


def _place(attribute: str) -> int:
    """Return an attribute's place in the order of preference. A table's own column of names comes before all."""
    folded = attribute.casefold()
    return NAMING_ATTRIBUTES.index(folded) if folded in NAMING_ATTRIBUTES else -1
