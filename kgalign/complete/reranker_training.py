"""Training the reranker's scorer on facts that the embeddings, rules and counts have never seen."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.queries import both_queries, object_queries
from kgalign.complete.reranker import logits_of
from kgalign.complete.shortlist import MAIN_RULE_FEATURES, Shortlist, Shortlister
from kgalign.data.arrays import Mask, Reals
from kgalign.data.dataset import Rows
from kgalign.data.results import Figures
from kgalign.match.scorer import BIAS, Examples, Scorer


class Folds(NamedTuple):
    """The entities are dealt into folds. Each has a scorer that learned from the queries of the other folds alone."""

    scorers: list[Scorer]
    of_entities: Rows

    def mean(self) -> Scorer:
        """Return the scorer whose log-odds are the mean of theirs."""
        return Scorer(
            features=self.scorers[0].features,
            linear=np.mean([scorer.linear for scorer in self.scorers], axis=0),
            inner=np.hstack([scorer.inner for scorer in self.scorers]),
            outer=np.hstack([scorer.outer for scorer in self.scorers]) / len(self.scorers),
        )

    def unbiased_logits(self, shortlist: Shortlist) -> Reals:
        """Return the log-odds of each listed candidate by the scorer that has not seen its query."""
        folds = self.of_entities[shortlist.queries[:, 0].numpy()][shortlist.rows]
        return np.asarray(np.choose(folds, [logits_of(scorer, shortlist.features) for scorer in self.scorers]))


def fit_scorers(shortlister: Shortlister, facts: Tensor, rng: np.random.Generator) -> Folds:
    """Train on `facts` (n, 3), each of which is asked from both ends."""
    parameters = shortlister.parameters
    queries, answers = both_queries(facts)
    weights = _initial_weights(shortlister, queries)
    initials = [Scorer.initial(weights, parameters.scorer, rng) for _ in range(parameters.reranker.folds)]
    examples, asking = _examples(shortlister, initials[0], queries, answers)
    folds = rng.integers(len(initials), size=len(shortlister.embeddings.graphs))
    # Few queries are learned in few steps.
    steps = min(parameters.reranker.steps, parameters.reranker.min_steps + len(facts) // 4)
    scorers = [
        initial.fit(_among(examples, folds[asking] != fold), initial, steps, parameters.scorer)
        for fold, initial in enumerate(initials)
    ]
    return Folds(scorers, folds)


def evaluate_scorer(shortlister: Shortlister, scorer: Scorer, facts: Tensor) -> Figures:
    """Return the scorer's figures on the objects of `facts` (n, 3) that nothing here has seen, if there are any."""
    return scorer.evaluate(_examples(shortlister, scorer, *object_queries(facts))[0]) if len(facts) else {}


def _examples(shortlister: Shortlister, scorer: Scorer, queries: Tensor, answers: Tensor) -> tuple[Examples, Rows]:
    """Return the queries with their listed candidates, in an order of their own, and the entity that each gives."""
    # The queries about one entity share much of their work, if they are in one block.
    by_entity = queries[:, 0].argsort(stable=True)
    queries, answers = queries[by_entity], answers[by_entity]
    inputs: list[Tensor] = []
    numbers: list[Rows] = []
    listed: list[Rows] = []
    order: list[Tensor] = []
    count = 0
    for is_own, candidates in shortlister.embeddings.by_graph(queries):
        order.append(is_own.nonzero()[:, 0])
        for shortlist in shortlister.shortlists(queries[is_own], candidates):
            inputs.append(scorer.take_inputs(shortlist.features))
            numbers.append(count + shortlist.rows)
            listed.append(candidates.numpy()[shortlist.columns])
            count += len(shortlist.queries)
    query_numbers = np.concatenate(numbers)
    examples = Examples(
        inputs=torch.cat(inputs),
        offsets=np.zeros(len(query_numbers)),
        queries=query_numbers,
        right=np.concatenate(listed) == answers[torch.cat(order)].numpy()[query_numbers],
        no_match_rates=np.zeros(count),
        weights=np.ones(count),
    )
    return examples, queries[torch.cat(order), 0].numpy()


def _among(examples: Examples, is_kept: Mask) -> Examples:
    """Return the examples of some of the queries."""
    rows = np.flatnonzero(is_kept[examples.queries])
    return Examples(
        inputs=examples.inputs[rows],
        offsets=examples.offsets[rows],
        queries=(np.cumsum(is_kept) - 1)[examples.queries[rows]],
        right=examples.right[rows],
        no_match_rates=examples.no_match_rates[is_kept],
        weights=examples.weights[is_kept],
    )


def _initial_weights(shortlister: Shortlister, queries: Tensor) -> dict[str, float]:
    """Return a first weight for every feature. The shortlist of one query shows which features there are."""
    parameters = shortlister.parameters.reranker
    _, candidates = next(shortlister.embeddings.by_graph(queries[:1]))
    shortlist = next(shortlister.shortlists(queries[:1], candidates))
    weights = dict.fromkeys(shortlist.features, 0.0)
    weights |= dict.fromkeys([*MAIN_RULE_FEATURES, "sure paths"], parameters.initial_rule_weight)
    weights["surely here"] = parameters.initial_sure_rule_weight
    weights |= dict.fromkeys(["ruled out", "ruled out by traits"], parameters.initial_exclusion_weight)
    weights[BIAS] = parameters.initial_bias
    weights["log chance"] = parameters.initial_embedding_weight
    weights["itself"] = parameters.initial_loop_weight
    return weights
