"""Ranks and confidences summed up, as percentages."""

import numpy as np
from numpy.typing import ArrayLike

from kgalign.data.results import Figures

CUTS = (1, 3, 10)
BINS = 10


def rank_figures(ranks: ArrayLike) -> Figures:
    ranks = np.asarray(ranks)
    hits = {f"hits{cut}": round(100 * float((ranks <= cut).mean()), 2) for cut in CUTS}
    return {**hits, "mrr": round(100 * float((1 / ranks).mean()), 2), "n": len(ranks)}


def reliability_bins(confidences: np.ndarray, right: np.ndarray, weights: np.ndarray) -> dict[str, list[float]]:
    """For bins of equal width: the weight of their answers, and the sums of its `confidence` and of what is `right`."""
    bins = np.minimum(BINS * confidences, BINS - 1).astype(int)
    terms = {"weight": weights, "confidence": weights * confidences, "right": weights * right}
    return {name: np.bincount(bins, term, BINS).round(4).tolist() for name, term in terms.items()}


def calibration_error(confidences: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    """The mean gap between confidence and the share that is right."""
    bins = reliability_bins(confidences, right, weights)
    return round(100 * float(np.abs(np.subtract(bins["confidence"], bins["right"])).sum() / weights.sum()), 2)
