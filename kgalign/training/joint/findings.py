"""What a joint run has found, and the names of the tensors under which it stores that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgalign.data.arrays import Sparse
from kgalign.data.dataset import Rows
from kgalign.store.state import Arrays
from kgalign.training.joint.stored_links import links_from_tensors, links_to_tensors

# Stored runs fix these names. "classes" are clusters.
ENTITY_CLUSTERS = "entity_classes"
RELATION_CLUSTERS = "relation_classes"


@dataclass(frozen=True)
class Findings:
    """These are the links and the vectors of the entities, from which facts are predicted. All are on the CPU."""

    entity_links: Sparse
    """The confidence that two entities are the same, shape (entities, entities)."""
    entity_clusters: Rows
    """Each entity's cluster in the merged graph."""
    relation_clusters: Rows
    entity_vectors: Tensor
    """ComplEx's vector of each entity, shape (entities, 2d)."""
    relation_vectors: Tensor
    """ComplEx's two vectors of each relation, shape (relations, 4d)."""
    name_vectors: Tensor | None
    """The text model's reduced vector of each entity's name, if a text model was used."""

    def shared_with(self, representatives: Rows) -> Self:
        """Return the findings in which each entity has the cluster and the vectors of its representative."""
        if (representatives == np.arange(len(representatives))).all():
            return self
        return replace(
            self,
            entity_clusters=np.unique(self.entity_clusters[representatives], return_inverse=True)[1],
            entity_vectors=self.entity_vectors[representatives],
            name_vectors=None if self.name_vectors is None else self.name_vectors[representatives],
        )

    def to_tensors(self) -> Arrays:
        tensors = links_to_tensors("entity", self.entity_links) | {
            ENTITY_CLUSTERS: self.entity_clusters,
            RELATION_CLUSTERS: self.relation_clusters,
            "entity_vectors": self.entity_vectors.numpy(),
            "relation_vectors": self.relation_vectors.numpy(),
        }
        if self.name_vectors is not None:
            tensors["name_vectors"] = self.name_vectors.half().numpy()
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Arrays) -> Self:
        return cls(
            links_from_tensors("entity", tensors, len(tensors[ENTITY_CLUSTERS])),
            tensors[ENTITY_CLUSTERS],
            tensors[RELATION_CLUSTERS],
            torch.from_numpy(tensors["entity_vectors"]),
            torch.from_numpy(tensors["relation_vectors"]),
            torch.from_numpy(tensors["name_vectors"]).float() if "name_vectors" in tensors else None,
        )
