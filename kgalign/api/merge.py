"""Merging a dataset's graphs into one."""

from pathlib import Path

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.api.dataset import OpenDataset
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb.server import Server
from kgalign.io.tables.formats import save_table
from kgalign.results.merge import Merged, merge_graphs
from kgalign.store import files

FORMATS = ("tsv", "parquet")


def merge(
    dataset: str,
    output: AnyPath,
    format: str = "tsv",
    *,
    facts: int | None = None,
    min_confidence: float | None = None,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> Merged:
    """Write the graphs as one to a new folder. `facts` and `min_confidence` mean what they do for `writeback`."""
    if format not in FORMATS:
        raise KgalignError(f"the format is {format!r}, expected one of {', '.join(FORMATS)}")
    files.require_vacant(Path(output))
    opened = OpenDataset(dataset, choose_server(server), run)
    with opened.reader() as reader:
        attributes = reader.attributes()
        held_out = reader.held_out()
    if held_out_facts := len(held_out.validation_facts) + len(held_out.test_facts):
        log.warning("The %s facts that the ingest held out are not merged", f"{held_out_facts:,}")
    predictions = opened.predictions(facts, min_confidence, new_to_all=True)
    merged = merge_graphs(opened.run, predictions, attributes, opened.header.graphs)
    with files.atomically(Path(output)) as draft:
        for name, table in vars(merged).items():
            save_table(table, draft / f"{name}.{format}", format)
    return merged
