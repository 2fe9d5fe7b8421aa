"""The API for taking results away: links for other tools, the merged graph, a report, and scores of any links."""

from itertools import permutations
from pathlib import Path

from kgalign.api.opening import AnyPath, connected, opened
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.graphdb import reading
from kgalign.graphdb.server import Server
from kgalign.io.links.formats.oaei import save_alignment
from kgalign.io.links.formats.rdf import save_turtle
from kgalign.io.links.formats.sssom import save_sssom
from kgalign.io.tables.formats import save_table
from kgalign.results.merge import Merged, fuse
from kgalign.reviews.link_table import link_rows, named_links
from kgalign.store import files

TABLES = ("tsv", "parquet")
FORMATS = (*TABLES, "sssom", "oaei", "ttl")


def export_links(
    dataset: str,
    output: AnyPath,
    format: str = "tsv",
    *,
    pair: tuple[str, str] | None = None,
    relations: bool = False,
    min_confidence: float | None = None,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> int:
    """Write the known, accepted and predicted links of entities, or of `relations`, to a new file. Returns how many."""
    _check(format, FORMATS)
    files.require_new_file(path := Path(output))
    with connected(server) as database:
        found = opened(database, dataset, run)
    graphs = list(pair or found.header.graphs)
    if (pair or format == "oaei") and tuple(graphs) not in set[tuple[str, ...]](permutations(found.header.graphs, 2)):
        raise KgalignError(
            f"an alignment is of two graphs; name two of {', '.join(found.header.graphs)} with --pair A,B"
        )
    predictions = found.predictions(0, min_confidence)
    if relations:
        kind, table, rows = "relation", found.run.relations, link_rows(found.run.relations, predictions.relation_links)
    else:
        kind, table, rows = (
            "entity",
            found.run.entities,
            link_rows(found.run.entities, predictions.entity_links, found.decided),
        )
    links = named_links(table, rows, graphs)
    if format == "oaei":
        save_alignment(links, path)
    elif format == "sssom":
        save_sssom(links, path, dataset, found.run.manifest.id, kind)
    elif format == "ttl":
        save_turtle(links, path, dataset, kind)
    else:
        save_table(links, path, format)
    return len(links)


def export_oaei(
    dataset: str,
    output: AnyPath,
    *,
    pair: tuple[str, str] | None = None,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> int:
    """`export_links` in the OAEI's alignment format."""
    return export_links(dataset, output, "oaei", pair=pair, run=run, server=server)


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
    """Write the graphs as one to a new folder. `facts` and `min_confidence` are as for `writeback`."""
    _check(format, TABLES)
    files.require_vacant(Path(output))
    with connected(server) as database:
        found = opened(database, dataset, run)
        attributes, held_out = reading.attributes(database, found.header), reading.held_out(database, found.header)
    if count := len(held_out.validation_facts) + len(held_out.test_facts):
        log.warning("The %s facts that the ingest held out are not merged", f"{count:,}")
    merged = fuse(found.run, found.predictions(facts, min_confidence, new_to_all=True), attributes, found.header.graphs)
    with files.atomically(Path(output)) as draft:
        for name, table in vars(merged).items():
            save_table(table, draft / f"{name}.{format}", format)
    return merged


def report(dataset: str, output: AnyPath, *, run: AnyPath | None = None, server: Server | None = None) -> None:
    """Write a run's findings to a new HTML file that needs no other."""
    from kgalign.results.report import save_report

    files.require_new_file(Path(output))
    with connected(server) as database:
        found = opened(database, dataset, run)
        held_out = reading.held_out(database, found.header)
    save_report(
        dataset, found.run, found.decided, found.predictions(None, None), held_out, found.header.graphs, Path(output)
    )


def evaluate_links(
    predictions: AnyPath, reference: AnyPath, *, min_confidence: float | None = None, encoding: str = "utf-8"
) -> Figures:
    """Precision, recall and F1 of any tool's links, as percentages. It needs no dataset and no server."""
    from kgalign.io.links.scored import read_scored
    from kgalign.results.link_scores import score_links

    return score_links(read_scored(Path(predictions), encoding), read_scored(Path(reference), encoding), min_confidence)


def _check(format: str, known: tuple[str, ...]) -> None:
    if format not in known:
        raise KgalignError(f"the format is {format!r}, expected one of {', '.join(known)}")
