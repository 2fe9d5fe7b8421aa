"""Blocking inside one graph."""

import numpy as np
import pandas as pd

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Mask, Sparse, concatenate_pairs, nonzeros, unique_pairs
from kgalign.data.clusters import first_members
from kgalign.data.dataset import Rows
from kgalign.match.blocking.acronyms import acronym_pairs
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.blocking.index import sparse_nearest
from kgalign.match.duplicates.name_levels import NameLevels
from kgalign.match.entities import Entities
from kgalign.match.pairs import Pairs
from kgalign.match.terms import are_comparable
from kgalign.match.values.descriptions import Descriptions
from kgalign.text import ngrams

MIN_COPIED_VALUES = 3  # Rows with fewer values, their name included, read the same by accident too often.


def candidate_pairs(
    entities: Entities, names: NameLevels | None, descriptions: Descriptions | None, copies: Rows
) -> Pairs:
    """Pair each entity with its nearest by names and values, and with the first that has its key or its values."""
    proposals = [_equal_keys(entities), (copies, np.arange(len(entities)))]
    if names:
        proposals.append(nearest_names(entities, np.arange(len(entities))))
        proposals.append(acronym_pairs(names.names, entities.parameters.blocking))
        proposals.append(names.alias_pairs)
    if descriptions:
        vectors, _, _ = descriptions.vectors()
        proposals.append(_nearest(entities, vectors, np.arange(len(entities))))
    return searchable(entities, *unique_pairs(*concatenate_pairs(proposals)))


def searchable(entities: Entities, x: Rows, y: Rows) -> Pairs:
    """Return those of some pairs whose two entities are of kinds that may be duplicates."""
    is_searched = may_be_duplicates(entities)
    are_alike = are_comparable(entities.levels[x], entities.levels[y])
    return Pairs(x, y, entities.graphs).where((x != y) & is_searched[x] & is_searched[y] & are_alike)


def copies(descriptions: Descriptions) -> Rows:
    """Return for each entity the first with the same values. Fields that never repeat, as row ids, do not count."""
    entries = descriptions.entries
    table = pd.DataFrame({"entity": entries.entity, "field": entries.field, "value": entries.value})
    table = table[table.duplicated(["field", "value"]).groupby(table["field"]).transform("any")]
    by_entity = pd.util.hash_pandas_object(table[["field", "value"]], index=False).groupby(table["entity"])
    contents = by_entity.sum()[by_entity.size() >= MIN_COPIED_VALUES]
    firsts = np.arange(len(descriptions.entities))
    firsts[contents.index] = contents.index.to_series().groupby(contents).transform("first")
    return firsts


def may_be_duplicates(entities: Entities) -> Mask:
    """Return which entities are searched. An ontology's terms are distinct, unless the user says otherwise."""
    has_repeated_terms = entities.graph_names[0] in entities.settings.duplicates
    return ~entities.is_blank & (~entities.is_term | has_repeated_terms)


def nearest_names(entities: Entities, asking: Rows) -> Proposal:
    """Return each of some entities with those whose names are spelled most like its own."""
    is_large = len(entities) > entities.parameters.names.long_ngrams_from
    tokens = (ngrams.long_ngrams if is_large else ngrams.short_ngrams)(entities.normalised_names)
    return _nearest(entities, ngrams.Vocabulary.fit(tokens).vectors(tokens), asking)


def _nearest(entities: Entities, vectors: Sparse, asking: Rows) -> Proposal:
    parameters = entities.parameters
    # A row is among its own nearest.
    position, y = sparse_nearest(vectors[asking], vectors, parameters.duplicates.nearest + 1, parameters.blocking)
    x = asking[position]
    kept = (x != y) & (pair_products(vectors, x, y) >= parameters.duplicates.min_cosine)
    return x[kept], y[kept]


def _equal_keys(entities: Entities) -> Proposal:
    """Pair the holders of each value of the user's keys with the first of them."""
    proposals = []
    for keys in entities.constraints.keys if entities.constraints else ():
        values, rows, _ = nonzeros(keys.T.tocsr())
        proposals.append((rows[first_members(values)], rows))
    return concatenate_pairs(proposals)
