"""Beliefs that relations of two graphs are the same, and the silver alignments that AlignKGC draws from them."""

from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from kgalign.compute.graph import column
from kgalign.compute.search import best_of_group

JACCARD_THRESHOLD = 0.01


class Beliefs(NamedTuple):
    pairs: Tensor  # (n, 2) relations of different graphs
    strengths: Tensor  # (n,) between 0 and 1

    def where(self, kept: Tensor) -> "Beliefs":
        return Beliefs(self.pairs[kept], self.strengths[kept])


def stored(overlaps: pd.DataFrame, measure: str, device: torch.device) -> Beliefs:
    """One of the measures that Cypher computed, with each pair once."""
    once = overlaps[overlaps["left"] < overlaps["right"]]
    pairs = torch.stack([column(once, "left"), column(once, "right")], 1)
    return Beliefs(pairs.to(device), column(once, measure).float().to(device))


def equivalence(shared: Tensor, left_size: Tensor, right_size: Tensor) -> Tensor:
    """Belief that two relations imply each other (eq. 9)."""
    return shared / torch.maximum(left_size, right_size)


def above_threshold(beliefs: Beliefs) -> Beliefs:
    """The silver alignments of eq. 5."""
    return beliefs.where(beliefs.strengths > JACCARD_THRESHOLD)


def best_partners(beliefs: Beliefs, graphs: Tensor) -> Beliefs:
    """The silver alignments of eq. 10 and 15: each is the other's best partner in its graph."""
    own, other = torch.cat([beliefs.pairs, beliefs.pairs.flip(1)]).T
    best = best_of_group(own * len(graphs) + graphs[other], beliefs.strengths.repeat(2))
    return beliefs.where(best.view(2, -1).all(0))
