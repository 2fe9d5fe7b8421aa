"""Adding new entities, with their values and facts, to graphs that exist."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Dataset, Rows, TrainingGraph, rows_by_id
from kgalign.data.errors import KgalignError

CLUSTER_COLUMNS = ("canon", "ingested", "unreviewed")


def with_additions(graph: TrainingGraph, additions: Dataset) -> TrainingGraph:
    """Return the graph with the new entities and relations after its own rows.

    An entity of `additions` whose graph and id exist already stands for that entity, as the end of a new fact.
    It may repeat that entity's name and values, and have no others.
    """
    _check(graph, additions)
    entities, entity_rows = _extended(graph.entities, additions.entities)
    relations, relation_rows = _extended(graph.relations, additions.relations)

    facts = merged_facts(additions.facts, entity_rows, relation_rows)
    attributes = additions.attributes.assign(entity=entity_rows[additions.attributes["entity"]])
    is_new_value = attributes["entity"] >= len(graph.entities)
    _refuse_changes(graph, additions.entities, entity_rows, attributes[~is_new_value])
    return replace(
        graph,
        entities=entities,
        relations=relations,
        facts=np.unique(np.concatenate([graph.facts, facts]), axis=0),
        attributes=pd.concat([graph.attributes, attributes[is_new_value]], ignore_index=True),
    )


def _extended(table: pd.DataFrame, additions: pd.DataFrame) -> tuple[pd.DataFrame, Rows]:
    """Return the table with the new rows, each in a cluster of its own, and the row that each addition has there."""
    new = additions.loc[rows_by_id(table, additions) < 0, ["graph", "id", "name"]]
    cluster_columns = [column for column in CLUSTER_COLUMNS if column in table]
    new = new.assign(**dict.fromkeys(cluster_columns, len(table) + np.arange(len(new))))
    extended = pd.concat([table[new.columns], new], ignore_index=True)
    return extended, rows_by_id(extended, additions)


def _check(graph: TrainingGraph, additions: Dataset) -> None:
    graphs = sorted(graph.entities["graph"].unique())
    for table in (additions.entities, additions.relations):
        if unknown := set(table["graph"]) - set(graphs):
            raise KgalignError(f"there is no graph {min(unknown)!r}; the graphs are {', '.join(graphs)}")
        if (is_repeat := table.duplicated(["graph", "id"])).any():
            raise KgalignError(f"{_title(table[is_repeat])} is listed twice")
    subjects, relations, objects = additions.facts.T
    entity_graphs = additions.entities["graph"].to_numpy()
    relation_graphs = additions.relations["graph"].to_numpy()[relations]
    is_mixed = (entity_graphs[subjects] != relation_graphs) | (entity_graphs[objects] != relation_graphs)
    if is_mixed.any():
        raise KgalignError(f"a fact of {_title(additions.entities.take(subjects[is_mixed]))} leads to another graph")
    if len(additions.links) or len(additions.relation_links):
        raise KgalignError("new entities cannot bring known links with them")


def _refuse_changes(graph: TrainingGraph, listed: pd.DataFrame, rows: Rows, values: pd.DataFrame) -> None:
    """Raise an error if a `listed` entity that exists has another name, or if any of the `values` is new to one."""
    exists = rows < len(graph.entities)
    names = listed["name"].to_numpy()[exists]
    is_renamed = (names != "") & (names != graph.entities["name"].to_numpy()[rows[exists]])
    compared = values.merge(graph.attributes, how="left", indicator=True)
    changed = np.r_[rows[exists][is_renamed], compared["entity"][compared["_merge"] == "left_only"]]
    if len(changed):
        title = _title(graph.entities.take(changed))
        raise KgalignError(f"{title} exists already, with another name or other values; give a new entity a new id")


def _title(table: pd.DataFrame) -> str:
    return f"{table['graph'].iloc[0]}:{table['id'].iloc[0]}"
