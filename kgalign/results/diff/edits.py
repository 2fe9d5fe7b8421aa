"""What has happened to entities between two runs, in words."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import captions, ending
from kgalign.results.diff.sides import Side, Sides
from kgalign.results.diff.texts import joined, quoted

MAX_LISTED_FIELDS = 3


def edits(sides: Sides, numbers: Rows) -> pd.Series:
    """Return a sentence for each of these entities that was added, was deleted or changed, by its number."""
    numbers = np.unique(numbers)
    if sides.old.run.manifest.source.fingerprint == sides.new.run.manifest.source.fingerprint:
        numbers = numbers[:0]
    in_old, in_new = sides.old.has[numbers], sides.new.has[numbers]
    predicates = [
        pd.Series("was added", numbers[~in_old], "str"),
        pd.Series("was deleted", numbers[~in_new], "str"),
        "changed: " + _changed_fields(sides, numbers[in_old & in_new]),
    ]
    predicate = pd.concat(predicates)
    return sides.called(predicate.index.to_series()) + " " + predicate


def _changed_fields(sides: Sides, numbers: Rows) -> pd.Series:
    """List the first few fields in which each of these entities differs, with what only one run has in them."""
    has_values = sides.old.run.attributes is not None and sides.new.run.attributes is not None
    is_wanted = np.isin(np.arange(len(sides.entities)), numbers)
    before, after = (_fields(side, is_wanted, has_values) for side in (sides.old, sides.new))
    both = before.merge(after, how="outer", on=["entity", "order", "field", "key"], suffixes=("_before", "_after"))
    different = both[both["value_before"].isna() | both["value_after"].isna()]
    numbered = different.assign(cell=different.groupby(["entity", "order", "field"]).ngroup()).set_index("cell")
    cells = numbered[~numbered.index.duplicated()].sort_index()
    old_values, new_values = (
        quoted(joined(numbered[column].dropna(), ", ").reindex(cells.index))
        for column in ("value_before", "value_after")
    )
    texts = (ending(cells["field"]) + " from " + old_values + " to " + new_values).set_axis(cells["entity"])
    ranks = texts.groupby(level=0).cumcount().to_numpy()
    return joined(texts.mask(ranks == MAX_LISTED_FIELDS, "and more")[ranks <= MAX_LISTED_FIELDS], ", ")


def _fields(side: Side, is_wanted: Mask, has_values: bool) -> pd.DataFrame:
    """Return the names, values and facts of the wanted entities. `key` is compared, and `value` is shown."""
    run = side.run
    is_wanted_row = is_wanted[side.numbers]
    rows = np.flatnonzero(is_wanted_row)
    names = run.entities["name"].array.take(rows)
    parts = [{"entity": rows, "field": "name", "key": names, "value": names}]
    if has_values and run.attributes is not None:
        own = run.attributes[is_wanted_row[run.attributes["entity"]]]
        parts.append({"entity": own["entity"], "field": own["attribute"], "key": own["value"], "value": own["value"]})
    for owner, neighbour, suffix in ((0, 2, ""), (2, 0, " (as its object)")):
        facts = run.facts[is_wanted_row[run.facts[:, owner]]]
        neighbours = run.entities.take(facts[:, neighbour])
        fields = (run.relations["id"] + suffix).array.take(facts[:, 1])
        described = {"key": neighbours["id"].array, "value": captions(neighbours).array}
        parts.append({"entity": facts[:, owner], "field": fields, **described})
    table = pd.concat([pd.DataFrame(part).assign(order=order) for order, part in enumerate(parts)], ignore_index=True)
    return table.assign(entity=side.numbers[table["entity"]]).astype({"field": "str", "key": "str", "value": "str"})
