"""The rounds of `Matcher.fit`, in which the evidence and the scorer learn from each other's links."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from kgalign.match import supervision
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.holdout import LinkHoldout
from kgalign.match.rounds import log_round
from kgalign.match.scorer_training import Progress, ScorerTraining
from kgalign.match.stages import Stages
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.state import State


class FittingState(State):
    progress: Progress
    evidence: dict[str, Any]
    further: list[tuple[np.ndarray, np.ndarray]] = []
    """The candidates from the second search."""
    links_by_round: list[float] = []
    is_finished: bool = False
    has_converged: bool = False
    """Whether the last round barely changed the links."""


class FittingRounds:
    """The rounds of `Matcher.fit` in which the scorer trains. They see the graph `before_review`, less a holdout."""

    def __init__(self, entities: Entities, visible_facts: Adjacency, checkpoint: Checkpoint) -> None:
        self._entities = entities = replace(entities, graph=supervision.before_review(entities.graph))
        self._checkpoint = checkpoint
        graph, parameters = entities.graph, entities.parameters
        is_untypical = supervision.has_untypical_links(graph)
        rng = np.random.default_rng(entities.settings.seed)
        holdout = LinkHoldout.draw(graph.entities["canon"].to_numpy(), parameters.fitting, rng, is_untypical)
        self.unreviewed = entities.resolver
        resolver = replace(entities.resolver, known=holdout.visible)

        saved = checkpoint.load("scorer", FittingState)
        self.evidence = EvidenceCollection(entities, saved.evidence if saved else None)
        self.training = ScorerTraining(
            Stages(list(self.evidence), resolver, visible_facts, parameters),
            holdout,
            parameters.fitting.initial_bias,
            # Pseudo-labels that rest on the facts alone only echo each other.
            may_use_pseudo_labels=len(supervision.graphs_with_text(graph)) > 1,
            is_frozen="teaching" in entities.settings.without,
            unrepresentative=supervision.unrepresentative_terms(entities.is_term, is_untypical),
        )
        progress = Progress.initial(resolver, has_known_links=bool(resolver.known_links[~is_untypical].nnz))
        self._state = saved or FittingState(progress=progress, evidence={})

    def run(self) -> FittingState:
        """Run optimistic rounds until the links stop growing, and then one that calibrates the scorer."""
        while not self._state.is_finished:
            self._run_round(is_last=self._has_stopped_growing())
            self._checkpoint.save("scorer", lambda: self._state, self._state.is_finished)
        return self._state

    def _has_stopped_growing(self) -> bool:
        parameters = self._entities.parameters.fitting
        counts = self._state.links_by_round
        later_rounds = len(counts) - parameters.rounds_before_translation
        if later_rounds < 1:
            return False
        return later_rounds >= parameters.max_rounds or counts[-1] <= (1 + parameters.min_growth) * counts[-2]

    def _run_round(self, is_last: bool) -> None:
        started = time.monotonic()
        state = self._state
        stages = self.training.stages
        number = len(state.links_by_round)
        context = stages.context(state.progress.matches)
        self.evidence.fit(context, number)
        further = state.further
        if number == stages.parameters.fitting.rounds_before_translation:
            further = [stages.search_unmatched(context)]
        rng = self._entities.rng("scorer", number)
        progress = self.training.run_round(state.progress, context, rng, further, is_last)
        self._state = FittingState(
            progress=progress,
            evidence=self.evidence.learned(),
            further=further,
            links_by_round=[*state.links_by_round, progress.matches.expected_links()],
            is_finished=is_last,
            has_converged=is_last and stages.has_converged(state.progress.matches, progress.matches),
        )
        log_round(f"Round {number + 1}", started, progress.matches)
