"""The graph through which paths lead: the merged graph, with a further node for each value that entities share.

Its nodes are the clusters of entities and then the values. Its relations are the clusters of relations and then the
columns, each of which leads from an entity to its value. A type is such a value too.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kgalign.complete.walks import Walker
from kgalign.data.arrays import Sparse, sparse_matrix
from kgalign.data.clusters import role_clusters
from kgalign.data.dataset import Rows, empty_table
from kgalign.data.rules.cells import visible_names
from kgalign.store.run import PATH_COLUMNS, Run
from kgalign.text.missing import IN_TYPED_COLUMN

NAME = ""  # This column holds the entities' names.
NO_STEP = -1  # This role pads a path that is shorter than others.
CELLS = {"entity": "int64", "attribute": "str", "value": "str"}


def cells_of(attributes: pd.DataFrame | None, names: pd.Series | None) -> pd.DataFrame:
    """Return the entities' values and names as one table of CELLS."""
    tables = [empty_table(CELLS)]
    if attributes is not None:
        tables.append(attributes[list(CELLS)].astype(CELLS))
    if names is not None:
        tables.append(pd.DataFrame({"entity": np.arange(len(names)), "attribute": NAME, "value": names}).astype(CELLS))
    return pd.concat(tables, ignore_index=True)


class PathGraph:
    def __init__(
        self,
        facts: Rows,
        entity_clusters: Rows,
        relation_clusters: Rows,
        cells: pd.DataFrame,
        columns: Sequence[str] | None = None,
    ) -> None:
        """Only the `cells` in these `columns` count. By default those are all in which any value is shared."""
        self.nodes = entity_clusters
        """The node of each entity."""
        self.roles: Rows = role_clusters(relation_clusters)
        """The role here of each of the graphs' own roles."""
        self.first_value = int(entity_clusters.max(initial=-1)) + 1
        self.first_value_role = int(self.roles.max(initial=-1)) + 1

        if columns is not None:
            cells = cells[cells["attribute"].isin(columns)]
        cells = _shared(cells.assign(node=entity_clusters[cells["entity"].to_numpy()]))
        self.columns = sorted(cells["attribute"].unique()) if columns is None else list(columns)
        self.values = cells.drop_duplicates("number")["value"].tolist()
        """The text of each value's node, as some entity spells it."""
        holders, numbers = cells[["entity", "number"]].to_numpy(np.int64).T
        columns_of_cells = pd.Index(self.columns).get_indexer(cells["attribute"])
        held = np.column_stack([holders, columns_of_cells, self.first_value + numbers])
        self._cells = np.asfortranarray(held[holders.argsort()])

        subjects, relations, objects = facts.T
        merged = np.column_stack([entity_clusters[subjects], relation_clusters[relations], entity_clusters[objects]])
        column_numbers = self.first_value_role // 2 + columns_of_cells
        to_values = np.column_stack([cells["node"], column_numbers, self.first_value + cells["number"]])
        role_count = self.first_value_role + 2 * len(self.columns)
        self.walker = Walker(np.r_[merged, to_values], self.first_value + len(self.values), role_count)

    @classmethod
    def of_run(cls, run: Run, entity_clusters: Rows) -> Self:
        """Return the graph of a run's facts under these clusters, and of its values if those are loaded."""
        columns = run.manifest.figures[PATH_COLUMNS]
        names = visible_names(run.manifest.rules, run.entities) if NAME in columns else None
        cells = cells_of(run.attributes if columns else None, names)
        return cls(run.facts, entity_clusters, run.tensors["relation_classes"], cells, columns)

    def members(self, node: int) -> Rows:
        """Return the entities of a cluster's node."""
        return np.asarray(self._members[[node]].indices)

    def has_value(self, entity: int, column: int, node: int) -> bool:
        """Say whether an entity itself has a node's value in a column, and not only another member of its cluster."""
        first, end = self._cells[:, 0].searchsorted([entity, entity + 1])
        return [entity, column, node] in self._cells[first:end].tolist()

    @cached_property
    def _members(self) -> Sparse:
        return sparse_matrix(self.nodes, np.arange(len(self.nodes)), 1, (self.first_value, len(self.nodes)))

    def stored_roles(self, roles: Rows) -> Rows:
        """Return roles as a run stores them, so that they outlast a change of the clusters.

        A cluster's role becomes that of its first relation. The roles of the columns count down from -2.
        """
        first_members = np.zeros(self.first_value_role, np.int64)
        first_members[self.roles[::-1]] = np.arange(len(self.roles))[::-1]
        return np.asarray(np.r_[first_members, -2 - np.arange(2 * len(self.columns)), NO_STEP][roles])

    def read_roles(self, stored: Rows) -> Rows:
        """Undo `stored_roles`."""
        value_roles = np.arange(self.first_value_role, self.walker.role_count)
        return np.asarray(np.r_[self.roles, value_roles[::-1], NO_STEP][stored])


def _shared(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells whose value, in any letter case, another `node` has too, with that value's `number`."""
    texts = cells["value"].str.strip().str.lower()
    cells = cells.assign(number=pd.factorize(texts)[0])[~texts.isin(IN_TYPED_COLUMN)]
    cells = cells[cells.groupby("number")["node"].transform("nunique") > 1]
    return cells.assign(number=pd.factorize(cells["number"])[0])
