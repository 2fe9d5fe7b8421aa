"""A run with the changed data in its tables. The links of the changed entities are still their old ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, rows_in
from kgalign.data.changes import Changes
from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import CLUSTER_COLUMNS, Rows, graph_numbers, rows_of_few
from kgalign.data.errors import KgalignError
from kgalign.data.renumbering import Renumbering
from kgalign.data.rules.cells import visible_attributes, visible_names
from kgalign.data.vocabulary import NAMES
from kgalign.match.resolver.constraints import Constraints
from kgalign.store.run import Run
from kgalign.store.run_rows import renumbered


class ChangedRun(NamedTuple):
    run: Run
    rows: Renumbering
    """From the old run's entities to this one's."""
    is_changed: Mask
    """Whether each entity is new, or has another name, value, fact or known link in all that the matcher may see."""


def with_changes(run: Run, changes: Changes, uses_names: bool) -> ChangedRun:
    """Apply the changes. A new entity follows the others of its graph, in an order that owes nothing to ids."""
    values = visible_attributes(run.manifest.rules, changes.entities, changes.attributes)
    if not uses_names:
        values = values[~values["attribute"].isin(NAMES)]
    rows, listed = _with_new_rows(
        run.entities, run.entities, changes.entities, changes.deleted, _content_order(changes, values)
    )
    relation_order = pd.util.hash_pandas_object(changes.relations[["name", "id"]], index=False).to_numpy()
    relation_rows, listed_relations = _with_new_rows(
        run.relations, run.entities, changes.relations, changes.deleted_relations, relation_order
    )

    moved = renumbered(run, rows, relation_rows)
    entities = _with_texts(moved.entities, listed, changes.entities)
    relations = _with_texts(moved.relations, listed_relations, changes.relations)
    attributes, has_other_values = _with_values(moved, listed, values)
    is_changed = (rows.old_rows < 0) | has_other_values
    if uses_names:
        names = [visible_names(run.manifest.rules, table.take(listed)) for table in (moved.entities, entities)]
        is_changed[listed] |= (names[0] != names[1]).to_numpy()

    added, deleted = (_fact_rows(entities, relations, own) for own in (changes.added_facts, changes.deleted_facts))
    links = _link_rows(entities, changes.links)
    ends = np.r_[added[:, ::2].ravel(), deleted[:, ::2].ravel(), links.ravel()]
    is_changed[ends[ends >= 0]] = True
    facts = moved.facts[~rows_in(moved.facts, deleted)] if len(deleted) else moved.facts
    entities = _with_known_links(entities, links)
    relations = _with_known_links(relations, _link_rows(relations, changes.relation_links))

    tensors = dict(moved.tensors)
    if constraints := Constraints.read(run.manifest.rules, entities, attributes):
        tensors["constraints"] = constraints.cells
    facts = np.unique(np.r_[facts, _required(added)], axis=0) if len(added) else facts
    changed = replace(
        moved, entities=entities, relations=relations, facts=facts, attributes=attributes, tensors=tensors
    )
    return ChangedRun(changed, rows, is_changed)


def _rows(table: pd.DataFrame, named: pd.DataFrame, graph: str = "graph", key: str = "id") -> Rows:
    """Return the rows of the entities or relations that two columns name, or -1."""
    return rows_of_few(table, named[[graph, key]].set_axis(["graph", "id"], axis=1))


def _required(rows: Rows) -> Rows:
    if (rows < 0).any():
        raise KgalignError("the latest run lacks something that the dataset holds; train again")
    return rows


def _link_rows(table: pd.DataFrame, links: pd.DataFrame) -> Rows:
    return _required(np.column_stack([_rows(table, links), _rows(table, links, "other_graph", "other_id")]))


def _with_known_links(table: pd.DataFrame, links: Rows) -> pd.DataFrame:
    columns = [column for column in CLUSTER_COLUMNS if column in table and len(links)]
    return table.assign(**{column: extended_clusters(table[column].to_numpy(), links) for column in columns})


def _fact_rows(entities: pd.DataFrame, relations: pd.DataFrame, facts: pd.DataFrame) -> Rows:
    subjects, objects = (_rows(entities, facts, key=end) for end in ("subject", "object"))
    return np.column_stack([subjects, _rows(relations, facts, key="relation"), objects])


def _content_order(changes: Changes, values: pd.DataFrame) -> np.ndarray:
    """Return each listed entity's place by a hash of what it says. Its id only breaks ties."""
    digests = pd.util.hash_pandas_object(changes.entities["name"], index=False).to_numpy().copy()
    np.add.at(digests, values["entity"], pd.util.hash_pandas_object(values[["attribute", "value"]], index=False))
    return np.argsort(np.lexsort((pd.util.hash_pandas_object(changes.entities["id"], index=False), digests)))


def _with_new_rows(
    table: pd.DataFrame, entities: pd.DataFrame, listed: pd.DataFrame, deleted: pd.DataFrame, order: np.ndarray
) -> tuple[Renumbering, Rows]:
    """Make room in a table for the `listed` rows that it lacks, in this `order`. Return each listed one's row too."""
    rows = _rows(table, listed)
    new = np.flatnonzero(rows < 0)
    new = new[np.argsort(order[new], kind="stable")]
    graphs = np.r_[graph_numbers(table, entities), graph_numbers(listed.take(new), entities)]
    kept = np.delete(np.arange(len(graphs)), _required(_rows(table, deleted)))
    new_rows = np.full(len(graphs), -1)
    new_rows[kept[np.argsort(graphs[kept], kind="stable")]] = np.arange(len(kept))
    rows[new] = len(table) + np.arange(len(new))
    return Renumbering(new_rows[: len(table)], len(kept)), new_rows[rows]


def _with_texts(table: pd.DataFrame, rows: Rows, listed: pd.DataFrame) -> pd.DataFrame:
    positions = np.arange(len(table))
    positions[rows] = len(table) + np.arange(len(rows))
    columns = ["graph", "id", "name"]
    texts = pd.concat([table[columns], listed[columns].astype("str")]).take(positions).reset_index(drop=True)
    return table.assign(**dict(texts.items()))


def _with_values(run: Run, listed: Rows, values: pd.DataFrame) -> tuple[pd.DataFrame, Mask]:
    """Give the `listed` entities these values. Return all values, and whether each entity's differ from before."""
    assert run.attributes is not None
    values = values.assign(entity=listed[values["entity"]]).sort_values(list(values))
    is_replaced = np.isin(run.attributes["entity"], listed)
    differing = pd.concat([run.attributes[is_replaced], values]).drop_duplicates(keep=False)
    attributes = pd.concat([run.attributes, values], ignore_index=True)
    kept = np.flatnonzero(np.r_[~is_replaced, np.ones(len(values), bool)])
    order = kept[np.argsort(attributes["entity"].to_numpy()[kept], kind="stable")]
    return attributes.take(order).reset_index(drop=True), np.isin(np.arange(len(run.entities)), differing["entity"])
