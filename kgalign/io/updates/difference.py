"""The difference between what an update says about one graph and what is stored."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.stored_graph import Entity, Fact, Facts
from kgalign.io.sources.id_names import could_be_names, names_in
from kgalign.io.updates.blank_nodes import orphaned_blank_nodes
from kgalign.io.updates.descriptions import NO_ENTITY, GraphInput
from kgalign.io.updates.pending import PendingGraph

MAX_CONTEXT_IDS = 5000  # This many stored ids show whether a new one is a name or one of a series.


@dataclass(frozen=True)
class GraphChanges:
    """What changes in one graph. `Changes` has the same for all graphs, as tables."""

    entities: dict[str, Entity]
    added_count: int
    deleted: set[str]
    relations: dict[str, str]
    deleted_relations: set[str]
    added_facts: Facts
    revised_facts: Facts
    deleted_facts: set[Fact]
    gone_count: int


def difference(pending: PendingGraph) -> GraphChanges:
    """Compare what is given with the stored entities and facts that it touches."""
    given = pending.given
    stored = pending.stored
    _refuse_contradictions(given, stored.name)
    before = _entities_before(pending)
    after = _entities_after(pending, before)
    lacking = before.keys() - after.keys()
    deleted = lacking if given.is_whole else lacking & (given.deleted_ids | given.outdated_ids)

    facts = _facts_before(pending, deleted)
    lost = {fact for fact in facts if fact not in given.facts and _is_lost(fact, given, deleted)}
    if not given.is_whole:
        orphans, of_orphans = orphaned_blank_nodes(stored, lost, given)
        deleted |= orphans
        lost |= of_orphans
    if deleted and not after and len(stored.some_ids(len(deleted) + 1)) <= len(deleted):
        raise KgalignError(f"this would delete every entity of {stored.name}, and a graph cannot be empty")

    earlier = {} if given.is_whole else facts
    facts_after = {fact: own.applied_to(earlier.get(fact, frozenset())) for fact, own in given.facts.items()}
    relations = {relation for _, relation, _ in given.facts}
    if pending.headings.is_plain:
        relations.update(given.relation_names)  # A plain folder may list a relation that has no facts.
    return GraphChanges(
        entities={own: entity for own, entity in after.items() if before.get(own) != entity},
        added_count=len(after.keys() - before.keys()),
        deleted=deleted,
        relations=_relations_after(pending, relations),
        deleted_relations=stored.relations.keys() - relations if given.is_whole else set(),
        added_facts={fact: own for fact, own in facts_after.items() if fact not in facts},
        revised_facts={fact: own for fact, own in facts_after.items() if facts.get(fact, own) != own},
        deleted_facts=lost,
        gone_count=len(given.deleted_ids - before.keys()) + len(given.deleted_facts - facts.keys()),
    )


def _entities_before(pending: PendingGraph) -> dict[str, Entity]:
    given = pending.given
    if given.is_whole:
        return pending.stored.all_entities()
    subjects = (subject for subject, _, _ in given.deleted_facts)
    return pending.stored.entities({*given.entities, *given.deleted_ids, *given.outdated_ids, *subjects})


def _facts_before(pending: PendingGraph, deleted: set[str]) -> Facts:
    """Return the stored facts that may be given again, replaced or deleted."""
    given = pending.given
    stored = pending.stored
    if given.is_whole:
        return stored.facts_from(stored.all_entities())
    subjects = {subject for subject, _, _ in (*given.facts, *given.deleted_facts, *given.outdated_facts)}
    outgoing = stored.facts_from(subjects.union(given.replaced_from, deleted))
    return outgoing | stored.facts_to(deleted.union(given.replaced_to))


def _refuse_contradictions(given: GraphInput, graph: str) -> None:
    if both := given.deleted_ids.intersection(given.entities):
        raise KgalignError(f"{min(both)!r} of {graph} is both to be deleted and given, as a row or as a fact's end")
    if facts := given.deleted_facts.intersection(given.facts):
        raise KgalignError(f"the fact {' '.join(map(repr, min(facts)))} of {graph} is both to be deleted and given")


def _is_lost(fact: Fact, given: GraphInput, deleted: Collection[str]) -> bool:
    """Say whether a stored fact that is not given again goes."""
    subject, relation, end = fact
    is_replaced = relation in given.replaced_from.get(subject, ()) or relation in given.replaced_to.get(end, ())
    is_named = fact in given.deleted_facts or fact in given.outdated_facts
    return given.is_whole or is_replaced or is_named or subject in deleted or end in deleted


def _entities_after(pending: PendingGraph, before: Mapping[str, Entity]) -> dict[str, Entity]:
    """Return the given entities as they will be. One that is new, or loses its name, may get the words of its id."""
    given = pending.given
    earlier = {} if given.is_whole else before
    after = {own: description.applied_to(earlier.get(own, NO_ENTITY)) for own, description in given.entities.items()}
    nameless = [own for own, entity in after.items() if not entity.name and (own not in earlier or earlier[own].name)]
    if pending.headings.is_plain or not could_be_names(nameless):
        return after
    names = _names_in([*after, *([] if given.is_whole else pending.stored.some_ids(MAX_CONTEXT_IDS))])
    return after | {own: after[own]._replace(name=names[own]) for own in nameless}


def _relations_after(pending: PendingGraph, relations: set[str]) -> dict[str, str]:
    """Return the relations that are new or get another name."""
    given = pending.given
    stored = pending.stored.relations
    earlier = {} if given.is_whole else stored
    in_ids = {} if pending.headings.is_plain or relations <= earlier.keys() else _names_in([*relations, *earlier])
    named = relations | (given.relation_names.keys() & earlier.keys())
    names = {own: given.relation_names.get(own) or earlier.get(own, in_ids.get(own, "")) for own in named}
    return {own: name for own, name in names.items() if stored.get(own) != name}


def _names_in(ids: list[str]) -> dict[str, str]:
    distinct = list(dict.fromkeys(ids))
    return dict(zip(distinct, names_in(pd.Series(distinct, dtype="str")).tolist(), strict=True))
