"""Selecting from a table of triples."""

import pandas as pd

from kgalign.data.vocabulary import TYPE
from kgalign.io.ids import among


def is_literal(triples: pd.DataFrame) -> pd.Series:
    return triples["language"].notna()


def edges_with(triples: pd.DataFrame, *predicates: str) -> pd.DataFrame:
    """Return the triples that have one of these predicates, and an object that is no literal."""
    return triples[triples["predicate"].isin(predicates) & ~is_literal(triples)]


def subjects_of_type(triples: pd.DataFrame, *types: str) -> pd.Series:
    typings = edges_with(triples, TYPE)
    return typings["subject"][typings["object"].isin(types)]


def without_nodes(triples: pd.DataFrame, nodes: pd.Series) -> pd.DataFrame:
    """Return the triples that neither describe these nodes nor lead to them. They may still be others' types."""
    if nodes.empty:
        return triples
    leads_to_one = among(triples["object"], nodes) & ~is_literal(triples) & (triples["predicate"] != TYPE)
    return triples[~among(triples["subject"], nodes) & ~leads_to_one]
