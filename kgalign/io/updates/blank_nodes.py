"""Blank nodes have no ids of their own, so an update knows them by what they hold and by what they are joined to."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from kgalign.data.stored_graph import Entity, Fact, StoredGraph
from kgalign.data.vocabulary import BLANK
from kgalign.io.updates.descriptions import GraphInput

DIGEST_BYTES = 8


def identify_blank_nodes(given: GraphInput, stored: StoredGraph) -> None:
    """Give each blank node the id of the stored one that is just like it, or else an id made from what it holds.

    Blank objects are values of a kind, so they replace the stored blank objects of their subject and relation.
    """
    blanks = {own: description.applied_to() for own, description in given.entities.items() if _is_blank(own)}
    if not blanks:
        return
    facts = [fact for fact in given.facts if _is_blank(fact[0]) or _is_blank(fact[2])]
    anchors = {end for subject, _, target in facts for end in (subject, target) if not _is_blank(end)}
    if given.is_whole:
        anchors = set(filter(_is_blank, stored.all_entities()))
    stored_facts = _blank_facts_around(stored, anchors)
    stored_blanks = stored.entities(_blanks_among(anchors, stored_facts))
    stored_ids = {signature: own for own, signature in _signatures(stored_blanks, stored_facts).items()}
    ids = {own: stored_ids.get(signature, BLANK + signature) for own, signature in _signatures(blanks, facts).items()}

    descriptions = {own: given.entities.pop(own) for own in blanks}
    for own, description in descriptions.items():
        description.replaces_all = True
        given.entities[ids[own]] = description
    properties = {fact: given.facts.pop(fact) for fact in facts}
    for (subject, relation, end), own_properties in properties.items():
        given.facts[ids.get(subject, subject), relation, ids.get(end, end)] = own_properties
    if not given.is_whole:
        replaced = {fact[:2] for fact in facts if _is_blank(fact[2]) and not _is_blank(fact[0])}
        given.outdated_facts |= {fact for fact in stored_facts if fact[:2] in replaced and _is_blank(fact[2])}


def orphaned_blank_nodes(stored: StoredGraph, lost: Collection[Fact], given: GraphInput) -> tuple[set[str], set[Fact]]:
    """Return the blank nodes that nothing refers to once the facts `lost` are gone, and their own facts."""
    orphans: set[str] = set()
    all_lost = set(lost)
    newly_lost = all_lost
    while candidates := {end for *_, end in newly_lost if _is_blank(end) and end not in given.entities} - orphans:
        candidates -= {fact[2] for fact in stored.facts_to(candidates) if fact not in all_lost}
        orphans |= candidates
        newly_lost = set(stored.facts_from(candidates))
        all_lost = all_lost | newly_lost
    return orphans, all_lost.difference(lost)


def _is_blank(entity_id: str) -> bool:
    return entity_id.startswith(BLANK)


def _blanks_among(ids: set[str], facts: Iterable[Fact]) -> set[str]:
    """Return the blank nodes among some ids and the ends of some facts."""
    ends = {end for subject, _, target in facts for end in (subject, target)}
    return set(filter(_is_blank, ids | ends))


def _blank_facts_around(stored: StoredGraph, anchors: set[str]) -> set[Fact]:
    """Return all facts of the blank nodes that can be reached from the anchors through blank nodes alone."""
    facts = {fact for fact in stored.facts_from(anchors) if _is_blank(fact[2])} | stored.facts_to(anchors, BLANK).keys()
    seen: set[str] = set()
    while frontier := _blanks_among(anchors, facts) - seen:
        seen |= frontier
        facts |= stored.facts_from(frontier).keys() | stored.facts_to(frontier).keys()
    return facts


def _signatures(blanks: Mapping[str, Entity], facts: Iterable[Fact]) -> dict[str, str]:
    """Return a text for each blank node that depends on its whole component, and not on ids. Twins are numbered."""
    neighbours = defaultdict[str, list[tuple[str, str, str]]](list)
    for subject, relation, end in facts:
        neighbours[subject].append(("to", relation, end))
        neighbours[end].append(("from", relation, subject))
    found = {}
    copies = Counter[str]()
    for component in _components(blanks, neighbours):
        colours = {own: _digest(blanks[own].name, sorted(blanks[own].values)) for own in component}
        # Colour refinement tells apart the nodes that only their neighbours tell apart.
        count = 0
        while count < len(set(colours.values())):
            count = len(set(colours.values()))
            colours = {
                own: _digest(
                    colours[own], sorted((way, name, colours.get(end, end)) for way, name, end in neighbours[own])
                )
                for own in component
            }
        whole = _digest(sorted(colours.values()))
        for own in component:
            signature = _digest(whole, colours[own])
            copies[signature] += 1
            found[own] = f"{signature}-{copies[signature]}"
    return found


def _components(blanks: Collection[str], neighbours: Mapping[str, list[tuple[str, str, str]]]) -> list[list[str]]:
    components = []
    seen = set()
    for start in sorted(blanks):
        if start not in seen:
            seen.add(start)
            component = [start]
            for node in component:
                new = sorted({end for *_, end in neighbours[node] if end in blanks} - seen)
                seen.update(new)
                component += new
            components.append(component)
    return components


def _digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=DIGEST_BYTES).hexdigest()
