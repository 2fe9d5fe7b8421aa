"""How likely a pair is to match before any evidence. That depends on how far its two graphs overlap."""

from typing import Self

import numpy as np

from kgalign.data.arrays import Reals, Sparse, values_at
from kgalign.data.parameters.matching import ResolverParameters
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

    def for_lookups(self, overlap: float) -> Self:
        """Return the prior of a record that may well be a stranger, however far the graphs themselves overlap."""
        return self.model_copy(update={"overlap": np.full_like(self.overlap, overlap)})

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
        links = pairs.sums_by_graphs(probabilities)
        if held_out.nnz:
            found = probabilities > LINK_THRESHOLD
            recall = (values_at(held_out, pairs.x[found], pairs.y[found]).sum() + 1) / (held_out.nnz / 2 + 1)
            links = np.maximum(links, (pairs.sums_by_graphs(probabilities * found) + 1) / recall) + 1 / recall
        return self.expecting(links, resolver.parameters)

    def expecting(self, links: Reals, parameters: ResolverParameters) -> Self:
        """Return the prior of graphs between which there are this many links, shape (graphs, graphs)."""
        assumed_links = parameters.assumed_overlap * parameters.assumed_entities
        overlap = (links + assumed_links) / (self._possible_links() + parameters.assumed_entities)
        return self.model_copy(update={"overlap": overlap.clip(parameters.min_overlap, parameters.max_overlap)})

    def estimated_links(self, parameters: ResolverParameters) -> Reals:
        """Return the numbers of links for which `expecting` gives this prior."""
        assumed_links = parameters.assumed_overlap * parameters.assumed_entities
        return np.asarray(self.overlap * (self._possible_links() + parameters.assumed_entities) - assumed_links)

    def _possible_links(self) -> Reals:
        return np.asarray(np.minimum(self.unmatched, self.unmatched.T))

    def _expected_links(self) -> Reals:
        return np.asarray(self.overlap * self._possible_links())


def _count_unmatched(resolver: Resolver) -> Reals:
    graph_count = resolver.unmatched.shape[1]
    return np.array([resolver.unmatched[resolver.graphs == graph].sum(0) + 1.0 for graph in range(graph_count)])
