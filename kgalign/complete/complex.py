"""ComplEx with reciprocal relations, and its loss.

A vector holds its real parts, then its imaginary parts. A relation's row holds two vectors: the first asks for the
object, and the second for the subject.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

NO_NEGATIVE = -1


class Batch(NamedTuple):
    """The vectors of n facts, each of which gives two queries, and of the k negatives that they share."""

    ends: Tensor
    """The facts' subjects and objects, shape (n, 2, 2d)."""
    relations: Tensor
    """The facts' relations in each direction, shape (n, 2, 2d)."""
    negatives: Tensor
    """The wrong answers, shape (k, 2d)."""
    false_negatives: Tensor
    """Which negative is in fact each query's answer, or NO_NEGATIVE, shape (n, 2)."""


class Gradients(NamedTuple):
    """The gradients of `loss` for the vectors of a Batch, in the same shapes."""

    cross_entropy: Tensor
    """The value of the loss without the regulariser."""
    ends: Tensor
    relations: Tensor
    negatives: Tensor


def product(entities: Tensor, relations: Tensor) -> Tensor:
    """Return the query s · r, shape (n, 2d). Its dot product with o is Re⟨s, r, o*⟩, the score of AlignKGC's eq. 1."""
    a, b = entities.chunk(2, -1)
    c, d = relations.chunk(2, -1)
    return torch.cat([torch.addcmul(a * c, b, d, value=-1), torch.addcmul(a * d, b, c)], -1)


def mirrored(relations: Tensor) -> Tensor:
    """Return each row's two vectors (n, 4d) swapped and conjugated. A row that equals its mirror is plain ComplEx."""
    a, b, c, d = relations.chunk(4, -1)
    return torch.cat([c, -d, a, -b], -1)


def loss(batch: Batch, regulariser: str, weight: float) -> Tensor:
    """Return AlignKGC's eq. 2 over the shared negatives, plus the regulariser of each query's three vectors.

    This defines the model. Training calls `gradients`, which a test checks against autograd on this function.
    """
    queries = product(batch.ends, batch.relations)
    answers = batch.ends.flip(1)
    answer_scores = (queries * answers).sum(-1, keepdim=True)
    is_answer = batch.false_negatives[..., None] == torch.arange(len(batch.negatives), device=queries.device)
    negative_scores = (queries @ batch.negatives.T).masked_fill(is_answer, -torch.inf)
    log_probabilities = torch.cat([answer_scores, negative_scores], -1).log_softmax(-1)[..., 0]

    # N3 is from Lacroix et al. (2018).
    power = {"n3": 3, "l2": 2}[regulariser]
    moduli = torch.hypot(*torch.stack([batch.ends, batch.relations, answers]).chunk(2, -1))
    return weight * moduli.pow(power).sum() - log_probabilities.sum()


# Autograd needs 58 ms for these gradients, and this function 45 ms, which makes every epoch a quarter longer. That is
# CPU time on one thread of an AMD EPYC in fp32, for 1,000 facts of DBP5L with 500 negatives and 200 dimensions.
def gradients(batch: Batch, regulariser: str, weight: float, dtype: torch.dtype) -> Gradients:
    """Return the gradients of `loss`, worked out by hand. The three large matrix products run in `dtype`."""
    queries = product(batch.ends, batch.relations)
    answers = batch.ends.flip(1)
    flat_queries = queries.flatten(0, 1).to(dtype)
    # Column 0 of the scores is kept for the answer, which saves a pass to concatenate them.
    candidates = pad(batch.negatives.to(dtype), (0, 0, 1, 0))
    scores = flat_queries @ candidates.T
    scores.scatter_(1, batch.false_negatives.view(-1, 1) + 1, -torch.inf)
    scores[:, :1] = torch.linalg.vecdot(queries, answers).view(-1, 1)

    probabilities = scores.softmax(1)
    answer_probabilities = probabilities[:, 0].to(torch.float32, copy=True)
    probabilities[:, 0] = 0
    # This is summed over the negatives, since 1 - answer_probabilities would lose a small remainder to rounding.
    errors = probabilities.sum(1).float().view(-1, 2, 1)

    to_queries = (probabilities @ candidates).float().view_as(queries).addcmul_(errors, answers, value=-1)
    to_ends = _conjugate_product(to_queries, batch.relations).sub_((queries * errors).flip(1))
    to_relations = _conjugate_product(to_queries, batch.ends)
    to_negatives = (probabilities.T @ flat_queries)[1:].float()
    # An entity is regularised twice: as the given end of one query, and as the answer of the other.
    _add_regulariser_gradient(to_ends, batch.ends, regulariser, 2 * weight)
    _add_regulariser_gradient(to_relations, batch.relations, regulariser, weight)
    return Gradients(-answer_probabilities.clamp_min(1e-30).log().sum(), to_ends, to_relations, to_negatives)


def _conjugate_product(vectors: Tensor, factors: Tensor) -> Tensor:
    """Return vectors · factors*, which carries a gradient back through `product`."""
    a, b = vectors.chunk(2, -1)
    c, d = factors.chunk(2, -1)
    return torch.cat([torch.addcmul(a * c, b, d), torch.addcmul(b * c, a, d, value=-1)], -1)


def _add_regulariser_gradient(total: Tensor, vectors: Tensor, regulariser: str, weight: float) -> None:
    """Add to `total` the gradient of weight · Σ |z|², which is 2 · weight · z, or else that of weight · Σ |z|³."""
    if regulariser == "l2":
        total.add_(vectors, alpha=2 * weight)
        return
    real, imaginary = vectors.chunk(2, -1)
    moduli = torch.addcmul(real * real, imaginary, imaginary).sqrt_()
    total.unflatten(-1, (2, -1)).addcmul_(vectors.unflatten(-1, (2, -1)), moduli.unsqueeze(-2), value=3 * weight)
