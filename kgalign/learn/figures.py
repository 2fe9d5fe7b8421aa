"""Ranks and confidences summed up, as percentages."""

import numpy as np
from numpy.typing import ArrayLike

from kgalign.core.results import Figures

CUTS = (1, 3, 10)
BINS = 10


def rank_figures(ranks: ArrayLike) -> Figures:
    ranks = np.asarray(ranks)
    hits = {f"hits{cut}": round(100 * float((ranks <= cut).mean()), 2) for cut in CUTS}
    return {**hits, "mrr": round(100 * float((1 / ranks).mean()), 2), "n": len(ranks)}


def calibration_error(confidences: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    """The mean gap between confidence and the share that is right, in bins of equal width."""
    gaps = np.bincount(np.minimum(BINS * confidences, BINS - 1).astype(int), weights * (confidences - right))
    return round(100 * float(np.abs(gaps).sum() / weights.sum()), 2)
