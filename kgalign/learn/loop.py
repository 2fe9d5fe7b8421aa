"""The training loop: epochs until a validation slice stops improving, then one more with the slice put back."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from kgalign.core.errors import KgalignError
from kgalign.core.progress import log
from kgalign.learn.completion import Answers, Completer
from kgalign.learn.embeddings import Embeddings
from kgalign.learn.table import Pull, Table

Terms = Sequence[tuple[Table, Pull]]

SLICE_SHARE, SLICE_MOST = 0.1, 3000
MIN_GAIN = 0.2  # points of MRR
MIN_EPOCHS = 6  # the vectors start near zero, and the first epochs can look like a plateau
FINAL_EPOCHS = 2


def fit(embeddings: Embeddings, terms: Callable[[int], Terms]) -> dict[str, Any]:
    """Train `embeddings` with the alignment losses that `terms` gives for each epoch. Returns the run's figures."""
    settings, graph = embeddings.settings, embeddings.graph
    facts = graph.facts[embeddings.shuffled(len(graph.facts))]
    size = min(SLICE_MOST, int(SLICE_SHARE * len(facts)))
    validation, rest, true = facts[:size], facts[size:], Answers(facts)
    losses: list[float] = []

    def run_epoch(facts: torch.Tensor) -> str:
        start, title = time.monotonic(), f"Epoch {len(losses) + 1}"
        losses.append(embeddings.epoch(facts, terms(len(losses) + 1), title))
        if not math.isfinite(losses[-1]):
            raise KgalignError("training diverged; lower the learning_rate")
        return f"{title}: {time.monotonic() - start:.1f} s, loss {losses[-1]:.3f}"

    curve: list[float] = []
    while len(curve) < (settings.max_epochs if size else MIN_EPOCHS) and not has_levelled(curve, settings.patience):
        line = run_epoch(rest)
        completer = Completer(embeddings.entity_vectors(), embeddings.relation_vectors(), graph.entity_graph)
        curve.append(100 * float(completer.ranks(validation, true).reciprocal().sum()) / max(size, 1))
        log.info("%s, validation MRR %.1f", line, curve[-1])
    for _ in range(FINAL_EPOCHS):
        log.info("%s, on all facts", run_epoch(facts))
    return {"losses": losses, "validation_facts": size, "validation_mrr": curve if size else []}


def has_levelled(curve: list[float], patience: int) -> bool:
    """Whether the last `patience` epochs gained next to nothing on the best before them."""
    return len(curve) >= max(MIN_EPOCHS, patience + 1) and max(curve[-patience:]) < max(curve[:-patience]) + MIN_GAIN
