"""Tables of ids, checked against each other and numbered into a Dataset."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import FACT_PROPERTIES, VALUE_TYPES, Dataset, Details, HeldOut, Rows, empty_table, no_rows
from kgalign.data.errors import InputError, KgalignError
from kgalign.data.progress import log
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.io.parts import FACT_COLUMNS, GraphParts, Part, Parts
from kgalign.match.resolver import Clustering
from kgalign.text.value_types import TEXT, common_type, type_of_texts

MAX_SUGGESTED_IDS = 3


class Numbering:
    """The entities, or the relations, of all graphs in one table sorted by graph and id."""

    def __init__(self, kind: str, names: Mapping[str, pd.Series]) -> None:
        self.kind = kind
        tables = [pd.DataFrame({"graph": graph, "id": own.index, "name": own.array}) for graph, own in names.items()]
        self.table = pd.concat(tables, ignore_index=True).astype("str")
        self._ids = {graph: own.index for graph, own in names.items()}
        self._first_rows = dict(zip(names, np.cumsum([0, *map(len, tables)]), strict=False))

    def rows(self, graph: str, part: Part, column: str) -> Rows:
        """Return the row of each id in a column. An id that the graph lacks is an error."""
        ids = self._ids[graph]
        found = ids.get_indexer(part.rows[column])
        if (found < 0).any():
            first_unknown = found.argmin()
            unknown = part.rows[column].iloc[first_unknown]
            cause = f"{graph} has no {self.kind} with the id {unknown!r}"
            prefixed = ids[ids.str.endswith(f":{unknown}")]
            if len(prefixed):
                cause += f"; it has {', '.join(map(repr, prefixed[:MAX_SUGGESTED_IDS]))}"
            raise InputError(part.path, part.rows.index[first_unknown], cause)
        return np.asarray(found + self._first_rows[graph], np.int64)

    def links(self, part: Part) -> Rows:
        """Return the rows of each link's ends, shape (links, 2)."""
        # The two columns of a graph's own links have the same name.
        ends = [self.rows(graph, Part(part.path, ids.to_frame()), graph) for graph, ids in part.rows.items()]
        return np.column_stack(ends)


def assemble(parts: Parts) -> Dataset:
    """Number the entities and relations, and return a dataset that does not depend on the order of the files' rows."""
    graphs = dict(sorted(parts.graphs.items()))
    for name, graph in graphs.items():
        _check_graph(name, graph)
    entities = Numbering("entity", {name: graph.entity_names() for name, graph in graphs.items()})
    relations = Numbering("relation", {name: graph.relation_names() for name, graph in graphs.items()})

    def fact_rows(graph: str, part: Part) -> Rows:
        subjects = entities.rows(graph, part, "subject")
        predicates = relations.rows(graph, part, "relation")
        objects = entities.rows(graph, part, "object")
        return np.column_stack([subjects, predicates, objects])

    def distinct_facts(fold: Mapping[str, Part | None]) -> Rows:
        return _distinct([fact_rows(name, part) for name, part in fold.items() if part], width=3)

    fact_properties = [empty_table(FACT_PROPERTIES)]
    for name, graph in graphs.items():
        if graph.fact_properties:
            facts = fact_rows(name, graph.fact_properties)
            fact_properties.append(numbered_edges(facts, graph.fact_properties.rows))
    types = sorted(row for name, graph in graphs.items() for row in _value_types(name, graph))
    details = Details(
        pd.concat(fact_properties, ignore_index=True),
        pd.DataFrame(types, columns=list(VALUE_TYPES)).astype(VALUE_TYPES),
    )
    links = [entities.links(part) for part in parts.links]
    _warn_of_duplicates(entities.table, parts.links, links)
    return Dataset(
        entities.table,
        relations.table,
        distinct_facts({name: graph.facts for name, graph in graphs.items()}),
        _attributes(graphs, entities),
        _distinct_links(links),
        _distinct_links([relations.links(part) for part in parts.relation_links]),
        HeldOut(
            distinct_facts({name: graph.validation_facts for name, graph in graphs.items()}),
            distinct_facts({name: graph.test_facts for name, graph in graphs.items()}),
        ),
        parts.benchmark,
        parts.origins,
        tuple(parts.graphs),
        details,
    )


