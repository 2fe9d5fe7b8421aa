"""The types of a graph's attributes after an update. New values can only widen one, unless the sources are whole."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from kgalign.data.stored_graph import Value
from kgalign.io.assemble import value_type
from kgalign.io.updates.difference import GraphChanges
from kgalign.io.updates.pending import PendingGraph
from kgalign.text import missing
from kgalign.text.value_types import TEXT, common_type, type_of_texts

Types = dict[tuple[str, str], str]
"""The type of each attribute that is not text, by "entity" or "fact" and the attribute."""


def types_after(pending: PendingGraph, found: GraphChanges, before: Mapping[tuple[str, str], str]) -> Types:
    given = pending.given
    if given.is_whole:
        entities = (description.values for description in given.entities.values())
        values = _by_attribute(entities, (edge for fact in given.facts.values() for edge in fact.edges))
        types = {key: value_type(key[1], texts, given.stated_types.get(key)) for key, texts in values.items()}
    else:
        edges = (edge for own in (found.added_facts | found.revised_facts).values() for edge in own)
        values = _by_attribute((entity.values for entity in found.entities.values()), edges)
        types = dict(before) | {key: _widened(pending, key, texts, before.get(key)) for key, texts in values.items()}
    return {key: own for key, own in types.items() if own != TEXT}


def _by_attribute(
    entities: Iterable[Iterable[Value]], edges: Iterable[Iterable[Value]]
) -> dict[tuple[str, str], pd.Series]:
    found = defaultdict[tuple[str, str], set[str]](set)
    for owner, holders in (("entity", entities), ("fact", edges)):
        for values in holders:
            for attribute, text in values:
                found[owner, attribute].add(text)
    return {key: pd.Series(sorted(texts), dtype="str") for key, texts in found.items()}


def _widened(pending: PendingGraph, key: tuple[str, str], texts: pd.Series, before: str | None) -> str:
    """Return the type of an attribute that gets these values. `before` is None for text and for a new attribute."""
    if before:
        are_all_missing = texts.str.lower().isin(missing.IN_TYPED_COLUMN).all()
        return before if are_all_missing else common_type([before, type_of_texts(texts)])
    own = value_type(key[1], texts, pending.given.stated_types.get(key))
    return TEXT if own == TEXT or pending.stored.has_attribute(*key) else own
