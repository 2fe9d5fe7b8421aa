"""The matcher of entities. `Matcher.fit` learns, and `Matcher.match` applies what was learned to any entities."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from kgalign.data.arrays import Mask, Reals, Sparse
from kgalign.data.dataset import Rows
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.entities import Entities
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.decided_words import DecidedWords
from kgalign.match.feedback.learning import decided, learn_from_decisions
from kgalign.match.fitting_rounds import FittingRounds
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.lookalikes.reasons import MIN_EXPLAINED_LOOKALIKE, reasons_table
from kgalign.match.matches import Context, Matches
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.prior import Prior
from kgalign.match.rounds import Round, log_round, run_round
from kgalign.match.scorer import Scorer
from kgalign.match.stages import Stages
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.state import State


@dataclass(frozen=True)
class IndexedEntities:
    """Some entities with their evidence and its indexes, ready to be matched."""

    evidence: EvidenceCollection
    stages: Stages
    second_search: Sequence[Proposal] = ()
    """The candidates from a search among the entities that had no likely partner, if one was made."""


class MatchResult(NamedTuple):
    matches: Matches
    context: Context
    """The links so far when the last round scored these matches."""
    attributions: pd.DataFrame
    """The `attribution_table` of the pairs that the last round scored."""
    links_by_round: list[float]
    """The expected number of new links after each round."""


@dataclass(frozen=True)
class FittedMatcher:
    """A matcher, with the entities that it was fitted on and their matches."""

    matcher: "Matcher"
    prepared: IndexedEntities
    result: MatchResult
    validation: Figures
    """The scorer's figures on held-out known links, if there were any."""

    @cached_property
    def confidences(self) -> Sparse:
        """The candidates' confidences, which agree across all graphs."""
        resolver = self.prepared.stages.resolver
        return resolver.confidences(self.result.matches.links(resolver))

    @cached_property
    def merged_clusters(self) -> Rows:
        """The clusters of entities that are probable enough to share an embedding."""
        stages = self.prepared.stages
        return stages.resolver.clusters(stages.context(self.result.matches).links, stages.parameters.merge_threshold)

    @cached_property
    def lookalike_reasons(self) -> pd.DataFrame:
        """The `reasons_table` of the pairs that may be look-alikes."""
        matches = self.result.matches
        matches = matches.where(1 - matches.checks >= MIN_EXPLAINED_LOOKALIKE)
        observations = self.prepared.stages.check(self.result.context).observe(matches.pairs)
        is_set_aside = (matches.unchecked >= LINK_THRESHOLD) & (matches.probabilities < LINK_THRESHOLD)
        return reasons_table(self.matcher.lookalikes, matches.pairs, observations, matches.checks, is_set_aside)

    def refitted(self, facts: Adjacency) -> "FittedMatcher":
        """Fit the evidence to other facts of the same entities, and match on. The scorer stays as it is."""
        prepared = replace(self.prepared, stages=replace(self.prepared.stages, adjacency=facts))
        return self.matcher._finish(prepared, self.result.matches, self.result.links_by_round, self.validation)


