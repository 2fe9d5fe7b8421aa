"""Categories that two fields call differently, such as VLDB J. and The VLDB Journal."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals, pair_codes
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import FieldParameters
from kgalign.match.values.columns import Column


def learn_synonyms(
    columns: tuple[Column, Column], left: Rows, right: Rows, weights: Reals, parameters: FieldParameters
) -> Rows:
    """Return the values that go together in some weighted links, where one field lacks the other's, shape (n, 2)."""
    counts = pd.Series(weights).groupby([left, right]).sum()
    of_left = counts.groupby(level=0).transform("sum")
    of_right = counts.groupby(level=1).transform("sum")
    is_usual = counts >= parameters.min_synonym_share * np.minimum(of_left, of_right)
    is_associated = counts * counts.sum() >= parameters.min_synonym_lift * of_left * of_right
    found = counts.index[is_usual & is_associated & (counts >= parameters.min_synonym_links)]
    synonyms = np.array(found.tolist(), np.int64).reshape(-1, 2)
    is_foreign = (columns[1].uses[synonyms[:, 0]] == 0) | (columns[0].uses[synonyms[:, 1]] == 0)
    return np.asarray(synonyms[is_foreign])


def compare_categories(columns: tuple[Column, Column], synonyms: Rows, left: Rows, right: Rows) -> tuple[Mask, Mask]:
    """Return whether two categories are the same, and whether each is known to be another in the other field."""
    is_same = (left == right) | np.isin(pair_codes(left, right), pair_codes(*synonyms.T))
    left_is_known = (columns[1].uses[left] > 0) | np.isin(left, synonyms[:, 0])
    right_is_known = (columns[0].uses[right] > 0) | np.isin(right, synonyms[:, 1])
    return is_same, ~is_same & left_is_known & right_is_known
