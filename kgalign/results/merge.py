"""One graph out of several: a class for each set of linked entities or relations, and their facts and values."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows, ingested_clusters
from kgalign.data.results import Predictions
from kgalign.data.vocabulary import BLANK, is_blank
from kgalign.match.resolver import Clustering
from kgalign.results.conflicts import conflicts
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED
from kgalign.store.run import Run

TRIPLE = ["subject", "relation", "object"]


@dataclass(frozen=True)
class Merged:
    """docs/results.md has each table's columns."""

    entities: pd.DataFrame
    relations: pd.DataFrame
    crosswalk: pd.DataFrame
    facts: pd.DataFrame
    attributes: pd.DataFrame
    conflicts: pd.DataFrame


def fuse(run: Run, found: Predictions, attributes: pd.DataFrame, graphs: list[str]) -> Merged:
    """`attributes` are by key. A class takes its id and name from the first of `graphs` that has a member."""
    entities = _crosswalk("entity", run.entities, found.entity_links, graphs, run.rejected)
    relations = _crosswalk("relation", run.relations, found.relation_links, graphs, run.rejected[:0])

    def merged(facts: Rows) -> pd.DataFrame:
        parts = zip(TRIPLE, (entities, relations, entities), facts.T, strict=True)
        columns = {name: table["class"].array.take(rows) for name, table, rows in parts}
        return pd.DataFrame(columns | {"graph": entities["graph"].array.take(facts[:, 0])})

    stated, new = merged(run.facts), merged(found.facts[["start", "relation", "end"]].to_numpy(np.int64))
    new = new.assign(confidence=found.facts["confidence"].to_numpy(float), evidence=found.facts["evidence"].to_numpy())
    new = new.sort_values("confidence", ascending=False, kind="stable").drop(columns="graph")
    facts = pd.concat([_with_graphs(stated, TRIPLE).assign(status="stated"), new.assign(status=PREDICTED, graphs="")])
    facts = facts.drop_duplicates(TRIPLE).sort_values(TRIPLE).astype({"evidence": "str"}).fillna({"evidence": ""})
    owners = entities.take(run.entities["key"].to_numpy().argsort()[attributes["entity"]])
    values = attributes.drop(columns="entity").assign(id=owners["class"].array, graph=owners["graph"].array)
    crosswalk = pd.concat([entities, relations]).sort_values(["kind", "graph", "id"])
    return Merged(
        _classes(entities, graphs),
        _classes(relations, graphs),
        crosswalk.reset_index(drop=True),
        facts.reset_index(drop=True),
        _with_graphs(values, ["id", "attribute", "value"]),
        conflicts(entities, relations, stated, values),
    )


def _crosswalk(kind: str, table: pd.DataFrame, links: pd.DataFrame, graphs: list[str], apart: Rows) -> pd.DataFrame:
    """In the order of `table`. The links of methods other than `joint` may contradict each other: the best win."""
    partition = Clustering(table["graph"].tolist(), table["canon"].tolist())
    for pair in apart.tolist():
        partition.keep_apart(*pair)
    for pair in links.sort_values("score", ascending=False, kind="stable")[["start", "end"]].to_numpy().tolist():
        partition.join(*pair)
    labels, known, ingested = np.array(partition.labels, np.int64), table["canon"].to_numpy(), ingested_clusters(table)
    order = table.assign(place=pd.Index(graphs).get_indexer(table["graph"])).sort_values(["place", "id"]).index
    first = pd.Series(order, order).groupby(labels[order]).transform("first").sort_index().to_numpy(np.int64)
    sources = (table["graph"] + "\t" + table["id"]).tolist()
    ids = pd.Series([kind[0] + hashlib.sha256(source.encode()).hexdigest()[:16] for source in sources], dtype="str")
    ids = ids.mask(is_blank(table["id"]), BLANK + ids)
    cases = [first == table.index, ingested == ingested[first], known == known[first]]
    status = np.select(cases, ["first", KNOWN, ACCEPTED], PREDICTED)
    inner = links[labels[links["start"]] == labels[links["end"]]].astype({"confidence": float})
    best = inner.melt("confidence", ["start", "end"]).groupby("value")["confidence"].max()
    best = best.reindex(table.index).groupby(known).transform("max")
    columns = {"class": ids.array.take(first), "link": status, "confidence": best.where(status == PREDICTED)}
    return table.assign(kind=kind, **columns)[["kind", "graph", "id", "name", *columns]]


def _classes(crosswalk: pd.DataFrame, graphs: list[str]) -> pd.DataFrame:
    """A relation with no name is called by its id."""
    members = crosswalk.take(np.argsort(pd.Index(graphs).get_indexer(crosswalk["graph"]), kind="stable"))
    groups = members.assign(name=members["name"].mask(members["name"] == "")).groupby("class")
    names = groups["name"].first().fillna(groups["id"].first().where(groups["kind"].first() == "relation", ""))
    table = _with_graphs(members[["class", "graph"]], ["class"]).rename(columns={"class": "id"})
    return table.assign(name=table["id"].map(names).astype("str"))[["id", "name", "graphs"]]


def _with_graphs(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each row of `keys` once, with the graphs that have it."""
    groups = table.groupby(keys)
    found, numbers = groups.size().reset_index()[keys].assign(graphs=""), groups.ngroup()
    for graph, own in numbers.groupby(table["graph"].array):
        found.loc[own.unique(), "graphs"] += f"|{graph}"
    return found.assign(graphs=found["graphs"].str[1:])
