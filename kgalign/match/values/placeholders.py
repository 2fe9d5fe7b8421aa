"""Values that fill the gaps of a field, as John Doe does. Only their frequency gives them away."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, nonzeros, pair_codes, sparse_matrix
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import ValueParameters

MIN_COINCIDENCE = 0.7  # Two values coincide if their holders have this Jaccard similarity.
MIN_COINCIDING_VALUES = 3


def are_of_one_thing(entities: Rows, fields: Rows, values: Rows) -> Mask:
    """Return whether each use of a frequent value is one of several that coincide, as a much repeated record's do."""
    numbers, distinct = pd.factorize(pair_codes(fields, values))
    holders = sparse_matrix(numbers, entities, 1, (len(distinct), entities.max(initial=0) + 1))
    sizes = holders.sum(axis=1)
    first, second, shared = nonzeros(holders @ holders.T)
    coincide = shared >= MIN_COINCIDENCE * (sizes[first] + sizes[second] - shared)
    return np.asarray(np.bincount(first[coincide], minlength=len(distinct))[numbers] >= MIN_COINCIDING_VALUES)


def are_placeholders(values: Rows, fields: Rows, parameters: ValueParameters) -> Mask:
    """Return whether each value is far more frequent than the others of its field, which are mostly unique."""
    is_placeholder = np.zeros(len(values), bool)
    for rows in pd.Series(values).groupby(fields).indices.values():
        counts = pd.Series(values[rows]).value_counts()
        usual = counts.iloc[parameters.max_placeholders :]
        if len(usual) > max(parameters.max_placeholders, parameters.min_unique_share * usual.sum()):
            frequent = counts.index[counts > parameters.placeholder_ratio * usual.iloc[0]]
            is_placeholder[rows] = np.isin(values[rows], frequent)
    return is_placeholder
