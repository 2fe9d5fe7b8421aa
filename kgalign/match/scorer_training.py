"""Training the scorer and the prior, one round at a time, on held-out links and on pseudo-labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from torch import Tensor

from kgalign.data.arrays import Mask, Reals, Sparse, nonzeros, scaled_rows, sorted_join, values_at
from kgalign.data.dataset import Rows
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.holdout import LinkHoldout
from kgalign.match.lookalikes.check import LookalikeCheck
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.matches import Context, Matches
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import MAX_PREDICTED_CONFIDENCE, Resolver
from kgalign.match.resolver.prior import Prior
from kgalign.match.scorer import BIAS, Examples, Scorer
from kgalign.match.stages import Comparison, Stages
from kgalign.store.state import State


class Progress(State):
    """How far the training of a scorer has come."""

    matches: Matches
    prior: Prior
    lookalikes: Lookalikes = Lookalikes()
    scorer: Scorer | None = None
    initial_scorer: Scorer | None = None
    validation: dict[str, Any] = {}
    """The last round's figures on the validation links."""

    @classmethod
    def initial(cls, resolver: Resolver, has_known_links: bool) -> Self:
        parameters = resolver.parameters
        overlap = parameters.optimistic_overlap if has_known_links else parameters.assumed_overlap
        return cls(matches=Matches.none(resolver.graphs), prior=Prior.assuming(overlap, resolver))


