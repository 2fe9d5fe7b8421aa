"""Tables of ids, checked against each other and numbered into a Dataset."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.dataset import FACT_PROPERTIES, VALUE_TYPES, Dataset, Details, HeldOut, Rows, empty_table, no_rows
from kgalign.data.errors import InputError, KgalignError
from kgalign.data.nodes import Origin
from kgalign.data.results import Reading
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.match.resolver import Clustering
from kgalign.text.value_types import TEXT, common_type, type_of_texts

FACT_COLUMNS = ("subject", "relation", "object")


class Part(NamedTuple):
    """One file's rows, indexed by line number."""

    path: Path
    rows: pd.DataFrame


@dataclass
class GraphParts:
    facts: Part  # subject, relation, object
    validation_facts: Part | None = None
    test_facts: Part | None = None
    entities: Part | None = None  # id, name
    relations: Part | None = None  # id, name
    attributes: Part | None = None  # id, attribute, value
    closed: bool = False  # `entities` and `relations` list every id, so a fact with another is a mistake
    name_sources: dict[str, int] = field(default_factory=dict)  # how many names came from where, if not from `entities`
    fact_properties: Part | None = None  # subject, relation, object, edge, attribute, value
    stated_types: dict[tuple[str, str], str] = field(default_factory=dict)  # by "entity" or "fact", and attribute
    readings: list[Reading] = field(default_factory=list)

    def ids(self, kind: str) -> pd.Series:
        listed = self.entities if kind == "entity" else self.relations
        if self.closed and listed:
            return listed.rows["id"].drop_duplicates(ignore_index=True)
        return pd.Series((_entity_names if kind == "entity" else _relation_names)(self).index)

    def names(self) -> pd.Series:
        """Return each entity's name, which may be empty, by its id."""
        return _entity_names(self)

    def folds(self) -> list[Part]:
        return [part for part in (self.facts, self.validation_facts, self.test_facts) if part]


@dataclass
class Parts:
    """What a layout's files hold. The two columns of a part of links are named after their graphs."""

    graphs: dict[str, GraphParts]
    links: list[Part] = field(default_factory=list)
    relation_links: list[Part] = field(default_factory=list)
    benchmark: bool = False
    origins: dict[str, Origin] = field(default_factory=dict)
    skipped: int = 0  # malformed lines
    links_left_out: Counter[str] = field(default_factory=Counter)  # rows of links files, by why they do not count


class Numbering:
    """The entities, or the relations, of all graphs in one table sorted by graph and id."""

    def __init__(self, kind: str, names: dict[str, pd.Series]) -> None:
        self.kind = kind
        tables = [pd.DataFrame({"graph": graph, "id": n.index, "name": n.array}) for graph, n in names.items()]
        self.table = pd.concat(tables, ignore_index=True).astype("str")
        self._ids = {graph: own.index for graph, own in names.items()}
        self._starts = dict(zip(names, np.cumsum([0, *map(len, tables)]), strict=False))

    def rows(self, graph: str, part: Part, column: str) -> Rows:
        found = self._ids[graph].get_indexer(part.rows[column])
        if (found < 0).any():
            line, unknown = part.rows.index[found.argmin()], part.rows[column].iloc[found.argmin()]
            similar = self._ids[graph][self._ids[graph].str.endswith(f":{unknown}")]
            hint = f"; it has {', '.join(map(repr, similar[:3]))}" if len(similar) else ""
            raise InputError(part.path, line, f"{graph} has no {self.kind} with the id {unknown!r}{hint}")
        return np.asarray(found + self._starts[graph], np.int64)

    def links(self, part: Part) -> Rows:
        return np.column_stack([self.rows(graph, part, graph) for graph in part.rows])


def assemble(parts: Parts) -> Dataset:
    graphs = dict(sorted(parts.graphs.items()))
    for name, graph in graphs.items():
        if not name.strip() or not name.isprintable():
            raise KgalignError(f"{name!r} cannot name a graph")
        if graph.facts.rows.empty and (not graph.entities or graph.entities.rows.empty):
            raise InputError(graph.facts.path, None, "no facts, and the graph has no entities either")
    entities = Numbering("entity", {name: _entity_names(graph) for name, graph in graphs.items()})
    relations = Numbering("relation", {name: _relation_names(graph) for name, graph in graphs.items()})

    def fact_rows(graph: str, part: Part) -> Rows:
        numberings = entities, relations, entities
        return np.column_stack(
            [own.rows(graph, part, column) for own, column in zip(numberings, FACT_COLUMNS, strict=True)]
        )

    def facts(fold: str) -> Rows:
        return _distinct([fact_rows(name, part) for name, graph in graphs.items() if (part := getattr(graph, fold))], 3)

    properties = [
        _numbered_edges(fact_rows(name, part), part.rows)
        for name, graph in graphs.items()
        if (part := graph.fact_properties)
    ]
    types = [row for name, graph in graphs.items() for row in _value_types(name, graph)]
    details = Details(
        pd.concat([empty_table(FACT_PROPERTIES), *properties], ignore_index=True),
        pd.DataFrame(sorted(types), columns=list(VALUE_TYPES)).astype(VALUE_TYPES),
    )
    links = [entities.links(part) for part in parts.links]
    _check_one_to_one(entities.table, parts.links, links)
    return Dataset(
        entities.table,
        relations.table,
        facts("facts"),
        _attributes(graphs, entities),
        _distinct([np.sort(rows) for rows in links], 2),
        _distinct([np.sort(relations.links(part)) for part in parts.relation_links], 2),
        HeldOut(facts("validation_facts"), facts("test_facts")),
        parts.benchmark,
        parts.origins,
        tuple(parts.graphs),
        details,
    )


