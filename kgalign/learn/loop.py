"""The training loop: epochs until a validation slice stops improving, then two more with the slice put back."""

import math
import time
from collections.abc import Callable, Sequence

from torch import Tensor

from kgalign.core.errors import KgalignError
from kgalign.core.progress import log
from kgalign.core.results import Figures
from kgalign.learn.completion import Answers, Completer
from kgalign.learn.embeddings import Embeddings
from kgalign.learn.table import Pull, Table

Terms = Sequence[tuple[Table, Pull]]

SLICE_SHARE, SLICE_MOST = 0.1, 3000
MIN_GAIN = 0.2  # points of MRR
MIN_EPOCHS = 6  # the vectors start near zero, and the first epochs can look like a plateau
FINAL_EPOCHS = 2


class Epochs:
    """A run's epochs. `terms` gives the alignment losses of each, by its number."""

    def __init__(self, terms: Callable[[int], Terms] = lambda epoch: []) -> None:
        self.terms, self.losses, self.curve, self.validated = terms, list[float](), list[float](), 0

    def run(self, embeddings: Embeddings, facts: Tensor, validate: Callable[[], float] | None = None) -> None:
        if not len(facts):
            return
        start, title = time.monotonic(), f"Epoch {len(self.losses) + 1}"
        self.losses.append(embeddings.epoch(facts, self.terms(len(self.losses) + 1), title))
        if not math.isfinite(self.losses[-1]):
            raise KgalignError("training diverged; lower the learning_rate")
        line = f"{title}: {time.monotonic() - start:.1f} s, loss {self.losses[-1]:.3f}"
        if validate:
            self.curve.append(validate())
            line += f", validation MRR {self.curve[-1]:.1f}"
        log.info("%s", line)

    def until_level(self, embeddings: Embeddings, facts: Tensor, validation: Tensor, true: Tensor) -> None:
        """Train on `facts` until the MRR of `validation` levels off. No other of the `true` facts counts against it."""
        settings, answers, self.validated = embeddings.settings, Answers(true), len(validation)

        def validate() -> float:
            vectors = embeddings.entity_vectors(), embeddings.relation_vectors()
            ranks = Completer(*vectors, embeddings.graph.entity_graph).ranks(validation, answers)
            return 100 * float(ranks.reciprocal().mean())

        for _ in range((settings.max_epochs if len(validation) else MIN_EPOCHS) - len(self.losses)):
            self.run(embeddings, facts, validate if len(validation) else None)
            if len(self.losses) >= MIN_EPOCHS and has_levelled(self.curve, settings.patience):
                break

    def figures(self) -> Figures:
        return {"losses": self.losses, "validation_facts": self.validated, "validation_mrr": self.curve}


def fit(embeddings: Embeddings, terms: Callable[[int], Terms]) -> Figures:
    """Train `embeddings` on all their graph's facts. Returns the run's figures."""
    facts, epochs = embeddings.graph.facts[embeddings.shuffled(len(embeddings.graph.facts))], Epochs(terms)
    size = min(SLICE_MOST, int(SLICE_SHARE * len(facts)))
    epochs.until_level(embeddings, facts[size:], facts[:size], facts)
    for _ in range(FINAL_EPOCHS):
        epochs.run(embeddings, facts)
    return epochs.figures()


def has_levelled(curve: list[float], patience: int) -> bool:
    """Whether the last `patience` epochs gained next to nothing on the best before them."""
    return len(curve) > patience and max(curve[-patience:]) < max(curve[:-patience]) + MIN_GAIN