@dataclass(frozen=True)
class ScorerTraining:
    """The resolver of `stages` knows only the holdout's visible links."""

    stages: Stages
    holdout: LinkHoldout
    initial_bias: float
    may_use_pseudo_labels: bool
    is_frozen: bool = False
    """Whether the scorer keeps its initial weights, so that only the prior is learned."""
    unrepresentative: Mask | None = None
    """The rows whose links are not to show the check for look-alikes how matches differ."""

    @property
    def uses_pseudo_labels(self) -> bool:
        links = self.holdout.training.nnz / 2
        return self.may_use_pseudo_labels and links < self.stages.parameters.fitting.enough_links

    @property
    def optimistic_overlap(self) -> float:
        """The least overlap to assume while links are still being found by way of other links.

        It is 0 with pseudo-labels, from which the scorer would learn to believe the assumption.
        """
        has_labels = self.holdout.training.nnz and not self.uses_pseudo_labels
        return self.stages.parameters.resolver.optimistic_overlap if has_labels else 0

    def run_round(
        self,
        progress: Progress,
        context: Context,
        rng: np.random.Generator,
        further: Sequence[Proposal] = (),
        is_calibrating: bool = True,
    ) -> Progress:
        """Compare the candidates, train the scorer and the prior on them, and decide all links anew.

        A round that `is_calibrating` does without optimism, and measures the scorer on the validation links.
        """
        stages = self.stages
        min_overlap = 0 if is_calibrating else self.optimistic_overlap
        comparison = stages.compare(stages.block(context, progress.matches, further), context)
        pairs = comparison.pairs
        initial = progress.initial_scorer or self._initial_scorer(comparison, rng)
        scorer = progress.scorer or initial
        inputs = scorer.take_inputs(comparison.features)

        prior = progress.prior
        has_examples = self.uses_pseudo_labels or self.holdout.training.nnz
        passes = 1 if progress.scorer else stages.parameters.fitting.first_passes
        logits = scorer.logits(inputs)
        unchecked = stages.resolver.probabilities(pairs, logits + prior.logits(pairs))
        check = stages.check(context)
        lookalikes = self._fit_check(check, pairs, unchecked)
        checks = check.passing(lookalikes, pairs, unchecked)
        for number in range(passes if has_examples else 0):
            if not self.is_frozen:
                if number > 0 and self.uses_pseudo_labels:
                    unchecked = stages.resolver.probabilities(pairs, logits + prior.logits(pairs))
                labels = self._labels(pairs, checks * unchecked)
                examples = self._examples(pairs, inputs, logits, labels, prior.at_least(min_overlap), rng)
                scorer = scorer.fit(examples, initial, stages.parameters.fitting.steps, stages.parameters.scorer)
                logits = scorer.logits(inputs)
            for _ in range(stages.parameters.fitting.prior_updates):
                probabilities = checks * stages.resolver.probabilities(pairs, logits + prior.logits(pairs))
                prior = prior.updated(stages.resolver, pairs, probabilities, self.holdout.training)

        assumed = prior.at_least(min_overlap)
        validation = {}
        if is_calibrating and self.holdout.validation.nnz:
            validation = scorer.evaluate(self._examples(pairs, inputs, logits, self.holdout.validation, assumed, rng))
        matches = stages.resolve(
            stages.score(scorer, comparison, inputs), assumed, lookalikes, context, progress.matches
        )
        return Progress(
            matches=matches,
            prior=prior,
            lookalikes=lookalikes,
            scorer=scorer,
            initial_scorer=initial,
            validation=validation,
        )

    def _fit_check(self, check: LookalikeCheck, pairs: Pairs, probabilities: Reals) -> Lookalikes:
        known_links = self.stages.resolver.known_links + self.holdout.training
        if self.unrepresentative is not None and self.unrepresentative.any():
            is_kept = ~self.unrepresentative
            known_links = scaled_rows(known_links, 1.0 * is_kept)
            known_links.eliminate_zeros()
            probabilities = probabilities * (is_kept[pairs.x] & is_kept[pairs.y])
        return check.fit(pairs, probabilities, known_links)

    def _initial_scorer(self, comparison: Comparison, rng: np.random.Generator) -> Scorer:
        weights = {name: evidence.starting_weights().get(name, 0) for name, evidence in comparison.sources.items()}
        return Scorer.initial({BIAS: self.initial_bias} | weights, self.stages.parameters.scorer, rng)

    def _labels(self, pairs: Pairs, probabilities: Reals) -> Sparse:
        """Return the links to train on: the held-out ones, and any pseudo-labels.

        Pseudo-labels count by their probabilities. The sure ones alone would show that only easy pairs match.
        """
        known = self.holdout.training
        if not self.uses_pseudo_labels:
            return known
        resolver = self.stages.resolver
        probabilities = probabilities.clip(max=MAX_PREDICTED_CONFIDENCE)
        has_room = (resolver.saturation(known).ravel()[pairs.queries] == 0).all(0)
        is_label = has_room & resolver.undisputed(pairs, probabilities)
        return known + pairs.links(probabilities * is_label, self.stages.parameters.min_link_evidence)

    def _examples(
        self, pairs: Pairs, inputs: Tensor, logits: Reals, labels: Sparse, prior: Prior, rng: np.random.Generator
    ) -> Examples:
        """Return a query for each end of the links in `labels`, or for a sample in which known links go first."""
        parameters = self.stages.parameters.fitting
        asking, answers, marks = nonzeros(labels)
        is_known = marks == 1
        # These random keys lie below 0 for the known links.
        sample = np.argsort(rng.random(len(asking)) - is_known)[: parameters.max_queries]
        asking, answers, marks, is_known = asking[sample], answers[sample], marks[sample], is_known[sample]

        queries, side, pair = _candidates_of(pairs, pairs.query_numbers(asking, answers))
        candidates = pairs.candidates(side, pair)
        right = candidates == answers[queries]
        # Where a query has several answers, each is an example of its own, and the others are left out of it.
        kept = right | (values_at(labels, asking[queries], candidates) == 0)
        queries, side, pair, right = queries[kept], side[kept], pair[kept], right[kept]

        prior_logits = prior.logits(pairs)
        competition = self.stages.resolver.competition(pairs, logits + prior_logits)
        pseudo_weight = min(parameters.pseudo_label_weight, parameters.max_pseudo_label_total / (marks.sum() + 1))
        return Examples(
            inputs=inputs[pair],
            offsets=prior_logits[pair] + competition[side, pair],
            queries=queries,
            right=right,
            no_match_rates=prior.no_match_rates()[pairs.graphs[asking], pairs.graphs[answers]],
            weights=np.where(is_known, 1, pseudo_weight * marks),
        )


def _candidates_of(pairs: Pairs, queries: Rows) -> tuple[Rows, Rows, Rows]:
    """List the candidates of some queries: the query's position, the side of the pair that asks it, and the pair."""
    is_asked = np.zeros(pairs.query_count, bool)
    is_asked[queries] = True
    side, pair = np.nonzero(is_asked[pairs.queries])
    order = np.argsort(queries, kind="stable")
    row, position = sorted_join(pairs.queries[side, pair], queries[order])
    return order[position], side[row], pair[row]
