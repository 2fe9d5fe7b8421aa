"""Nearest neighbours by dense or sparse unit vectors."""

from functools import partial
from itertools import combinations

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.compute.hardware import product_dtype
from kgalign.compute.pair_products import PairCache, Vectors, pair_products
from kgalign.compute.search import nearest_both_ways
from kgalign.compute.sparse_search import largest_products
from kgalign.data.arrays import (
    NO_ROWS,
    Mask,
    Reals,
    Sparse,
    column_pairs,
    concatenate_pairs,
    group_ranks,
    sparse_matrix,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.match.entities import Entities
from kgalign.match.pairs import count_graphs


class Index:
    """Vectors of entities. It proposes each entity's nearest in every other graph, and says how similar a pair is.

    The first rows of `vectors` are the entities' own. Any further rows are further names, and `owners` has the entity
    of every row. The search goes by `keys` where those are cheaper than the vectors. The census knows the index by
    its `name`.
    """

    def __init__(
        self, name: str, vectors: Vectors, entities: Entities, keys: Vectors | None = None, owners: Rows | None = None
    ) -> None:
        graphs, parameters = entities.graphs, entities.parameters.blocking
        keys = vectors if keys is None else keys
        owners = np.arange(len(graphs)) if owners is None else owners
        self._graphs = graphs
        self._margin_ceiling = parameters.margin_ceiling
        self._row_graphs = graphs[owners]
        self._rows_of = sparse_matrix(owners, np.arange(len(owners)), 1, (len(graphs), len(owners)))
        self._own_keys = keys[: len(graphs)]
        self._search = partial(nearest_pairs, k=parameters.nearest, parameters=parameters, device=entities.device)
        self._cosines = PairCache(partial(pair_products, vectors))

        graph_count = count_graphs(graphs)
        newcomers = entities.newcomers
        if newcomers:
            _, x, y = column_pairs(self._rows_of, newcomers.x, newcomers.y)
        else:
            x, y = self._search(keys, self._row_graphs, np.ones((len(owners), graph_count), bool))
        cosines = self._cosines(x, y)
        ranks = group_ranks(x * graph_count + self._row_graphs[y], cosines)
        is_near = ranks < parameters.nearest
        self.nearest = owners[x[is_near]], owners[y[is_near]]
        """Each entity with each of its nearest."""

        is_background = is_near & (ranks >= parameters.background_skips)
        cells = x[is_background], self._row_graphs[y[is_background]]
        background = np.zeros((len(owners), graph_count), np.float32)
        np.add.at(background, cells, cosines[is_background] / max(parameters.nearest - parameters.background_skips, 1))
        row_digests = entities.digests[owners] + group_ranks(owners, np.zeros(len(owners))).astype(np.uint64)
        is_new = newcomers.is_new[owners] if newcomers else None
        self._background = entities.census.measures(f"background of {name}", row_digests, background, is_new)

    def nearest_among(self, searched: Mask) -> tuple[Rows, Rows]:
        """Search again among the entities that are `searched` for a partner in a graph, shape (entities, graphs)."""
        return self._search(self._own_keys, self._graphs, searched)

    def compare(self, x: Rows, y: Rows) -> tuple[Reals, Reals]:
        """Return each pair's cosine and its margin. Of several names, the two with the greatest margin count.

        The margin is how far the cosine has come from the two rows' background towards 1. A row's background is its
        mean cosine with its further neighbours, so this corrects for hubs as CSLS does.
        """
        if len(self._row_graphs) == len(self._graphs):
            return self._compare_rows(x, y)
        pair, i, j = column_pairs(self._rows_of, x, y)
        cosines, margins = self._compare_rows(i, j)
        is_best = group_ranks(pair, margins) == 0
        return cosines[is_best], margins[is_best]

    def _compare_rows(self, i: Rows, j: Rows) -> tuple[Reals, Reals]:
        cosines = self._cosines(i, j)
        background = (self._background[i, self._row_graphs[j]] + self._background[j, self._row_graphs[i]]) / 2
        return cosines, np.maximum((cosines - background) / (self._margin_ceiling - background), -1)


def nearest_pairs(
    vectors: Vectors, graphs: Rows, searched: Mask, k: int, parameters: BlockingParameters, device: torch.device
) -> tuple[Rows, Rows]:
    """Return each row with its k nearest in each other graph, among the rows that are `searched` (rows, graphs)."""
    searched = searched & has_vector(vectors)[:, None]
    found = []
    for a, b in combinations(range(searched.shape[1]), 2):
        left = np.flatnonzero((graphs == a) & searched[:, b])
        right = np.flatnonzero((graphs == b) & searched[:, a])
        if not len(left) or not len(right):
            continue
        if isinstance(vectors, Tensor):
            forth, back = _dense_nearest(vectors[left], vectors[right], k, parameters, device)
        else:
            forth = sparse_nearest(vectors[left], vectors[right], k, parameters)
            back = sparse_nearest(vectors[right], vectors[left], k, parameters)
        found.append((left[forth[0]], right[forth[1]]))
        found.append((right[back[0]], left[back[1]]))
    return concatenate_pairs(found)


def sparse_nearest(queries: Sparse, targets: Sparse, k: int, parameters: BlockingParameters) -> tuple[Rows, Rows]:
    """Return each query with its k best targets. Tokens that too many targets share play no part."""
    by_token = sp.csr_array(targets.T)
    frequencies = np.diff(by_token.indptr)
    by_token.data[np.repeat(frequencies > parameters.max_token_frequency, frequencies)] = 0
    by_token.eliminate_zeros()
    if not queries.nnz or not by_token.nnz:
        return NO_ROWS, NO_ROWS
    return largest_products(queries, by_token, k, torch.get_num_threads())


def has_vector(vectors: Vectors) -> Mask:
    """Return whether each row is other than zero."""
    return vectors.any(1).numpy() if isinstance(vectors, Tensor) else np.diff(vectors.indptr) > 0


def _dense_nearest(
    left: Tensor, right: Tensor, k: int, parameters: BlockingParameters, device: torch.device
) -> list[tuple[Rows, Rows]]:
    """Return the pairs from the left rows to their nearest, and those from the right rows to theirs."""
    dtype = product_dtype(device)
    nearest = nearest_both_ways(left.to(device, dtype), right.to(device, dtype), k, parameters.search)
    tables = [table.cpu().numpy() for table in nearest]
    return [(np.arange(len(table)).repeat(table.shape[1]), table.ravel()) for table in tables]