def _check_graph(name: str, graph: GraphParts) -> None:
    if not name.strip() or not name.isprintable():
        raise KgalignError(f"{name!r} cannot name a graph")
    if graph.facts.rows.empty and (not graph.entities or graph.entities.rows.empty):
        raise InputError(graph.facts.path, None, "no facts, and the graph has no entities either")


def _distinct(arrays: Sequence[Rows], width: int) -> Rows:
    """Return the arrays' distinct rows, sorted."""
    rows = pd.DataFrame(np.concatenate([no_rows(width), *arrays])).drop_duplicates()
    return np.array(rows.sort_values(list(rows)), np.int64, order="C")


def _distinct_links(arrays: Sequence[Rows]) -> Rows:
    """Return each link once, with its lower row first. A row's link to itself says nothing, and is left out."""
    return _distinct([np.sort(links[links[:, 0] != links[:, 1]]) for links in arrays], width=2)


def _attributes(graphs: Mapping[str, GraphParts], entities: Numbering) -> pd.DataFrame:
    """Return each distinct `entity`, `attribute` and `value`, sorted."""
    types = {"entity": "int64", "attribute": "str", "value": "str"}
    tables = [empty_table(types)]
    for name, graph in graphs.items():
        if part := graph.attributes:
            tables.append(part.rows.assign(entity=entities.rows(name, part, "id")).drop(columns="id"))
    table = pd.concat(tables).astype(types)
    table = table[table["value"] != ""]
    # Arrow compares two values only where entity and attribute are equal. pandas would rank all the values first.
    order = compute.sort_indices(pa.table(dict(table.items())), [(column, "ascending") for column in types])
    table = table.iloc[order.to_numpy()].reset_index(drop=True)
    is_new = (table != table.shift()).any(axis=1)
    return table[is_new].reset_index(drop=True)


def numbered_edges(facts: Rows, properties: pd.DataFrame) -> pd.DataFrame:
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
    """Yield the attributes that are not text, by what their values spell and by what their source states."""
    for owner, part in (("entity", graph.attributes), ("fact", graph.fact_properties)):
        if part is None:
            continue
        for attribute, values in part.rows.groupby("attribute")["value"]:
            found = value_type(attribute, values, graph.stated_types.get((owner, attribute)))
            if found != TEXT:
                yield name, owner, attribute, found


def value_type(attribute: str, values: pd.Series, stated: str | None) -> str:
    """Return the type of an attribute with these values, for which its source may have `stated` one."""
    if stated == TEXT or attribute == TYPE or attribute in NAMES:
        return TEXT
    spelled = type_of_texts(values)
    return common_type([spelled, stated or spelled])


def _warn_of_duplicates(entities: pd.DataFrame, parts: list[Part], links: list[Rows]) -> None:
    """Say so if the known links make two entities of one graph the same, since that may be a mistake in a file."""
    if not any(map(len, links)):
        return
    clusters = connected_clusters(len(entities), np.concatenate(links))
    count = entities[["graph"]].assign(cluster=clusters).duplicated().sum()
    if not count:
        return
    clustering = Clustering(entities["graph"].tolist(), range(len(entities)))
    for part, rows in zip(parts, links, strict=True):
        for line, (x, y) in zip(part.rows.index, rows.tolist(), strict=True):
            if conflict := clustering.join(x, y):
                first, second = entities["id"][list(conflict)]
                graph = entities["graph"][conflict[0]]
                example = InputError(
                    part.path, line, f"with this link, {first!r} and {second!r} of {graph} are the same"
                )
                advice = "if that is a mistake, correct the links and ingest with --replace"
                log.warning("%s. Known duplicates in all: %s; %s", example, f"{count:,}", advice)
                return
