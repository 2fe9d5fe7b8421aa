"""Listing, querying and dropping the datasets of a server."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from kgalign.api.connection import choose_server, connect_to_write
from kgalign.data.progress import log
from kgalign.data.source import check_name
from kgalign.graphdb import catalogue, decisions, explore
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.merged.header import all_headers
from kgalign.graphdb.merged.publishing import finish_all
from kgalign.graphdb.server import Server
from kgalign.store.run_lookup import list_runs

DATASET_COLUMNS = ["dataset", "graphs", "entities", "relations", "facts"]
RUN_COLUMNS = ["dataset", "run", "method", "on present data", "written back", "from update"]


def datasets(*, server: Server | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of the server's datasets, and a table of their runs in this home."""
    with connect(choose_server(server)) as database:
        listing = catalogue.listing(database)
        for name in catalogue.with_leftovers(database):
            log.warning(
                "An ingest or drop of %s has not finished. If it was killed, repeat it to remove what it left", name
            )
    dataset_rows = []
    run_rows = []
    for header, written_run in listing:
        dataset_rows.append((header.name, header.graphs, header.entities, header.relations, header.facts))
        for run in list_runs(header.source):
            is_current = run.source.fingerprint == header.fingerprint
            is_written = run.id == written_run
            run_rows.append((header.name, run.id, run.settings.method, is_current, is_written, run.lineage is not None))
    return (
        pd.DataFrame(dataset_rows, columns=DATASET_COLUMNS, dtype=object),
        pd.DataFrame(run_rows, columns=RUN_COLUMNS, dtype=object),
    )


def query(cypher: str, parameters: Mapping[str, Any] | None = None, *, server: Server | None = None) -> pd.DataFrame:
    """Run a read-only statement, or one of the `named_queries`. A node or edge comes as a dict of its properties."""
    with connect(choose_server(server)) as database:
        finish_all(database)
        columns, rows = explore.answer(database, cypher, dict(parameters or {}))
    return pd.DataFrame(rows, columns=columns, dtype=object)


def named_queries() -> pd.DataFrame:
    """Return the name of each `query` that kgalign comes with, its `parameters`, and what it `finds`."""
    return explore.named_queries()


def drop(dataset: str, *, dry_run: bool = False, server: Server | None = None) -> int:
    """Delete a dataset's nodes, edges and decisions, and its runs in the home. Return the number of those decisions.

    This is refused while someone else's edge touches the dataset. A `dry_run` only counts. A merged graph stays.
    """
    check_name(dataset)
    server = choose_server(server)
    if dry_run:
        with connect(server) as database:
            return _count_decisions(database, dataset)
    with connect_to_write(server) as database, database.exclusively(dataset):
        count = _count_decisions(database, dataset)
        catalogue.drop(database, dataset)
        if dataset in all_headers(database):
            log.warning("The merged graph stays; `kgalign merge %s --remove` deletes it", dataset)
    return count


def _count_decisions(database: Database, dataset: str) -> int:
    return sum(own.size for own in decisions.tally(database, dataset))
