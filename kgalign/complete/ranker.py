"""Ranking the entities of a graph as the missing end of a fact."""

from collections.abc import Iterator

import torch
from torch import Tensor

from kgalign.complete.complex import product
from kgalign.compute.search import reproducible_products, sorted_tensor_join

OBJECT, SUBJECT = 0, 1


class FactRanker:
    """A question is a row (entity, relation, OBJECT or SUBJECT): the end that is given, and which end is wanted."""

    def __init__(self, entities: Tensor, relations: Tensor, graphs: Tensor) -> None:
        self.entities, self.relations, self.graphs = entities, relations, graphs

    def scores(self, questions: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Blocks of `questions` (n, 3), each with log Pr(candidate | question) over `candidates` (m,), as in eq. 2."""
        for block, scores in reproducible_products(questions, self._queries, self.entities[candidates]):
            yield block, scores.log_softmax(1)

    def ranks(self, facts: Tensor, true: "KnownAnswers") -> Tensor:
        """(n,) the rank of each fact's object in its graph, less the other `true` objects. Ties count against."""
        ranks = torch.zeros(len(facts), dtype=torch.long, device=facts.device)
        for graph in self.graphs[facts[:, 0]].unique():
            own, candidates = self.graphs[facts[:, 0]] == graph, (self.graphs == graph).nonzero()[:, 0]
            questions, found = fact_queries(facts[own])[: int(own.sum())], []
            for block, scores in self.scores(questions, candidates):
                right = scores.gather(1, torch.searchsorted(candidates, block[:, 3:].contiguous()))
                found.append(1 + (true.struck_from(scores, block, candidates) >= right).count_nonzero(1))
            ranks[own] = torch.cat(found)
        return ranks

    def _queries(self, questions: Tensor) -> Tensor:
        relations = self.relations.view(-1, self.entities.shape[1]).index_select(
            0, 2 * questions[:, 1] + questions[:, 2]
        )
        return product(self.entities.index_select(0, questions[:, 0]), relations)


def fact_queries(facts: Tensor) -> Tensor:
    """(2n, 4): each fact's question for its object, then each one's for its subject, with the answer as a column."""
    s, r, o = facts.T
    ends = [(s, OBJECT, o), (o, SUBJECT, s)]
    return torch.cat([torch.stack([given, r, torch.full_like(r, end), answer], 1) for given, end, answer in ends])


class KnownAnswers:
    """What some facts answer to any question."""

    def __init__(self, facts: Tensor) -> None:
        questions = fact_queries(facts)
        self._codes, order = _codes(questions).sort()
        self._answers = questions[order, 3]

    def struck_from(self, scores: Tensor, questions: Tensor, candidates: Tensor) -> Tensor:
        """`scores` (n, m), changed in place to -inf wherever a candidate is among the question's answers."""
        rows, found = sorted_tensor_join(_codes(questions), self._codes)
        scores[rows, torch.searchsorted(candidates, self._answers[found])] = -torch.inf
        return scores


def _codes(questions: Tensor) -> Tensor:
    return (questions[:, 0] << 32) + (questions[:, 1] << 1) + questions[:, 2]
