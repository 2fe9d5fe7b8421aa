"""Weighing the values, and the types, of two entities of one graph."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Reals, Sparse, group_sums, sparse_matrix, unit_rows
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import TYPE
from kgalign.match.duplicates.comparison import MISSING, Comparison, Outcomes
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations
from kgalign.match.pairs import Pairs
from kgalign.match.values.comparison import FieldComparison
from kgalign.match.values.descriptions import Descriptions
from kgalign.match.values.own_values import Field

MAX_PROFILED_TYPES = 200
UNLIKE_TYPES, SIMILAR_TYPES, SAME_TYPE = range(3)


class TellingTypes(NamedTuple):
    """The types that not all entities have."""

    members: Sparse
    """1 where an entity has a type, shape (entities, types)."""
    names: pd.Index

    @classmethod
    def of(cls, entities: Entities) -> "TellingTypes":
        attributes = entities.graph.attributes
        stated = attributes[attributes["attribute"] == TYPE]

        def universal_types() -> list[str]:
            sizes = stated["value"].value_counts()
            return sorted(sizes.index[sizes == len(entities)])

        stated = stated[~stated["value"].isin(entities.census.figure("universal types", universal_types))]
        numbers, names = stated["value"].str.casefold().factorize()
        members = sparse_matrix(stated["entity"].to_numpy(), numbers, 1, (len(entities), len(names)))
        return cls(sp.csr_array(members.sign()), names)


class ValueComparison(Comparison):
    """It compares one field with itself. A value is counted once for each of the provisional `clusters`.

    `related` are pairs of different things with similar names, whose texts are often similar too.
    """

    label = "values"

    def __init__(self, descriptions: Descriptions, field: Field, clusters: Rows, related: Pairs) -> None:
        entities = descriptions.entities
        self._parameters = entities.parameters.duplicates
        self.values = FieldComparison(descriptions, field, field, clusters)
        self.caption = self.values.caption
        bounds, assumed_m = zip(*sorted(entities.parameters.fields.levels.items()), strict=True)
        self._bounds = bounds[1:]
        if self.values.kind == "description":
            self.weight = entities.parameters.fields.repeating_weight

        u = entities.census.figure(f"u of {field.key}", lambda: self._estimate_u(entities, clusters, related))
        # Any two dates have digits in common. Two that have even fewer are rare, but no more likely to be one.
        self._lowest_level = int(u[:-1].argmax())
        pooled_levels = np.arange(len(u)).clip(self._lowest_level)
        self.assumed_m = group_sums(pooled_levels, assumed_m, len(u))
        self.u = group_sums(pooled_levels, u, len(u))
        """The probability of each level between two different things."""

    def _estimate_u(self, entities: Entities, clusters: Rows, related: Pairs) -> Reals:
        holders = self.values.left.holders
        size = min(len(holders) ** 2, max(len(holders), self._parameters.random_pairs))
        x, y = entities.rng("duplicates", 0).choice(holders, (2, size))
        are_two = clusters[x] != clusters[y]
        counts = self._count_levels(x[are_two], y[are_two])
        u: Reals = (counts + 1) / (counts.sum() + 1)
        if self.values.kind not in ("text", "description"):
            return u
        counts = self._count_levels(related.x, related.y)
        among_related = counts / (counts.sum() + self._parameters.assumed_pairs)
        return np.asarray(np.maximum(u, self._parameters.related_share * among_related))

    def outcomes(self, x: Rows, y: Rows) -> Outcomes:
        rows = self.values.comparable(x, y)
        outcomes = self.values.outcomes(x[rows], y[rows], remember=False)
        levels = np.digitize(outcomes, self._bounds).clip(self._lowest_level)
        # An equal value is as probable by accident as it is frequent.
        return Outcomes.of_some(len(x), rows, levels, np.where(outcomes >= 1, np.exp(1 - outcomes), self.u[levels]))

    def _count_levels(self, x: Rows, y: Rows) -> Rows:
        rows = self.values.comparable(x, y)
        levels = np.digitize(self.values.outcomes(x[rows], y[rows], remember=False), self._bounds)
        return np.bincount(levels, minlength=len(self._bounds) + 1)


class TypeComparison(Comparison):
    """The levels are: unlike types, types whose members have the same relations, and a type in common.

    A language model calls one firm a COMPANY here and an ORGANIZATION there.
    """

    label = "types"
    caption = "type"
    assumed_m = np.array([0.03, 0.1, 0.87])
    assumed_u = np.array([0.35, 0.1, 0.55])

    def __init__(self, entities: Entities, types: TellingTypes) -> None:
        self._types = types.members
        self._is_typed = np.diff(types.members.indptr) > 0
        similar = entities.census.figure("similar types", lambda: _similar_types(entities, types))
        pairs = types.names.get_indexer(np.array(similar, object).ravel()).reshape(-1, 2)
        first, second = pairs[(pairs >= 0).all(1)].T
        self._similar_types = types.members @ sparse_matrix(first, second, 1, (len(types.names), len(types.names)))

    def outcomes(self, x: Rows, y: Rows) -> Outcomes:
        rows = np.flatnonzero(self._is_typed[x] & self._is_typed[y])
        share_type = pair_products(self._types, x[rows], y[rows]) > 0
        have_similar_types = self._similar_types[x[rows]].multiply(self._types[y[rows]]).sum(axis=1) > 0
        levels = np.select([share_type, have_similar_types], [SAME_TYPE, SIMILAR_TYPES], UNLIKE_TYPES)
        return Outcomes.of_some(len(x), rows, levels, self.assumed_u[levels])

    def observe(self, pairs: Pairs) -> Observations:
        levels = self.outcomes(pairs.x, pairs.y).levels
        columns = [levels != MISSING, levels == SAME_TYPE, levels == UNLIKE_TYPES, np.zeros(len(pairs))]
        return {Aspect(self.caption, "variant"): Observation(*np.array(columns, np.float32))}


def _similar_types(entities: Entities, types: TellingTypes) -> list[list[str]]:
    """Return the pairs of types whose members have much the same relations."""
    parameters = entities.parameters.duplicates
    common = np.argsort(-types.members.sum(axis=0), kind="stable")[:MAX_PROFILED_TYPES]
    profiles = unit_rows(sp.csr_array((types.members[:, common].T @ entities.adjacency.role_degrees.sign()).sqrt()))
    cosines = (profiles @ profiles.T).toarray()
    usual = np.median(cosines[np.triu_indices(len(common), 1)]) if len(common) > 1 else 1
    pairs = np.argwhere(cosines >= max(parameters.min_type_cosine, usual + parameters.min_type_margin))
    return list(types.names.to_numpy(object)[common[pairs]].tolist())
