"""Evidence from running text: the entities that are mentioned together, and the words around the mentions.

A run keeps what the corpus says of each entity under its graph and id, so it never needs the corpus again.
"""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.compute.pair_products import PairCache, pair_products
from kgalign.data.arrays import Reals, Sparse, empty_matrix, group_sums, nonzeros, sparse_matrix, unit_rows, values_at
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.blocking.index import nearest_pairs
from kgalign.match.blocking.neighbours import nearest_by_neighbours
from kgalign.match.contexts import strongest_co_mentions, word_profiles
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.matches import Context
from kgalign.match.overlap import LinkedNeighbours
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State
from kgalign.text.ngrams import find_digests


class Mentioned(State):
    """What a corpus says of the entities that it mentions."""

    digests: np.ndarray
    """The hash of each one's graph and id."""
    together: sp.csr_array
    """How often and how close two are mentioned together, shape (mentioned, mentioned)."""
    words: sp.csr_array
    """The weights of the words around each, in which a word and its translations share a column."""


class Mentions(EntityEvidence):
    """Two entities are alike if they are mentioned with linked entities, and among the same words.

    What one graph's text says may be a fact of the other graph, so mentions are also compared with facts.
    """

    label = "text"
    initial_weights = {"mentioned together": 2, "mentioned and stated": 2, "text cosine": 3, "words around": 2}
    saved_as = Mentioned
    learned: Mentioned

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.corpus is not None and len(entities.graph_names) > 1

    def __init__(self, entities: Entities, learned: Mentioned | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned or _mentioned(entities), others)
        gather = _gathering(entities, self.learned.digests)
        self._together: Sparse = sp.csr_array(gather @ self.learned.together @ gather.T)
        self._is_mentioned = np.diff(gather.indptr) > 0
        self._words = unit_rows(sp.csr_array(gather @ self.learned.words))
        self._word_cosines = PairCache(lambda x, y: pair_products(self._words, x, y))
        self._arcs = lru_cache(1)(lambda facts: _Arcs(facts, self._together))
        self._linked_neighbours = lru_cache(1)(self._link)

    def propose(self, context: Context) -> Proposal:
        neighbours = self._linked_neighbours(context)
        roles = neighbours.adjacency.role_count
        blocking = self.entities.parameters.blocking
        x, y = nearest_by_neighbours(neighbours, empty_matrix((roles, roles)), context.resolver, blocking)
        return np.r_[x, self._nearest_by_words[0]], np.r_[y, self._nearest_by_words[1]]

    def compute(self, pairs: Pairs, context: Context) -> Features:
        """Return features that are all 0 for a pair of which the corpus mentions neither."""
        arcs = self._arcs(context.adjacency)
        neighbours = self._linked_neighbours(context)
        sums = _sums_over_shared(arcs, neighbours, pairs)
        squares = arcs.sums_over_linked(neighbours, pairs, arcs.weights**2)
        fewer = np.minimum(*arcs.sums_over_linked(neighbours, pairs, arcs.presence))
        both = self._is_mentioned[pairs.x] & self._is_mentioned[pairs.y]
        either = self._is_mentioned[pairs.x] | self._is_mentioned[pairs.y]
        features = {
            "mentioned together": np.log1p(sums["text"]),
            "mentioned and stated": np.log1p(sums["mixed"]),
            "rare company": np.log1p(100 * sums["inverse degree"]) / 3,
            "text cosine": either * sums["all"] / (np.sqrt(squares[0] * squares[1]) + 0.2),
            "company missed": both * np.log1p(np.maximum(fewer - sums["shared"], 0)) / 2,
            "words around": self._word_cosines(pairs.x, pairs.y),
            "both mentioned": both,
        }
        return {name: np.asarray(values, np.float32) for name, values in features.items()}

    @cached_property
    def _nearest_by_words(self) -> Proposal:
        entities = self.entities
        blocking = entities.parameters.blocking
        everywhere = np.ones((len(entities), len(entities.graph_names)), bool)
        return nearest_pairs(self._words, entities.graphs, everywhere, blocking.nearest, blocking, entities.device)

    def _link(self, context: Context) -> LinkedNeighbours:
        adjacency = self._arcs(context.adjacency).adjacency
        return LinkedNeighbours(adjacency, context.links, self.entities.parameters.neighbours)


