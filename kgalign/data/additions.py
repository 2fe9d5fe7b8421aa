"""Adding new entities, with their values and facts, to graphs that exist."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.dataset import Dataset, Rows, TrainingGraph, rows_by_id
from kgalign.data.errors import KgalignError

CLUSTER_COLUMNS = ("canon", "ingested", "unreviewed")


def with_additions(graph: TrainingGraph, additions: Dataset) -> TrainingGraph:
    """Return the graph with the new entities and relations after its own rows.

    An entity of `additions` whose graph and id exist already only stands for that entity, as the end of a new fact.
    """
    for name in sorted(set(additions.entities["graph"]) - set(graph.entities["graph"])):
        known = ", ".join(sorted(graph.entities["graph"].unique()))
        raise KgalignError(f"there is no graph {name!r}; the graphs are {known}")
    if len(additions.links) or len(additions.relation_links):
        raise KgalignError("new entities cannot bring known links with them")
    entities, entity_rows = _extended(graph.entities, additions.entities)
    relations, relation_rows = _extended(graph.relations, additions.relations)
    _refuse_changes(graph, additions, entity_rows)

    subjects, between, objects = additions.facts.T
    facts = np.column_stack([entity_rows[subjects], relation_rows[between], entity_rows[objects]])
    attributes = additions.attributes.assign(entity=entity_rows[additions.attributes["entity"]])
    return replace(
        graph,
        entities=entities,
        relations=relations,
        facts=np.unique(np.concatenate([graph.facts, facts]), axis=0),
        attributes=pd.concat([graph.attributes, attributes], ignore_index=True),
    )


def _extended(table: pd.DataFrame, additions: pd.DataFrame) -> tuple[pd.DataFrame, Rows]:
    """Return the table with the new rows, each in a cluster of its own, and the row that each addition has there."""
    new = additions.loc[rows_by_id(table, additions) < 0, ["graph", "id", "name"]]
    cluster_columns = [column for column in CLUSTER_COLUMNS if column in table]
    new = new.assign(**dict.fromkeys(cluster_columns, len(table) + np.arange(len(new))))
    extended = pd.concat([table[new.columns], new], ignore_index=True)
    return extended, rows_by_id(extended, additions)


def _refuse_changes(graph: TrainingGraph, additions: Dataset, rows: Rows) -> None:
    existing = np.flatnonzero(rows < len(graph.entities))
    names = additions.entities["name"].to_numpy()[existing]
    is_renamed = (names != "") & (names != graph.entities["name"].to_numpy()[rows[existing]])
    changed = existing[is_renamed | np.isin(existing, additions.attributes["entity"])]
    if len(changed):
        graph_name, key = additions.entities[["graph", "id"]].iloc[changed[0]]
        raise KgalignError(f"{graph_name}:{key} exists already; give a new entity an id of its own")
