"""Asking a run for candidates and translations. Given an export's folder, this needs no database."""

from pathlib import Path

import pandas as pd

from kgalign.api.arguments import AnyPath, dataset_or_export
from kgalign.data.errors import KgalignError
from kgalign.graphdb.server import Server
from kgalign.io.queries import read_queries
from kgalign.io.tables.delimited import save_tsv
from kgalign.io.tables.frames import Frame
from kgalign.store import files
from kgalign.store.export import exported_source
from kgalign.store.run import Run
from kgalign.store.run_lookup import find_run


def predict(
    dataset: AnyPath,
    queries: AnyPath | Frame,
    *,
    top: int = 10,
    run: AnyPath | None = None,
    encoding: str = "utf-8",
    server: Server | None = None,
) -> pd.DataFrame:
    """Return the `top` candidates for each query of a file or a frame, best first.

    A query gives entities and relations by their ids or names. `dataset` may be an export's folder.
    """
    _check_top(top)
    return answers_of(_load_run(dataset, run, server), queries, top, encoding)


def answers_of(run: Run, queries: AnyPath | Frame, top: int, encoding: str) -> pd.DataFrame:
    _check_top(top)
    query_table = read_queries(queries, run.entities, run.relations, encoding)
    from kgalign.results.answers import answer

    return answer(run, query_table, top)


def _check_top(top: int) -> None:
    if top < 1:
        raise KgalignError("top must be 1 or more")


def export_lexicon(
    dataset: AnyPath, output: AnyPath, *, run: AnyPath | None = None, server: Server | None = None
) -> int:
    """Write the translations that a JEANS run induced to a new TSV file, and return how many there are."""
    files.require_new_file(Path(output))
    loaded = _load_run(dataset, run, server)
    if loaded.lexicon is None:
        raise KgalignError(f"the run {loaded.manifest.id} has no lexicon; --method jeans with a --corpus induces one")
    save_tsv(loaded.lexicon, Path(output))
    return len(loaded.lexicon)


def _load_run(dataset: AnyPath, run: AnyPath | None, server: Server | None) -> Run:
    """Return a dataset's run under its present decisions, or an export's run as it was trained."""
    source = dataset_or_export(dataset, server)
    if isinstance(source, Path):
        return find_run(exported_source(source), run)
    from kgalign.api.connection import choose_server
    from kgalign.api.dataset import OpenDataset

    return OpenDataset(source, choose_server(server), run).run
