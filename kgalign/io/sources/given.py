"""What a caller gives as graphs and links: paths, labels of Neo4j's nodes, and tables and graphs in memory."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from kgalign.data.argument_types import described
from kgalign.data.errors import InMemory, KgalignError
from kgalign.data.nodes import SCHEME, Nodes
from kgalign.data.settings import Columns
from kgalign.io.sources.tabular.layouts import Layout
from kgalign.io.sources.tools.graphml import layouts_of_networkx
from kgalign.io.streams.compression import stem_of
from kgalign.io.tables.frames import FRAMES, is_frame, table_of_frame
from kgalign.io.tables.table import Table

GivenSource: TypeAlias = Any
"""A path, "neo4j:LABEL", a frame, a networkx graph, a dictionary of frames by their names, or a list of these."""
GivenLinks: TypeAlias = Any
"""A path, a frame, or a list of pairs of ids."""


@dataclass(frozen=True)
class Sources:
    """The files, nodes, frames and networkx graphs of one graph, and what the user states about their columns."""

    paths: Sequence[Path] = ()
    nodes: Nodes | None = None
    columns: Columns = field(default_factory=Columns)
    tables: Sequence[Table] = ()
    layouts: Sequence[Layout] = ()
    """The nodes and edges of networkx graphs."""

    @property
    def names(self) -> list[str]:
        """The names of the files and the frames, by which a table of links may call the graph."""
        return [*map(stem_of, self.paths), *(table.name for table in self.tables)]

    @property
    def is_one_plain_path(self) -> bool:
        has_others = bool(self.nodes or self.tables or self.layouts)
        return len(self.paths) == 1 and not has_others and self.columns == Columns()


def sources_of(
    graphs: Mapping[str, GivenSource], columns: Mapping[str, Columns], read_nodes: Callable[[Sequence[str]], Nodes]
) -> dict[str, Sources]:
    """Sort what the user gave for each graph by its kind, and fetch the labels' nodes with `read_nodes`."""
    _check_by_graph(graphs, "graphs", '{"ours": frame, "theirs": "theirs.csv"}')
    _check_by_graph(columns, "columns", '{"ours": kgalign.Columns(id="sku")}')
    for name, options in columns.items():
        if name not in graphs:
            raise KgalignError(f"columns are named for {name!r}, and the graphs are {', '.join(graphs)}")
        if not isinstance(options, Columns):
            raise KgalignError(f"the columns of {name} must be a kgalign.Columns, and not {described(options)}")
    return {name: _sources(name, given, columns.get(name, Columns()), read_nodes) for name, given in graphs.items()}


def links_of(links: Mapping[tuple[str, str], GivenLinks] | None) -> dict[tuple[str, str], Path | Table]:
    """Return the file or the table of known links for each pair of graphs."""
    if links is None:
        return {}
    if not isinstance(links, Mapping) or not all(_is_pair(pair, str) for pair in links):
        raise KgalignError('links must be a dictionary by pairs of graphs, as in {("ours", "theirs"): frame}')
    return {pair: _links(pair, given) for pair, given in links.items()}


def is_networkx(given: object) -> bool:
    networkx = sys.modules.get("networkx")  # Whoever has such a graph has imported it.
    return networkx is not None and isinstance(given, networkx.Graph)


def _check_by_graph(given: object, argument: str, example: str) -> None:
    if not isinstance(given, Mapping):
        raise KgalignError(f"{argument} must be a dictionary such as {example}, and not {described(given)}")
    for name in given:
        if not isinstance(name, str):
            raise KgalignError(f"{name!r} cannot name a graph: a name is a string")


def _sources(graph: str, given: GivenSource, columns: Columns, read_nodes: Callable[[Sequence[str]], Nodes]) -> Sources:
    is_list = isinstance(given, list | tuple | set) and not _is_records(given)
    listed = list(given) if is_list else [given]
    if not listed or (isinstance(given, Mapping | str) and not given):
        raise KgalignError(f"the graph {graph!r} has no source")
    labels = []
    paths = []
    tables = []
    layouts = []
    for number, source in enumerate(listed, 1):
        name = graph if len(listed) == 1 else f"{graph} {number}"
        if isinstance(source, str) and source.startswith(SCHEME):
            labels.append(source.removeprefix(SCHEME))
        elif isinstance(source, str | PathLike):
            paths.append(Path(source).expanduser())
        elif is_networkx(source):
            layouts += layouts_of_networkx(InMemory(name), source)
        elif isinstance(source, Mapping):
            tables += _named_tables(graph, source)
        elif is_frame(source):
            tables.append(table_of_frame(source, name))
        else:
            raise KgalignError(f"{name}: expected a path, a networkx graph, {FRAMES}, and not {described(source)}")
    return Sources(paths, read_nodes(labels) if labels else None, columns, tables, layouts)


def _is_records(given: Any) -> bool:
    """Say whether a list holds records, as opposed to dictionaries of tables."""
    return is_frame(given) and not any(_is_whole_frame(value) for value in given[0].values())


def _is_whole_frame(value: object) -> bool:
    return not isinstance(value, list | tuple) and is_frame(value)


def _named_tables(graph: str, frames: Mapping[object, object]) -> list[Table]:
    tables = []
    for name, frame in frames.items():
        if not isinstance(name, str) or not name.strip():
            raise KgalignError(f"{graph}: {name!r} cannot name a table")
        if not is_frame(frame):
            cause = f"a dictionary gives each table by its name, and {name!r} is {described(frame)}"
            raise KgalignError(f"{graph}: {cause}; give columns as a DataFrame, and records in a list")
        tables.append(table_of_frame(frame, name, f"{graph}/{name}"))
    return tables


def _links(pair: tuple[str, str], given: GivenLinks) -> Path | Table:
    if isinstance(given, str | PathLike):
        return Path(given)
    if isinstance(given, list | tuple | set) and all(_is_pair(link, object) for link in given):
        given = pd.DataFrame(list(given), columns=[0, 1], dtype=object)
    return table_of_frame(given, "links", f"the links of {' and '.join(pair)}")


def _is_pair(given: object, of: type) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and all(isinstance(part, of) for part in given)
