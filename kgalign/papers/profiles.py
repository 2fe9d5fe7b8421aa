"""Profiles: a row for each entity or relation, such that the dot product of two rows is their similarity."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from kgalign.papers.links import Links


def entity_profiles(vectors: Tensor, names: Tensor | None, facts: Tensor, clusters: Tensor) -> Tensor:
    """Return rows whose dot product is the mean of the embeddings' cosine and the names'.

    The embedding of a cluster with no facts was never trained, and counts as zero.
    """
    has_facts = torch.isin(clusters, clusters[facts[:, ::2]])
    embeddings = normalize(vectors) * has_facts[:, None]
    return _concatenated([embeddings] if names is None else [embeddings, names])


def relation_profiles(vectors: Tensor, entities: Tensor, facts: Tensor) -> Tensor:
    """Return [r, mean subject, mean object], as in AlignKGC's section 5.3. A relation with no facts has zeros."""
    subjects, relations, objects = facts[facts[:, 1].argsort(stable=True)].T
    sizes = torch.bincount(relations, minlength=len(vectors))
    starts = sizes.cumsum(0) - sizes
    units = normalize(entities)
    mean_subjects = normalize(embedding_bag(subjects, units, starts, mode="sum"))
    mean_objects = normalize(embedding_bag(objects, units, starts, mode="sum"))
    return _concatenated([normalize(vectors) * (sizes > 0)[:, None], mean_subjects, mean_objects])


def adapted_names(names: Tensor, silver: Links) -> Tensor:
    """Return unit vectors of the relations' names in which the silver pairs are closer (AlignKGC's eq. 18).

    The directions in which the pairs differ are shrunk. Minimising the equation itself would map all names to a point.
    """
    names = names.float()
    x, y = names[silver.pairs].unbind(1)
    weights = silver.strengths.sqrt() * (x.any(1) & y.any(1))
    gaps = (x - y) * weights[:, None]
    variances, directions = torch.linalg.eigh(gaps.T @ gaps)
    return normalize(names @ directions * (1 + variances).rsqrt())


def _concatenated(parts: list[Tensor]) -> Tensor:
    """Return rows in half precision whose dot product is the mean of the parts' dot products."""
    return torch.cat([(part / len(parts) ** 0.5).half() for part in parts], 1)
