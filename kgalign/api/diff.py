"""Comparing two runs of a dataset."""

from pathlib import Path

import pandas as pd

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.data.diff import Diff
from kgalign.data.errors import KgalignError
from kgalign.graphdb import catalogue, decisions
from kgalign.graphdb.database import connect
from kgalign.graphdb.server import Server
from kgalign.io.tables.formats import FORMATS, save_table
from kgalign.results.diff import compare
from kgalign.reviews.reviewed_run import reviewed
from kgalign.store import files
from kgalign.store.run import Run, load_run
from kgalign.store.run_lookup import folders_to_compare


def diff(
    dataset: str,
    old: AnyPath | None = None,
    new: AnyPath | None = None,
    *,
    output: AnyPath | None = None,
    server: Server | None = None,
) -> Diff:
    """Return the links gained and lost between two runs, and the clusters that changed, with the reason for each.

    A run is named by its id or folder. By default `new` is the latest, and `old` is the one before `new`. Without
    `new`, the decisions so far apply to the latest run, as they do in an export, and the older ones to `old` too. With
    `new`, both runs are taken as they were saved.
    `output` is a new file for the links, and `clusters_path(output)` one for the clusters.
    """
    paths = [] if output is None else _new_files(Path(output))
    with connect(choose_server(server)) as database:
        source = catalogue.require(database, dataset).source
        decided = decisions.read(database, dataset)
    folders = folders_to_compare(source, old, new)
    before, after = (load_run(folder, vectors=False, with_attributes=True) for folder in folders)
    is_present = new is None and after.manifest.source.fingerprint == source.fingerprint
    if is_present:
        before = reviewed(before, _made_before(decided, before))
    found = compare(before, after, decided, as_saved=not is_present)
    for table, path in zip((found.links, found.clusters), paths, strict=False):
        save_table(table, path, path.suffix.lower()[1:])
    return found


def _made_before(decided: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Return the decisions that are older than a run. Their times are cut to the second."""
    times = pd.to_datetime(decided["at"], format="ISO8601", utc=True)
    return decided[times + pd.Timedelta(seconds=1) <= run.manifest.created].reset_index(drop=True)


def clusters_path(output: Path) -> Path:
    return output.with_stem(f"{output.stem}-clusters")


def _new_files(output: Path) -> list[Path]:
    suffixes = [suffix for suffix, table_format in FORMATS.items() if table_format.save]
    if output.suffix.lower() not in suffixes:
        raise KgalignError(f"cannot write {output}: its name must end in one of {', '.join(suffixes)}")
    paths = [output, clusters_path(output)]
    for path in paths:
        files.require_new_file(path)
    return paths
