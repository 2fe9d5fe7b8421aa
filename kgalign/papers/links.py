"""Pairs of rows with a strength: links of entities or words, or beliefs that two relations are the same."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from kgalign.compute.tensors import to_array
from kgalign.store.state import State


class LinksState(State):
    pairs: np.ndarray
    strengths: np.ndarray


class Links(NamedTuple):
    pairs: Tensor
    """Two rows of different graphs, shape (n, 2)."""
    strengths: Tensor
    """How sure each link is, shape (n,). A link that was given has 1."""

    @classmethod
    def given(cls, pairs: Tensor) -> Self:
        return cls(pairs, torch.ones(len(pairs), device=pairs.device))

    @classmethod
    def none(cls, device: torch.device) -> Self:
        return cls.given(torch.empty(0, 2, dtype=torch.long, device=device))

    @classmethod
    def from_state(cls, state: LinksState, device: torch.device) -> Self:
        return cls(torch.tensor(state.pairs, device=device), torch.tensor(state.strengths, device=device))

    def state(self) -> LinksState:
        return LinksState(pairs=to_array(self.pairs), strengths=to_array(self.strengths))

    def plus(self, others: "Links") -> "Links":
        return Links(torch.cat([self.pairs, others.pairs]), torch.cat([self.strengths, others.strengths]))

    def where(self, kept: Tensor) -> "Links":
        """Return the links that a mask or a list of positions picks."""
        return Links(self.pairs[kept], self.strengths[kept])

    def both_ways(self) -> "Links":
        """Return these links, followed by each of them with its ends swapped."""
        return self.plus(Links(self.pairs.flip(1), self.strengths))
