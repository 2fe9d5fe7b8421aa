"""The reranker scores a query's best candidates again, by ComplEx's score, rules, paths and counts."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.special import log_expit
from torch import Tensor

from kgalign.complete.queries import query_roles
from kgalign.complete.ranker import FactRanker
from kgalign.complete.shortlist import MIN_LOG_PROBABILITY, Shortlist, Shortlister
from kgalign.complete.truth import Truth
from kgalign.complete.truth_features import floors, truth_features
from kgalign.data.arrays import Reals, group_maxima, group_sums
from kgalign.match.scorer import MAX_LOGIT, Features, Scorer


class Reranker(FactRanker):
    """Its scores are log confidences, and an answer that is already stated has -inf.

    The scorer gives each listed candidate's odds against an answer that is not listed, supposing that one answer is
    missing. That decides the order. The `truth` says how likely the candidates are to be true, whatever is missing.
    """

    def __init__(self, shortlister: Shortlister, scorer: Scorer, truth: Truth | None = None) -> None:
        embeddings = shortlister.embeddings
        super().__init__(embeddings.entities, embeddings.relations, embeddings.graphs)
        self.shortlister = shortlister
        self.scorer = scorer
        self.truth = truth

    def scores(self, queries: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield blocks of `queries` (n, 3), each with the log confidences of `candidates` (m,)."""
        for shortlist in self.shortlister.shortlists(queries, candidates):
            yield shortlist.queries, self._log_confidences(shortlist)

    def confidences(self, scores: Tensor) -> Tensor:
        return scores.exp()

    def _log_confidences(self, shortlist: Shortlist) -> Tensor:
        """What is left for a query's unlisted candidates goes to them in proportion to ComplEx's probabilities."""
        _, scores, rows, columns, _ = shortlist
        logits = logits_of(self.scorer, shortlist.features)
        listed, left = self._probabilities(shortlist, logits) if self.truth else self._shares(shortlist, logits)
        scores[rows, columns] = -torch.inf
        log_unlisted = scores.logsumexp(1, keepdim=True).clamp_min(MIN_LOG_PROBABILITY)
        scores -= log_unlisted - torch.from_numpy(left).float()[:, None]
        scores[rows, columns] = torch.from_numpy(listed).float()
        return scores

    def _probabilities(self, shortlist: Shortlist, logits: Reals) -> tuple[Reals, Reals]:
        """Return the log probabilities of being true, dealt out in the order of the `logits`, and each query's lowest.

        The scorer ranks better than the model of truth does. Only the floor that a sure rule sets can change its order.
        """
        assert self.truth is not None
        rows = shortlist.rows
        features = truth_features(self.shortlister, shortlist, logits)
        relations = shortlist.queries[:, 1].numpy()[rows]
        probabilities = log_expit(self.truth.logits(features, relations, self.shortlister.parameters.truth))
        dealt = np.empty_like(probabilities)
        dealt[np.lexsort((logits, rows))] = probabilities[np.lexsort((probabilities, rows))]
        dealt = np.maximum(dealt, log_expit(self.truth.logits_of(floors(self.shortlister, shortlist), relations)))
        return dealt, -group_maxima(rows, -dealt, len(shortlist.queries))

    def _shares(self, shortlist: Shortlist, logits: Reals) -> tuple[Reals, Reals]:
        """Return the log probabilities of being a query's one missing answer, and that of its being unlisted.

        A run of format 1 or 2 has learned no more than this.
        """
        queries = shortlist.queries
        listed_odds = group_sums(shortlist.rows, np.exp(logits), len(queries))
        counts = self.shortlister.counts
        complete_odds = counts.odds_of_completeness(queries[:, 0].numpy(), query_roles(queries).numpy())
        log_totals = np.log1p(listed_odds + complete_odds)
        return logits - log_totals[shortlist.rows], -log_totals


def logits_of(scorer: Scorer, features: Features) -> Reals:
    """Return the log-odds of each listed candidate against an answer that is not listed."""
    # Double precision keeps a row's result from depending on the rows beside it.
    return scorer.logits(scorer.take_inputs(dict(features)), torch.float64).clip(-MAX_LOGIT, MAX_LOGIT)