class Matcher(State):
    """All that is learned about matching the entities of some graphs. It refers to no entity's row."""

    evidence: dict[str, Any]
    """What each kind of evidence has learned."""
    scorer: Scorer
    prior: Prior
    lookalikes: Lookalikes
    decisions: int
    """The number of reviewers' decisions that have corrected it."""
    optimistic_overlap: float
    """The least overlap of two graphs that all rounds but the last assume."""

    @classmethod
    def fit(cls, entities: Entities, visible_facts: Adjacency, checkpoint: Checkpoint) -> FittedMatcher:
        """Learn from the entities, their known links and some of their facts, and then match them."""
        log.info("Looking for candidates")
        rounds = FittingRounds(entities, visible_facts, checkpoint)
        state = rounds.run()
        assert state.progress.scorer

        if state.progress.validation:
            log.info("Putting back the links of the holdout")
        resolver = entities.resolver
        stages = rounds.training.stages
        progress = state.progress
        decisions = decided(progress.matches, rounds.unreviewed, resolver)
        corrected = learn_from_decisions(
            stages, progress.matches, state.progress.scorer, progress.lookalikes, *decisions
        )
        if decided_words := rounds.evidence.find(DecidedWords):
            decided_words.learned = corrected.words
        prepared = IndexedEntities(rounds.evidence, replace(stages, resolver=resolver), state.further)
        matcher = cls(
            evidence=state.evidence,
            scorer=corrected.scorer,
            decisions=corrected.decisions,
            prior=progress.prior.recounted(resolver),
            lookalikes=corrected.lookalikes,
            optimistic_overlap=rounds.training.optimistic_overlap,
        )
        found = progress.matches.allowed_by(resolver)
        has_converged = state.has_converged and not corrected.decisions
        return matcher._finish(prepared, found, state.links_by_round, progress.validation, has_converged)

    def prepare(self, entities: Entities) -> IndexedEntities:
        """Index entities of the same graphs, which need not be the ones that `fit` saw."""
        evidence = EvidenceCollection(entities, self.evidence)
        return IndexedEntities(
            evidence, Stages(list(evidence), entities.resolver, entities.adjacency, entities.parameters)
        )

    def match(
        self, prepared: IndexedEntities, against: Matches, only: Mask | None = None, has_converged: bool = False
    ) -> MatchResult:
        """Match the entities, starting from the matches that are known so far. This learns nothing.

        Optimistic rounds run until the links stop changing, unless `against` `has_converged` already. A last round
        gives the probabilities. With `only`, just those entities' pairs are scored, and all others keep their scores.
        """
        stages = prepared.stages
        against = against.allowed_by(stages.resolver)
        if not prepared.second_search:
            prepared = replace(prepared, second_search=[stages.search_unmatched(stages.context(against))])
        matches = against
        links_by_round: list[float] = []
        if not has_converged:
            matches, links_by_round = self._converge(prepared, against, only)
        matches, context, attributions = self._run_round(prepared, matches, self.prior, only, is_last=True)
        return MatchResult(matches, context, attributions, [*links_by_round, matches.expected_links()])

    def score(self, prepared: IndexedEntities, pairs: Pairs, context: Context) -> Reals:
        """Return the log-odds of any pairs, given the links so far."""
        return self.scorer.logits(self.scorer.take_inputs(prepared.stages.compare(pairs, context).features))

    def _finish(
        self,
        prepared: IndexedEntities,
        found: Matches,
        earlier_rounds: list[float],
        validation: Figures,
        has_converged: bool = False,
    ) -> FittedMatcher:
        """End a fit. The scorer stays as it is, while the evidence learns on until the links stop changing."""

        def fit_evidence(matches: Matches, number: int) -> None:
            prepared.evidence.fit(prepared.stages.context(matches), len(earlier_rounds) + number)

        rounds: list[float] = []
        if not has_converged:
            found, rounds = self._converge(prepared, found, before_round=fit_evidence)
        fit_evidence(found, len(rounds))
        matcher = self.model_copy(update={"evidence": prepared.evidence.learned()})
        result = matcher.match(prepared, against=found, has_converged=True)
        result = result._replace(links_by_round=earlier_rounds + rounds + result.links_by_round)
        return FittedMatcher(matcher, prepared, result, validation)

    def _converge(
        self,
        prepared: IndexedEntities,
        matches: Matches,
        only: Mask | None = None,
        before_round: Callable[[Matches, int], None] | None = None,
    ) -> tuple[Matches, list[float]]:
        """Run optimistic rounds until the links stop changing. Return them, and their number after each round."""
        stages = prepared.stages
        prior = self.prior.at_least(self.optimistic_overlap)
        links_by_round = []
        for number in range(stages.parameters.max_rounds):
            if before_round:
                before_round(matches, number)
            before = matches
            matches, *_ = self._run_round(prepared, before, prior, only)
            links_by_round.append(matches.expected_links())
            if stages.has_converged(before, matches):
                break
        return matches, links_by_round

    def _run_round(
        self, prepared: IndexedEntities, before: Matches, prior: Prior, only: Mask | None, is_last: bool = False
    ) -> Round:
        started = time.monotonic()
        result = run_round(
            prepared.stages, self.scorer, prior, self.lookalikes, before, prepared.second_search, only, is_last
        )
        log_round("Matching", started, result.matches)
        return result
