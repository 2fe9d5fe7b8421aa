"""Telling a key from a row counter. Both are a series of numbers, and only a key agrees with the other values."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Sparse, sparse_matrix, unit_rows
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import ValueParameters
from kgalign.text.ngrams import Vocabulary, short_ngrams

NUMBERED = re.compile(r"(.{0,20}?)(\d{1,15})(\D{0,4})")
MAX_NUMBERED_LENGTH = 39
MIN_SERIES_LENGTH = 3
MAX_CODE_LENGTH = 5  # Longer text before a number is words, and no code such as INV.
MAX_WORDED_SERIES = 2
MIN_STANDARD_ERRORS = 2  # A key's lead must be this significant in the sign test.


def serial_fields(literals: pd.DataFrame, parameters: ValueParameters) -> list[int]:
    """Return the fields that hold a series, as 1, 2, 4 or P10, P20, P30 are. `literals` has `field` and `words`."""
    return [field for field, words in literals["words"].groupby(literals["field"]) if _is_series(words, parameters)]


def confirmed_keys(literals: pd.DataFrame, serial: list[int], graphs: Rows, parameters: ValueParameters) -> set[int]:
    """Return those of the `serial` fields whose numbers mean the same in two graphs, or wherever a lone graph has them.

    `literals` has `entity`, `field`, `text` and `words`. Two rows with one number must be more alike by their other
    values than each is with its neighbour in the series. Sorted tables would pass a comparison with random rows.
    """
    is_serial = literals["field"].isin(serial)
    uses = literals[is_serial].groupby(["field", "words"]).cumcount()
    first, second = (dict(iter(literals[is_serial][uses == use].groupby("field"))) for use in range(2))
    graph_of = {field: graphs[own["entity"].iloc[0]] for field, own in first.items()}
    joins = {(a, b): (first[a], first[b]) for a, b in combinations(serial, 2) if graph_of[a] != graph_of[b]}
    if not graphs.any():
        joins = {(field, field): (first[field], second[field]) for field in second}
    if not joins:
        return set()
    descriptions = _spelling_of_values(literals[~is_serial], len(graphs))
    keys: set[int] = set()
    for (left, right), columns in joins.items():
        joined = pd.merge(*columns, on="words")
        joined = joined.sort_values("words", key=lambda words: words.str.zfill(MAX_NUMBERED_LENGTH))
        x, y = joined["entity_x"].to_numpy(), joined["entity_y"].to_numpy()
        lead = np.sign(pair_products(descriptions, x, y) - pair_products(descriptions, x, np.roll(y, 1))).sum()
        if lead > parameters.min_key_lead * len(x) and lead >= MIN_STANDARD_ERRORS * np.sqrt(len(x)):
            keys |= {left, right}
    return keys


def _is_series(cells: pd.Series, parameters: ValueParameters) -> bool:
    enough = max(parameters.min_unique_share * len(cells), MIN_SERIES_LENGTH)
    distinct = cells.drop_duplicates()
    numbered = distinct[distinct.str.fullmatch(NUMBERED.pattern)]
    if len(numbered) < enough:
        return False
    parts = numbered.str.extract(f"^{NUMBERED.pattern}$")
    # Several streets with their house numbers are addresses, however dense those numbers are.
    if parts[0][parts[0].str.len() > MAX_CODE_LENGTH].nunique() > MAX_WORDED_SERIES:
        return False
    numbers = parts[1].astype(np.int64).sort_values()
    steps = numbers.groupby(parts[0] + parts[2]).diff().dropna().to_numpy(np.int64)
    return len(steps) + 1 >= enough and bool(np.median(steps) <= parameters.max_serial_gap * np.gcd.reduce(steps))


def _spelling_of_values(literals: pd.DataFrame, entity_count: int) -> Sparse:
    """Return a unit row for each entity, of the character n-grams of all its values."""
    values, texts = pd.factorize(literals["text"])
    tokens = short_ngrams(texts.tolist())
    has_value = sparse_matrix(literals["entity"].to_numpy(), values, 1, (entity_count, len(texts)))
    return unit_rows(has_value @ Vocabulary.fit(tokens, np.bincount(values), entity_count).vectors(tokens))
