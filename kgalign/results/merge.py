"""One graph out of several: an entity or relation for each cluster of linked ones, with their facts and values."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgalign.data.dataset import NO_PAIRS, Rows, ingested_clusters
from kgalign.data.results import Predictions
from kgalign.data.vocabulary import BLANK, is_blank
from kgalign.match.resolver import Clustering
from kgalign.results.conflicts import conflicts
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED
from kgalign.store.run import Run

TRIPLE = ["subject", "relation", "object"]
ID_DIGITS = 16  # A merged id has this many hexadecimal digits.


@dataclass(frozen=True)
class Merged:
    """The tables of a merged graph. The crosswalk has each source's id, with the id of its cluster as `class`."""

    entities: pd.DataFrame
    relations: pd.DataFrame
    crosswalk: pd.DataFrame
    facts: pd.DataFrame
    attributes: pd.DataFrame
    conflicts: pd.DataFrame


def merge_graphs(run: Run, predictions: Predictions, attributes: pd.DataFrame, graphs: list[str]) -> Merged:
    """Merge a run's graphs. A cluster takes its id and name from the first of `graphs` in which it has a member."""
    entities = _crosswalk("entity", run.entities, predictions.entity_links, graphs, run.rejected)
    relations = _crosswalk("relation", run.relations, predictions.relation_links, graphs, NO_PAIRS)
    stated = _merged_facts(run.facts, entities, relations)
    predicted = _merged_facts(predictions.facts[["start", "relation", "end"]].to_numpy(np.int64), entities, relations)
    predicted["confidence"] = predictions.facts["confidence"].to_numpy(float)
    predicted["evidence"] = predictions.facts["evidence"].to_numpy()
    owners = entities.take(attributes["entity"])
    values = attributes.drop(columns="entity").assign(id=owners["class"].array, graph=owners["graph"].array)
    return Merged(
        entities=_cluster_table(entities, graphs),
        relations=_cluster_table(relations, graphs),
        crosswalk=pd.concat([entities, relations]).sort_values(["kind", "graph", "id"], ignore_index=True),
        facts=_fact_table(stated, predicted),
        attributes=_with_graphs(values, ["id", "attribute", "value"]),
        conflicts=conflicts(entities, relations, stated, values),
    )


def _crosswalk(kind: str, table: pd.DataFrame, links: pd.DataFrame, graphs: list[str], rejected: Rows) -> pd.DataFrame:
    """Return each row of the table with the id of its cluster, and the kind and confidence of its link to that."""
    known = table["canon"].to_numpy()
    ingested = ingested_clusters(table)
    labels = _clusters(table, links, rejected)
    first = _first_members(table, labels, graphs)
    cases = [first == table.index, ingested == ingested[first], known == known[first]]
    status = np.select(cases, ["first", KNOWN, ACCEPTED], PREDICTED)

    # The members of one known cluster share the confidence of its best predicted link.
    used_links = links[labels[links["start"]] == labels[links["end"]]].astype({"confidence": float})
    best_by_row = used_links.melt("confidence", ["start", "end"]).groupby("value")["confidence"].max()
    confidences = best_by_row.reindex(table.index).groupby(known).transform("max")

    crosswalk = table[["graph", "id", "name"]].copy()
    crosswalk.insert(0, "kind", kind)
    crosswalk["class"] = _merged_ids(kind, table).array.take(first)
    crosswalk["link"] = status
    crosswalk["confidence"] = confidences.where(status == PREDICTED)
    return crosswalk


def _clusters(table: pd.DataFrame, links: pd.DataFrame, rejected: Rows) -> Rows:
    """Return each row's cluster. The links of a method other than `joint` may conflict, and then the best ones win."""
    clustering = Clustering(table["graph"].tolist(), table["canon"].tolist(), rejected)
    best_first = links.sort_values("score", ascending=False, kind="stable")
    for x, y in best_first[["start", "end"]].to_numpy().tolist():
        clustering.join(x, y)
    return np.array(clustering.labels, np.int64)


def _first_members(table: pd.DataFrame, labels: Rows, graphs: list[str]) -> Rows:
    """Return, for each row, the member of its cluster that comes first in the order of `graphs` and then by id."""
    order = table.assign(place=pd.Index(graphs).get_indexer(table["graph"])).sort_values(["place", "id"]).index
    first = pd.Series(order, order).groupby(labels[order]).transform("first")
    return np.asarray(first.sort_index(), np.int64)


def _merged_ids(kind: str, table: pd.DataFrame) -> pd.Series:
    """Return the id that a cluster would take from each row. It depends only on that row's graph and id."""
    sources = (table["graph"] + "\t" + table["id"]).tolist()
    digests = [hashlib.sha256(source.encode()).hexdigest()[:ID_DIGITS] for source in sources]
    ids = kind[0] + pd.Series(digests, dtype="str")
    return ids.mask(is_blank(table["id"]), BLANK + ids)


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


def _fact_table(stated: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """Return each fact once: as stated if any graph states it, and else with its best prediction."""
    stated = _with_graphs(stated, TRIPLE).assign(status="stated")
    predicted = predicted.sort_values("confidence", ascending=False, kind="stable").drop(columns="graph")
    facts = pd.concat([stated, predicted.assign(status=PREDICTED, graphs="")])
    facts = facts.drop_duplicates(TRIPLE).sort_values(TRIPLE, ignore_index=True)
    return facts.astype({"evidence": "str"}).fillna({"evidence": ""})


def _cluster_table(crosswalk: pd.DataFrame, graphs: list[str]) -> pd.DataFrame:
    """Return the `id`, `name` and `graphs` of each cluster. A relation with no name is called by its source's id."""
    members = crosswalk.take(np.argsort(pd.Index(graphs).get_indexer(crosswalk["graph"]), kind="stable"))
    clusters = members.assign(name=members["name"].mask(members["name"] == "")).groupby("class")
    fallback_names = clusters["id"].first().where(clusters["kind"].first() == "relation", "")
    names = clusters["name"].first().fillna(fallback_names)
    table = _with_graphs(members[["class", "graph"]], ["class"]).rename(columns={"class": "id"})
    return table.assign(name=table["id"].map(names).astype("str"))[["id", "name", "graphs"]]


def _with_graphs(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return each distinct row of these columns once, with the `graphs` that have it, joined by bars."""
    groups = table.groupby(columns)
    distinct = groups.size().reset_index()[columns].assign(graphs="")
    for graph, group_numbers in groups.ngroup().groupby(table["graph"].array):
        distinct.loc[group_numbers.unique(), "graphs"] += f"|{graph}"
    return distinct.assign(graphs=distinct["graphs"].str[1:])
