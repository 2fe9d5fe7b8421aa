"""What any source says, in one form, and how the sources of a graph become its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.data.results import Reading
from kgalign.data.vocabulary import NAMES, OTHER_NAME
from kgalign.io.assemble import FACT_COLUMNS, GraphParts, Part, check_ids, tidy
from kgalign.io.sources.id_names import names_in
from kgalign.text.value_types import common_type

VALUE_COLUMNS = ("id", "attribute", "value")


def rows(columns: Sequence[str], *cells: object) -> pd.DataFrame:
    """Return a table of text from its columns' cells, or an empty one."""
    return pd.DataFrame(dict(zip(columns, cells or [[]] * len(columns), strict=True)), dtype="str")


def unnumbered(table: pd.DataFrame) -> pd.DataFrame:
    """Mark rows as standing on no line, so that an error names none."""
    return table.set_axis([0] * len(table))


def among(cells: pd.Series, others: pd.Series) -> pd.Series:
    """Do what `isin` does, without converting its argument item by item."""
    left, right = (pa.array(column.astype("str")) for column in (cells, others))
    return pd.Series(compute.is_in(left, right).to_numpy(zero_copy_only=False), cells.index)


@dataclass
class Statements:
    """Tables are indexed by line number, where the source has lines."""

    path: Path
    entities: pd.DataFrame = field(default_factory=lambda: rows(["id"]))  # besides those of the tables below
    facts: pd.DataFrame = field(default_factory=lambda: rows(FACT_COLUMNS))
    values: pd.DataFrame = field(default_factory=lambda: rows(VALUE_COLUMNS))
    names: pd.DataFrame = field(default_factory=lambda: rows(VALUE_COLUMNS))  # the preferred first
    relation_names: pd.DataFrame = field(default_factory=lambda: rows(VALUE_COLUMNS))
    # `attribute` and `value`, indexed like `facts`. That index then has no label twice.
    fact_properties: pd.DataFrame = field(default_factory=lambda: rows(VALUE_COLUMNS[1:]))
    types: dict[tuple[str, str], str] = field(default_factory=dict)  # as stated, by "entity" or "fact" and attribute
    readings: list[Reading] = field(default_factory=list)

    def ids(self) -> pd.Series:
        columns = [self.entities["id"], self.facts["subject"], self.facts["object"], self.values["id"]]
        return pd.concat([*columns, self.names["id"]]).drop_duplicates()


def graph_parts(sources: Sequence[Statements]) -> GraphParts:
    def joined(table: str) -> pd.DataFrame:
        return pd.concat([getattr(source, table) for source in sources], ignore_index=True)

    for source in sources:
        check_ids(source.path, source.ids(), "id")
        check_ids(source.path, source.facts["relation"], "relation")
    facts, names = joined("facts"), _tidy(joined("names"))
    entities = _named(pd.concat([source.ids() for source in sources]), names)
    relations = _named(facts["relation"], _tidy(joined("relation_names")))
    others = names[names["id"].duplicated()]
    others = others.assign(attribute=others["attribute"].where(others["attribute"].isin(NAMES), OTHER_NAME))
    values, path = pd.concat([joined("values"), others], ignore_index=True), sources[0].path
    name_sources = entities["attribute"][entities["name"] != ""].replace(NAMES).value_counts()
    return GraphParts(
        Part(path, facts),
        entities=Part(path, entities[["id", "name"]]),
        relations=Part(path, relations[["id", "name"]]),
        attributes=Part(path, values.assign(value=values["value"].str.strip())),
        closed=True,
        name_sources=name_sources.to_dict(),
        fact_properties=_fact_properties(sources),
        stated_types=_stated_types(sources),
        readings=[reading for source in sources for reading in source.readings],
    )


def _fact_properties(sources: Sequence[Statements]) -> Part | None:
    """Return the properties beside their facts. An `edge` has its source's number in the high bits, and its line."""
    tables = [
        source.facts.join(source.fact_properties, how="inner").assign(edge=lambda own, n=number: own.index + (n << 40))
        for number, source in enumerate(sources)
        if len(source.fact_properties)
    ]
    return Part(sources[0].path, pd.concat(tables)) if tables else None


def _stated_types(sources: Sequence[Statements]) -> dict[tuple[str, str], str]:
    keys = {key for source in sources for key in source.types}
    return {key: common_type(source.types[key] for source in sources if key in source.types) for key in keys}


def _tidy(names: pd.DataFrame) -> pd.DataFrame:
    names = names.assign(value=tidy(names["value"]))
    return names[names["value"] != ""].drop_duplicates(["id", "value"])


def _named(ids: pd.Series, names: pd.DataFrame) -> pd.DataFrame:
    """Return `id`, `name`, and the `attribute` that the name is from. An id that has no name may read as one."""
    table = rows(["id"], ids.unique()).merge(names.drop_duplicates("id"), how="left", on="id")
    name = table["value"].fillna(names_in(table["id"])) if table["value"].hasnans else table["value"]
    return table.assign(name=name, attribute=table["attribute"].fillna("ids"))
