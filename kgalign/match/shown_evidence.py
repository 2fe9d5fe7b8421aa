"""The tables from which `explain` shows why two entities of different graphs are linked, or are not."""

import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.match.attribution import MIN_EXPLAINED_PROBABILITY
from kgalign.match.features.fields import Fields
from kgalign.match.matcher import FittedMatcher


def link_evidence(fitted: FittedMatcher, only: Mask | None = None) -> dict[str, pd.DataFrame]:
    """Return the tables "entity", "lookalikes" and any "values". With `only`, they are about those entities' pairs."""
    tables = {"entity": fitted.result.attributions, "lookalikes": fitted.lookalike_reasons}
    if fields := fitted.prepared.evidence.find(Fields):
        matches = fitted.result.matches
        explained = matches.where(matches.unchecked >= MIN_EXPLAINED_PROBABILITY)
        tables["values"] = fields.compared_values(explained.x, explained.y)
    if only is None:
        return tables
    return {name: table[only[table["x"]] | only[table["y"]]] for name, table in tables.items()}
