"""How names are spelled in the other graphs, learned from the links so far.

It picks up what a sentence encoder misses in rare names, such as the readings of Japanese characters.
"""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.core.arrays import Sparse
from kgalign.core.dataset import Rows

WIDTH = 256
FOLDS = 3
RIDGE = 0.3
STEPS = 8
MOST = 20_000  # names in a lesson


def translated(script: Sparse, spelling: Sparse, links: Sparse, graphs: Rows, rng: np.random.Generator) -> Tensor:
    """Unit vectors of each name's `spelling` plus the one that its `script` predicts for its partners under `links`.

    No name's prediction has seen its own link, so a wrong link cannot vouch for itself.
    """
    own = normalize(torch.from_numpy(spelling @ rng.standard_normal((spelling.shape[1], WIDTH), np.float32)))
    wanted, predicted = normalize(torch.from_numpy(links @ own.numpy())), torch.zeros_like(own)
    taught = wanted.any(1).numpy() & (np.diff(script.indptr) > 0)
    for graph in np.unique(graphs[taught]):
        rows = np.flatnonzero(graphs == graph)
        holders = np.bincount(script[rows[taught[rows]][: 2 * MOST]].indices, minlength=script.shape[1])
        tokens, folds = sp.csr_array(script[rows][:, holders > 1]), rng.integers(FOLDS, size=len(rows))
        targets = wanted[rows] - wanted[rows[taught[rows]]].mean(0)
        for fold in range(FOLDS):
            lesson = np.flatnonzero(taught[rows] & (folds != fold))[:MOST]
            weights = _ridge(tokens[lesson], targets[lesson])
            predicted[rows[folds == fold]] = torch.from_numpy(tokens[folds == fold] @ weights.numpy())
    return normalize(own.add_(normalize(predicted, out=predicted)), out=own)


def _ridge(inputs: Sparse, targets: Tensor) -> Tensor:
    """Ridge regression by conjugate gradients. All columns take one step together; scipy solves one at a time."""
    across = sp.csr_array(inputs.T)
    scale = torch.from_numpy(across.multiply(across).sum(axis=1) + RIDGE)[:, None]
    rest = torch.from_numpy(across @ targets.numpy())
    weights, direction = torch.zeros_like(rest), rest / scale
    size = (rest * direction).sum()
    for _ in range(STEPS):
        image = torch.from_numpy(across @ (inputs @ direction.numpy())).add_(direction, alpha=RIDGE)
        step = float(size / (direction * image).sum().clamp_min(1e-20))
        weights.add_(direction, alpha=step)
        scaled = rest.sub_(image, alpha=step) / scale
        size, before = (rest * scaled).sum(), size
        direction = scaled.add_(direction, alpha=float(size / before.clamp_min(1e-20)))
    return weights
