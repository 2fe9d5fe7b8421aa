"""The user's own graphs: the plain folder, or a file of facts for each graph."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path

from kgalign.core.errors import InputError
from kgalign.readers.assemble import FACT_COLUMNS, GraphParts, Part, Parts
from kgalign.readers.tables import read_table

SUFFIXES = (".tsv", ".csv", ".txt")
GRAPH_FILES = {
    "facts": FACT_COLUMNS,
    "entities": ("id", "name"),
    "relations": ("id", "name"),
    "attributes": ("id", "attribute", "value"),
}
LINK_FOLDERS = ("links", "relation-links")


def read_folder(folder: Path, encoding: str) -> Parts | None:
    """None for a folder that holds no graph."""
    graphs, link_folders = {}, {}
    for child in filter(Path.is_dir, _visible(folder)):
        if child.name.lower() in LINK_FOLDERS:
            link_folders[child.name.lower()] = child
        elif paths := _graph_files(child):
            graphs[child.name] = GraphParts(
                closed=False, **{kind: _part(path, kind, encoding) for kind, path in paths.items()}
            )
    if not graphs:
        return None
    links, relation_links = (
        [_links(path, _graphs_named(path, list(graphs)), encoding) for path in _link_files(link_folders.get(name))]
        for name in LINK_FOLDERS
    )
    return Parts(graphs, links, relation_links)


def read_files(graphs: Mapping[str, Path], links: Mapping[tuple[str, str], Path], encoding: str) -> Parts:
    for pair, path in links.items():
        if pair not in permutations(graphs, 2):
            raise InputError(path, None, f"{' and '.join(pair)} are not two of the graphs {', '.join(graphs)}")
    return Parts(
        {name: GraphParts(_part(path, "facts", encoding)) for name, path in graphs.items()},
        [_links(path, pair, encoding) for pair, path in links.items()],
    )


def _visible(folder: Path) -> list[Path]:
    """Without hidden files, and the lock files that a spreadsheet leaves beside an open one."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))


def _graph_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in _visible(folder):
        kind = path.stem.lower()
        if kind in GRAPH_FILES and path.suffix.lower() in SUFFIXES:
            if kind in found:
                raise InputError(path, None, f"{found[kind].name} holds the {kind} too; keep one of them")
            found[kind] = path
    if found and "facts" not in found:
        raise InputError(folder, None, f"has {', '.join(path.name for path in found.values())} but no facts.tsv")
    return found


def _link_files(folder: Path | None) -> list[Path]:
    return [path for path in _visible(folder) if path.suffix.lower() in SUFFIXES] if folder else []


def _graphs_named(path: Path, graphs: list[str]) -> tuple[str, str]:
    """The two graphs of a file of links. Which column is whose, only its header says."""
    for a, b in permutations(graphs, 2):
        if path.stem.casefold() in (f"{a}-{b}".casefold(), f"{a}_{b}".casefold()):
            return a, b
    raise InputError(path, None, f"expected a name such as A-B.tsv, for two of the graphs {', '.join(graphs)}")


def _part(path: Path, kind: str, encoding: str) -> Part:
    columns = GRAPH_FILES[kind]
    return Part(path, read_table(path, columns, encoding, [name for name in columns if name in ("name", "value")]))


def _links(path: Path, graphs: Sequence[str], encoding: str) -> Part:
    return Part(path, read_table(path, graphs, encoding))
