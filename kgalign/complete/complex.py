"""ComplEx with reciprocal relations and the N3 regulariser.

A vector holds its real parts, then its imaginary parts. A relation's row holds two vectors: one asks for the object,
the other for the subject.
"""

import torch
from torch import Tensor


def product(entities: Tensor, relations: Tensor) -> Tensor:
    """The query s · r, (n, 2d). Its dot product with o is Re⟨s, r, o*⟩, the score of AlignKGC's eq. 1."""
    (a, b), (c, d) = entities.chunk(2, -1), relations.chunk(2, -1)
    return torch.cat([torch.addcmul(a * c, b, d, value=-1), torch.addcmul(a * d, b, c)], -1)


def conjugate_product(vectors: Tensor, by: Tensor) -> Tensor:
    """vectors · by*, which carries a gradient back through `product`."""
    (a, b), (c, d) = vectors.chunk(2, -1), by.chunk(2, -1)
    return torch.cat([torch.addcmul(a * c, b, d), torch.addcmul(b * c, a, d, value=-1)], -1)


def add_n3_gradient(gradients: Tensor, vectors: Tensor, weight: float) -> Tensor:
    """Add the gradient of weight · Σ |z|³ (Lacroix et al., 2018), which is 3 · weight · |z| · z."""
    real, imaginary = vectors.chunk(2, -1)
    moduli = torch.addcmul(real * real, imaginary, imaginary).sqrt_()
    gradients.unflatten(-1, (2, -1)).addcmul_(vectors.unflatten(-1, (2, -1)), moduli.unsqueeze(-2), value=3 * weight)
    return gradients


def add_l2_gradient(gradients: Tensor, vectors: Tensor, weight: float) -> Tensor:
    """Add the gradient of weight · Σ |z|²."""
    return gradients.add_(vectors, alpha=2 * weight)


def mirrored(relations: Tensor) -> Tensor:
    """Each row's two vectors (n, 4d), swapped and conjugated. A row that equals its mirror is plain ComplEx."""
    a, b, c, d = relations.chunk(4, -1)
    return torch.cat([c, -d, a, -b], -1)


def gradients(
    ends: Tensor,
    relations: Tensor,
    negatives: Tensor,
    clashes: Tensor,
    regularisation: float,
    dtype: torch.dtype,
    regulariser: str = "n3",
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Eq. 2 over shared negatives, and the regularised gradients for `ends`, `relations` and `negatives`.

    `ends` (n, 2, 2d) are the facts' subjects and objects, `relations` (n, 2, 2d) their relations in each direction,
    and `negatives` (k, 2d). `clashes` (n, 2) says which negative is the answer to each query, or -1 for none.
    The three large matrix products run in `dtype`. Written out, no pass over the scores is spent on bookkeeping.
    """
    queries, answers = product(ends, relations), ends.flip(1)
    right = torch.linalg.vecdot(queries, answers).view(-1, 1)
    # Column 0 of the scores is kept for the answer's own.
    rivals = torch.nn.functional.pad(negatives.to(dtype), (0, 0, 1, 0))
    flat = queries.flatten(0, 1).to(dtype)
    scores = flat @ rivals.T
    scores.scatter_(1, clashes.view(-1, 1) + 1, -torch.inf)
    scores[:, :1] = right
    chances = scores.softmax(1)
    chance = chances[:, 0].to(torch.float32, copy=True)
    chances[:, 0] = 0
    # Summed from the rivals, as 1 - chance would lose a small remainder to rounding.
    misses = chances.sum(1).float().view(-1, 2, 1)

    to_queries = (chances @ rivals).float().view_as(queries).addcmul_(misses, answers, value=-1)
    to_ends = conjugate_product(to_queries, relations).sub_((queries * misses).flip(1))
    regularised = {"n3": add_n3_gradient, "l2": add_l2_gradient}[regulariser]
    return (
        -chance.clamp_min(1e-30).log().sum(),
        regularised(to_ends, ends, 2 * regularisation),
        regularised(conjugate_product(to_queries, ends), relations, regularisation),
        (chances.T @ flat)[1:].float(),
    )
