"""Ranking the entities of a graph as the missing end of a fact."""

from collections.abc import Iterator

import torch
from torch import Tensor

from kgalign.complete.complex import product
from kgalign.complete.queries import KnownAnswers, object_queries, query_roles
from kgalign.compute.products import reproducible_products
from kgalign.data.metrics import pessimistic_ranks

NO_GRAPH = -1  # An entity with this number as its graph is no candidate, and may be in no query.


class FactRanker:
    """This ranks candidates by ComplEx alone."""

    def __init__(self, entities: Tensor, relations: Tensor, graphs: Tensor) -> None:
        """`entities` and `relations` hold a row of vectors for each, and `graphs` the number of each entity's graph."""
        self.entities = entities
        self.relations = relations
        self.graphs = graphs

    def scores(self, queries: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield blocks of `queries` (n, 3), each with log Pr(candidate | query) over `candidates` (m,), as in eq. 2."""
        # A graph's entities mostly lie side by side, and copying them would take longer than a few queries do.
        is_range = len(candidates) > 0 and bool((candidates.diff() == 1).all())
        vectors = (
            self.entities.narrow(0, int(candidates[0]), len(candidates)) if is_range else self.entities[candidates]
        )
        for block, scores in reproducible_products(queries, self.query_vectors, vectors):
            yield block, scores.log_softmax(1)

    def confidences(self, scores: Tensor) -> Tensor:
        """Return the probability that a candidate with each score is right, or NaN if the scores do not say."""
        return torch.full_like(scores, torch.nan)

    def ranks(self, facts: Tensor, known: KnownAnswers) -> Tensor:
        """Return the filtered rank of each fact's object among the entities of its graph, shape (facts,)."""
        queries, answers = object_queries(facts)
        ranks = torch.zeros_like(answers)
        for is_own, candidates in self.by_graph(queries):
            columns = torch.searchsorted(candidates, answers[is_own])
            found = []
            done = 0
            for block, scores in self.scores(queries[is_own], candidates):
                answer_cells = torch.arange(len(block), device=facts.device), columns[done : done + len(block)]
                answer_scores = scores[answer_cells]
                known.filter(scores, block, candidates)
                scores[answer_cells] = answer_scores
                found.append(pessimistic_ranks(scores, answer_scores))
                done += len(block)
            ranks[is_own] = torch.cat(found)
        return ranks

    def by_graph(self, queries: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield, for each graph that has queries, a mask of those queries and the rows of its entities."""
        query_graphs = self.graphs[queries[:, 0]]
        for graph in query_graphs.unique():
            yield query_graphs == graph, (self.graphs == graph).nonzero()[:, 0]

    def query_vectors(self, queries: Tensor) -> Tensor:
        """Return a vector for each query, whose dot product with an entity's vector scores that entity."""
        by_role = self.relations.view(-1, self.entities.shape[1])
        return product(self.entities.index_select(0, queries[:, 0]), by_role.index_select(0, query_roles(queries)))
