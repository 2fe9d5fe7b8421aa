"""Facts as an adjacency structure, for looking up many entities' neighbours at once."""

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import Reals, Sparse, range_pairs, sparse_matrix, values_at
from kgalign.data.dataset import Rows, TrainingGraph, graph_numbers
from kgalign.match.pairs import count_graphs


class Adjacency:
    """Each fact is two edges, one from each of its ends. Loops are left out.

    An edge's role is its relation with a direction: 2r from the subject of relation r, and 2r + 1 from the object. So
    `role ^ 1` is the inverse role. An arc stands for all edges from one entity to one neighbour.
    """

    def __init__(self, facts: Rows, graphs: Rows, relation_graphs: Rows) -> None:
        self.facts = facts
        self.graphs = graphs
        self.relation_graphs = relation_graphs
        self.role_graphs = relation_graphs.repeat(2)
        self.entity_count = size = len(graphs)
        self.role_count = len(self.role_graphs)
        self.graph_count = count_graphs(graphs)

        # These arrays have a row for each edge, sorted by source, target and role.
        subjects, relations, objects = facts[facts[:, 0] != facts[:, 2]].T
        source = np.r_[subjects, objects]
        role = np.r_[2 * relations, 2 * relations + 1]
        target = np.r_[objects, subjects]
        order = np.lexsort((role, target, source))
        self.source = source[order]
        self.role = role[order]
        self.target = target[order]

        # `arc` has a row for each edge, and the other three have one for each arc.
        _, self.first_edge, self.arc, self.arc_size = np.unique(
            self.source * size + self.target, return_index=True, return_inverse=True, return_counts=True
        )
        self.arc_target = self.target[self.first_edge]

        self.degree = np.bincount(self.source[self.first_edge], minlength=size)
        """Each entity's number of neighbours."""
        starts = np.r_[0, np.cumsum(self.degree)]
        self.arcs = sp.csr_array((np.arange(1, starts[-1] + 1), self.arc_target, starts), shape=(size, size))
        """One more than the number of the arc between two entities, so that 0 means none."""
        self.role_degrees = sparse_matrix(self.source, self.role, 1, (size, self.role_count))
        """Each entity's number of edges in each role."""
        self.fan_in = values_at(self.role_degrees, self.target, self.role ^ 1)
        """For each edge, how many entities reach its target in its role. At 1, the edge identifies its source."""
        self._log_graph_size = np.log(np.bincount(graphs) + 1.0)[graphs]

    @classmethod
    def of(cls, graph: TrainingGraph) -> "Adjacency":
        entities = graph.entities
        return cls(graph.facts, graph_numbers(entities, entities), graph_numbers(graph.relations, entities))

    def with_facts(self, facts: Rows) -> "Adjacency":
        return Adjacency(facts, self.graphs, self.relation_graphs)

    def rarity(self, entities: Rows, frequencies: Reals | Rows) -> Reals:
        """Return an inverse frequency in the graph of each entity: 1 for what one entity has, and 0 for what all do."""
        rarity = 1 - np.log(np.maximum(frequencies, 1)) / self._log_graph_size[entities]
        return np.asarray(np.maximum(rarity, 0), np.float32)

    def arc_rarity(self) -> Reals:
        """Return a weight for each arc, which is low where the arc leads to a hub."""
        return self.rarity(self.arc_target, self.degree[self.arc_target])

    def step_weights(self) -> Sparse:
        """Return the squared rarity of each arc as a matrix (entities, entities)."""
        return sp.csr_array((self.arc_rarity() ** 2, self.arcs.indices, self.arcs.indptr), shape=self.arcs.shape)

    def edge_pairs(self, left: Rows, right: Rows) -> tuple[Rows, Rows, Rows]:
        """List each edge of a left arc with each edge of its right arc. Return the pair's index and the two edges."""
        return range_pairs(self.first_edge[left], self.arc_size[left], self.first_edge[right], self.arc_size[right])