class _Arcs:
    """The arcs from each entity to its neighbours by facts, and to the entities that it is mentioned with."""

    def __init__(self, facts: Adjacency, together: Sparse) -> None:
        x, y, _ = nonzeros(sp.triu(together, 1))
        # Each graph gets one more relation, which holds between the entities that are mentioned together.
        co_mentions = np.column_stack([x, len(facts.relation_graphs) + facts.graphs[x], y])
        relation_graphs = np.r_[facts.relation_graphs, np.arange(facts.graph_count)]
        self.adjacency = adjacency = Adjacency(np.r_[facts.facts, co_mentions], facts.graphs, relation_graphs)
        self.sources = adjacency.source[adjacency.first_edge]
        self.is_stated = values_at(facts.arcs, self.sources, adjacency.arc_target) > 0
        counts = values_at(together, self.sources, adjacency.arc_target)
        self.presence: Reals = np.maximum(self.is_stated, np.sqrt(np.minimum(counts, 1)))
        """This is 1 for a fact or for two mentions side by side, and less for a weaker arc."""
        self.weights: Reals = self.presence * adjacency.arc_rarity()

    def sums_over_linked(self, neighbours: LinkedNeighbours, pairs: Pairs, values: Reals) -> tuple[Reals, Reals]:
        """For each end of the pairs, sum the `values` of its arcs to entities that the other end's graph has."""
        adjacency = self.adjacency
        by_arc = sparse_matrix(self.sources, adjacency.arc_target, values, adjacency.arcs.shape)
        sums = by_arc @ neighbours.linked
        return sums[pairs.x, pairs.graphs[pairs.y]], sums[pairs.y, pairs.graphs[pairs.x]]


def _sums_over_shared(arcs: _Arcs, neighbours: LinkedNeighbours, pairs: Pairs) -> dict[str, Reals]:
    """Return sums over each pair's linked neighbours: those that only text gives both, or just one, or all."""
    adjacency = arcs.adjacency
    sums: dict[str, Reals] = {}
    for pair, left, right, probability in neighbours.shared(pairs.x, pairs.y):
        presence = arcs.presence[left] * arcs.presence[right]
        weight = arcs.weights[left] * arcs.weights[right]
        is_left_stated, is_right_stated = arcs.is_stated[left], arcs.is_stated[right]
        degree = np.maximum(adjacency.degree[adjacency.arc_target[left]], adjacency.degree[adjacency.arc_target[right]])
        terms = {
            "shared": presence,
            "all": weight,
            "text": weight * ~(is_left_stated | is_right_stated),
            "mixed": weight * (is_left_stated != is_right_stated),
            "inverse degree": presence * ~(is_left_stated & is_right_stated) / degree,
        }
        for name, term in terms.items():
            sums[name] = sums.get(name, 0) + group_sums(pair, probability * term, len(pairs))
    return sums


def _mentioned(entities: Entities) -> Mentioned:
    corpus = entities.corpus
    assert corpus is not None
    parameters = entities.parameters.text
    rows = np.flatnonzero(corpus.uses[: len(entities)])
    together = strongest_co_mentions(corpus, parameters.max_co_mentions)[rows][:, rows]
    words = word_profiles(corpus, parameters)[rows]
    return Mentioned(digests=entities.digests[rows], together=sp.csr_array(together), words=sp.csr_array(words))


def _gathering(entities: Entities, digests: np.ndarray) -> Sparse:
    """Return a matrix (entities, mentioned) that gives each entity its own mentions, and those of its duplicates."""
    positions = find_digests(digests, entities.digests)
    is_mentioned = positions >= 0
    if entities.census.is_of_lookups:
        # A record that is looked up may come with an entity's id. It stands after that entity, and is not it.
        is_mentioned &= ~pd.Index(entities.digests).duplicated()
        if entities.newcomers:
            is_mentioned &= ~entities.newcomers.is_new
    rows = np.flatnonzero(is_mentioned)
    owners = rows if entities.representatives is None else entities.representatives[rows]
    return sparse_matrix(owners, positions[rows], 1, (len(entities), len(digests)))
