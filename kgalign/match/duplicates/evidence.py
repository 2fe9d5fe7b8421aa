"""All that the entities of one graph are compared by."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from kgalign.data.arrays import NO_ROWS
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.candidates import candidate_pairs, copies
from kgalign.match.duplicates.comparison import Comparison, Outcomes
from kgalign.match.duplicates.facts import NeighbourComparison, RoleComparison
from kgalign.match.duplicates.name_levels import NameLevels
from kgalign.match.duplicates.names import NameComparison
from kgalign.match.duplicates.values import TellingTypes, TypeComparison, ValueComparison
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.aspects import Observations, merged
from kgalign.match.lookalikes.fields import MOSTLY, field_observations
from kgalign.match.pairs import Pairs
from kgalign.match.values import headings
from kgalign.match.values.columns import Column
from kgalign.match.values.descriptions import Descriptions, ValueModel
from kgalign.match.values.own_values import Field
from kgalign.store.state import State

MIN_RELATED_COVERAGE = 0.3  # Two names in which a word is replaced are similar if they have this much in common.


class ComparedParts(State):
    """What the entities of a graph are compared by, besides their names and facts."""

    values: ValueModel | None
    fields: list[Field]
    has_types: bool


@dataclass(frozen=True)
class ComparisonVector:
    entities: Entities
    clusters: Rows
    """The provisional clusters, which the comparisons take for the graph's things."""
    comparisons: list[Comparison]
    parts: ComparedParts

    @property
    def of_values(self) -> list[ValueComparison]:
        return [own for own in self.comparisons if isinstance(own, ValueComparison)]

    def outcomes(self, x: Rows, y: Rows) -> list[Outcomes]:
        return [own.outcomes(x, y) for own in self.comparisons]

    def observe(self, pairs: Pairs) -> Observations:
        """Return the aspects for the check for look-alikes. Descriptions and bookkeeping tell no things apart."""
        fields = [own.values for own in self.of_values if own.values.kind != "description"]
        fields = [own for own in fields if not headings.names_bookkeeping(own.caption)]
        parts = [own.observe(pairs) for own in self.comparisons]
        # The two kinds of field are observed apart, so that no neighbour's name stands in for the entity's own.
        for is_reached in (False, True):
            some = [own for own in fields if bool(own.left.field.path) == is_reached]
            parts.append(field_observations(some, pairs, self.entities.parameters.duplicates.lookalikes))
        return merged(parts)


class GraphEvidence:
    """The names, values and types of the entities of one graph, read once for all passes.

    An excerpt is read as the `saved` parts say.
    """

    def __init__(self, entities: Entities, saved: ComparedParts | None = None) -> None:
        self.entities = entities
        self._names = NameLevels(entities) if entities.has_names else None
        self._descriptions = Descriptions(entities, saved.values if saved else None) if entities.has_values else None
        self._types = TellingTypes.of(entities) if saved is None or saved.has_types else None
        self.parts = saved or ComparedParts(
            values=self._descriptions.model if self._descriptions else None,
            fields=_compared_fields(self._descriptions) if self._descriptions else [],
            has_types=bool(self._types and self._types.members.nnz),
        )

    @cached_property
    def copies(self) -> Rows:
        """The first row that reads the same as each."""
        return copies(self._descriptions) if self._descriptions else np.arange(len(self.entities))

    @cached_property
    def candidates(self) -> Pairs:
        return candidate_pairs(self.entities, self._names, self._descriptions, self.copies)

    def comparisons(
        self, clusters: Rows, counts_namesakes: bool = False, has_candidates: bool = False
    ) -> ComparisonVector:
        """Return the comparisons under these provisional clusters.

        A search `has_candidates`, which show how alike different things can be. Before it has found any cluster, it
        cannot tell duplicates from namesakes, so only later passes have `counts_namesakes`.
        """
        entities = self.entities
        related = no_pairs = Pairs(NO_ROWS, NO_ROWS, entities.graphs)
        if has_candidates:
            related = self._related.where(clusters[self._related.x] != clusters[self._related.y])
        comparisons: list[Comparison] = []
        if self._names:
            candidates = self.candidates if counts_namesakes else no_pairs
            comparisons.append(NameComparison(entities, self._names, clusters, candidates))
        if descriptions := self._descriptions:
            comparisons += [ValueComparison(descriptions, field, clusters, related) for field in self.parts.fields]
        if self._types and self.parts.has_types:
            comparisons.append(TypeComparison(entities, self._types))
        # Values that are reached by facts already say what those facts say.
        if entities.has_facts and not any(field.path for field in self.parts.fields):
            comparisons += [NeighbourComparison(entities, clusters, related), RoleComparison(entities, related)]
        return ComparisonVector(entities, clusters, comparisons, self.parts)

    @cached_property
    def _related(self) -> Pairs:
        """The candidates with similar names in which a word is replaced. Most of them are different things."""
        is_related = np.zeros(len(self.candidates), bool)
        if self._names:
            names = self._names.compare(self.candidates.x, self.candidates.y)
            are_similar = names.difference.least_coverage > MIN_RELATED_COVERAGE
            is_related[names.pair] = names.are("replaced word") & are_similar
        return self.candidates.where(is_related)


def _compared_fields(descriptions: Descriptions) -> list[Field]:
    """Return the fields that say more than the names and the facts do."""
    entities = descriptions.entities
    parameters = entities.parameters.duplicates
    holders = {field: descriptions.column(field)[0] for field in descriptions.fields if not field.is_own_name}
    fields = sorted((field for field in holders if len(holders[field]) > 1), key=lambda field: -len(holders[field]))
    own = (field for field in fields if not field.path and not Column(descriptions, field).is_redundant)
    reached = [field for field in fields if field.path and entities.is_nameless[holders[field]].mean() > MOSTLY]
    return list(islice(chain(own, reached[: parameters.max_reached_fields]), parameters.max_fields))
