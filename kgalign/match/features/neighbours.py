"""Evidence from the neighbours that two entities share, or should share, under the links so far."""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import (
    Reals,
    Sparse,
    group_maxima,
    group_sums,
    nonzeros,
    same_cluster_matrix,
    sparse_matrix,
    values_at,
)
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.blocking.neighbours import nearest_by_neighbours
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence, key_matrix
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.values import Parts
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations
from kgalign.match.matches import Context
from kgalign.match.overlap import FactOverlap, LinkedNeighbours
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State


class RelationModel(State):
    """How the graphs' relations correspond. Its tables have two rows for each relation, one for each role."""

    relations: list[tuple[str, str]]
    """The graph and id of each relation."""
    implications: sp.csr_array
    """Given an edge in role i, the probability that its ends' partners have an edge in role j, shape (roles, roles)."""
    comparable: np.ndarray
    """A role's edges with both ends in another graph, shape (roles, graphs)."""
    found: np.ndarray
    """Those of them that the other graph has too."""


class Neighbours(EntityEvidence):
    """Linked neighbours count by the link's probability, by how well the two relations agree, and by their rarity."""

    label = "shared facts"
    initial_weights = {
        "agreeing and rare": 1.3,
        "log identifying": 0.7,
        "missed": -3.1,
        "missed by fewer": -1.6,
        "lower degree": 1.2,
    }
    initial_weights_without_names = {"agreeing and rare": 2, "log identifying": 2, "missed": -3}
    saved_as = RelationModel

    implications: Sparse
    """The learned implications between the present roles."""

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return bool(len(entities.graph.facts))

    def __init__(self, entities: Entities, learned: RelationModel | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._parameters = entities.parameters.neighbours
        parts = others.find(Parts)
        self.usable_facts = lru_cache(1)(parts.without_parts if parts else lambda adjacency: adjacency)
        """This leaves out of an adjacency the facts that are no evidence for links."""
        self.linked_neighbours = lru_cache(1)(self._linked_neighbours)
        if learned:
            self._adopt(learned)

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:
        graph = self.entities.graph
        overlap = FactOverlap(self.usable_facts(context.adjacency), context.links, self._parameters)
        implications = _both_directions(same_cluster_matrix(graph.relations["canon"].to_numpy()))
        if round_number > 0:
            implications = implications.maximum(overlap.implications())
        elif "hard-overlaps" not in self.entities.settings.without:
            implications = implications.maximum(_cypher_implications(graph))
        self.learned = RelationModel(
            relations=self.entities.relation_ids,
            implications=sp.csr_array(implications),
            comparable=overlap.comparable,
            found=overlap.found,
        )
        self._adopt(self.learned)

    def _adopt(self, model: RelationModel) -> None:
        roles = _both_directions(key_matrix(self.entities.relation_ids, model.relations))
        self.implications = sp.csr_array(roles @ model.implications @ roles.T)
        self.implications.sort_indices()
        # With no facts seen, a third are expected.
        expected_share = (roles @ model.found + 1) / (roles @ model.comparable + 3)
        self._surprise_if_missing = -np.log1p(-expected_share.clip(0, self._parameters.max_overlap))

    def _linked_neighbours(self, context: Context) -> LinkedNeighbours:
        return LinkedNeighbours(self.usable_facts(context.adjacency), context.links, self._parameters)

    def propose(self, context: Context) -> Proposal:
        blocking = self.entities.parameters.blocking
        return nearest_by_neighbours(self.linked_neighbours(context), self.implications, context.resolver, blocking)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        neighbours = self.linked_neighbours(context)
        adjacency = neighbours.adjacency
        # This is the surprise if an arc is missing from a graph that has both of its ends, shape (arcs, graphs).
        surprise = np.zeros((len(adjacency.first_edge), adjacency.graph_count))
        np.maximum.at(surprise, adjacency.arc, self._surprise_if_missing[adjacency.role])
        sums = self._sums_over_shared(neighbours, pairs, surprise)

        could_share = _sums_over_linked(neighbours, pairs, np.ones(1))
        fewer, more = np.minimum(*could_share), np.maximum(*could_share)
        expected = np.add(*_sums_over_linked(neighbours, pairs, surprise))
        squared_lengths = np.multiply(*_sums_over_linked(neighbours, pairs, adjacency.arc_rarity()[:, None] ** 2))
        degrees = np.log1p(adjacency.degree, dtype=np.float32) / 3
        return {name: np.log1p(values) for name, values in sums.items()} | {
            "log inverse degree": np.log1p(100 * sums["inverse degree"]) / 3,
            "log identifying": np.log1p(100 * sums["identifying"]) / 3,
            "share of fewer": sums["shared"] / (fewer + 0.5),
            "share of more": sums["shared"] / (more + 0.5),
            "cosine": sums["rare"] / (np.sqrt(squared_lengths) + 0.2),
            "share of expected": sums["expected"] / (expected + 1),
            "missed": np.log1p(np.maximum(expected - sums["expected"], 0)) / 2,
            "missed by fewer": np.log1p(np.maximum(fewer - sums["shared"], 0)) / 2,
            "missed by more": np.log1p(np.maximum(more - sums["shared"], 0)) / 2,
            "lower degree": np.minimum(degrees[pairs.x], degrees[pairs.y]),
            "higher degree": np.maximum(degrees[pairs.x], degrees[pairs.y]),
        }

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        """A shared neighbour is more than a name. One that is not shared is the scorer's to weigh."""
        agrees = np.zeros(len(pairs), np.float32)
        for shared in self.linked_neighbours(context).shared(pairs.x, pairs.y):
            np.maximum.at(agrees, shared.pair, shared.probability)
        nothing = np.zeros_like(agrees)
        return {Aspect("shared facts", "neighbours"): Observation(agrees, agrees, nothing, nothing)}

    def _sums_over_shared(self, neighbours: LinkedNeighbours, pairs: Pairs, surprise: Reals) -> Features:
        """Return sums over each pair's shared neighbours, weighted in several ways.

        "identifying" weights them by inverse functionality, as PARIS does (Suchanek et al., 2011).
        """
        adjacency = neighbours.adjacency
        rarity = adjacency.arc_rarity()
        sums: Features = {}
        for pair, left, right, probability in neighbours.shared(pairs.x, pairs.y):
            shared, i, j = adjacency.edge_pairs(left, right)
            agreement = self._agreement(adjacency, i, j)
            fan_in = np.maximum(adjacency.fan_in[i], adjacency.fan_in[j])
            edge_rarity = adjacency.rarity(adjacency.target[i], fan_in)
            left_target, right_target = adjacency.arc_target[left], adjacency.arc_target[right]
            terms = {
                "shared": np.ones(1),
                "sure": probability**4,
                "rare": rarity[left] * rarity[right],
                "inverse degree": 1 / np.maximum(adjacency.degree[left_target], adjacency.degree[right_target]),
                "agreeing": group_maxima(shared, agreement, len(left)),
                "agreeing and rare": group_maxima(shared, np.sqrt(agreement) * edge_rarity, len(left)),
                "identifying": group_maxima(shared, np.sqrt(agreement) / fan_in, len(left)),
                "expected": surprise[left, adjacency.graphs[right_target]]
                + surprise[right, adjacency.graphs[left_target]],
            }
            for name, term in terms.items():
                sums[name] = sums.get(name, 0) + group_sums(pair, probability * term, len(pairs)).astype(np.float32)
        return sums

    def _agreement(self, adjacency: Adjacency, i: Rows, j: Rows) -> Reals:
        """Return how far the roles of edges i and j imply each other, on average."""
        left, right = adjacency.role[i], adjacency.role[j]
        return np.asarray((values_at(self.implications, left, right) + values_at(self.implications, right, left)) / 2)


def _sums_over_linked(neighbours: LinkedNeighbours, pairs: Pairs, weights: Reals) -> tuple[Reals, Reals]:
    """For each end of the pairs, sum the `weights` (arcs, graphs) of its arcs to entities that the other graph has."""
    adjacency = neighbours.adjacency
    arcs = np.arange(len(adjacency.first_edge))
    sum_by_source = sparse_matrix(adjacency.source[adjacency.first_edge], arcs, 1, (adjacency.entity_count, len(arcs)))
    sums = (sum_by_source @ (neighbours.linked[adjacency.arc_target] * weights)).astype(np.float32)
    return sums[pairs.x, pairs.graphs[pairs.y]], sums[pairs.y, pairs.graphs[pairs.x]]


def _cypher_implications(graph: TrainingGraph) -> Sparse:
    """Estimate the implications from Cypher's overlaps: of the facts that i shares with j's graph, the part in j."""
    overlaps = graph.overlaps
    left, right = overlaps["left"].to_numpy(), overlaps["right"].to_numpy()
    totals = overlaps.groupby([left, graph.relations["graph"].to_numpy()[right]])["shared"].transform("sum")
    shares = (overlaps["shared"] / (totals + 1)).to_numpy()
    return _both_directions(sparse_matrix(left, right, shares, (len(graph.relations), len(graph.relations))))


def _both_directions(relations: Sparse) -> Sparse:
    """Turn a matrix over relations into one over roles, in which each direction goes with the same direction."""
    i, j, values = nonzeros(relations)
    shape = 2 * relations.shape[0], 2 * relations.shape[1]
    return sparse_matrix(np.r_[2 * i, 2 * i + 1], np.r_[2 * j, 2 * j + 1], np.r_[values, values], shape)
