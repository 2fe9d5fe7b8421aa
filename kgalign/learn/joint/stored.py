"""What a joint run keeps, and the rankers that it makes."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from kgalign.core.agreement import FAINT
from kgalign.core.arrays import Sparse, cells, symmetric
from kgalign.core.dataset import Rows
from kgalign.core.literals import plain
from kgalign.core.run import Run
from kgalign.learn.alignment import entity_profiles, relation_profiles
from kgalign.learn.completion import Completer
from kgalign.learn.graph import column
from kgalign.learn.joint import texts
from kgalign.learn.joint.context import Context
from kgalign.learn.joint.judge import Judge
from kgalign.learn.joint.links import LinkRanker
from kgalign.learn.joint.network import Network, Overlay
from kgalign.learn.joint.reranker import Reranker
from kgalign.learn.joint.rules import Rules


@dataclass(frozen=True)
class Findings:
    entity_links: Sparse  # confidences
    relation_links: Sparse
    entity_classes: Rows  # of the merged graph
    relation_classes: Rows
    entity_vectors: Tensor
    relation_vectors: Tensor
    name_vectors: Tensor | None

    def to_tensors(self) -> dict[str, np.ndarray]:
        stored = {"entity_classes": self.entity_classes, "relation_classes": self.relation_classes}
        tensors = {"entity_vectors": self.entity_vectors.numpy(), "relation_vectors": self.relation_vectors.numpy()}
        if self.name_vectors is not None:
            tensors["name_vectors"] = self.name_vectors.half().numpy()
        for kind, links in (("entity", self.entity_links), ("relation", self.relation_links)):
            x, y, confidence = cells(links)
            tensors[f"{kind}_links"] = np.column_stack([x, y])[x < y].astype(np.int32)
            tensors[f"{kind}_confidences"] = confidence[x < y]
        return stored | tensors

    @classmethod
    def from_tensors(cls, stored: dict[str, np.ndarray]) -> "Findings":
        def links(kind: str) -> Sparse:
            x, y = stored[f"{kind}_links"].T
            return symmetric(x, y, stored[f"{kind}_confidences"], len(stored[f"{kind}_classes"]))

        return cls(
            links("entity"),
            links("relation"),
            stored["entity_classes"],
            stored["relation_classes"],
            torch.from_numpy(stored["entity_vectors"]),
            torch.from_numpy(stored["relation_vectors"]),
            torch.from_numpy(stored["name_vectors"]).float() if "name_vectors" in stored else None,
        )

    def rules(self, network: Network) -> Rules:
        return Rules(Overlay(network, self.entity_links.multiply(self.entity_links > FAINT)))

    def reranker(self, network: Network, spelling: Sparse | None, judge: Judge | None) -> Reranker:
        base = Completer(self.entity_vectors, self.relation_vectors, torch.from_numpy(network.graphs))
        context = Context(network, self.entity_classes, self.relation_classes, spelling, self.name_vectors)
        return Reranker(base, self.rules(network), context, judge)


def rankers(run: Run, graphs: Tensor, relation_graphs: Tensor) -> tuple[Completer, dict[str, LinkRanker]]:
    found, facts = Findings.from_tensors(run.tensors), torch.tensor(run.facts)
    entities, relations = found.entity_vectors, found.relation_vectors
    completer = Completer(entities, relations, graphs)
    if features := run.manifest.figures["reranker_features"]:
        network = Network(run.facts, graphs.numpy(), relation_graphs.numpy())
        spelling = texts.spelling(list(map(plain, run.entities["name"].tolist()))) if "spelling" in features else None
        completer = found.reranker(network, spelling, Judge.from_tensors(features, run.tensors))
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
