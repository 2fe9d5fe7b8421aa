"""A trained model: the tensors of a run, and the rankers that they make."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgalign.core.errors import KgalignError
from kgalign.core.run import Run
from kgalign.learn.alignment import Aligner, entity_profiles, relation_profiles
from kgalign.learn.completion import Completer
from kgalign.learn.embeddings import Embeddings
from kgalign.learn.graph import Tensors, column, graph_numbers


@dataclass(frozen=True)
class Model:
    graphs: list[str]
    facts: Tensor
    completer: Completer
    aligners: dict[str, Aligner]  # for "entity" and for "relation"
    spaces: Tensor  # (graphs,) labels; only graphs with the same one can be compared

    def members(self, kind: str, graph: str) -> Tensor:
        """The rows of a graph's entities, or of its relations."""
        return (self.aligners[kind].graphs == self.graphs.index(graph)).nonzero()[:, 0]

    def comparable(self, a: str, b: str) -> bool:
        return bool(self.spaces[self.graphs.index(a)] == self.spaces[self.graphs.index(b)])


def to_tensors(embeddings: Embeddings, known: Tensors, names: Tensor | None, spaces: Tensor) -> dict[str, np.ndarray]:
    """What a run stores."""
    entities, relations = embeddings.entity_vectors(), embeddings.relation_vectors()
    stored = {"entity_vectors": entities, "relation_vectors": relations, "spaces": spaces}
    for kind, profiles, graphs, classes in (
        (
            "entity",
            entity_profiles(entities, names, known.facts, embeddings.graph.entity_class),
            known.entity_graph,
            known.entity_class,
        ),
        ("relation", relation_profiles(relations, entities, known.facts), known.relation_graph, known.relation_class),
    ):
        stored[f"{kind}_profiles"] = profiles
        stored[f"{kind}_best"] = Aligner.fit(profiles, graphs, classes, len(spaces)).best
    return {name: tensor.cpu().numpy() for name, tensor in stored.items()}


def from_run(run: Run) -> Model:
    stored = {name: torch.from_numpy(array) for name, array in run.tensors.items()}
    # A NaN compares false with everything, and would rank first.
    if not all(np.isfinite(array).all() for array in run.tensors.values()):
        raise KgalignError(f"the run {run.manifest.id} holds numbers that are not finite; train again")
    aligners = {
        kind: Aligner(
            stored[f"{kind}_profiles"],
            graph_numbers(table, run.entities),
            column(table, "canon"),
            stored[f"{kind}_best"],
        )
        for kind, table in (("entity", run.entities), ("relation", run.relations))
    }
    completer = Completer(stored["entity_vectors"], stored["relation_vectors"], aligners["entity"].graphs)
    return Model(sorted(run.entities["graph"].unique()), torch.tensor(run.facts), completer, aligners, stored["spaces"])
