"""A trained model: the tensors of a run, and the rankers that they make."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.ranker import FactRanker
from kgalign.complete.reranker import Reranker
from kgalign.compute.graph import column, graph_numbers
from kgalign.data.arrays import Sparse, nonzeros, symmetric_matrix
from kgalign.data.errors import KgalignError
from kgalign.match.adjacency import Adjacency
from kgalign.match.scorer import Scorer
from kgalign.papers.alignkgc.beliefs import Beliefs
from kgalign.papers.alignment import Aligner, entity_profiles, relation_profiles
from kgalign.papers.jeans.translation import Translator
from kgalign.results.link_ranker import LinkRanker
from kgalign.store.run import Run
from kgalign.training.findings import Findings


@dataclass(frozen=True)
class Model:
    graphs: list[str]
    facts: Tensor
    completer: FactRanker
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
            scores[nonzeros(self.rejected[rows.numpy()][:, candidates.numpy()])[:2]] = -torch.inf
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
        kind_of_completer = Translator if run.manifest.settings.method == "jeans" else FactRanker
        completer = kind_of_completer(stored["entity_vectors"], stored["relation_vectors"], graphs["entity"])
        aligners = {
            kind: _aligner(kind, stored, graphs[kind], column(table, "canon")) for kind, table in tables.items()
        }
    names = sorted(run.entities["graph"].unique())
    rejected = symmetric_matrix(run.rejected[:, 0], run.rejected[:, 1], 1, len(run.entities))
    return Model(names, torch.tensor(run.facts), completer, aligners, stored["spaces"], rejected)


def _aligner(kind: str, stored: Mapping[str, Tensor], graphs: Tensor, classes: Tensor) -> Aligner:
    bonuses = Beliefs(stored[f"{kind}_matches"], stored[f"{kind}_bonuses"]) if f"{kind}_matches" in stored else None
    return Aligner(stored[f"{kind}_profiles"], graphs, classes, stored[f"{kind}_best"], bonuses)


def rankers(run: Run, graphs: Tensor, relation_graphs: Tensor) -> tuple[FactRanker, dict[str, LinkRanker]]:
    found, facts = Findings.from_tensors(run.tensors), torch.tensor(run.facts)
    entities, relations = found.entity_vectors, found.relation_vectors
    completer = FactRanker(entities, relations, graphs)
    if features := run.manifest.figures["reranker_features"]:
        network = Adjacency(run.facts, graphs.numpy(), relation_graphs.numpy())
        weights = {name: run.tensors[f"judge_{name}"] for name in ("linear", "inner", "outer")}
        names = run.entities["name"] if "spelling" in features else None
        completer = found.reranker(network, names, Scorer(features=features, **weights), run.manifest.settings)
    of_entities = partial(entity_profiles, entities, found.name_vectors, facts, torch.from_numpy(found.entity_classes))
    of_relations = partial(relation_profiles, relations, entities, facts)
    return completer, {
        "entity": LinkRanker(
            found.entity_links, cache(of_entities), graphs, column(run.entities, "canon"), run.rejected
        ),
        "relation": LinkRanker(
            found.relation_links, cache(of_relations), relation_graphs, column(run.relations, "canon")
        ),
    }
