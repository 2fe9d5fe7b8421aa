"""One graph of several on its own, and all graphs with each cluster of duplicates as one entity."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.settings import Settings
from kgalign.data.vocabulary import NAMES, OTHER_NAME, TYPE
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities

MIN_KEPT_VALUES = 3  # A cluster keeps this many values of an attribute, or as many as any one member has.


def alone(entities: Entities, number: int) -> tuple[Rows, Entities]:
    """Return the rows of one graph, and its entities as if there were no other graph."""
    graph = entities.graph
    is_own = entities.graphs == number
    is_own_relation = entities.adjacency.relation_graphs == number
    rows = np.flatnonzero(is_own)
    new_rows = np.cumsum(is_own) - 1
    attributes = graph.attributes[is_own[graph.attributes["entity"]]]
    rules = [rule.within(entities.graph_names[number]) for rule in graph.rules]
    own = TrainingGraph(
        graph.source,
        graph.entities[is_own].reset_index(drop=True),
        graph.relations[is_own_relation].reset_index(drop=True),
        merged_facts(graph.facts[is_own[graph.facts[:, 0]]], new_rows, np.cumsum(is_own_relation) - 1),
        attributes.assign(entity=new_rows[attributes["entity"]]).reset_index(drop=True),
        rejected=_rejected_among(graph, is_own),
        earlier_duplicates=new_rows[graph.earlier_duplicates[is_own[graph.earlier_duplicates].all(1)]],
        rules=tuple(rule for rule in rules if rule.columns),
    )
    return rows, Entities(own, Adjacency.of(own), inside_graph(entities.settings), entities.device)


def inside_graph(settings: Settings) -> Settings:
    """Return the settings under which the entities of one graph are compared with each other."""
    # Duplicates make any field less unique. Further names are only looked up, as a thesaurus repeats them freely.
    parameters = settings.matching
    values = parameters.values.model_copy(update={"min_unique_share": parameters.duplicates.min_unique_share})
    names = parameters.names.model_copy(update={"max_names": 1})
    return settings.model_copy(update={"matching": parameters.model_copy(update={"values": values, "names": names})})


def collapsed(entities: Entities, representatives: Rows) -> Entities:
    """Return the entities with all that a cluster says moved to its representative. Every row stays in its place."""
    graph = entities.graph
    is_absorbed = representatives != np.arange(len(representatives))
    if not is_absorbed.any():
        return entities
    rejected = np.unique(np.sort(representatives[graph.rejected]), axis=0)
    graph = replace(
        graph,
        entities=_emptied(graph.entities, is_absorbed),
        facts=np.unique(merged_facts(graph.facts, representatives, np.arange(len(graph.relations))), axis=0),
        attributes=_pooled_attributes(graph, representatives),
        rejected=rejected[rejected[:, 0] != rejected[:, 1]],
    )
    return replace(entities, graph=graph, adjacency=Adjacency.of(graph), representatives=representatives)


def _rejected_among(graph: TrainingGraph, is_own: Mask) -> Rows:
    """Return the pairs of some rows that a rejection keeps apart, even by way of their known partners."""
    known = graph.entities["canon"].to_numpy()
    row_of_cluster = np.full(known.max() + 1, -1)
    row_of_cluster[known[is_own]] = np.arange(is_own.sum())
    pairs = np.sort(row_of_cluster[known[graph.rejected]])
    return np.asarray(np.unique(pairs[pairs[:, 0] >= 0], axis=0))


def _emptied(table: pd.DataFrame, is_absorbed: Mask) -> pd.DataFrame:
    """Return the entities with no name and no known link for those that others represent."""
    singletons = len(table) + np.arange(len(table))
    labels = [column for column in ("canon", "ingested", "unreviewed") if column in table]
    clusters = {column: pd.factorize(np.where(is_absorbed, singletons, table[column]))[0] for column in labels}
    return table.assign(name=table["name"].mask(is_absorbed, ""), **clusters)


def _pooled_attributes(graph: TrainingGraph, representatives: Rows) -> pd.DataFrame:
    """Give each representative its cluster's commonest names and values. The other members keep only their types."""
    names = graph.entities["name"]
    is_pooled = np.bincount(representatives)[representatives] > 1
    own_names = pd.DataFrame({"entity": names.index, "attribute": OTHER_NAME, "value": names})[
        is_pooled & (names != "")
    ]
    is_moved = is_pooled[graph.attributes["entity"]]
    moved = pd.concat([graph.attributes[is_moved], own_names], ignore_index=True)
    moved["own"] = moved.groupby(["entity", "attribute"])["value"].transform("size")
    moved["entity"] = representatives[moved["entity"]]
    is_name = moved["attribute"].isin(NAMES)
    moved = moved[~is_name | (moved["value"] != names.take(moved["entity"]).to_numpy())]

    pooled = moved.groupby(["entity", "attribute", "value"], as_index=False).agg(
        uses=("own", "size"), own=("own", "max")
    )
    pooled = pooled.sort_values("uses", ascending=False, kind="stable")
    by_attribute = pooled.groupby(["entity", "attribute"])
    is_kept = by_attribute.cumcount() < by_attribute["own"].transform("max").clip(MIN_KEPT_VALUES)
    pooled = pooled[is_kept | pooled["attribute"].isin(NAMES)].drop(columns=["uses", "own"])
    staying = graph.attributes[~is_moved | (graph.attributes["attribute"] == TYPE)]
    return pd.concat([staying, pooled]).drop_duplicates().sort_values("entity", kind="stable", ignore_index=True)
