"""Taking a run's results away: edges in Neo4j, links for other tools, and a report."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.api.dataset import OpenDataset
from kgalign.api.open_run import pair_error
from kgalign.data.errors import KgalignError
from kgalign.data.results import Written
from kgalign.data.vocabulary import CLASS_TYPES, PROPERTY_TYPES, TYPE
from kgalign.graphdb.server import Server
from kgalign.io.links.formats.oaei import save_alignment
from kgalign.io.links.formats.rdf import save_turtle
from kgalign.io.links.formats.sssom import save_sssom
from kgalign.io.tables.formats import save_table
from kgalign.results.links import predicted_links
from kgalign.reviews.decisions import end_rows
from kgalign.reviews.link_table import PREDICTED
from kgalign.reviews.run_index import scored_pairs
from kgalign.store import files

TABLE_FORMATS = ("tsv", "parquet")
LINK_FORMATS = (*TABLE_FORMATS, "sssom", "oaei", "ttl")


def writeback(
    dataset: str,
    *,
    facts: int | None = None,
    min_confidence: float | None = None,
    own_nodes: bool = False,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> Written:
    """Replace the dataset's predicted edges with a run's links, implications and best new facts.

    A graph gets at most `facts` new facts: by default 1,000, or a tenth of its number of facts if that is fewer.
    `min_confidence` is for a run that has confidences, and is 0.5 by default.
    `own_nodes` also puts the edges between the nodes that the graphs were read from.
    """
    return OpenDataset(dataset, choose_server(server), run).write_back(facts, min_confidence, own_nodes)


def links(
    dataset: str,
    *,
    pair: tuple[str, str] | None = None,
    relations: bool = False,
    min_confidence: float | None = None,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> pd.DataFrame:
    """Return the table that `export_links` writes with these options."""
    opened = OpenDataset(dataset, choose_server(server), run, vectors=False)
    return opened.exported_links(pair, relations, min_confidence)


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
    """Write the known, accepted and predicted links of entities, or of `relations`, to a new file. Return how many.

    A `pair` keeps the links between two graphs or, if it names one graph twice, those inside that graph.
    """
    _check_format(format, LINK_FORMATS)
    path = Path(output)
    files.require_new_file(path)
    opened = OpenDataset(dataset, choose_server(server), run, vectors=False)
    if format == "oaei" and not pair:
        pair = _only_pair(opened.graphs)
    kind = "relation" if relations else "entity"
    links = opened.exported_links(pair, relations, min_confidence)
    if format in ("sssom", "ttl") and not relations:
        links = links.assign(kind=_kinds_of_links(opened, links))
    if format == "oaei":
        save_alignment(links, path)
    elif format == "sssom":
        save_sssom(links, path, dataset, opened.run.manifest.id, kind)
    elif format == "ttl":
        save_turtle(links, path, dataset, kind)
    else:
        save_table(links, path, format)
    return len(links)


def _kinds_of_links(opened: OpenDataset, links: pd.DataFrame) -> pd.Series:
    """Return "class" for a certain link of two classes, "relation" for one of two properties, and else "entity"."""
    certain = links[links["status"] != PREDICTED]
    kinds = pd.Series("entity", links.index, "str")
    if certain.empty:
        return kinds
    rows = end_rows(opened.run.entities, certain)
    with opened.reader() as reader:
        values = reader.attributes(np.concatenate(rows))
    types = values[values["attribute"] == TYPE]
    for kind, stated in (("relation", PROPERTY_TYPES), ("class", CLASS_TYPES)):
        terms = types["entity"][types["value"].isin(stated)]
        kinds[certain.index[np.isin(rows, terms).all(0)]] = kind
    return kinds


def report(dataset: str, output: AnyPath, *, run: AnyPath | None = None, server: Server | None = None) -> None:
    """Write what a run found to a new HTML file, which needs no other file."""
    from kgalign.results.report import render_report
    from kgalign.results.report.trust import Reviews

    files.require_new_file(Path(output))
    opened = OpenDataset(dataset, choose_server(server), run)
    held_out = opened.held_out()
    predictions = opened.predictions(facts=None, min_confidence=None)
    trained_links = scored_pairs(predicted_links(opened.trained_run)["entity"])
    reviews = Reviews(opened.trained_run, trained_links, opened.judgements, opened.verdicts)
    page = render_report(dataset, opened.run, opened.decided, predictions, held_out, opened.header.graphs, reviews)
    with files.atomically(Path(output)) as draft:
        draft.write_text(page, "utf-8")


def _check_format(format: str, known: tuple[str, ...]) -> None:
    if format not in known:
        raise KgalignError(f"the format is {format!r}, expected one of {', '.join(known)}")


def _only_pair(graphs: list[str]) -> tuple[str, str]:
    """Return the two graphs of an alignment where there is no choice. One graph is aligned with itself."""
    if len(graphs) > 2:
        raise pair_error(graphs)
    return graphs[0], graphs[-1]
