"""Deciding whether a graph holds duplicates, where it has other graphs beside it and the user has not said.

A clean graph has a few rows that read the same, as the issues of a column or one product's listings do. Those must not
cost it its one-to-one matching with the other graphs.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Reals, even_sample, nonzeros
from kgalign.data.dataset import Rows
from kgalign.data.parameters.lookalikes import AspectKind
from kgalign.match.duplicates.candidates import may_be_duplicates, nearest_names
from kgalign.match.duplicates.name_levels import NameLevels
from kgalign.match.duplicates.search import GraphDuplicates
from kgalign.match.duplicates.values import telling_types
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.table import Table, any_of
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.one_to_one import MAX_UNLINKED_CONFIDENCE

MIN_TYPE_SIZE = 20  # Fewer entities cannot show whether their type is repeated.
TELLING_KINDS: tuple[AspectKind, ...] = ("replaced number", "replaced word", "date", "variant", "category")
"""A link is plain if it differs in no aspect of these kinds."""
CONFIRMING_KINDS: tuple[AspectKind, ...] = ("key", "code", "contact", "date")
"""A plain link is confirmed if it has a value of these kinds that nothing else has."""


class Verdict(NamedTuple):
    confidences: Reals
    held_back: int
    """The number of links that have become doubtful pairs."""
    rate: float
    """The number of links for each entity if the graph holds duplicates of every type, and else 0."""


def is_worth_searching(entities: Entities, expects_duplicates: bool) -> bool:
    """Return whether to search a graph. Names and facts alone confirm no link, so there a sample must show many."""
    if np.count_nonzero(may_be_duplicates(entities)) < 2 or not (entities.has_values or entities.has_names):
        return False
    if entities.has_values or expects_duplicates:
        return True
    parameters = entities.parameters.duplicates
    sample = even_sample(len(entities), parameters.sampled_names)
    x, y = nearest_names(entities, sample)
    compared = NameLevels(entities).compare(x, y)
    close_levels = [level for level, rates in parameters.name_levels.items() if rates.max_ratio is None]
    repeated = np.unique(x[compared.pair[compared.are(*close_levels)]])
    return len(repeated) >= parameters.min_sampled_share * len(sample)


def judge(found: GraphDuplicates, expects_duplicates: bool) -> Verdict:
    """Keep all links if duplicates are expected. Else keep those of types with many sure ones, and the confirmed."""
    vector = found.model.vector
    entities = vector.entities
    rows = np.flatnonzero(found.confidences >= LINK_THRESHOLD)
    all_kept = Verdict(found.confidences, 0, len(rows) / len(entities))
    if expects_duplicates or not len(rows):
        return all_kept

    links = Pairs(found.scores.x[rows], found.scores.y[rows], entities.graphs)
    observations = vector.observe(links)
    table = Table.of(observations, list(observations), np.arange(len(links)))
    is_plain = any_of(table.differs, table.are(*TELLING_KINDS)) < LINK_THRESHOLD
    parameters = entities.parameters.duplicates
    outcomes = zip(vector.comparisons, vector.outcomes(links.x, links.y), strict=True)
    is_loose = np.any([comparison.are_loose(levels) for comparison, (levels, _) in outcomes], axis=0)
    sure = links.where(is_plain & ~is_loose & (found.confidences[rows] >= parameters.sure_confidence))
    has_sure_duplicate = np.isin(np.arange(len(entities)), np.r_[sure.x, sure.y])
    # A graph may repeat its addresses or categories, and still hold each firm once.
    shares = pd.Series(has_sure_duplicate).groupby(_first_types(entities)).transform("mean").to_numpy()
    shares = np.minimum(shares, has_sure_duplicate.mean())
    is_of_repeated_type = np.minimum(shares[links.x], shares[links.y]) >= parameters.min_share

    is_confirmed = is_plain & (any_of(table.identifies, table.are(*CONFIRMING_KINDS)) > 0)
    held_back = rows[~is_of_repeated_type & ~is_confirmed & ~found.model.have_equal_keys(links.x, links.y)]
    confidences = found.confidences.copy()
    confidences[held_back] = MAX_UNLINKED_CONFIDENCE
    is_all_repeated = shares.min() >= parameters.min_share
    return Verdict(confidences, len(held_back), all_kept.rate if is_all_repeated else 0)


def _first_types(entities: Entities) -> Rows:
    """Return the number of one type of each entity. Those with no type, or with a rare one, share the number -1."""
    rows, types, _ = nonzeros(telling_types(entities))
    is_frequent = np.bincount(types)[types] >= MIN_TYPE_SIZE
    first_types = np.full(len(entities), -1)
    np.maximum.at(first_types, rows[is_frequent], types[is_frequent])
    return first_types