def check_ids(path: Path, ids: pd.Series, what: str) -> None:
    if (broken := ids.str.contains(r"[\t\n\r]")).any():
        raise InputError(path, broken.idxmax(), f"the {what} holds a tab or a line break")


def tidy(names: pd.Series) -> pd.Series:
    """Return the names in Unicode's composed form, with single spaces."""
    return pd.Series(
        [" ".join(unicodedata.normalize("NFC", name).split()) for name in names.tolist()], names.index, "str"
    )


def _distinct(arrays: Sequence[Rows], width: int) -> Rows:
    rows = pd.DataFrame(np.concatenate([no_rows(width), *arrays])).drop_duplicates()
    return np.array(rows.sort_values(list(rows)), np.int64, order="C")


def _entity_names(graph: GraphParts) -> pd.Series:
    uses = [(fold, column) for fold in graph.folds() for column in ("subject", "object")]
    uses += [(graph.attributes, "id")] if graph.attributes else []
    return _names(graph.entities, [] if graph.closed else uses)


def _relation_names(graph: GraphParts) -> pd.Series:
    return _names(graph.relations, [] if graph.closed else [(fold, "relation") for fold in graph.folds()])


def _names(listed: Part | None, uses: list[tuple[Part, str]]) -> pd.Series:
    """Return the name, perhaps empty, of each id that is listed or used, sorted by id."""
    uses = [*uses, (listed, "id")] if listed else uses
    for part, column in uses:
        check_ids(part.path, part.rows[column], column)
    ids = pd.Index(pd.concat([part.rows[column] for part, column in uses]).unique()).sort_values()
    if not listed:
        return pd.Series("", ids, "str")
    named = listed.rows.assign(name=tidy(listed.rows["name"]))
    named = named[named["name"] != ""].drop_duplicates()
    if (again := named["id"].duplicated()).any():
        key = named["id"][again.idxmax()]
        first = (named["id"] == key).idxmax()
        raise InputError(listed.path, again.idxmax(), f"the id {key!r} has another name on line {first}")
    return named.set_index("id")["name"].reindex(ids, fill_value="")


def _attributes(graphs: dict[str, GraphParts], entities: Numbering) -> pd.DataFrame:
    tables = [pd.DataFrame(columns=["entity", "attribute", "value"])]
    for name, graph in graphs.items():
        if part := graph.attributes:
            tables.append(part.rows.assign(entity=entities.rows(name, part, "id")).drop(columns="id"))
    table = pd.concat(tables).astype({"entity": "int64", "attribute": "str", "value": "str"})
    return table[table["value"] != ""].drop_duplicates().sort_values(list(table), ignore_index=True)


def _numbered_edges(facts: Rows, properties: pd.DataFrame) -> pd.DataFrame:
    """Return the properties under their facts' rows. A fact's distinct edges are numbered by what they hold."""
    table = properties[["edge", "attribute", "value"]].assign(**dict(zip(FACT_COLUMNS, facts.T, strict=True)))
    table = table.drop_duplicates(ignore_index=True)
    hashes = pd.util.hash_pandas_object(table[["attribute", "value"]], index=False)
    table["edge"] = hashes.groupby(table["edge"]).transform("sum")
    table = table.drop_duplicates().sort_values(list(FACT_PROPERTIES), ignore_index=True)
    is_first = ~table.duplicated([*FACT_COLUMNS, "edge"])
    table["edge"] = is_first.groupby([table[column] for column in FACT_COLUMNS]).cumsum() - 1
    return table[list(FACT_PROPERTIES)].astype(FACT_PROPERTIES)


def _value_types(name: str, graph: GraphParts) -> Iterator[tuple[str, str, str, str]]:
    """Yield the attributes that are not text: by what their values spell, and what their source states."""
    for owner, part in (("entity", graph.attributes), ("fact", graph.fact_properties)):
        for attribute, values in part.rows.groupby("attribute")["value"] if part else ():
            stated = graph.stated_types.get((owner, attribute))
            if stated != TEXT and attribute != TYPE and attribute not in NAMES:
                spelled = type_of_texts(values)
                if (found := common_type([spelled, stated or spelled])) != TEXT:
                    yield name, owner, attribute, found


def _check_one_to_one(entities: pd.DataFrame, parts: list[Part], links: list[Rows]) -> None:
    partition = Clustering(entities["graph"].tolist(), range(len(entities)))
    for part, rows in zip(parts, links, strict=True):
        for line, (x, y) in zip(part.rows.index, rows.tolist(), strict=True):
            if clash := partition.join(x, y):
                first, second = entities["id"][list(clash)]
                cause = f"with this link, {first!r} and {second!r} of {entities['graph'][clash[0]]} would be the same"
                raise InputError(part.path, line, f"{cause}; an entity has at most one partner in each graph")
