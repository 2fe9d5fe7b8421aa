"""Evidence from two entities' wider surroundings, compared through random vectors."""

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import normalize

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Reals, nonzeros, scaled_rows, sparse_matrix, unit_rows
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence, key_matrix
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.neighbours import Neighbours
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State

BLOCK_DIMENSIONS = 64  # Entities' random vectors are made this many numbers at a time, which keeps them small.


class RoleVectors(State):
    relations: list[tuple[str, str]]
    """The graph and id of each relation."""
    vectors: np.ndarray
    """Unit vectors of its two roles, side by side. Roles that imply each other have similar vectors."""


class Roles(EntityEvidence):
    """The cosine of the relations that two entities take part in, and of those that their neighbours do."""

    label = "relations"
    initial_weights = {"roles": 1.4}
    saved_as = RoleVectors
    learned: RoleVectors

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return Neighbours.applies_to(entities)

    def __init__(self, entities: Entities, learned: RoleVectors | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._neighbours = others.require(Neighbours)
        self._dimensions = entities.parameters.neighbours.dimensions

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:
        implications = self._neighbours.implications
        equivalence = implications.multiply(implications.T).sqrt()
        mixed = equivalence @ rng.standard_normal((implications.shape[0], self._dimensions), np.float32)
        vectors = normalize(torch.from_numpy(equivalence @ mixed + mixed)).numpy()
        self.learned = RoleVectors(
            relations=self.entities.relation_ids, vectors=vectors.reshape(-1, 2 * self._dimensions)
        )

    def compute(self, pairs: Pairs, context: Context) -> Features:
        adjacency = self._neighbours.usable_facts(context.adjacency)
        role_vectors = key_matrix(self.entities.relation_ids, self.learned.relations) @ self.learned.vectors
        entity, role, edges = nonzeros(adjacency.role_degrees)
        weights = np.sqrt(1 + np.log(edges)) * adjacency.rarity(entity, np.bincount(role)[role])
        roles = sparse_matrix(entity, role, weights, adjacency.role_degrees.shape)
        own = normalize(torch.from_numpy(roles @ role_vectors.reshape(-1, self._dimensions)))
        of_neighbours = normalize(torch.from_numpy(adjacency.step_weights() @ own.numpy()))
        return {
            "roles": pair_products(own, pairs.x, pairs.y),
            "neighbours' roles": pair_products(of_neighbours, pairs.x, pairs.y),
        }


class Seed(State):
    seed: int


class TwoSteps(EntityEvidence):
    """The cosine of the linked entities within two steps of each entity. Walks that turn back are left out."""

    label = "shared facts"
    initial_weights = {"two steps": 1.7}
    initial_weights_without_names = {"two steps": 3}
    saved_as = Seed
    learned: Seed

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return Neighbours.applies_to(entities)

    def __init__(self, entities: Entities, learned: Seed | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._neighbours = others.require(Neighbours)

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:
        self.learned = Seed(seed=int(rng.integers(2**32)))

    def compute(self, pairs: Pairs, context: Context) -> Features:
        neighbours = self._neighbours.linked_neighbours(context)
        size = len(self.entities)
        # Linked entities mix their random vectors, and so get nearly the same one. Any other entity gets zeros.
        mixing = sp.csr_array(context.links + sp.diags_array(neighbours.linked.max(1)))
        mixing = scaled_rows(mixing, 1 / np.sqrt(1 + neighbours.linked.sum(1)))
        step = unit_rows(neighbours.adjacency.step_weights())
        turning_back = step.multiply(step.T).sum(axis=1)[:, None]

        products = np.zeros(len(pairs), np.float32)
        squares = np.zeros(size, np.float32)
        for start in range(0, 2 * self.entities.parameters.neighbours.dimensions, BLOCK_DIMENSIONS):
            vectors = mixing @ self._random_vectors(start)
            reached = step @ (step @ vectors + vectors)
            reached -= np.multiply(vectors, turning_back, out=vectors)
            products += pair_products(torch.from_numpy(reached), pairs.x, pairs.y)
            squares += np.einsum("ij,ij->i", reached, reached)
        lengths = np.sqrt(squares).clip(1e-12)
        return {"two steps": products / lengths[pairs.x] / lengths[pairs.y]}

    def _random_vectors(self, start: int) -> Reals:
        """Return one block of each entity's random numbers."""
        rng = np.random.default_rng([self.learned.seed, start])
        return rng.standard_normal((len(self.entities), BLOCK_DIMENSIONS), np.float32)
