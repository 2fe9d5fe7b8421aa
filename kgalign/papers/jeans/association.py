"""What the counts of a corpus say directly, where a token is too rare for skip-gram to learn it.

Skip-gram factorises the tokens' pointwise mutual information with their contexts (Levy and Goldberg, 2014). A short
vector keeps little of that for a token with a few uses, so the GCN and the translations also get it as it is.
"""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.compute.tensors import to_array
from kgalign.data.arrays import Sparse, nonzeros, sparse_matrix, unit_rows
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import Rows
from kgalign.data.parameters.jeans import TextParameters
from kgalign.papers.jeans.convolution import Edges
from kgalign.papers.links import Links


def associations(counts: Sparse, graphs: Rows, parameters: TextParameters) -> Sparse:
    """Return the positive pointwise mutual information of `counts` (tokens, contexts), within each token's graph.

    It overrates what was seen once, so it is weighted by a power of the count.
    """
    token, context, count = nonzeros(counts)
    totals = counts.sum(axis=1)
    expected = totals[token] * counts.sum(axis=0)[context] / np.bincount(graphs, totals)[graphs[token]]
    weights = np.log(count / expected) * count**parameters.count_exponent
    kept = weights > 0
    return sparse_matrix(token[kept], context[kept], weights[kept], counts.shape)


def text_edges(corpus: Corpus, entity_graphs: Rows, parameters: TextParameters) -> Edges:
    """Return the text as a graph: co-mentions are neighbours, and a word before or after a mention is a role."""
    size = len(entity_graphs)
    beside = sp.csr_array(sp.hstack([corpus.following[:size, size:], corpus.following[size:, :size].T]))
    roles = associations(beside, entity_graphs, parameters)
    is_common = np.bincount(roles.indices, minlength=roles.shape[1]) >= parameters.min_role_entities
    # Unscaled, the many words of an often mentioned entity would drown the roles of its facts.
    return Edges(corpus.co_mentions, parameters.role_weight * unit_rows(roles[:, np.flatnonzero(is_common)]))


def linked_contexts(weights: Sparse, links: Links, width: int, generator: torch.Generator) -> Tensor:
    """Return vectors (n, width) whose products estimate those of `weights` (n, tokens) over the linked tokens.

    Both ends of a link add to one random column, with one random sign.
    """
    device = links.pairs.device
    draws = to_array(torch.randint(2 * width, (len(links.pairs),), generator=generator, device=device))
    columns, is_negative = np.divmod(draws, 2)
    values = to_array(links.strengths) * (1 - 2 * is_negative)
    ends = to_array(links.pairs).T.ravel()
    sketch = sparse_matrix(ends, np.tile(columns, 2), np.tile(values, 2), (weights.shape[1], width))
    return torch.tensor((weights @ sketch).toarray(), device=device)
