"""Blocking inside one graph."""

import numpy as np

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Mask, Sparse, concatenate_pairs, nonzeros, unique_pairs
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


def candidate_pairs(entities: Entities, names: NameLevels | None, descriptions: Descriptions | None) -> Pairs:
    """Return each entity with its nearest by names and by values, and with those that have its key."""
    proposals = [_equal_keys(entities)]
    if names:
        proposals.append(nearest_names(entities, np.arange(len(entities))))
        proposals.append(acronym_pairs(names.names, entities.parameters.blocking))
        proposals.append(names.alias_pairs)
    if descriptions:
        vectors, _, _ = descriptions.vectors()
        proposals.append(_nearest(entities, vectors, np.arange(len(entities))))
    x, y = unique_pairs(*concatenate_pairs(proposals))
    is_searched = may_be_duplicates(entities)
    are_alike = are_comparable(entities.levels[x], entities.levels[y])
    return Pairs(x, y, entities.graphs).where((x != y) & is_searched[x] & is_searched[y] & are_alike)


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
    """Return a chain through the holders of each value of the user's keys."""
    proposals = []
    for keys in entities.constraints.keys if entities.constraints else ():
        values, rows, _ = nonzeros(keys.T.tocsr())
        is_repeat = values[1:] == values[:-1]
        proposals.append((rows[:-1][is_repeat], rows[1:][is_repeat]))
    return concatenate_pairs(proposals)
