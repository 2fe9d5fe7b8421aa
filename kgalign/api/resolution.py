"""What `resolve` returns."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from kgalign.api.arguments import AnyPath
from kgalign.api.in_memory import RunInMemory, store_resolved
from kgalign.api.open_run import check_named
from kgalign.api.prediction import answers_of
from kgalign.data.argument_types import checking_types
from kgalign.data.clusters import extended_clusters
from kgalign.data.merged import no_history
from kgalign.data.notebook import Overview, Shown
from kgalign.data.results import Explanation, Figures, Written, readings_table
from kgalign.data.source import check_name
from kgalign.graphdb.server import Server
from kgalign.io.tables.frames import Frame
from kgalign.results.learned import compared_fields
from kgalign.results.links import predicted_links
from kgalign.results.merge import Choices, Merged, merge_graphs
from kgalign.reviews.link_table import PREDICTED, cluster_names
from kgalign.store.resolution import Resolved, is_saved_resolution, load_resolved, save_resolved

if TYPE_CHECKING:
    from kgalign.api.model import Model

__all__ = ["Resolution", "is_saved_resolution"]

FIELD_COLUMNS = ["graph", "field", "other_graph", "other_field", "kind", "equal_in_links", "if_equal", "if_different"]


class Resolution(Shown):
    """Graphs in memory with a model that was trained on them. Only `save` and `to_neo4j` write anything."""

    def __init__(self, resolved: Resolved) -> None:
        self._resolved = resolved
        self._opened = RunInMemory(resolved)

    @staticmethod
    @checking_types
    def open(folder: AnyPath) -> "Resolution":
        """Read what `save` wrote."""
        return Resolution(load_resolved(Path(folder).expanduser()))

    @property
    def links(self) -> pd.DataFrame:
        """The known and the predicted links of entities, in the columns of the Parquet export."""
        return self._links.copy()

    @checking_types
    def select_links(
        self, *, pair: tuple[str, str] | None = None, relations: bool = False, min_confidence: float | None = None
    ) -> pd.DataFrame:
        """Return the links that `kgalign.links` would with these options."""
        return self._opened.exported_links(pair, relations, min_confidence)

    @property
    def clusters(self) -> pd.DataFrame:
        """The `graph`, `id`, `name` and `cluster` of every entity. A cluster is called GRAPH:ID by its first member."""
        run = self._opened.run
        pairs = predicted_links(run)["entity"][["start", "end"]].to_numpy()
        names = cluster_names(run.entities, extended_clusters(run.entities["canon"].to_numpy(), pairs))
        table = run.entities[["graph", "id", "name"]]
        table = table.assign(cluster=names.astype("str").fillna(table["graph"] + ":" + table["id"]))
        return table.sort_values(["graph", "id"], ignore_index=True)

    @cached_property
    def merged(self) -> Merged:
        """The graphs as one, under the default rules."""
        return self.merge()

    @checking_types
    def merge(
        self,
        *,
        choose: Mapping[str, str] | None = None,
        rename: Mapping[str, str] | None = None,
        facts: int | None = None,
        min_confidence: float | None = None,
    ) -> Merged:
        """Return the graphs as one. The options are those of `kgalign.merge`."""
        choices = Choices(choose or {}, self._opened.graphs)
        predictions = self._opened.predictions_to_merge(facts, min_confidence)
        return merge_graphs(self._opened.merge_sources(), predictions, no_history(), choices, rename or {})

    @checking_types
    def explain(self, *named: str) -> list[Explanation]:
        """Explain one entity's best links, the link or the path between two, or a subject, relation and object."""
        check_named(named)
        return self._opened.explain(named)

    def match(self, records: Any, graph: str | None = None, top: int = 3, *, encoding: str = "utf-8") -> pd.DataFrame:
        """Return the `top` entities that each new record may be, as `Model.match` does. Nothing is added."""
        return self._model.match(records, graph, top, encoding=encoding)

    @checking_types
    def predict(self, queries: AnyPath | Frame, *, top: int = 10, encoding: str = "utf-8") -> pd.DataFrame:
        """Return the `top` candidates for each query of a frame or a file, as `kgalign.predict` does."""
        return answers_of(self._opened.run, queries, top, encoding)

    @checking_types
    def missing(self, entity: str, *, top: int = 20, min_confidence: float = 0.1) -> pd.DataFrame:
        """Return the likeliest facts that are missing about one entity, as `kgalign.missing` does."""
        return self._opened.missing(entity, top, min_confidence)

    @property
    def sources(self) -> pd.DataFrame:
        """How each source was read, such as which columns gave its ids and names."""
        return readings_table(self._resolved.readings)

    @property
    def learned(self) -> Figures:
        """What `train` prints at its end, such as the graphs' `duplicates` and the number of links `expected_wrong`."""
        return dict(deepcopy(self._resolved.run.manifest.figures.get("learned") or {}))

    @property
    def fields(self) -> pd.DataFrame:
        """The fields that correspond, across graphs and inside one, with their weights as log-odds."""
        return pd.DataFrame(compared_fields(self.learned), columns=FIELD_COLUMNS)

    @checking_types
    def save(self, folder: AnyPath) -> None:
        """Write the data and the model to a new folder, which `kgalign.load` opens."""
        save_resolved(self._resolved, Path(folder).expanduser())

    @checking_types
    def to_neo4j(self, name: str, *, server: Server | None = None, replace: bool = False) -> Written:
        """Make this a dataset on which every command works, as if by `ingest`, `train` and `writeback`."""
        from kgalign.api.connection import choose_server
        from kgalign.api.results import writeback

        check_name(name)
        server = choose_server(server)
        return writeback(name, run=store_resolved(self._resolved, name, server, replace), server=server)

    def overview(self) -> Overview:
        entities = self._resolved.dataset.entities
        figures = {
            "graphs": " + ".join(self._opened.graphs),
            "entities": len(entities),
            "links": len(self._links),
            "predicted": int((self._links["status"] == PREDICTED).sum()),
            "clusters of several": int(self._links["cluster"].nunique()),
        }
        tables = {"Links": self._links.drop(columns="score"), "Fields": self.fields, "Sources": self.sources}
        return Overview("Resolution", figures, tables)

    @cached_property
    def _model(self) -> "Model":
        from kgalign.api.model import Model

        return Model(self._resolved.run)

    @cached_property
    def _links(self) -> pd.DataFrame:
        return self._opened.exported_links(None, False, None)
