"""Weighing the values, and the types, of two entities of one graph."""

import numpy as np
import scipy.sparse as sp

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Reals, Sparse, sparse_matrix, unit_rows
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
        self.assumed_m = np.array(assumed_m)
        if self.values.kind == "description":
            self.weight = entities.parameters.fields.repeating_weight

        holders = self.values.left.holders
        size = min(len(holders) ** 2, max(len(holders), self._parameters.random_pairs))
        x, y = entities.rng("duplicates", 0).choice(holders, (2, size))
        are_two = clusters[x] != clusters[y]
        counts = self._count_levels(x[are_two], y[are_two])
        self.u: Reals = (counts + 1) / (counts.sum() + 1)
        """The probability of each level between two different things."""
        if self.values.kind in ("text", "description"):
            counts = self._count_levels(related.x, related.y)
            among_related = counts / (counts.sum() + self._parameters.assumed_pairs)
            self.u = np.maximum(self.u, self._parameters.related_share * among_related)

    def outcomes(self, x: Rows, y: Rows) -> Outcomes:
        rows = self.values.comparable(x, y)
        outcomes = self.values.outcomes(x[rows], y[rows], remember=False)
        levels = np.digitize(outcomes, self._bounds)
        # An equal value is as probable by accident as it is frequent.
        return Outcomes.of_some(len(x), rows, levels, np.where(outcomes >= 1, np.exp(1 - outcomes), self.u[levels]))

    def _count_levels(self, x: Rows, y: Rows) -> Rows:
        rows = self.values.comparable(x, y)
        levels = np.digitize(self.values.outcomes(x[rows], y[rows], remember=False), self._bounds)
        return np.bincount(levels, minlength=len(self.assumed_m))


class TypeComparison(Comparison):
    """The levels are: unlike types, types whose members have the same relations, and a type in common.

    A language model calls one firm a COMPANY here and an ORGANIZATION there.
    """

    label = "types"
    caption = "type"
    assumed_m = np.array([0.03, 0.1, 0.87])
    assumed_u = np.array([0.35, 0.1, 0.55])

    def __init__(self, entities: Entities, types: Sparse) -> None:
        parameters = entities.parameters.duplicates
        self._types = types
        self._is_typed = np.diff(types.indptr) > 0
        common = np.argsort(-types.sum(axis=0), kind="stable")[:MAX_PROFILED_TYPES]
        profiles = unit_rows(sp.csr_array((types[:, common].T @ entities.adjacency.role_degrees.sign()).sqrt()))
        cosines = (profiles @ profiles.T).toarray()
        usual = np.median(cosines[np.triu_indices(len(common), 1)]) if len(common) > 1 else 1
        first, second = np.nonzero(cosines >= max(parameters.min_type_cosine, usual + parameters.min_type_margin))
        self._similar_types = types @ sparse_matrix(common[first], common[second], 1, (types.shape[1], types.shape[1]))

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


def telling_types(entities: Entities) -> Sparse:
    """Return 1 where an entity has a type that not all entities have, shape (entities, types)."""
    attributes = entities.graph.attributes
    stated = attributes[attributes["attribute"] == TYPE]
    stated = stated[stated.groupby("value")["entity"].transform("size") < len(entities)]
    numbers, types = stated["value"].str.casefold().factorize()
    return sp.csr_array(sparse_matrix(stated["entity"].to_numpy(), numbers, 1, (len(entities), len(types))).sign())
