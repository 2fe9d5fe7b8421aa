"""Pairwise figures for links inside one graph, and the baseline of fuzzy matching."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler

from benchmarks.extracted.variants import bare
from kgalign.data.arrays import Reals, concatenate_pairs, nonzeros, unique_pairs
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows
from kgalign.text.literals import normalise_text
from kgalign.text.ngrams import Tokens

SURE_CONFIDENCE = 0.9
MIN_THRESHOLD = 75  # The baseline tries each whole threshold from this to 100.
MAX_WORD_FREQUENCY = 50  # A word that more names hold does not make them candidates of the baseline.
BLOCK_NAMES = 1000
# Each scorer has the factor that takes its scores to the range from 0 to 100.
SCORERS: dict[str, tuple[Callable[..., float], int]] = {
    "ratio": (fuzz.ratio, 1),
    "token_sort_ratio": (fuzz.token_sort_ratio, 1),
    "token_set_ratio": (fuzz.token_set_ratio, 1),
    "WRatio": (fuzz.WRatio, 1),
    "Jaro-Winkler": (JaroWinkler.similarity, 100),
}


class Links(NamedTuple):
    x: Rows
    y: Rows
    confidences: Reals


def pairwise_figures(truth: Rows, x: Rows, y: Rows) -> dict[str, float]:
    """Return precision, recall and F1 in per cent, over all pairs that follow from the links by transitivity."""
    found = connected_clusters(len(truth), np.column_stack([x, y]))
    true = _count_pairs(truth)
    claimed = _count_pairs(found)
    right = _count_pairs(truth * len(truth) + found)
    return {
        "precision": _percent(right / max(claimed, 1)),
        "recall": _percent(right / max(true, 1)),
        "f1": _percent(2 * right / max(true + claimed, 1)),
        "true": true,
        "claimed": claimed,
    }


def link_figures(truth: Rows, links: Links) -> dict[str, float]:
    """Return the pairwise figures, the links' mean confidence less their precision, and the sure links' precision."""
    is_right = truth[links.x] == truth[links.y]
    is_sure = links.confidences >= SURE_CONFIDENCE
    return pairwise_figures(truth, links.x, links.y) | {
        "overconfidence": _percent((links.confidences - is_right).sum() / max(len(is_right), 1)),
        "sure_precision": _percent(is_right[is_sure].mean() if is_sure.any() else 1),
    }


def fuzzy_baseline(names: list[str], truth: Rows) -> dict[str, Any]:
    """Return the figures of the scorer and the threshold that give the best F1, with or without names' qualifiers."""
    whole_names = np.array([normalise_text(name) for name in names], object)
    bare_names = np.array([normalise_text(bare(name)) for name in names], object)
    x, y = _candidates(bare_names.tolist())
    trials: list[dict[str, Any]] = []
    for qualifiers, texts in (("kept", whole_names), ("dropped", bare_names)):
        for scorer_name, (scorer, factor) in SCORERS.items():
            scores = factor * process.cpdist(texts[x], texts[y], scorer=scorer, score_cutoff=MIN_THRESHOLD / factor)
            for threshold in range(MIN_THRESHOLD, 101):
                is_link = scores >= threshold
                choices = {"scorer": scorer_name, "threshold": threshold, "qualifiers": qualifiers}
                trials.append(pairwise_figures(truth, x[is_link], y[is_link]) | choices)
    return max(trials, key=lambda trial: trial["f1"])


def _candidates(names: list[str]) -> tuple[Rows, Rows]:
    """Return the pairs of names that are spelled alike or share an uncommon word. All pairs would take too long."""
    words = Tokens.of(name.split() for name in names).matrix
    uncommon = words[:, np.flatnonzero(words.sum(axis=0) <= MAX_WORD_FREQUENCY)]
    pairs = [nonzeros(sp.triu(uncommon @ uncommon.T, 1))[:2]]
    for start in range(0, len(names), BLOCK_NAMES):
        block = names[start : start + BLOCK_NAMES]
        scores = process.cdist(block, names[start:], scorer=fuzz.ratio, score_cutoff=MIN_THRESHOLD, dtype=np.uint8)
        x, y = np.nonzero(scores)
        pairs.append((x[x < y] + start, y[x < y] + start))
    return unique_pairs(*concatenate_pairs(pairs))


def _count_pairs(clusters: Rows) -> int:
    _, sizes = np.unique(clusters, return_counts=True)
    return int((sizes * (sizes - 1) // 2).sum())


def _percent(share: float) -> float:
    return round(100 * float(share), 2)
