"""Passing between tensors, on any device, and the NumPy arrays of `kgalign.data`."""

import numpy as np
import torch
from torch import Tensor

from kgalign.data.arrays import group_ranks, sorted_join


def to_array(tensor: Tensor) -> np.ndarray:
    """Return the tensor as an array, which shares its memory if it is on the CPU."""
    return tensor.detach().cpu().numpy()


def load_into(tensor: Tensor, array: np.ndarray) -> None:
    """Overwrite a tensor's values in place."""
    tensor.detach().copy_(torch.from_numpy(array))


def equal_positions(wanted: Tensor, ordered: Tensor) -> tuple[Tensor, Tensor]:
    """Return the `sorted_join` of two tensors: the positions in each of every pair of equal numbers."""
    in_wanted, in_ordered = sorted_join(to_array(wanted), to_array(ordered))
    return torch.from_numpy(in_wanted).to(wanted.device), torch.from_numpy(in_ordered).to(wanted.device)


def is_best_of_group(groups: Tensor, scores: Tensor) -> Tensor:
    """Return whether each score is the highest of its group, shape (n,). Of equal scores, only the first is."""
    _, numbers = np.unique(to_array(groups), return_inverse=True)
    return torch.from_numpy(group_ranks(numbers, to_array(scores)) == 0).to(groups.device)
