"""JEANS's losses. Each is a softmax over the answer and a sample of negatives from the answer's own graph."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from kgalign.compute.hardware import product_dtype
from kgalign.papers.jeans.layers import MIN_SQUARED_LENGTH


def translational_scores(squared_distances: Tensor, inverse_temperature: float) -> Tensor:
    """Return the scores b − ‖h + r − t‖ of the paper's KG embedding model, without b, which cancels in a softmax."""
    return -inverse_temperature * squared_distances.clamp_min(MIN_SQUARED_LENGTH).sqrt()


def squared_distances_to_units(queries: Tensor, products: Tensor) -> Tensor:
    """Return the squared distances (n, m) of `queries` (n, d) to m unit vectors, given their dot `products` (n, m)."""
    return queries.square().sum(1, keepdim=True) + 1 - 2 * products


def fact_loss(
    queries: Tensor, answers: Tensor, negatives: Tensor, is_answer: Tensor, inverse_temperature: float
) -> Tensor:
    """Return the loss of the paper's KG embedding model, summed over `queries` (n, d), which are h + r or t − r.

    `answers` (n, d) and `negatives` (k, d) are unit vectors. `is_answer` (n, k) marks a negative that is the answer.
    """
    to_answers = (queries - answers).square().sum(1, keepdim=True)
    to_negatives = squared_distances_to_units(queries, _products(queries, negatives))
    answer_scores = translational_scores(to_answers, inverse_temperature)
    negative_scores = translational_scores(to_negatives, inverse_temperature)
    return _cross_entropy(answer_scores, negative_scores, is_answer)


def link_loss(
    queries: Tensor, partners: Tensor, negatives: Tensor, is_answer: Tensor, inverse_temperature: float
) -> Tensor:
    """Return the loss of each of `queries` (n, d) picking its partner. The shapes are those of `fact_loss`.

    The paper has no such loss. It shapes two graphs' spaces alike, without which no rotation would fit them.
    """
    queries = inverse_temperature * queries
    return _cross_entropy((queries * partners).sum(1, keepdim=True), _products(queries, negatives), is_answer)


def skip_gram_loss(
    centres: Tensor, mean_contexts: Tensor, negatives: Tensor, weights: Tensor, inverse_temperature: float
) -> Tensor:
    """Return the loss of the paper's text embedding model, as a weighted sum over `centres` (n, d).

    `mean_contexts` (n, d) holds the mean of each centre's context vectors, which scores all its pairs at once.
    """
    centres = inverse_temperature * centres
    return weights @ (_products(centres, negatives).logsumexp(1) - (centres * mean_contexts).sum(1))


def _products(left: Tensor, right: Tensor) -> Tensor:
    dtype = product_dtype(left.device)
    return (left.to(dtype) @ right.to(dtype).T).float()


def _cross_entropy(answer_scores: Tensor, negative_scores: Tensor, is_answer: Tensor) -> Tensor:
    negative_scores = negative_scores.masked_fill(is_answer, torch.finfo(negative_scores.dtype).min)
    return softplus(negative_scores.logsumexp(1, keepdim=True) - answer_scores).sum()
