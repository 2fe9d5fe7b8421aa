"""The plain folder: a subfolder of tables for each graph, and their links."""

from pathlib import Path

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.readers.assemble import FACT_COLUMNS, GraphParts, Part, Parts
from kgalign.readers.tables import read_links, read_table

SUFFIXES = (".tsv", ".csv", ".txt")
GRAPH_FILES = {
    "facts": FACT_COLUMNS,
    "entities": ("id", "name"),
    "relations": ("id", "name"),
    "attributes": ("id", "attribute", "value"),
}


def read_folder(folder: Path, encoding: str) -> Parts | None:
    """None for a folder that holds no graph."""
    graphs: dict[str, dict[str, Path]] = {}
    links: dict[str, list[Path]] = {"links": [], "relation-links": []}
    for path in visible_files(folder):
        parent, kind = path.parent.name, path.stem.lower()
        is_table = path.parent != folder and path.suffix.lower() in SUFFIXES
        if is_table and parent.lower() in links:
            links[parent.lower()].append(path)
        elif is_table and kind in GRAPH_FILES:
            if (first := graphs.setdefault(parent, {}).setdefault(kind, path)) != path:
                raise InputError(path, None, f"{first.name} holds the {kind} too; keep one of them")
        else:
            log.warning("Not reading %s: the plain folder has no such file", path)
    if not graphs:
        return None
    entity_links, relation_links = (
        [Part(path, read_links(path, list(graphs), encoding)) for path in paths] for paths in links.values()
    )
    parts = {name: _graph(folder / name, paths, encoding) for name, paths in graphs.items()}
    return Parts(parts, entity_links, relation_links)


def read_graph(folder: Path, encoding: str) -> GraphParts | None:
    """One graph's subfolder. None for anything else, such as a folder with other files."""
    paths = {path.stem.lower(): path for path in visible_files(folder) if path.suffix.lower() in SUFFIXES}
    return _graph(folder, paths, encoding) if "facts" in paths and paths.keys() <= GRAPH_FILES.keys() else None


def visible_files(folder: Path) -> list[Path]:
    """Of a folder and its subfolders, without hidden ones and the lock files of an open spreadsheet."""
    paths = sorted(path for path in (*folder.glob("*"), *folder.glob("*/*")) if not path.is_dir())
    hidden = (".", "~$", "__MACOSX")
    return [path for path in paths if not any(part.startswith(hidden) for part in path.relative_to(folder).parts)]


def _graph(place: Path, paths: dict[str, Path], encoding: str) -> GraphParts:
    if "facts" not in paths:
        raise InputError(place, None, f"has {', '.join(path.name for path in paths.values())} but no facts.tsv")
    parts = {}
    for kind, path in paths.items():
        optional = [column for column in GRAPH_FILES[kind] if column in ("name", "value")]
        parts[kind] = Part(path, read_table(path, GRAPH_FILES[kind], encoding, optional))
    return GraphParts(closed=False, name_sources={}, **parts)
