"""The edges between the merged nodes: those that the sources state, and the predicted ones."""

import numpy as np
import pandas as pd

from kgalign.data.merged import CONFIDENCE, EVIDENCE, MARK, PREDICTED, SOURCES, Properties
from kgalign.results.merge.choice import Choices
from kgalign.results.merge.crosswalk import hashed_ids
from kgalign.results.merge.lists import lists_of
from kgalign.results.merge.sources import Sources
from kgalign.results.merge.values import as_properties, property_maps

TRIPLE = ["subject", "relation", "object"]
ENDS = ["start", "type", "end"]


def merge_edges(
    sources: Sources, entities: pd.DataFrame, relations: pd.DataFrame, predicted: pd.DataFrame, choices: Choices
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the edges of a PropertyGraph, and all the values of their sources as `Choices.apply` returns them."""
    members, values = _source_edges(sources, entities, relations)
    values = as_properties(values, sources, "fact", [MARK])
    members["variant"] = _variants(members, values)
    members["id"] = _edge_ids(members)
    values = choices.apply(values.assign(id=members["id"].array.take(values["member"].to_numpy())))

    stated = members.drop_duplicates("id")[["id", *ENDS]]
    ids = pd.Index(stated["id"])
    maps = property_maps(ids, values)
    distinct = members.drop_duplicates(["id", "source"])
    for properties, rows in zip(maps, lists_of(ids, distinct["id"], distinct["source"]), strict=True):
        properties[SOURCES] = rows
        properties[PREDICTED] = False
    stated = stated.assign(properties=pd.Series(maps, stated.index, object))
    edges = pd.concat([stated, _predicted_edges(predicted, stated, entities, relations)])
    return edges.sort_values([*ENDS, "id"], ignore_index=True), values


def _merged_ends(facts: pd.DataFrame, entities: pd.DataFrame, relations: pd.DataFrame) -> pd.DataFrame:
    """Add the ENDS of each fact's edge to a table with the columns TRIPLE."""
    s, r, o = facts[TRIPLE].to_numpy(np.int64).T
    nodes = entities["class"].array
    return facts.assign(start=nodes.take(s), type=relations["type"].array.take(r), end=nodes.take(o))


def _source_edges(
    sources: Sources, entities: pd.DataFrame, relations: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each edge of the sources, and their values, whose `member` is that row.

    The edges that join the same nodes by the same type have one `id` in both tables.
    """
    properties = sources.details.fact_properties
    parallel = properties[[*TRIPLE, "edge"]].drop_duplicates()
    members = pd.DataFrame(sources.run.facts.astype(np.int64), columns=TRIPLE).merge(parallel, how="left")
    members["edge"] = members["edge"].fillna(0).astype("int64")
    s, r, o = members[TRIPLE].to_numpy().T
    ranks = entities["rank"].to_numpy()
    members = members.take(np.lexsort((members["edge"], ranks[o], relations["rank"].to_numpy()[r], ranks[s])))
    members = _merged_ends(members.reset_index(drop=True), entities, relations)

    s, r, o = members[TRIPLE].to_numpy().T
    members["graph"] = entities["graph"].array.take(s)
    parts = entities["source"].array.take(s), relations["id"].array.take(r), entities["id"].array.take(o)
    members["source"] = parts[0] + "\t" + parts[1] + "\t" + parts[2]
    members["id"] = members.groupby(ENDS).ngroup()
    owners = members.drop(columns=ENDS).assign(member=members.index, rank=members.index)
    return members, owners.merge(properties).drop(columns=[*TRIPLE, "edge"])


def _variants(members: pd.DataFrame, values: pd.DataFrame) -> pd.Series:
    """Return a number that tells each source edge from the parallel ones that must stay apart, and else 0.

    Edges are one unless a graph has several that differ in their properties, as two payments do. Then only those with
    equal properties are, and any with no properties join the first.
    """
    real = values[values["same"] != ""].drop_duplicates(["member", "property", "same"])
    hashes = pd.util.hash_pandas_object(real[["property", "same"]], index=False)
    contents = hashes.groupby(real["member"]).sum()
    described = members.loc[contents.index, ["id", "graph"]].assign(content=contents)
    counts = described.groupby(["id", "graph"])["content"].transform("nunique")
    apart = described[counts.groupby(described["id"]).transform("max") > 1]
    is_new = ~apart.duplicated(["id", "content"])
    numbers = (is_new.groupby(apart["id"]).cumsum() - 1).groupby([apart["id"], apart["content"]]).transform("first")
    return numbers.reindex(members.index, fill_value=0)


def _edge_ids(edges: pd.DataFrame) -> pd.Series:
    texts = edges["start"] + "\t" + edges["type"] + "\t" + edges["end"] + "\t" + edges["variant"].astype("str")
    return hashed_ids("f", texts.tolist()).set_axis(edges.index)


def _predicted_edges(
    facts: pd.DataFrame, stated: pd.DataFrame, entities: pd.DataFrame, relations: pd.DataFrame
) -> pd.DataFrame:
    """Return an edge for the best of the predicted facts between two different nodes that have no such edge yet."""
    facts = facts.rename(columns={"start": "subject", "end": "object"}).astype({"confidence": float})
    facts = _merged_ends(facts.sort_values("confidence", ascending=False, kind="stable"), entities, relations)
    facts["id"] = _edge_ids(facts.assign(variant=0))
    is_new = pd.Index(stated["id"]).get_indexer(facts["id"]) < 0
    facts = facts[is_new & (facts["start"] != facts["end"])].drop_duplicates("id")
    maps = map(_prediction, facts["confidence"].tolist(), facts["evidence"].tolist())
    return facts[["id", *ENDS]].assign(properties=pd.Series(maps, facts.index, object))


def _prediction(confidence: float, evidence: str) -> Properties:
    properties: Properties = {PREDICTED: True}
    if not np.isnan(confidence):
        properties[CONFIDENCE] = confidence
    if evidence:
        properties[EVIDENCE] = evidence
    return properties
