"""Values that fill the gaps of a field, as John Doe does. Only their frequency gives them away."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import ValueParameters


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
