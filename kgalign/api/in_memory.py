"""A run with its dataset in memory, and how the two are put into Neo4j later."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.api.open_run import OpenRun
from kgalign.data.dataset import Details, Rows, empty_table, rows_by_id
from kgalign.data.source import Source
from kgalign.graphdb.server import Server
from kgalign.results.merge import Sources
from kgalign.reviews.decisions import COLUMNS, DecisionState, evaluate_decisions
from kgalign.reviews.verdicts import VERDICT_COLUMNS, VerdictState, evaluate_verdicts
from kgalign.store.claim import Claim
from kgalign.store.resolution import Resolved
from kgalign.store.run import Manifest, Run


class RunInMemory(OpenRun):
    """It has no decisions, and nothing of it has been written back."""

    def __init__(self, resolved: Resolved) -> None:
        self._trained = resolved.run
        self._dataset = resolved.dataset
        self.graphs = list(resolved.dataset.order)
        self._entity_rows = rows_by_id(resolved.run.entities, resolved.dataset.entities)
        self._relation_rows = rows_by_id(resolved.run.relations, resolved.dataset.relations)

    @cached_property
    def run(self) -> Run:
        # A benchmark's runs lack the relations' names, which users may see.
        names = self._dataset.relations["name"].set_axis(self._relation_rows)
        return replace(self._trained, relations=self._trained.relations.assign(name=names))

    @cached_property
    def decided(self) -> DecisionState:
        return evaluate_decisions(empty_table(dict.fromkeys(COLUMNS, "str")), self.run.entities)

    @cached_property
    def verdicts(self) -> VerdictState:
        none = empty_table(dict.fromkeys(VERDICT_COLUMNS, "str"))
        return evaluate_verdicts(none, self.run.entities, self.run.relations)

    def attributes(self, rows: Rows) -> pd.DataFrame:
        return self._attributes[np.isin(self._attributes["entity"], rows)].reset_index(drop=True)

    def merge_sources(self) -> Sources:
        details = self._dataset.details
        properties = details.fact_properties.assign(
            subject=self._entity_rows[details.fact_properties["subject"]],
            relation=self._relation_rows[details.fact_properties["relation"]],
            object=self._entity_rows[details.fact_properties["object"]],
        )
        by_row = Details(properties, details.value_types)
        return Sources(self.run, self.graphs, self._attributes, by_row, self.run.manifest.rules)

    @cached_property
    def _attributes(self) -> pd.DataFrame:
        values = self._dataset.attributes
        return values.assign(entity=self._entity_rows[values["entity"]])


def store_resolved(resolved: Resolved, name: str, server: Server, replace: bool) -> str:
    """Store the dataset as an ingest does, and save the run in the home as its latest. Return the run's id."""
    from kgalign.api.connection import connect_to_write
    from kgalign.graphdb import catalogue
    from kgalign.graphdb.ingest import store_dataset

    with Claim() as claim, connect_to_write(server) as database, database.exclusively(name):
        store_dataset(database, name, resolved.dataset, replace, resolved.rules)
        source = catalogue.require(database, name).source
        claim.register(source)
        run = _as_new_run_of(resolved.run, source)
        claim.save(run, None)
    return run.manifest.id


def _as_new_run_of(run: Run, source: Source) -> Run:
    kept = {key: value for key, value in run.manifest if key not in ("id", "created", "source")}
    return replace(run, manifest=Manifest(source=source, **kept))
