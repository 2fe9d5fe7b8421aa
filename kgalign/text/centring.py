"""Removing from a text model's vectors what all names of a graph share, such as their language."""

import torch
from torch import Tensor
from torch.nn.functional import normalize


def graph_means(vectors: Tensor, graphs: Tensor, graph_count: int, prior_names: float) -> Tensor:
    """Return the mean vector of each graph's names, shape (graphs, d). A row of zeros stands for no name.

    Each mean is shrunk as if `prior_names` zero vectors had gone into it too.
    """
    is_named = vectors.any(1)
    members = [(graphs == graph) & is_named for graph in range(graph_count)]
    return torch.stack([vectors[rows].float().sum(0) / (rows.sum() + prior_names) for rows in members])


def centred(vectors: Tensor, graphs: Tensor, means: Tensor) -> Tensor:
    """Return unit vectors less their graph's mean, in the precision of `vectors`. Rows of zeros stay."""
    is_named = vectors.any(1)
    result = torch.zeros_like(vectors)
    for graph, mean in enumerate(means):
        rows = (graphs == graph) & is_named
        result[rows] = normalize(vectors[rows].float() - mean).to(vectors.dtype)
    return result
