"""The training loop: epochs until a validation slice stops improving, then two more with the slice put back."""

import math
import time
from collections.abc import Sequence
from functools import partial

from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.ranker import FactRanker, KnownAnswers
from kgalign.complete.table import Pull, Table
from kgalign.compute import distributed as team
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.data.settings import Settings

Terms = Sequence[tuple[Table, Pull]]

SLICE_SHARE, SLICE_MOST = 0.1, 3000
MIN_GAIN = 0.2  # points of MRR
MIN_EPOCHS = 6  # the vectors start near zero, and the first epochs can look like a plateau
FINAL_EPOCHS = 2


class Epochs:
    """A run's epochs, and the MRR of the `validation` facts after those that decide when to stop."""

    def __init__(self, validation: Tensor, true: Tensor) -> None:
        """No other of the `true` facts counts against one."""
        self.validation, self.answers, self.losses, self.curve = (
            validation,
            KnownAnswers(true),
            list[float](),
            list[float](),
        )

    def run(self, embeddings: Embeddings, facts: Tensor, terms: Terms = (), validated: bool = False) -> None:
        if not len(facts):
            return
        start, title = time.monotonic(), f"Epoch {len(self.losses) + 1}"
        self.losses.append(team.together(partial(embeddings.epoch, facts, terms, title)))
        if not math.isfinite(self.losses[-1]):
            raise KgalignError("training diverged; lower the learning_rate")
        line = f"{title}: {time.monotonic() - start:.1f} s, loss {self.losses[-1]:.3f}"
        if validated and len(self.validation):
            vectors = embeddings.entity_vectors(), embeddings.relation_vectors()
            ranks = FactRanker(*vectors, embeddings.graph.entity_graph).ranks(self.validation, self.answers)
            self.curve.append(100 * float(ranks.reciprocal().mean()))
            line += f", validation MRR {self.curve[-1]:.1f}"
        log.info("%s", line)

    def are_enough(self, settings: Settings) -> bool:
        if not len(self.validation):
            return len(self.losses) >= MIN_EPOCHS
        level = len(self.losses) >= MIN_EPOCHS and has_levelled(self.curve, settings.patience)
        return level or len(self.losses) >= settings.max_epochs

    def figures(self) -> Figures:
        return {"losses": self.losses, "validation_facts": len(self.validation), "validation_mrr": self.curve}


def has_levelled(curve: list[float], patience: int) -> bool:
    """Whether the last `patience` epochs gained next to nothing on the best before them."""
    return len(curve) > patience and max(curve[-patience:]) < max(curve[:-patience]) + MIN_GAIN
