"""Beliefs that relations of two graphs are the same, and the silver alignments that AlignKGC draws from them."""

import pandas as pd
import torch
from torch import Tensor

from kgalign.compute.tensors import is_best_of_group
from kgalign.papers.links import Links


def hard_beliefs(overlaps: pd.DataFrame, measure: str, device: torch.device) -> Links:
    """Return one of the overlaps that Cypher computed, "jaccard" (eq. 4) or "equivalence" (eq. 9), each pair once."""
    once = overlaps[overlaps["left"] < overlaps["right"]]
    pairs = torch.tensor(once[["left", "right"]].to_numpy(), device=device).contiguous()
    return Links(pairs, torch.tensor(once[measure].to_numpy(), dtype=torch.float32, device=device))


def equivalence(shared: Tensor, left_sizes: Tensor, right_sizes: Tensor) -> Tensor:
    """Return the belief that two relations imply each other (eq. 9)."""
    return shared / torch.maximum(left_sizes, right_sizes)


def above_threshold(beliefs: Links, threshold: float) -> Links:
    """Return the silver alignments of eq. 5."""
    return beliefs.where(beliefs.strengths > threshold)


def best_partners(beliefs: Links, graphs: Tensor) -> Links:
    """Return the silver alignments of eq. 10 and 15, in which each relation is the other's best in its graph."""
    pairs, strengths = beliefs.both_ways()
    is_best = is_best_of_group(pairs[:, 0] * len(graphs) + graphs[pairs[:, 1]], strengths)
    return beliefs.where(is_best.view(2, -1).all(0))
