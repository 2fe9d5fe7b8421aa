"""How much each kind of evidence adds to a pair's score. A run keeps this for `explain`."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.data.arrays import Reals
from kgalign.match.scorer import BIAS, BLOCK_ROWS, Scorer
from kgalign.match.stages import Comparison

MIN_EXPLAINED_PROBABILITY = 0.01  # A less probable pair is explained only if it is first or second in a query.


def attribution_table(scorer: Scorer, comparison: Comparison, inputs: Tensor, probabilities: Reals) -> pd.DataFrame:
    """Return `x`, `y`, and for each label of evidence the log-odds that it gives a pair over the average non-match."""
    pairs = comparison.pairs
    is_best = (pairs.query_maxima(probabilities) == probabilities).any(0)
    is_explained = (probabilities >= MIN_EXPLAINED_PROBABILITY) | is_best | pairs.is_runner_up(probabilities).any(0)

    # The average includes one pair with no evidence at all, so that it exists where every candidate is a match.
    weights = torch.from_numpy(1 - probabilities).float()
    baseline = (weights @ inputs + _no_evidence(scorer)) / (weights.sum() + 1)

    labels, sum_by_label = _labels(scorer, comparison)
    blocks = torch.from_numpy(np.flatnonzero(is_explained)).split(BLOCK_ROWS)
    parts = torch.cat([scorer.attributions(inputs[rows], baseline) @ sum_by_label for rows in blocks])
    table = pd.DataFrame(parts.numpy().round(2), columns=labels)
    return table.loc[:, table.any()].assign(x=pairs.x[is_explained], y=pairs.y[is_explained])


def weights_over_nothing(scorer: Scorer, comparison: Comparison, inputs: Tensor) -> list[dict[str, float]]:
    """Return for each row of `inputs` the log-odds that each label of evidence gives it over a pair with none."""
    labels, sum_by_label = _labels(scorer, comparison)
    parts = scorer.attributions(inputs, _no_evidence(scorer)) @ sum_by_label
    return [dict(zip(labels, row, strict=True)) for row in parts.tolist()]


def _no_evidence(scorer: Scorer) -> Tensor:
    return torch.tensor([float(name == BIAS) for name in scorer.features])


def _labels(scorer: Scorer, comparison: Comparison) -> tuple[list[str], Tensor]:
    """Return the labels of the evidence, and 1 where a feature has a label, shape (features, labels)."""
    labels = list(dict.fromkeys(evidence.label for evidence in comparison.sources.values()))
    sum_by_label = torch.zeros(len(scorer.features), len(labels))
    for name, evidence in comparison.sources.items():
        sum_by_label[scorer.features.index(name), labels.index(evidence.label)] = 1
    return labels, sum_by_label
