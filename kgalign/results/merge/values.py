"""From the sources' values to the properties of nodes or of edges."""

from collections.abc import Collection

import pandas as pd

from kgalign.data.merged import PROVENANCE, Properties
from kgalign.results.merge.cells import CELL, read_cells, with_typed_values
from kgalign.results.merge.correspondence import known_pairs, property_keys
from kgalign.results.merge.lists import lists_of
from kgalign.results.merge.sources import Sources


def as_properties(values: pd.DataFrame, sources: Sources, of: str, reserved: Collection[str]) -> pd.DataFrame:
    """Add to the values of an "entity" or a "fact" their `property`, and all that `cells` reads in them.

    Each has its `graph`, `attribute` and `value`, and the `id` of what it describes. No key is a `reserved` one.
    """
    cells = read_cells(values, sources, of)
    rows = values[CELL].merge(cells[CELL].reset_index(), how="left", on=CELL)["index"].to_numpy()
    known = known_pairs(cells, sources) if of == "entity" else []
    keys = property_keys(values.assign(text=cells["text"].array.take(rows)), sources, known, reserved)
    cells = with_typed_values(cells.merge(keys, how="left"))
    return values.reset_index(drop=True).join(cells.drop(columns=CELL).take(rows).reset_index(drop=True))


def property_maps(ids: pd.Index, values: pd.DataFrame) -> list[Properties]:
    """Return the chosen values of each id by their keys, with the lists that say where all its values came from."""
    maps: list[Properties] = [{} for _ in range(len(ids))]
    chosen = values[values["chosen"]].drop_duplicates(["id", "property", "same"])
    columns = [chosen[column].tolist() for column in ("property", "typed", "is_list")]
    for position, key, value, is_list in zip(ids.get_indexer(chosen["id"]).tolist(), *columns, strict=True):
        if is_list:
            maps[position].setdefault(key, []).append(value)
        else:
            maps[position][key] = value
    positions = pd.Series(ids.get_indexer(values["id"]))
    for column, key in PROVENANCE.items():
        for properties, items in zip(maps, lists_of(pd.RangeIndex(len(ids)), positions, values[column]), strict=True):
            if items:
                properties[key] = items
    return maps
