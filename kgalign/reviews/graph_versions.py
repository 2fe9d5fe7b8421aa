"""The old and the new version of a graph, indexed so that the entities nearest to any traits are found quickly."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import is_iri
from kgalign.reviews.ends import End
from kgalign.reviews.traits import NAME_FIELD, VALUE_BITS, Traits, field_of, rests_on_id

BLOCKING_TRAITS = 3  # Entities are compared if they share the name or one of this many rarest traits.
MAX_BLOCK = 200  # Of those traits, one that more entities have is used only if it is the rarest.
MIN_STABLE_SHARE = 0.95  # Ids are stable if this share of the traits that single an entity out stay under their id.


class GraphVersion:
    """One version of one graph, indexed by entity and by trait. Lost entities have rows after the present ones."""

    def __init__(self, graph: str, entities: pd.DataFrame, traits: pd.DataFrame, lost: list[End]) -> None:
        members = np.flatnonzero(entities["graph"] == graph)
        self.ids: list[str] = entities["id"].take(members).tolist()
        self.names: list[str] = entities["name"].take(members).tolist()
        self.has_iri = is_iri(entities["id"].take(members)).to_numpy()
        self.name_counts = Counter(self.names)
        self.rows = {key: row for row, key in enumerate(self.ids)}
        self.lost_rows = {end: row for row, end in enumerate(lost, len(members))}
        own = traits[traits["entity"].isin(members)]
        of_lost = [(row, trait) for end, row in self.lost_rows.items() for trait in end.traits]
        present = np.column_stack([np.searchsorted(members, own["entity"]), own["trait"]])
        pairs = np.concatenate([present, np.array(of_lost, np.int64).reshape(-1, 2)])
        self._by_row = np.ascontiguousarray(pairs[pairs[:, 0].argsort()].T)
        self._by_trait = np.ascontiguousarray(pairs[pairs[:, 1].argsort(), ::-1].T)
        self.fields = set(np.unique(pairs[:, 1] >> VALUE_BITS).tolist())

    def traits(self, row: int) -> list[int]:
        return sorted(_looked_up(self._by_row, row).tolist())

    def holders(self, trait: int) -> Rows:
        return _looked_up(self._by_trait, trait)

    def unique_traits(self) -> pd.Series:
        """Return the id of each trait's only holder, by trait."""
        traits, rows = self._by_trait[:, self._by_trait[1] < len(self.ids)]
        is_unique = ~pd.Index(traits).duplicated(keep=False)
        return pd.Series(np.array(self.ids, object)[rows[is_unique]], traits[is_unique])

    def candidates(self, traits: Traits) -> set[int]:
        """Return the rows that have the name among these traits or, if there is none, one of the rarest."""
        names = [trait for trait in traits if field_of(trait) == NAME_FIELD]
        holders = [rows for rows in map(self.holders, names or sorted(traits)) if len(rows)]
        holders.sort(key=len)
        blocks = holders[:1] + [rows for rows in holders[1:BLOCKING_TRAITS] if len(rows) <= MAX_BLOCK]
        return {row for rows in blocks for row in rows.tolist()}


def _looked_up(index: Rows, key: int) -> Rows:
    keys, values = index
    return np.asarray(values[keys.searchsorted(key) : keys.searchsorted(key, "right")])


class GraphVersions:
    """Compares the entities of two versions of a graph."""

    def __init__(self, old: GraphVersion, new: GraphVersion) -> None:
        self.old, self.new = old, new
        self._shared_fields = old.fields & new.fields
        self.compared = cache(self._comparable_traits)
        self.nearest = cache(self._nearest_rows)

    @cached_property
    def has_stable_ids(self) -> bool:
        """Whether the entities that are easy to recognise have kept their ids, as row numbers seldom let them."""
        before, after = self.old.unique_traits().align(self.new.unique_traits(), join="inner")
        stays = before == after
        # A rare value may pass to another entity by chance, so values count only where there are no names.
        of_names = stays[stays.index.to_numpy() >> VALUE_BITS == NAME_FIELD]
        return bool((of_names if len(of_names) else stays).mean() >= MIN_STABLE_SHARE)

    def _comparable_traits(self, graph: GraphVersion, row: int) -> Traits:
        """Leave out the fields that only one version has, since a new column changes no entity."""
        traits = graph.traits(row)
        return frozenset(trait for trait in traits if field_of(trait) in self._shared_fields and not rests_on_id(trait))

    def _nearest_rows(self, graph: GraphVersion, traits: Traits) -> tuple[float, list[int]]:
        return closest((len(traits ^ self.compared(graph, row)), row) for row in graph.candidates(traits))


def closest(distances: Iterable[tuple[int, int]]) -> tuple[float, list[int]]:
    """Return the smallest distance among pairs of a distance and a row, and the rows that have it."""
    pairs = list(distances)
    min_distance = min((distance for distance, _ in pairs), default=math.inf)
    return min_distance, [row for distance, row in pairs if distance == min_distance]
