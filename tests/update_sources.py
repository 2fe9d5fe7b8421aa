"""Comparing what an update's changes would make of a dataset with an ingest of the final sources."""

from collections import defaultdict

from kgalign import Split
from kgalign.api.given_data import dataset_of
from kgalign.api.update_sources import find_changes
from kgalign.graphdb import headers
from kgalign.io.sources.graphs import read_sources, sources_of


def changes_for(database, name, **arguments):
    return find_changes(database, headers.read(database, name), **arguments)


def dataset_from(graphs, columns=None, nodes=None):
    return dataset_of(read_sources(sources_of(graphs, columns or {}, nodes), {}, "utf-8"), Split())


def rows(table):
    return set(map(tuple, table.to_numpy().tolist()))


def by_ids(dataset):
    """Return all that a dataset holds, without row numbers."""
    entities = list(zip(dataset.entities["graph"], dataset.entities["id"], strict=True))
    relations = dataset.relations["id"].tolist()

    def fact(s, r, o):
        return *entities[s], relations[r], entities[o][1]

    return {
        "entities": _entities(dataset),
        "relations": {(graph, key): name for graph, key, name in rows(dataset.relations)},
        "facts": {fact(*own) for own in dataset.facts},
        "properties": {(*fact(*own[:3]), *own[3:]) for own in rows(dataset.details.fact_properties)},
        "links": {(*entities[x], *entities[y]) for x, y in dataset.links},
        "types": rows(dataset.details.value_types),
    }


def applied(dataset, changes):
    """Return what `by_ids` would give after the changes, of which none may be so already."""
    held = by_ids(dataset)
    entities = held["entities"]
    for (graph, key), entity in _entities(changes).items():
        assert entities.get((graph, key)) != entity
        entities[graph, key] = entity
    for key in rows(changes.deleted):
        del entities[key]
    held["relations"] |= {(graph, key): name for graph, key, name in rows(changes.relations)}
    for key in rows(changes.deleted_relations):
        del held["relations"][key]
    assert rows(changes.deleted_facts) <= held["facts"] and not rows(changes.added_facts) & held["facts"]
    held["facts"] = held["facts"] - rows(changes.deleted_facts) | rows(changes.added_facts)
    outdated = rows(changes.deleted_facts) | rows(changes.revised_facts)
    held["properties"] = {own for own in held["properties"] if own[:4] not in outdated} | rows(changes.fact_properties)
    assert not rows(changes.links) & held["links"]
    held["links"] |= rows(changes.links)
    if changes.value_types is not None:
        held["types"] = rows(changes.value_types)
    return held


def described(changes):
    """Return the name and the values of each new or changed entity, by its id."""
    return {key: entity for (_, key), entity in _entities(changes).items()}


def _entities(holder):
    """Return the name and the values of each entity of a dataset or of some changes."""
    values = defaultdict(set)
    for entity, *value in rows(holder.attributes):
        values[entity].add(tuple(value))
    return {(graph, key): (name, values[row]) for row, (graph, key, name) in enumerate(holder.entities.to_numpy())}
