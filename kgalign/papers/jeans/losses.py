"""JEANS's losses. Each is a softmax over a sample of rivals from the answer's own graph."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from kgalign.compute.hardware import product_dtype

FACT_SHARPNESS, LINK_SHARPNESS, TEXT_SHARPNESS = 10, 10, 4


def translational(queries: Tensor, answers: Tensor, rivals: Tensor, clashes: Tensor) -> Tensor:
    """The softmax over b − ‖h + r − t‖, in which b cancels, summed over `queries` h + r or t − r.

    `answers` and `rivals` are unit vectors, and `clashes` (queries, rivals) marks a rival that is the answer.
    """
    right = (queries - answers).square().sum(1, keepdim=True)
    wrong = queries.square().sum(1, keepdim=True) + 1 - 2 * _products(queries, rivals)
    right, wrong = (-FACT_SHARPNESS * squares.clamp_min(1e-4).sqrt() for squares in (right, wrong))
    return _softmax_loss(right, wrong, clashes)


def linked(queries: Tensor, partners: Tensor, rivals: Tensor, clashes: Tensor) -> Tensor:
    """Each query picks its partner. This shapes two graphs' spaces alike, without which no rotation would fit them."""
    queries = LINK_SHARPNESS * queries
    return _softmax_loss((queries * partners).sum(1, keepdim=True), _products(queries, rivals), clashes)


def skip_gram(centres: Tensor, contexts: Tensor, rivals: Tensor, weights: Tensor) -> Tensor:
    """`contexts` holds the mean of each centre's context vectors, which scores all its pairs at once."""
    centres = TEXT_SHARPNESS * centres
    return weights @ (_products(centres, rivals).logsumexp(1) - (centres * contexts).sum(1))


def _products(left: Tensor, right: Tensor) -> Tensor:
    dtype = product_dtype(left.device)
    return (left.to(dtype) @ right.to(dtype).T).float()


def _softmax_loss(right: Tensor, wrong: Tensor, clashes: Tensor) -> Tensor:
    least = torch.finfo(wrong.dtype).min
    return softplus(wrong.masked_fill(clashes, least).logsumexp(1, keepdim=True) - right).sum()
