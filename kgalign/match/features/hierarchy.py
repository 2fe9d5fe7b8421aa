"""Evidence from two terms' places in their ontologies."""

from functools import lru_cache

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Mask, Reals, Sparse, sparse_matrix, unit_rows
from kgalign.data.vocabulary import SKOS, TYPE
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.match.terms import are_comparable

DOWNWARD_RELATIONS = (f"{SKOS}narrower", f"{SKOS}narrowerTransitive")
MAX_STEPS = 4
STEP_WEIGHT = 0.6  # An ancestor or a descendant counts this much less with each further step.


class Hierarchy(EntityEvidence):
    """The cosine of two terms' linked ancestors, and that of their linked descendants and instances.

    Whatever a term's facts lead to counts as above it, since one ontology has "part of" where another has "is a".
    This also keeps instances, classes and properties apart.
    """

    label = "hierarchy"
    initial_weights = {"ancestors": 0.8, "descendants": 0.8, "missed between terms": 3}

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return bool(entities.is_term.any())

    def __init__(self, entities: Entities, learned: None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._instances = _instances(entities)
        self._ancestors = lru_cache(1)(self._find_ancestors)

    def permits(self, pairs: Pairs) -> Mask:
        return are_comparable(self.entities.levels[pairs.x], self.entities.levels[pairs.y])

    def compute(self, pairs: Pairs, context: Context) -> Features:
        ancestors = self._ancestors(context.adjacency)
        descendants = sp.csr_array(ancestors.T + self._instances)
        return {
            "ancestors": _linked_cosines(ancestors, context.links, pairs),
            "descendants": _linked_cosines(descendants, context.links, pairs),
        }

    def combine(self, pairs: Pairs, features: Features) -> Features:
        """Two ontologies divide one subject in different ways, so a neighbour that one term lacks says little."""
        is_term = self.entities.is_term
        missed = features.get("missed", np.zeros(len(pairs), np.float32))
        return {"missed between terms": missed * (is_term[pairs.x] & is_term[pairs.y])}

    def _find_ancestors(self, adjacency: Adjacency) -> Sparse:
        """Return the weight of each term's ancestors, shape (entities, entities)."""
        entities = self.entities
        subjects, relations, objects = adjacency.facts[entities.is_term[adjacency.facts[:, ::2]].all(1)].T
        is_downward = entities.graph.relations["id"].isin(DOWNWARD_RELATIONS).to_numpy()[relations]
        lower = np.where(is_downward, objects, subjects)
        upper = np.where(is_downward, subjects, objects)
        parents = sp.csr_array(sparse_matrix(lower, upper, 1, (len(entities), len(entities))).sign())
        # A fact that is stated both ways, as skos:related is, makes neither term the other's ancestor.
        parents = sp.csr_array(parents - parents.multiply(parents.T))
        ancestors = reached = parents
        for step in range(1, MAX_STEPS):
            reached = (reached @ parents).sign()
            ancestors = ancestors.maximum(STEP_WEIGHT**step * reached)
        return sp.csr_array(ancestors)


def _instances(entities: Entities) -> Sparse:
    """Return 1 where a term is the type of an entity of its graph, shape (entities, entities)."""
    attributes = entities.graph.attributes
    types = attributes[attributes["attribute"] == TYPE]
    terms = np.flatnonzero(entities.is_term)
    ids = pd.MultiIndex.from_arrays([entities.graphs[terms], entities.graph.entities["id"].take(terms)])
    found = ids.get_indexer(pd.MultiIndex.from_arrays([entities.graphs[types["entity"]], types["value"]]))
    members = types["entity"].to_numpy()[found >= 0]
    return sparse_matrix(terms[found[found >= 0]], members, 1, (len(entities), len(entities)))


def _linked_cosines(relatives: Sparse, links: Sparse, pairs: Pairs) -> Reals:
    """Return the cosine of each pair's `relatives` under the links. Only linked ones count, and rare ones most."""
    size = links.shape[0]
    rarity = np.log1p(size / (1 + np.bincount(relatives.indices, minlength=size)))
    vectors = unit_rows(sp.csr_array(relatives @ sp.diags_array(rarity * links.sum(axis=1).clip(max=1))))
    stacked = sp.csr_array(sp.vstack([vectors, vectors @ links])).astype(np.float32)
    stacked.sort_indices()
    return pair_products(stacked, pairs.x, pairs.y + size)
