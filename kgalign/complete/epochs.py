"""The epochs of ComplEx: first until the validation MRR levels off, then a few more with no facts held out."""

import math
import time

from kgalign.complete.embeddings import AlignmentLosses, Embeddings, EmbeddingsState
from kgalign.complete.queries import KnownAnswers
from kgalign.complete.ranker import FactRanker
from kgalign.complete.shared_epoch import lead_epoch
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.errors import KgalignError
from kgalign.data.metrics import mean_reciprocal_rank
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.store.state import State


class EpochsState(State):
    embeddings: EmbeddingsState
    losses: list[float]
    validation_mrr: list[float]
    final_epochs_done: int


class Epochs:
    """This runs single epochs, records their figures, and says when there have been enough."""

    def __init__(self, validation: KnowledgeGraph, known: KnowledgeGraph, settings: Settings) -> None:
        """The `validation` facts decide when to stop. No other `known` fact counts against one in its ranking."""
        self._validation = validation.facts
        self._known_answers = KnownAnswers(known.facts)
        self._settings = settings
        self._parameters = settings.completion.epochs
        self._losses: list[float] = []
        self._validation_mrr: list[float] = []
        self._final_epochs_done = 0

    @property
    def next_number(self) -> int:
        """The number of the next epoch, from 1."""
        return len(self._losses) + 1

    def have_converged(self) -> bool:
        """Say whether it is time to put the held-out facts back."""
        has_enough = len(self._losses) >= self._parameters.min_epochs
        if not len(self._validation):
            return has_enough or len(self._losses) >= self._settings.max_epochs
        is_level = has_levelled_off(self._validation_mrr, self._settings.patience, self._parameters.min_gain)
        return (has_enough and is_level) or len(self._losses) >= self._settings.max_epochs

    def are_finished(self) -> bool:
        """Say whether all final epochs have run."""
        return self._final_epochs_done >= self._parameters.final_epochs

    def run_validated(self, embeddings: Embeddings, graph: KnowledgeGraph, alignment: AlignmentLosses = ()) -> None:
        """Train for an epoch on a graph that lacks the validation facts, and then rank those."""
        report = self._train(embeddings, graph, alignment)
        if len(self._validation):
            ranker = FactRanker(embeddings.entity_vectors(), embeddings.relation_vectors(), graph.entity_graphs)
            ranks = ranker.ranks(self._validation, self._known_answers)
            self._validation_mrr.append(mean_reciprocal_rank(to_array(ranks)))
            report += f", validation MRR {self._validation_mrr[-1]:.1f}"
        log.info("%s", report)

    def run_final(self, embeddings: Embeddings, graph: KnowledgeGraph, alignment: AlignmentLosses = ()) -> None:
        """Train for an epoch on a graph with all facts."""
        report = self._train(embeddings, graph, alignment)
        self._final_epochs_done += 1
        log.info("%s", report)

    def figures(self) -> Figures:
        return {
            "losses": self._losses,
            "validation_facts": len(self._validation),
            "validation_mrr": self._validation_mrr,
        }

    def state(self, embeddings: Embeddings) -> EpochsState:
        return EpochsState(
            embeddings=embeddings.state(),
            losses=self._losses,
            validation_mrr=self._validation_mrr,
            final_epochs_done=self._final_epochs_done,
        )

    def restore(self, state: EpochsState, embeddings: Embeddings) -> None:
        embeddings.restore(state.embeddings)
        self._losses = list(state.losses)
        self._validation_mrr = list(state.validation_mrr)
        self._final_epochs_done = state.final_epochs_done

    def _train(self, embeddings: Embeddings, graph: KnowledgeGraph, alignment: AlignmentLosses) -> str:
        """Run one epoch, and return a line that reports it."""
        started = time.monotonic()
        title = f"Epoch {self.next_number}"
        loss = lead_epoch(embeddings, graph, alignment, title)
        require_finite(loss)
        self._losses.append(loss)
        if self._settings.averaging < 1 and len(self._losses) > self._parameters.unaveraged_epochs:
            for table in (embeddings.entities, embeddings.relations):
                table.average(self._settings.averaging)
        return f"{title}: {time.monotonic() - started:.1f} s, loss {loss:.3f}"


def has_levelled_off(curve: list[float], patience: int, min_gain: float) -> bool:
    """Say whether the last `patience` values have gained less than `min_gain` on the best before them."""
    return len(curve) > patience and max(curve[-patience:]) < max(curve[:-patience]) + min_gain


def require_finite(loss: float) -> None:
    if not math.isfinite(loss):
        raise KgalignError("training diverged; lower the learning_rate")
