"""A trained model: the tensors of a run, and the rankers that they make."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgalign.core.arrays import Sparse, cells, symmetric
from kgalign.core.errors import KgalignError
from kgalign.core.run import Run
from kgalign.learn.alignment import Aligner
from kgalign.learn.beliefs import Beliefs
from kgalign.learn.completion import Completer
from kgalign.learn.graph import column, graph_numbers
from kgalign.learn.jeans.translation import Translator
from kgalign.learn.joint.links import LinkRanker
from kgalign.learn.joint.reranker import Reranker
from kgalign.learn.joint.stored import rankers


@dataclass(frozen=True)
class Model:
    graphs: list[str]
    facts: Tensor
    completer: Completer
    aligners: Mapping[str, Aligner | LinkRanker]  # for "entity" and for "relation"
    spaces: Tensor  # (graphs,) labels; only graphs with the same one can be compared
    rejected: Sparse  # (entities, entities)

    def members(self, kind: str, graph: str) -> Tensor:
        """The rows of a graph's entities, or of its relations."""
        return (self.aligners[kind].graphs == self.graphs.index(graph)).nonzero()[:, 0]

    def confidences(self, task: str, scores: Tensor) -> Tensor:
        """The chance that a candidate with each score is right, or NaN where the method has none."""
        if task in self.aligners and isinstance(self.aligners[task], LinkRanker):
            return scores.clamp_min(0)
        if task not in self.aligners and isinstance(self.completer, Reranker):
            return scores.exp()
        return torch.full_like(scores, torch.nan)

    def unrejected(self, scores: Tensor, rows: Tensor, candidates: Tensor) -> Tensor:
        """The `scores` of entity links, changed in place to -inf for the rejected ones."""
        if self.rejected.nnz:
            scores[cells(self.rejected[rows.numpy()][:, candidates.numpy()])[:2]] = -torch.inf
        return scores

    def comparable(self, a: str, b: str) -> bool:
        return bool(self.spaces[self.graphs.index(a)] == self.spaces[self.graphs.index(b)])


def from_run(run: Run) -> Model:
    stored = {name: torch.from_numpy(array) for name, array in run.tensors.items()}
    # A NaN compares false with everything, and would rank first.
    if not all(np.isfinite(array).all() for array in run.tensors.values()):
        raise KgalignError(f"the run {run.manifest.id} holds numbers that are not finite; train again")
    tables = {"entity": run.entities, "relation": run.relations}
    graphs = {kind: graph_numbers(table, run.entities) for kind, table in tables.items()}
    aligners: Mapping[str, Aligner | LinkRanker]
    if run.manifest.settings.method == "joint":
        completer, aligners = rankers(run, graphs["entity"], graphs["relation"])
    else:
        kind_of_completer = Translator if run.manifest.settings.method == "jeans" else Completer
        completer = kind_of_completer(stored["entity_vectors"], stored["relation_vectors"], graphs["entity"])
        aligners = {
            kind: _aligner(kind, stored, graphs[kind], column(table, "canon")) for kind, table in tables.items()
        }
    names = sorted(run.entities["graph"].unique())
    rejected = symmetric(run.rejected[:, 0], run.rejected[:, 1], 1, len(run.entities))
    return Model(names, torch.tensor(run.facts), completer, aligners, stored["spaces"], rejected)


def _aligner(kind: str, stored: Mapping[str, Tensor], graphs: Tensor, classes: Tensor) -> Aligner:
    bonuses = Beliefs(stored[f"{kind}_matches"], stored[f"{kind}_bonuses"]) if f"{kind}_matches" in stored else None
    return Aligner(stored[f"{kind}_profiles"], graphs, classes, stored[f"{kind}_best"], bonuses)
