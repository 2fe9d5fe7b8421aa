"""How a joint run stores the confidences of its links. Reading them needs no torch."""

import numpy as np

from kgalign.data.arrays import Sparse, nonzeros, symmetric_matrix
from kgalign.store.state import Arrays


def links_to_tensors(kind: str, confidences: Sparse) -> Arrays:
    """Return a symmetric matrix of links as two tensors that list each pair once. `kind` is "entity" or "relation"."""
    x, y, values = nonzeros(confidences)
    once = x < y
    return {f"{kind}_links": np.column_stack([x, y])[once].astype(np.int32), f"{kind}_confidences": values[once]}


def links_from_tensors(kind: str, tensors: Arrays, size: int) -> Sparse:
    """Return the symmetric matrix (size, size) that `links_to_tensors` has stored."""
    x, y = tensors[f"{kind}_links"].T
    return symmetric_matrix(x, y, tensors[f"{kind}_confidences"], size)
