"""Finding what the sources of an update change in a stored dataset. Nothing here writes."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.dataset import VALUE_TYPES
from kgalign.data.errors import KgalignError
from kgalign.data.nodes import Nodes
from kgalign.data.settings import Columns
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.source_nodes import read_nodes
from kgalign.graphdb.stored_part import StoredPart
from kgalign.io.sources.given import GivenLinks, GivenSource, Sources, links_of, sources_of
from kgalign.io.updates.changes import StoredDataset, Update, changes_of

Item = TypeVar("Item")


def find_changes(
    database: Database,
    header: Header,
    *,
    graphs: Mapping[str, GivenSource] | None = None,
    delete: Mapping[str, object] | None = None,
    complete: Collection[str] | None = None,
    links: Mapping[tuple[str, str], GivenLinks] | None = None,
    links_min_confidence: float | None = None,
    columns: Mapping[str, Columns] | None = None,
    encoding: str = "utf-8",
) -> Changes:
    """Return the difference between the dataset and what it is to hold.

    `graphs` has the sources of each graph, as an ingest takes them, and those of the graphs in `complete` are whole.
    `delete` has for each graph a file, a frame, or a list of ids, of facts or of `Path`s. A string in a list is an id.
    """
    graphs = _by_graph(graphs, "graphs", header)
    delete = _by_graph(delete, "delete", header)
    columns = _by_graph(columns, "columns", header)
    complete = [complete] if isinstance(complete, str) else list(complete or ())
    _check_graphs(complete, header)
    if lacking := [name for name in complete if name not in graphs]:
        raise KgalignError(f"--complete {lacking[0]} needs the graph's whole sources: --graph {lacking[0]}=SOURCE")
    labels: dict[str, Sequence[str]] = {}

    def nodes(graph: str, wanted: Sequence[str]) -> Nodes:
        labels[graph] = wanted
        origin = header.origins.get(graph)
        earlier = list(origin.keys) if origin and graph not in complete else []
        return read_nodes(database, [*wanted, *earlier], may_be_unused=earlier)

    sources: dict[str, Sources] = {}
    for name, given in graphs.items():
        options = {name: columns[name]} if name in columns else {}
        sources |= sources_of({name: given}, options, partial(nodes, name))
    stored = StoredDataset(
        {name: StoredPart(database, header, name) for name in header.graphs},
        header.headings_by_graph,
        header.origins,
        pd.DataFrame(json.loads(header.value_types), columns=list(VALUE_TYPES)),
    )
    update = Update(sources, labels, delete, complete, links_of(links), columns, encoding, links_min_confidence)
    return changes_of(update, stored)


def _by_graph(given: Mapping[str, Item] | None, argument: str, header: Header) -> Mapping[str, Item]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise KgalignError(f"{argument} must be a dictionary by the graphs' names: {', '.join(header.graphs)}")
    _check_graphs(given, header)
    return given


def _check_graphs(names: Iterable[str], header: Header) -> None:
    for name in names:
        if name not in header.graphs:
            advice = "a further graph takes a new ingest"
            raise KgalignError(f"{header.name} has no graph {name!r}, only {', '.join(header.graphs)}; {advice}")
