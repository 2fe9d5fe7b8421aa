"""What tells an entity from the others of its graph, whatever its id: its name, its values and its facts.

A trait is a digest of one field with one value, as an integer. Suspended decisions store traits, so the way in which
they are computed is part of the database's format.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import TYPE, captions

Traits = frozenset[int]
VALUE_BITS = 40  # The field's digest lies above these bits.
NAME_FIELD = 0
MAX_VALUES = 20  # Only this many values of one field of an entity count, so that a hub stays small.


@dataclass(frozen=True)
class Contents:
    """One version of a dataset. Its tables have the columns of a Dataset's, and refer to each other by row."""

    entities: pd.DataFrame
    relations: pd.DataFrame
    facts: Rows
    attributes: pd.DataFrame


def field_of(trait: int) -> int:
    return trait >> VALUE_BITS


def rests_on_id(trait: int) -> bool:
    """Return whether this is a fact with a nameless neighbour, whose id may be just another row number."""
    return bool(trait & 1)


def traits_of(contents: Contents) -> pd.DataFrame:
    """Return a table of `entity` and `trait`, with a row for each trait of each entity."""
    entities = contents.entities
    nameless = (entities["name"] == "").to_numpy()
    caption_digests = _digests(captions(entities))
    named = np.flatnonzero(~nameless)
    parts = [
        _packed(named, np.full(len(named), NAME_FIELD), caption_digests[named]),
        value_traits(contents.attributes),
    ]
    subjects, relations, objects = contents.facts.T
    for direction, owners, neighbours in (("to ", subjects, objects), ("from ", objects, subjects)):
        fields = _field_digests(direction + contents.relations["id"])[relations]
        part = _packed(owners, fields, caption_digests[neighbours])
        parts.append(part.assign(trait=part["trait"] + nameless[neighbours]))
    table = pd.concat(parts, ignore_index=True).drop_duplicates().sort_values("trait")
    # The lowest digests are a sample that changes little when values come and go.
    return table.groupby([table["entity"], table["trait"].to_numpy() >> VALUE_BITS]).head(MAX_VALUES)


def value_traits(attributes: pd.DataFrame) -> pd.DataFrame:
    """Return `entity` and `trait` for each row of a table of attributes, in its order."""
    fields = _field_digests("value " + attributes["attribute"])
    return _packed(attributes["entity"].to_numpy(np.int64), fields, _digests(attributes["value"]))


def _digests(texts: pd.Series) -> Rows:
    """Return a non-negative digest of each text, with room for the field above it and for one flag below."""
    hashes = pd.util.hash_array(texts.to_numpy(object), categorize=False)
    return np.asarray(hashes % 2 ** (VALUE_BITS - 1), np.int64)


def _field_digests(texts: pd.Series) -> Rows:
    return np.asarray(_digests(texts) % (2 ** (63 - VALUE_BITS) - 1) + 1)


def _packed(owners: Rows, fields: Rows, values: Rows) -> pd.DataFrame:
    return pd.DataFrame({"entity": owners, "trait": fields << VALUE_BITS | values << 1})


TYPE_FIELD = int(_field_digests(pd.Series([f"value {TYPE}"]))[0])
