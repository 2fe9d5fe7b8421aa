"""What any source says, in one form, and how the sources of a graph become its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.data.results import Reading
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import NAMES, OTHER_NAME
from kgalign.io.ids import check_ids
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS, GraphParts, Part, normalised_names
from kgalign.io.sources.id_names import names_in
from kgalign.text.value_types import common_type

FROM_IDS = "ids"  # This stands for the attribute of a name that was read from an id.
LINE_BITS = 40  # An edge's number holds its line in this many bits, and its source above them.


def text_table(columns: Sequence[str], *cells: object) -> pd.DataFrame:
    """Return a table of text from its columns' cells, or an empty one."""
    return pd.DataFrame(dict(zip(columns, cells or [[]] * len(columns), strict=True)), dtype="str")


def unnumbered(table: pd.DataFrame) -> pd.DataFrame:
    """Mark rows as standing on no line, so that an error names none."""
    return table.set_axis([0] * len(table))


@dataclass
class Statements:
    """What one source says. Its tables are indexed by line number, where the source has lines."""

    path: Path
    entities: pd.DataFrame = field(default_factory=lambda: text_table(["id"]))
    """An entity that one of the other tables mentions need not be listed here."""
    facts: pd.DataFrame = field(default_factory=lambda: text_table(FACT_COLUMNS))
    values: pd.DataFrame = field(default_factory=lambda: text_table(VALUE_COLUMNS))
    names: pd.DataFrame = field(default_factory=lambda: text_table(VALUE_COLUMNS))
    """An entity's preferred name comes first."""
    relation_names: pd.DataFrame = field(default_factory=lambda: text_table(VALUE_COLUMNS))
    fact_properties: pd.DataFrame = field(default_factory=lambda: text_table(["attribute", "value"]))
    """It is indexed like `facts`, whose index then has no label twice."""
    types: dict[tuple[str, str], str] = field(default_factory=dict)
    """The types that the source states, by "entity" or "fact" and the attribute."""
    readings: list[Reading] = field(default_factory=list)
    shapes: list[TableShape] = field(default_factory=list)

    def ids(self) -> pd.Series:
        """Return the id of every entity that the source mentions."""
        columns = [self.entities["id"], self.facts["subject"], self.facts["object"], self.values["id"]]
        return pd.concat([*columns, self.names["id"]]).drop_duplicates()


def graph_parts(sources: Sequence[Statements]) -> GraphParts:
    """Put together what a graph's sources say. An entity's first name is its own, and its others become values."""
    ids = [source.ids() for source in sources]
    for source, own_ids in zip(sources, ids, strict=True):
        check_ids(source.path, own_ids, "id")
        check_ids(source.path, source.facts["relation"], "relation")
    facts = pd.concat([source.facts for source in sources], ignore_index=True)
    names = _distinct_names([source.names for source in sources])
    entities = _with_first_names(pd.concat(ids), names)
    relations = _with_first_names(facts["relation"], _distinct_names([source.relation_names for source in sources]))
    other_names = names[names["id"].duplicated()]
    attributes = other_names["attribute"].where(other_names["attribute"].isin(NAMES), OTHER_NAME)
    values = [source.values for source in sources] + [other_names.assign(attribute=attributes)]
    all_values = pd.concat(values, ignore_index=True)
    name_sources = entities["attribute"][entities["name"] != ""].replace(NAMES).value_counts()
    path = sources[0].path
    return GraphParts(
        Part(path, facts),
        entities=Part(path, entities[["id", "name"]]),
        relations=Part(path, relations[["id", "name"]]),
        attributes=Part(path, all_values.assign(value=all_values["value"].str.strip())),
        lists_every_id=True,
        name_sources=name_sources.to_dict(),
        fact_properties=_fact_properties(sources),
        stated_types=_stated_types(sources),
        readings=[reading for source in sources for reading in source.readings],
        shapes=[shape for source in sources for shape in source.shapes],
    )


def _fact_properties(sources: Sequence[Statements]) -> Part | None:
    """Return the properties beside their facts. The column `edge` tells apart the rows that state one fact."""
    tables = []
    for number, source in enumerate(sources):
        if len(source.fact_properties):
            table = source.facts.join(source.fact_properties, how="inner")
            tables.append(table.assign(edge=table.index + (number << LINE_BITS)))
    return Part(sources[0].path, pd.concat(tables)) if tables else None


def _stated_types(sources: Sequence[Statements]) -> dict[tuple[str, str], str]:
    keys = {key for source in sources for key in source.types}
    return {key: common_type(source.types[key] for source in sources if key in source.types) for key in keys}


def _distinct_names(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    names = pd.concat(tables, ignore_index=True)
    names = names.assign(value=normalised_names(names["value"]))
    return names[names["value"] != ""].drop_duplicates(["id", "value"])


def _with_first_names(ids: pd.Series, names: pd.DataFrame) -> pd.DataFrame:
    """Return `id`, `name`, and the `attribute` that the name is from. An id that has no name may read as one."""
    table = text_table(["id"], ids.unique()).merge(names.drop_duplicates("id"), how="left", on="id")
    name = table["value"].fillna(names_in(table["id"])) if table["value"].hasnans else table["value"]
    return table.assign(name=name, attribute=table["attribute"].fillna(FROM_IDS))
