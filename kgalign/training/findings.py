"""What a joint run keeps, and the rankers that it makes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.context import Context
from kgalign.complete.ranker import FactRanker
from kgalign.complete.reranker import Reranker
from kgalign.complete.rules import Rules
from kgalign.data.arrays import Sparse, nonzeros, symmetric_matrix
from kgalign.data.dataset import Rows
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.overlap import FactOverlap
from kgalign.match.scorer import Scorer
from kgalign.text.ngrams import spelling_vectors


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
            x, y, confidence = nonzeros(links)
            tensors[f"{kind}_links"] = np.column_stack([x, y])[x < y].astype(np.int32)
            tensors[f"{kind}_confidences"] = confidence[x < y]
        return stored | tensors

    @classmethod
    def from_tensors(cls, stored: dict[str, np.ndarray]) -> "Findings":
        def links(kind: str) -> Sparse:
            x, y = stored[f"{kind}_links"].T
            return symmetric_matrix(x, y, stored[f"{kind}_confidences"], len(stored[f"{kind}_classes"]))

        return cls(
            links("entity"),
            links("relation"),
            stored["entity_classes"],
            stored["relation_classes"],
            torch.from_numpy(stored["entity_vectors"]),
            torch.from_numpy(stored["relation_vectors"]),
            torch.from_numpy(stored["name_vectors"]).float() if "name_vectors" in stored else None,
        )

    def rules(self, adjacency: Adjacency, settings: Settings) -> Rules:
        links = self.entity_links.multiply(self.entity_links > settings.matching.min_link_evidence)
        return Rules(FactOverlap(adjacency, links, settings.matching.neighbours))

    def reranker(
        self, adjacency: Adjacency, names: pd.Series | None, scorer: Scorer | None, settings: Settings
    ) -> Reranker:
        base = FactRanker(self.entity_vectors, self.relation_vectors, torch.from_numpy(adjacency.graphs))
        spelling = spelling_vectors(names.tolist()) if names is not None and (names != "").any() else None
        context = Context(adjacency, self.entity_classes, self.relation_classes, spelling, self.name_vectors)
        return Reranker(base, self.rules(adjacency, settings), context, settings.completion, scorer)
