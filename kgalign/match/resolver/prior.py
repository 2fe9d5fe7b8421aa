"""How likely a pair is to match before any evidence. That depends on how far its two graphs overlap."""

from typing import Self

import numpy as np

from kgalign.data.arrays import Reals, Sparse, group_sums, values_at
from kgalign.match.pairs import Pairs
from kgalign.match.resolver.one_to_one import LINK_THRESHOLD, Resolver
from kgalign.store.state import State


class Prior(State):
    unmatched: np.ndarray
    """One more than the number of a graph's rows that have no known partner in another, shape (graphs, graphs)."""
    overlap: np.ndarray
    """For two graphs, the expected links as a share of the lesser of their two counts, shape (graphs, graphs)."""

    @classmethod
    def assuming(cls, overlap: float, resolver: Resolver) -> Self:
        unmatched = _count_unmatched(resolver)
        return cls(unmatched=unmatched, overlap=np.full_like(unmatched, overlap))

    def recounted(self, resolver: Resolver) -> Self:
        """Return the prior with the same overlap among the rows that this resolver's known links leave unmatched."""
        return self.model_copy(update={"unmatched": _count_unmatched(resolver)})

    def at_least(self, overlap: float) -> Self:
        return self.model_copy(update={"overlap": np.maximum(self.overlap, overlap)})

    def no_match_rates(self) -> Reals:
        """Return the share of one graph's unmatched rows that have no partner in another, shape (graphs, graphs)."""
        return np.asarray(1 - self._expected_links() / self.unmatched)

    def logits(self, pairs: Pairs) -> Reals:
        """Return each pair's prior log-odds.

        They are scaled by the graphs' size, so that the scorer's weights mean the same for small and large graphs.
        """
        links = self._expected_links()
        partnerless = self.unmatched - links
        odds = links * np.sqrt(self.unmatched * self.unmatched.T) / (partnerless * partnerless.T)
        return np.asarray(np.log(odds)[pairs.graphs[pairs.x], pairs.graphs[pairs.y]])

    def updated(self, resolver: Resolver, pairs: Pairs, probabilities: Reals, held_out: Sparse) -> Self:
        """Return the prior after one step of expectation-maximisation, given the `probabilities` under this one.

        The `held_out` links measure the recall: if half of them are found, there are twice as many links as were found.
        """
        graph_pairs = pairs.graphs[pairs.x] * pairs.graph_count + pairs.graphs[pairs.y]
        links = group_sums(graph_pairs, probabilities, self.overlap.size)
        if held_out.nnz:
            found = probabilities > LINK_THRESHOLD
            recall = (values_at(held_out, pairs.x[found], pairs.y[found]).sum() + 1) / (held_out.nnz / 2 + 1)
            found_links = group_sums(graph_pairs, probabilities * found, self.overlap.size)
            links = np.maximum(links, (found_links + 1) / recall)
        table = links.reshape(self.overlap.shape)

        parameters = resolver.parameters
        assumed_links = parameters.assumed_overlap * parameters.assumed_entities
        overlap = (table + table.T + assumed_links) / (self._possible_links() + parameters.assumed_entities)
        return self.model_copy(update={"overlap": overlap.clip(parameters.min_overlap, parameters.max_overlap)})

    def _possible_links(self) -> Reals:
        return np.asarray(np.minimum(self.unmatched, self.unmatched.T))

    def _expected_links(self) -> Reals:
        return np.asarray(self.overlap * self._possible_links())


def _count_unmatched(resolver: Resolver) -> Reals:
    graph_count = resolver.unmatched.shape[1]
    return np.array([resolver.unmatched[resolver.graphs == graph].sum(0) + 1.0 for graph in range(graph_count)])
