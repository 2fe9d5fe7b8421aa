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
    unit_rows,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import FieldParameters
from kgalign.match.values.descriptions import Descriptions
from kgalign.match.values.own_values import Field

Correspondences = dict[tuple[Field, Field], float]
"""A weight for each two fields that correspond, with that of the lower graph first."""


def corresponding_fields(
    descriptions: Descriptions, x: Rows, y: Rows, probabilities: Reals, parameters: FieldParameters
) -> Correspondences:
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
    found = {(fields[left[row]], fields[right[row]]): float(weights[row]) for row in np.flatnonzero(kept)}
    return _with_similar_fields(descriptions, _with_stated_fields(descriptions, found), parameters)


def _with_stated_fields(descriptions: Descriptions, found: Correspondences) -> Correspondences:
    """Add the fields that the user has paired, and take away their other partners."""
    stated = [(Field(*left), Field(*right)) for left, right in descriptions.entities.stated_correspondences]
    taken = {end for pair in stated for end in _ends(*pair)}
    kept = {pair: weight for pair, weight in found.items() if taken.isdisjoint(_ends(*pair))}
    have_values = [pair for pair in stated if all(len(descriptions.column(field)[0]) for field in pair)]
    return kept | {pair: 1.0 for pair in have_values if not all(field.is_own_name for field in pair)}


def _ends(left: Field, right: Field) -> set[tuple[Field, int]]:
    """Return each of two fields with the graph in which it has the other as its partner."""
    return {(left, right.graph), (right, left.graph)}


def _with_similar_fields(
    descriptions: Descriptions, found: Correspondences, parameters: FieldParameters
) -> Correspondences:
    """Add the pairs of entities' own fields that are still alone, and have one heading or similar values.

    Links cannot show that two fields correspond where they are few, or where all of them are wrong.
    """
    entries = descriptions.entries
    sizes = np.bincount(entries.field, minlength=len(descriptions.fields))
    sizes[[bool(field.path) for field in descriptions.fields]] = 0
    numbers = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), parameters.max_profiles)])
    fields = [descriptions.fields[number] for number in numbers]
    shape = len(descriptions.fields), len(descriptions.values.texts)
    profiles = unit_rows(sparse_matrix(entries.field, entries.value, 1, shape)[numbers] @ descriptions.values.vectors)
    similarity = (profiles @ profiles.T).toarray()
    headings = np.array([descriptions.caption(field).casefold() for field in fields])
    kinds = np.array([descriptions.kind(field) for field in fields])
    similarity += (headings[:, None] == headings) | ((kinds[:, None] == kinds) & (kinds == "phone"))
    graphs = np.array([field.graph for field in fields])
    is_possible = (graphs[:, None] < graphs) & (kinds[:, None] == kinds)

    found = dict(found)
    taken = {end for pair in found for end in _ends(*pair)}
    i, j = np.nonzero(is_possible & (similarity >= parameters.min_profile_similarity))
    for row in np.argsort(-similarity[i, j], kind="stable"):
        left, right = fields[i[row]], fields[j[row]]
        ends = _ends(left, right)
        if taken.isdisjoint(ends) and not (left.is_own_name or right.is_own_name):
            found[left, right] = 1.0
            taken |= ends
    return found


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
