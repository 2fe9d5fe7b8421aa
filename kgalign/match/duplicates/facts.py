"""Weighing the facts of two entities of one graph."""

from abc import abstractmethod

import numpy as np
import scipy.sparse as sp

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Reals, sparse_matrix, unit_rows, values_at
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.comparison import Comparison, Outcomes
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations
from kgalign.match.pairs import Pairs

# These bounds are part of the levels' meaning.
FEW_NEIGHBOURS = 3
NEIGHBOUR_COSINES = (0.1, 0.22, 0.4)
ROLE_COSINES = (0.4, 0.7, 0.85, 0.93, 0.97)
MIN_ROLE_ASSOCIATION = 0.05
JOINED, NONE_OF_FEW, NONE_OF_MANY, SHARED = range(4)


class FactComparison(Comparison):
    """Different things with similar names often have similar facts too, so u comes from such `related` pairs."""

    assumed_u: Reals
    """The probability of each level between those, before any is seen."""

    def __init__(self, entities: Entities, related: Pairs) -> None:
        self.assumed_share = entities.parameters.duplicates.assumed_fact_share
        self._degree = entities.adjacency.degree
        self._u = entities.census.figure(f"u of {self.caption}", lambda: self._estimate_u(entities, related))

    def _estimate_u(self, entities: Entities, related: Pairs) -> Reals:
        rows = self._comparable(related.x, related.y)
        counts = np.bincount(self._levels(related.x[rows], related.y[rows]), minlength=len(self.assumed_u))
        assumed = entities.parameters.duplicates.assumed_pairs * self.assumed_u
        return np.asarray((counts + assumed) / (counts + assumed).sum())

    def outcomes(self, x: Rows, y: Rows) -> Outcomes:
        rows = self._comparable(x, y)
        levels = self._levels(x[rows], y[rows])
        return Outcomes.of_some(len(x), rows, levels, self._u[levels])

    def _comparable(self, x: Rows, y: Rows) -> Rows:
        return np.flatnonzero((self._degree[x] > 0) & (self._degree[y] > 0))

    @abstractmethod
    def _levels(self, x: Rows, y: Rows) -> Rows: ...


class NeighbourComparison(FactComparison):
    """Neighbours in one of the provisional `clusters` are the same, and each counts by its rarity.

    The levels are: a fact joins the two; they share no neighbour of few, or of many; and four of shared neighbours.
    """

    label = caption = "shared facts"
    assumed_m = np.array([0.002, 0.3, 0.2, 0.12, 0.13, 0.13, 0.118])
    assumed_u = np.array([0.05, 0.4, 0.35, 0.11, 0.05, 0.025, 0.015])

    def __init__(self, entities: Entities, clusters: Rows, related: Pairs) -> None:
        adjacency = entities.adjacency
        size = len(entities)
        self._arcs = adjacency.arcs
        neighbours = sp.csr_array(sparse_matrix(adjacency.source, clusters[adjacency.target], 1, (size, size)).sign())
        rarity = adjacency.rarity(np.arange(size), np.bincount(neighbours.indices, minlength=size))
        self._neighbours = unit_rows(sp.csr_array(neighbours.multiply(rarity**2)))
        super().__init__(entities, related)

    def counted_shares(self, levels: Rows, probabilities: Reals) -> Reals:
        """Things are hardly ever related to themselves, however many such pairs have similar names."""
        return np.where(levels == JOINED, self.assumed_m[JOINED] / self.assumed_u[JOINED], 1)

    def observe(self, pairs: Pairs) -> Observations:
        agrees = (self.outcomes(pairs.x, pairs.y).levels >= SHARED).astype(np.float32)
        nothing = np.zeros_like(agrees)
        return {Aspect(self.caption, "neighbours"): Observation(agrees, agrees, nothing, nothing)}

    def _levels(self, x: Rows, y: Rows) -> Rows:
        cosines = pair_products(self._neighbours, x, y)
        have_few = np.minimum(self._degree[x], self._degree[y]) <= FEW_NEIGHBOURS
        cases = [values_at(self._arcs, x, y) > 0, cosines > 0, have_few]
        return np.select(cases, [JOINED, SHARED + np.digitize(cosines, NEIGHBOUR_COSINES), NONE_OF_FEW], NONE_OF_MANY)


class RoleComparison(FactComparison):
    """The levels say how far two entities' relations go together, as those of one kind of thing do."""

    label = caption = "relations"
    assumed_m = np.array([0.1, 0.1, 0.15, 0.2, 0.2, 0.25])
    assumed_u = np.array([0.25, 0.17, 0.15, 0.15, 0.14, 0.14])

    def __init__(self, entities: Entities, related: Pairs) -> None:
        roles = unit_rows(sp.csr_array(entities.adjacency.role_degrees.sign()))
        associations = unit_rows(sp.csr_array((roles.T @ roles).sqrt()))
        self._profiles = unit_rows(roles @ sp.csr_array(associations.multiply(associations > MIN_ROLE_ASSOCIATION)))
        super().__init__(entities, related)

    def _levels(self, x: Rows, y: Rows) -> Rows:
        return np.digitize(pair_products(self._profiles, x, y), ROLE_COSINES)
