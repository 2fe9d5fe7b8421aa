"""The reranker scores a query's best candidates again, by ComplEx's score and by what the graphs state outright."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.queries import both_queries, object_queries, query_roles
from kgalign.complete.ranker import FactRanker
from kgalign.complete.shortlist import MAIN_RULE_FEATURES, MIN_LOG_PROBABILITY, Shortlist, Shortlister
from kgalign.data.arrays import group_sums
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import CompletionParameters, RerankerParameters
from kgalign.data.results import Figures
from kgalign.match.scorer import BIAS, MAX_LOGIT, Examples, Scorer


class Reranker(FactRanker):
    """Its scores are log confidences, and an answer that is already stated has -inf.

    The scorer gives each listed candidate's odds against an answer that is not listed. The probability of that goes to
    the unlisted candidates, in proportion to ComplEx's. A query that has answers may also have no further one.
    """

    def __init__(self, shortlister: Shortlister, scorer: Scorer) -> None:
        embeddings = shortlister.embeddings
        super().__init__(embeddings.entities, embeddings.relations, embeddings.graphs)
        self.shortlister = shortlister
        self.scorer = scorer

    @classmethod
    def fit(
        cls, shortlister: Shortlister, facts: Tensor, parameters: CompletionParameters, rng: np.random.Generator
    ) -> Self:
        """Train a reranker on `facts` (n, 3) that the shortlister's embeddings, rules and counts have never seen."""
        queries, answers = both_queries(facts)
        initial = Scorer.initial(_initial_weights(shortlister, queries, parameters.reranker), parameters.scorer, rng)
        examples = cls(shortlister, initial)._examples(queries, answers)
        return cls(shortlister, initial.fit(examples, initial, parameters.reranker.steps, parameters.scorer))

    def evaluate(self, facts: Tensor) -> Figures:
        """Return the scorer's figures on the objects of `facts` (n, 3) that nothing here has seen, if there are any."""
        return self.scorer.evaluate(self._examples(*object_queries(facts))) if len(facts) else {}

    def scores(self, queries: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield blocks of `queries` (n, 3), each with the log confidences of `candidates` (m,)."""
        for shortlist in self.shortlister.shortlists(queries, candidates):
            yield shortlist.queries, self._log_confidences(shortlist)

    def confidences(self, scores: Tensor) -> Tensor:
        return scores.exp()

    def _log_confidences(self, shortlist: Shortlist) -> Tensor:
        queries, scores, rows, columns, features = shortlist
        # Double precision keeps a row's result from depending on the rows beside it.
        logits = self.scorer.logits(self.scorer.take_inputs(features), torch.float64).clip(max=MAX_LOGIT)
        listed_odds = group_sums(rows, np.exp(logits), len(queries))
        complete_odds = self.shortlister.counts.odds_of_completeness(
            queries[:, 0].numpy(), query_roles(queries).numpy()
        )
        log_totals = np.log1p(listed_odds + complete_odds)

        scores[rows, columns] = -torch.inf
        log_unlisted = scores.logsumexp(1, keepdim=True).clamp_min(MIN_LOG_PROBABILITY)
        scores -= log_unlisted + torch.from_numpy(log_totals).float()[:, None]
        scores[rows, columns] = torch.from_numpy(logits - log_totals[rows]).float()
        return scores

    def _examples(self, queries: Tensor, answers: Tensor) -> Examples:
        inputs: list[Tensor] = []
        numbers: list[Rows] = []
        listed: list[Rows] = []
        ordered_answers: list[Rows] = []
        count = 0
        for is_own, candidates in self.by_graph(queries):
            ordered_answers.append(answers[is_own].numpy())
            for shortlist in self.shortlister.shortlists(queries[is_own], candidates):
                inputs.append(self.scorer.take_inputs(shortlist.features))
                numbers.append(count + shortlist.rows)
                listed.append(candidates.numpy()[shortlist.columns])
                count += len(shortlist.queries)
        query_numbers = np.concatenate(numbers)
        return Examples(
            inputs=torch.cat(inputs),
            offsets=np.zeros(len(query_numbers)),
            queries=query_numbers,
            right=np.concatenate(listed) == np.concatenate(ordered_answers)[query_numbers],
            no_match_rates=np.zeros(count),
            weights=np.ones(count),
        )


def _initial_weights(shortlister: Shortlister, queries: Tensor, parameters: RerankerParameters) -> dict[str, float]:
    """Return a first weight for every feature. The shortlist of one query shows which features there are."""
    _, candidates = next(shortlister.embeddings.by_graph(queries[:1]))
    shortlist = next(shortlister.shortlists(queries[:1], candidates))
    weights = dict.fromkeys(shortlist.features, 0.0)
    weights |= dict.fromkeys(MAIN_RULE_FEATURES, parameters.initial_rule_weight)
    weights[BIAS] = parameters.initial_bias
    weights["log chance"] = parameters.initial_embedding_weight
    weights["itself"] = parameters.initial_loop_weight
    return weights
