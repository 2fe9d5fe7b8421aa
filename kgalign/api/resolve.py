"""Linking graphs and finding their duplicates with no database."""

import uuid
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from kgalign.api.given_data import check_links_min_confidence, dataset_of, summary_of
from kgalign.api.resolution import Resolution
from kgalign.data.dataset import Dataset, TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.rules.changes import with_stated
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.stated import Rules
from kgalign.data.settings import Columns, Settings, Split
from kgalign.data.source import Source
from kgalign.data.training_graph import training_graph_of
from kgalign.io.folders.any_layout import read_folder
from kgalign.io.parts import Parts
from kgalign.io.sources.given import GivenLinks, GivenSource, links_of, sources_of
from kgalign.io.sources.graphs import read_sources
from kgalign.io.tables.frames import is_frame
from kgalign.store.resolution import Resolved
from kgalign.training.capacity import Size, require_memory
from kgalign.training.column_rules import check_rules

ONLY_GRAPH = "records"  # A source that is given alone has this name.
DATASET_NAME = "resolution"
NAME_ADVICE = "; if a column holds the names, say which with columns={GRAPH: kgalign.Columns(name=…)}"


def resolve(
    graphs: Mapping[str, GivenSource] | GivenSource,
    *,
    links: Mapping[tuple[str, str], GivenLinks] | GivenLinks | None = None,
    columns: Mapping[str, Columns] | Columns | None = None,
    rules: Rules | None = None,
    settings: Settings | None = None,
    encoding: str = "utf-8",
    links_min_confidence: float | None = None,
) -> Resolution:
    """Link the graphs and find their duplicates, as `ingest` and `train` would, but with no server and no files.

    `graphs` has each graph's sources by its name, as for `ingest`. A frame, a networkx graph or a file may be given
    alone, and is then the graph "records". A folder that is given alone holds a whole dataset.
    One `Columns` holds for every graph. The `links` of one or two graphs may be given without their pair.
    """
    settings = settings or Settings()
    if rules and settings.method != "joint":
        raise KgalignError("rules about columns are for the method joint")
    check_links_min_confidence(links_min_confidence)
    parts = _read(graphs, links, columns, encoding, links_min_confidence)
    dataset = dataset_of(parts, Split())
    summary = summary_of(dataset, parts, False, NAME_ADVICE)
    graph = _training_graph(dataset, rules)
    settings.check_graphs(dataset.order)
    check_rules(graph, settings)
    require_memory(Size.of(graph), settings)

    # Bad input has been refused by now, without a wait for torch to load.
    from kgalign.training import methods

    return Resolution(Resolved(methods.train(graph, None, settings), dataset, rules, summary.readings))


def _read(graphs: Any, links: Any, columns: Any, encoding: str, min_confidence: float | None) -> Parts:
    if isinstance(graphs, str | PathLike) and graphs and Path(graphs).is_dir():
        if links is not None or columns:
            raise KgalignError(f'a folder alone holds a whole dataset; for one graph, write {{"ours": "{graphs}"}}')
        return read_folder(Path(graphs), encoding, min_confidence)
    graphs = _by_name(graphs)
    if isinstance(columns, Columns):
        columns = dict.fromkeys(graphs, columns)
    names = list(graphs)
    if links is not None and not isinstance(links, Mapping) and len(names) <= 2:
        links = {(names[0], names[-1]): links}
    sources = sources_of(graphs, columns or {}, _refuse_nodes)
    return read_sources(sources, links_of(links), encoding, min_confidence=min_confidence)


def _by_name(graphs: Any) -> Mapping[str, GivenSource]:
    is_list_of_sources = isinstance(graphs, list | tuple | set) and not is_frame(graphs)
    if is_list_of_sources or (isinstance(graphs, Mapping) and not graphs):
        raise KgalignError('give each graph by its name, as in {"ours": frame, "theirs": frame}')
    return graphs if isinstance(graphs, Mapping) else {ONLY_GRAPH: graphs}


def _refuse_nodes(labels: Sequence[str]) -> NoReturn:
    raise KgalignError(f"resolve uses no database; for the nodes of neo4j:{labels[0]}, use ingest and train")


def _training_graph(dataset: Dataset, stated: Rules | None) -> TrainingGraph:
    source = Source(name=DATASET_NAME, uid=uuid.uuid4().hex, fingerprint=dataset.fingerprint())
    if not stated:
        return training_graph_of(dataset, source)
    lookup = ColumnLookup.of_tables(dataset.entities, dataset.attributes, dataset.relations, dataset.headings)
    return training_graph_of(dataset, source, with_stated((), stated, lookup))
