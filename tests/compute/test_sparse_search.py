import numpy as np
import pytest
import scipy.sparse as sp

from kgalign.compute import sparse_search


@pytest.mark.parametrize("has_topn", sorted({False, sparse_search.HAS_TOPN}))
@pytest.mark.parametrize("density", [0.001, 0.02, 0.3])
def test_each_row_gets_its_largest_cells_with_or_without_sparse_dot_topn(monkeypatch, has_topn, density):
    monkeypatch.setattr(sparse_search, "HAS_TOPN", has_topn)
    monkeypatch.setattr(sparse_search, "BLOCK_PRODUCTS", 1)
    left, right = (
        sp.random_array(shape, density=density, format="csr", dtype=np.float32, rng=seed)
        for seed, shape in enumerate([(300, 80), (80, 60)])
    )
    dense = (left @ right).toarray()
    wanted = [(row, column) for row, own in enumerate(dense) for column in np.argsort(-own)[:5] if own[column]]
    assert sorted(zip(*sparse_search.largest_products(left, right, 5, 2), strict=True)) == sorted(wanted)
