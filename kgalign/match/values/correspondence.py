"""Schema matching: which fields of two graphs correspond, going by the values of linked entities."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import (
    Reals,
    Sparse,
    group_ranks,
    group_sums,
    nonzeros,
    pair_codes,
    sorted_join,
    sparse_matrix,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import FieldParameters
from kgalign.match.values.descriptions import Descriptions, Field


def corresponding_fields(
    descriptions: Descriptions, x: Rows, y: Rows, probabilities: Reals, parameters: FieldParameters
) -> dict[tuple[Field, Field], float]:
    """Pair each field with the one of each other graph whose tokens it shares most across the links (x, y).

    Return a weight for each pair, which is halved if only one of the two fields prefers the other.
    """
    fields = descriptions.fields
    entries = descriptions.entries
    left, right, support = nonzeros(_summed_cosines(descriptions, x, y, probabilities))
    has_field = sp.csr_array(sparse_matrix(entries.entity, entries.field, 1, (len(descriptions.entities), len(fields))))
    has_field = has_field.sign()
    links_with_both = values_at(
        sp.csr_array(has_field[x].T @ has_field[y].multiply(probabilities[:, None])), left, right
    )
    kept = (support >= parameters.min_similarity * links_with_both) & (support >= parameters.min_support)
    left, right, support = left[kept], right[kept], np.minimum(support, links_with_both)[kept]

    sizes = np.bincount(entries.field, minlength=len(fields)).clip(1)
    mean_weight = group_sums(entries.field, entries.weight, len(fields)) / sizes
    mean_rarity = group_sums(entries.field, descriptions.values.rarity[entries.value], len(fields)) / sizes
    weights = np.sqrt(mean_weight[left] * mean_weight[right])
    preference = support * weights * (parameters.rarity_offset + np.minimum(mean_rarity[left], mean_rarity[right]))

    graphs = np.array([field.graph for field in fields])
    graph_count = len(descriptions.entities.graph_names)
    left_prefers = group_ranks(left * graph_count + graphs[right], preference) == 0
    right_prefers = group_ranks(right * graph_count + graphs[left], preference) == 0
    weights *= np.mean([left_prefers, right_prefers], axis=0) * support / (support + parameters.min_support)

    # Two names have evidence of their own.
    is_name = np.array([field.is_own_name for field in fields])
    kept = (weights > 0) & ~(is_name[left] & is_name[right])
    kept &= group_ranks(graphs[left] * graph_count + graphs[right], preference * kept) < parameters.max_field_pairs
    return {(fields[left[row]], fields[right[row]]): float(weights[row]) for row in np.flatnonzero(kept)}


def _summed_cosines(descriptions: Descriptions, x: Rows, y: Rows, probabilities: Reals) -> Sparse:
    """Return, for every two fields, the cosines of their values summed over the links, shape (fields, fields)."""
    left_link, left_token, left_field, left_weight = _tokens(descriptions, x)
    right_link, right_token, right_field, right_weight = _tokens(descriptions, y)
    rows, codes = pd.factorize(np.r_[pair_codes(left_link, left_token), pair_codes(right_link, right_token)])
    shape = len(codes), len(descriptions.fields)
    left = sparse_matrix(rows[: len(left_link)], left_field, left_weight * probabilities[left_link], shape)
    right = sparse_matrix(rows[len(left_link) :], right_field, right_weight, shape)
    return sp.csr_array(left.T @ right)


def _tokens(descriptions: Descriptions, entities: Rows) -> tuple[Rows, Rows, Rows, Reals]:
    """List the tokens of some entities: the entity's position among them, the token, its field, and its weight."""
    entries = descriptions.entries
    position, rows = sorted_join(entities, entries.entity)
    row, token, weight = nonzeros(descriptions.values.vectors[entries.value[rows]])
    return position[row], token, entries.field[rows[row]], weight
