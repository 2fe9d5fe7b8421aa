"""Deciding whether a graph holds duplicates, where it has other graphs beside it and the user has not said.

A clean graph has a few rows that read the same, as the issues of a column or one product's listings do. Those must not
cost it its one-to-one matching with the other graphs.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals, even_sample, nonzeros
from kgalign.data.parameters.lookalikes import AspectKind
from kgalign.match.duplicates.candidates import may_be_duplicates, nearest_names
from kgalign.match.duplicates.name_levels import NameLevels
from kgalign.match.duplicates.search import GraphDuplicates
from kgalign.match.duplicates.values import TellingTypes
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
    if expects_duplicates:
        return all_kept

    links = Pairs(found.scores.x[rows], found.scores.y[rows], entities.graphs)
    observations = vector.observe(links)
    table = Table.of(observations, list(observations), np.arange(len(links)))
    is_plain = any_of(table.differs, table.are(*TELLING_KINDS)) < LINK_THRESHOLD
    outcomes = zip(vector.comparisons, vector.outcomes(links.x, links.y), strict=True)
    is_loose = np.any([comparison.are_loose(levels) for comparison, (levels, _) in outcomes], axis=0)
    is_sure = is_plain & ~is_loose & (found.confidences[rows] >= entities.parameters.duplicates.sure_confidence)
    is_repeated = _is_of_repeated_type(entities, links.where(is_sure))

    is_confirmed = is_plain & (any_of(table.identifies, table.are(*CONFIRMING_KINDS)) > 0)
    is_confirmed |= found.model.have_equal_keys(links.x, links.y)
    held_back = rows[~(is_repeated[links.x] & is_repeated[links.y]) & ~is_confirmed]
    confidences = found.confidences.copy()
    confidences[held_back] = MAX_UNLINKED_CONFIDENCE
    return Verdict(confidences, len(held_back), all_kept.rate if is_repeated.all() else 0)


def _is_of_repeated_type(entities: Entities, sure: Pairs) -> Mask:
    """Return whether each entity is of a type of which many have one of these sure duplicates.

    A graph may repeat its addresses or categories, and still hold each firm once.
    """
    types = _first_types(entities)

    def repeated_types() -> list[str]:
        has_duplicate = np.isin(np.arange(len(entities)), np.r_[sure.x, sure.y])
        shares = pd.Series(has_duplicate).groupby(types).mean().clip(upper=has_duplicate.mean())
        return list(shares.index[shares >= entities.parameters.duplicates.min_share])

    return np.isin(types, np.array(entities.census.figure("repeated types", repeated_types), object))


def _first_types(entities: Entities) -> np.ndarray:
    """Return one type of each entity, or "" for an entity with no type or with a rare one."""
    types = TellingTypes.of(entities)
    frequent = entities.census.figure(
        "frequent types", lambda: list(types.names[types.members.sum(axis=0) >= MIN_TYPE_SIZE])
    )
    rows, columns, _ = nonzeros(types.members)
    first_types = np.full(len(entities), -1)
    np.maximum.at(first_types, rows, pd.Index(frequent, dtype="str").get_indexer(types.names)[columns])
    return np.array([*frequent, ""], object).take(first_types)
