"""Checks for plain damage in a run or an export that was stored without checksums. Each raises a ValueError."""

import numpy as np
import pandas as pd

from kgalign.data.dataset import NO_PAIRS, Rows


def check_run(entities: pd.DataFrame, relations: pd.DataFrame, facts: Rows, tensors: dict[str, np.ndarray]) -> None:
    if not any(array.any() for array in tensors.values()):
        raise ValueError("its tensors hold only zeros")
    _check_facts(facts, len(entities), len(relations))
    _check_tensors("entity", len(entities), tensors)
    _check_tensors("relation", len(relations), tensors)
    # Without a fact between two entities, the embeddings may have nothing to tell apart.
    has_structure = (facts[:, 0] != facts[:, 2]).any()
    if has_structure and "entity_vectors" in tensors and not tensors["entity_vectors"].any():
        raise ValueError("entity_vectors holds only zeros")


def check_export(entities: pd.DataFrame, relations: pd.DataFrame, facts: Rows, attributes: pd.DataFrame) -> None:
    """Check an export of format 1 as it is stored, where the column `key` counts the rows."""
    for name, table in (("entities", entities), ("relations", relations)):
        if not np.array_equal(table["key"], np.arange(len(table))):
            raise ValueError(f"{name}.parquet has lost or changed rows")
    _check_facts(facts, len(entities), len(relations))
    if not attributes["entity"].isin(entities["key"]).all():
        raise ValueError("its attributes do not fit its entities")


def _check_facts(facts: Rows, entity_count: int, relation_count: int) -> None:
    is_outside = (facts < 0) | (facts >= [entity_count, relation_count, entity_count])
    # No fact is stored twice, so a sound array has one row of zeros at most.
    zero_rows = np.count_nonzero(~facts.any(axis=1))
    if is_outside.any() or zero_rows > 1:
        raise ValueError("its facts do not fit its entities and relations")


def _check_tensors(kind: str, row_count: int, tensors: dict[str, np.ndarray]) -> None:
    for name in (f"{kind}_vectors", f"{kind}_classes"):
        if name in tensors and len(tensors[name]) != row_count:
            raise ValueError(f"{name} does not fit its table")
    lower, higher = tensors.get(f"{kind}_links", NO_PAIRS).T
    if not ((lower >= 0) & (lower < higher) & (higher < row_count)).all():
        raise ValueError(f"{kind}_links does not fit its table")
    if len(lower) and not tensors[f"{kind}_confidences"].any():
        raise ValueError(f"{kind}_confidences holds only zeros")
