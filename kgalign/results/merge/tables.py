"""The merged graph as tables: long ones that hold every value, and wide ones with a column for each property."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.merged import ALIASES, NAME, OWN_PREFIX, PROVENANCE, Properties, PropertyGraph
from kgalign.data.progress import log
from kgalign.results.merge import crosswalk
from kgalign.results.merge.edges import ENDS, TRIPLE
from kgalign.reviews.link_table import PREDICTED

# A graph of RDF may have thousands of types and attributes, which no one wants as files and columns.
MAX_WIDE_TABLES = 200
MAX_WIDE_COLUMNS = 250
DTYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}


def entity_table(entities: pd.DataFrame, nodes: pd.DataFrame) -> pd.DataFrame:
    """Return the `id`, `name` and `graphs` of each node."""
    names = pd.Series([properties.get(NAME, "") for properties in nodes["properties"]], nodes["id"], "str")
    return _cluster_table(entities, names)


def relation_table(relations: pd.DataFrame) -> pd.DataFrame:
    """Return the `id`, `name` and `graphs` of each cluster of relations. One with no name has its source's id."""
    members = relations.sort_values("rank")
    clusters = members.assign(name=members["name"].mask(members["name"] == "")).groupby("class")
    return _cluster_table(relations, clusters["name"].first().fillna(clusters["id"].first()))


def crosswalk_table(entities: pd.DataFrame, relations: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([entities, relations])[crosswalk.COLUMNS].sort_values(["kind", "graph", "id"], ignore_index=True)


def fact_table(facts: Rows, predictions: pd.DataFrame, entities: pd.DataFrame, relations: pd.DataFrame) -> pd.DataFrame:
    """Return each fact once: as stated if any graph states it, and else with its best prediction."""
    stated = _with_graphs(_merged_facts(facts, entities, relations), TRIPLE).assign(status="stated")
    predicted = _merged_facts(predictions[["start", "relation", "end"]].to_numpy(np.int64), entities, relations)
    predicted["confidence"] = predictions["confidence"].to_numpy(float)
    predicted["evidence"] = predictions["evidence"].to_numpy()
    predicted = predicted[predicted["subject"] != predicted["object"]]
    predicted = predicted.sort_values("confidence", ascending=False, kind="stable").drop(columns="graph")
    table = pd.concat([stated, predicted.assign(status=PREDICTED, graphs="")])
    table = table.drop_duplicates(TRIPLE).sort_values(TRIPLE, ignore_index=True)
    return table.astype({"evidence": "str"}).fillna({"evidence": ""})


def attribute_table(attributes: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    owners = entities.take(attributes["entity"])
    values = attributes.assign(id=owners["class"].array, graph=owners["graph"].array)
    return _with_graphs(values, ["id", "attribute", "value"])


def property_table(node_values: pd.DataFrame, edge_values: pd.DataFrame) -> pd.DataFrame:
    columns = ["property", "type", "is_list", "rule", "graph", "attribute"]
    tables = [
        values[columns].drop_duplicates().sort_values(columns).assign(of=of)
        for of, values in (("node", node_values), ("edge", edge_values))
    ]
    table = pd.concat(tables, ignore_index=True).astype({"type": "str", "is_list": bool})
    table["type"] = table["type"].mask(table["is_list"], "list of " + table["type"])
    return table[["of", *columns]].drop(columns="is_list").astype("str")


def provenance_table(node_values: pd.DataFrame, edge_values: pd.DataFrame) -> pd.DataFrame:
    columns = ["id", "property", "value", "chosen", "source", "attribute"]
    table = pd.concat([node_values[columns], edge_values[columns]])
    table = table.astype(dict.fromkeys(columns, "str") | {"chosen": bool})
    return table.sort_values(["id", "property"], kind="stable", ignore_index=True)


def wide_nodes(graph: PropertyGraph) -> dict[str, pd.DataFrame]:
    """Return a table of the nodes of each label, the commonest label first. A node is in that of each of its labels."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, labels in enumerate(graph.nodes["labels"].tolist()):
        for label in labels:
            rows[label].append(row)
    labels = sorted(rows, key=lambda label: (-len(rows[label]), label))
    if len(labels) > MAX_WIDE_TABLES:
        log.warning("Only the %s commonest of %s labels get a wide table", MAX_WIDE_TABLES, f"{len(labels):,}")
    tables = {}
    for label in labels[:MAX_WIDE_TABLES]:
        nodes = graph.nodes.take(rows[label]).reset_index(drop=True)
        columns = _wide_columns(nodes["properties"].tolist(), label)
        tables[label] = pd.DataFrame({"id": nodes["id"], **columns, f"{OWN_PREFIX}labels": nodes["labels"]})
    return tables


def wide_edges(graph: PropertyGraph) -> pd.DataFrame:
    ends = {f"{OWN_PREFIX}{column}": graph.edges[column] for column in ["id", *ENDS]}
    return pd.DataFrame(ends | _wide_columns(graph.edges["properties"].tolist(), "the edges"))


def _wide_columns(maps: list[Properties], owner: str) -> dict[str, pd.Series]:
    """Return a typed column for each property: the names, the sources' properties, and then kgalign's own."""
    counts = Counter(key for properties in maps for key in properties)
    own = sorted(key for key in counts if key.startswith(OWN_PREFIX) and key not in PROVENANCE.values())
    given = [key for key, _ in counts.most_common() if not key.startswith(OWN_PREFIX)]
    if len(given) > MAX_WIDE_COLUMNS:
        log.warning("Only the %s commonest properties of %s get a column", MAX_WIDE_COLUMNS, owner)
    given = sorted(given[:MAX_WIDE_COLUMNS], key=lambda key: (key != NAME, key != ALIASES, key))
    columns = {}
    for key in [*given, *own]:
        cells = [properties.get(key) for properties in maps]
        first = next(cell for cell in cells if cell is not None)
        columns[key] = pd.Series(cells, dtype=DTYPES.get(type(first), object))
    return columns


def _merged_facts(facts: Rows, entities: pd.DataFrame, relations: pd.DataFrame) -> pd.DataFrame:
    """Return facts by the ids of their clusters in the two crosswalks, with the `graph` that each comes from."""
    s, r, o = facts.T
    columns = {
        "subject": entities["class"].array.take(s),
        "relation": relations["class"].array.take(r),
        "object": entities["class"].array.take(o),
        "graph": entities["graph"].array.take(s),
    }
    return pd.DataFrame(columns)


def _cluster_table(members: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    table = _with_graphs(members[["class", "graph"]], ["class"]).rename(columns={"class": "id"})
    return table.assign(name=table["id"].map(names).astype("str"))[["id", "name", "graphs"]]


def _with_graphs(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return each distinct row of these columns once, with the `graphs` that have it, joined by bars."""
    groups = table.groupby(columns)
    distinct = groups.size().reset_index()[columns].assign(graphs="")
    for graph, group_numbers in groups.ngroup().groupby(table["graph"].array):
        distinct.loc[group_numbers.unique(), "graphs"] += f"|{graph}"
    return distinct.assign(graphs=distinct["graphs"].str[1:])
