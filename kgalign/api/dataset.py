"""A dataset, opened with one of its runs and with its decisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from kgalign.api.connection import connect_to_write
from kgalign.api.open_run import OpenRun
from kgalign.data.dataset import HeldOut, Rows
from kgalign.data.progress import log
from kgalign.data.results import Written
from kgalign.graphdb import catalogue, decisions, headers, verdicts
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.keys import KeyMap
from kgalign.graphdb.server import Server
from kgalign.graphdb.writeback import Options, store_predictions
from kgalign.reviews.decisions import COLUMNS, DecisionState, evaluate_decisions
from kgalign.reviews.reviewed_run import apply_decisions, apply_verdicts
from kgalign.reviews.sample import Judgements
from kgalign.reviews.verdicts import VerdictState, evaluate_verdicts
from kgalign.store.run import Run
from kgalign.store.run_lookup import find_run


class OpenDataset(OpenRun):
    """A dataset's run and decisions as they were when it was opened. Every row number in it is one of the run's.

    It keeps no connection, so it needs no closing. A method that reads from Neo4j or writes to it connects for that
    long, and fails if the data has been replaced meanwhile. Of a `joint` run, only `predictions` and `write_back`
    need torch.
    """

    def __init__(
        self,
        name: str,
        server: Server,
        run: str | Path | None = None,
        vectors: bool = True,
        with_matcher: bool = False,
        with_attributes: bool = False,
    ) -> None:
        """Open the run with this id or in this folder, or the latest. Without `vectors`, it cannot predict facts."""
        self.name = name
        self.server = server
        self._wanted_run = run
        self._vectors = vectors
        with connect(server) as database:
            self.header = catalogue.require(database, name)
            self.graphs = self.header.graphs
            self.trained_run = find_run(self.header.source, run, vectors, with_matcher, with_attributes)
            manifest = self.trained_run.manifest
            if manifest.settings.method == "joint" and set(manifest.rules) != set(self.header.column_rules):
                log.warning(
                    "The run %s was trained under other rules than %s has now. This is only a warning: its links are "
                    "used as they are. Train again for links that follow the present rules",
                    manifest.id,
                    name,
                )
            self._decisions = decisions.read(database, name)
            self._verdicts = verdicts.read(database, name)
            self._relations = self.trained_run.relations
            # A benchmark's runs lack the relations' names, which give its answers away. Users may see them.
            if self.header.benchmark:
                self._relations = self._relations.assign(name=self._key_map(database).relation_names())

    @cached_property
    def decided(self) -> DecisionState:
        return evaluate_decisions(self._decisions, self.trained_run.entities)

    @cached_property
    def run(self) -> Run:
        """The run as the decisions and verdicts leave it. `trained_run` is as its training saved it."""
        return apply_verdicts(apply_decisions(self.named_run, self.decided), self.verdicts)

    @cached_property
    def named_run(self) -> Run:
        """The run as its training saved it, but with the names of its relations."""
        return replace(self.trained_run, relations=self._relations)

    @cached_property
    def verdicts(self) -> VerdictState:
        return evaluate_verdicts(self._verdicts, self.trained_run.entities, self._relations)

    @cached_property
    def judgements(self) -> Judgements:
        return Judgements.of(self.decided, self._verdicts, self.trained_run.entities)

    @contextmanager
    def reader(self) -> Iterator[KeyMap]:
        """Connect, to read what only Neo4j holds in the run's rows."""
        with connect(self.server) as database:
            yield self._key_map(database)

    def require_unchanged(self) -> None:
        """Raise an error if the data has been updated, replaced or dropped since the dataset was opened."""
        with connect(self.server) as database:
            headers.require_unchanged(database, self.header)

    def attributes(self, rows: Rows) -> pd.DataFrame:
        """Read `entity`, `attribute` and `value` for the entities in these rows."""
        with self.reader() as reader:
            return reader.attributes(rows)

    def written_confidences(self, s: int, r: int, o: int) -> list[float | None]:
        with self.reader() as reader:
            return reader.written_confidences(self.run.manifest.id, s, r, o)

    def held_out(self) -> HeldOut:
        """Read the facts and links that the ingest held out."""
        with self.reader() as reader:
            return reader.held_out()

    def write_back(self, facts: int | None, min_confidence: float | None, own_nodes: bool) -> Written:
        """Replace the predicted edges in Neo4j with the run's, under the decisions as they are by then."""
        # The predictions take long, so other writers are kept out only afterwards.
        dataset = self
        predictions = dataset.predictions(facts, min_confidence)
        with connect_to_write(self.server) as database, database.exclusively(self.name):
            if self._has_other_decisions(database):
                log.info("The decisions have changed meanwhile, so the predictions are worked out again")
                dataset = OpenDataset(self.name, self.server, self._wanted_run, self._vectors)
                predictions = dataset.predictions(facts, min_confidence)
            options = Options(facts, min_confidence, own_nodes)
            own_edges = store_predictions(database, self.name, dataset.run, predictions, options)
        return Written(
            run=dataset.run.manifest.id,
            entity_links=len(predictions.entity_links),
            relation_links=len(predictions.relation_links),
            facts=len(predictions.facts),
            implications=len(predictions.implications),
            own_nodes=own_edges,
        )

    def _has_other_decisions(self, database: Database) -> bool:
        now = (decisions.read(database, self.name), verdicts.read(database, self.name))
        before = (self._decisions, self._verdicts)
        return not all(own[COLUMNS].equals(other[COLUMNS]) for own, other in zip(now, before, strict=True))

    def _key_map(self, database: Database) -> KeyMap:
        return KeyMap(database, self.header, self.trained_run.entities, self.trained_run.relations)
