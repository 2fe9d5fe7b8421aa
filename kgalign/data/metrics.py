"""Ranks, and the figures that sum up ranks and confidences as percentages."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from kgalign.data.results import Figures

HITS_AT = (1, 3, 10)
BINS = 10

Scores = TypeVar("Scores", bound=Any)  # This is a NumPy array or a tensor.


def pessimistic_ranks(scores: Scores, answer_scores: Scores) -> Scores:
    """Return the rank, from 1, of each query's answer. A candidate that ties with the answer counts as ahead of it.

    `scores` has the shape (queries, candidates) and includes the answers. `answer_scores` has the shape (queries,).
    """
    ranks: Scores = (scores >= answer_scores[:, None]).sum(1)
    return ranks


def mean_reciprocal_rank(ranks: ArrayLike) -> float:
    return 100 * float(np.mean(1 / np.asarray(ranks)))


def rank_figures(ranks: ArrayLike) -> Figures:
    """Return the hits at 1, 3 and 10, the MRR and the number of ranks."""
    ranks = np.asarray(ranks)
    hits = {f"hits{cut}": round(100 * float((ranks <= cut).mean()), 2) for cut in HITS_AT}
    return {**hits, "mrr": round(mean_reciprocal_rank(ranks), 2), "n": len(ranks)}


def reliability_bins(confidences: np.ndarray, right: np.ndarray, weights: np.ndarray) -> dict[str, list[float]]:
    """Return three weighted sums for each bin of confidence: of its answers, their `confidence`, and those `right`."""
    bins = np.minimum(BINS * confidences, BINS - 1).astype(int)
    terms = {"weight": weights, "confidence": weights * confidences, "right": weights * right}
    return {name: np.bincount(bins, term, BINS).round(4).tolist() for name, term in terms.items()}


def calibration_error(confidences: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    """Return the expected calibration error: the mean gap between confidence and the share that is right."""
    bins = reliability_bins(confidences, right, weights)
    gaps = np.abs(np.subtract(bins["confidence"], bins["right"]))
    return round(100 * float(gaps.sum() / weights.sum()), 2)
