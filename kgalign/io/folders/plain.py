"""The plain folder: a subfolder of tables for each graph, and their links."""

from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.io.links.known import LinksReader
from kgalign.io.merged.file_names import BESIDE_THE_GRAPH, NODES
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS, GraphParts, Part, Parts
from kgalign.io.tables.fixed import further_columns, table_of_grid
from kgalign.io.tables.formats import read_grid
from kgalign.io.tables.grid import Grid

SUFFIXES = (".tsv", ".csv", ".txt", ".parquet")
GRAPH_FILES = {
    "facts": FACT_COLUMNS,
    "entities": ("id", "name"),
    "relations": ("id", "name"),
    "attributes": VALUE_COLUMNS,
}
MERGE_NOTES = ("crosswalk", "conflicts")  # `merge` writes these beside a graph, and they are no part of it.
ORIGINS = "graphs"  # `merge` adds this column to the entities, and it holds no value of theirs.
HIDDEN_PREFIXES = (".", "~$", "__MACOSX")


def read_folder(folder: Path, encoding: str, min_confidence: float | None = None) -> Parts | None:
    """Read each graph's subfolder and the links between the graphs. Return None for a folder that holds no graph."""
    graphs: dict[str, dict[str, Path]] = {}
    links: dict[str, list[Path]] = {"links": [], "relation-links": []}
    files = _without_merge_notes(visible_files(folder))
    tables = set(_tables(files))
    for path in files:
        parent = path.parent.name
        kind = path.stem.lower()
        is_table = path.parent != folder and path in tables
        if is_table and parent.lower() in links:
            links[parent.lower()].append(path)
        elif is_table and kind in GRAPH_FILES:
            first = graphs.setdefault(parent, {}).setdefault(kind, path)
            if first != path:
                raise InputError(path, None, f"{first.name} holds the {kind} too; keep one of them")
        else:
            log.warning("Not reading %s: the plain folder has no such file", path)
    if not graphs:
        return None
    links_reader = LinksReader(encoding, min_confidence)
    entity_links = [part for path in links["links"] for part in links_reader.read_named(path, list(graphs))]
    relation_links = [part for path in links["relation-links"] for part in links_reader.read_named(path, list(graphs))]
    parts = {name: _graph(folder / name, paths, encoding) for name, paths in graphs.items()}
    return Parts(parts, entity_links, relation_links, links_left_out=links_reader.left_out)


def read_graph(folder: Path, encoding: str) -> GraphParts | None:
    """Read one graph's subfolder, or a merged graph. Return None for a folder with other tables."""
    files = _without_merge_notes(visible_files(folder))
    tables = _tables(files)
    paths = {path.stem.lower(): path for path in tables}
    if "facts" not in paths or len(paths) < len(tables) or not paths.keys() <= GRAPH_FILES.keys():
        return None
    is_bare = paths.keys() == {"facts", "entities"}
    if is_bare and _value_columns(read_grid(paths["entities"], encoding, GRAPH_FILES["entities"])):
        return None
    for path in files:
        if path not in tables:
            log.warning("Not reading %s: a graph of the plain folder has no such file", path)
    return _graph(folder, paths, encoding)


def _value_columns(entities: Grid) -> list[str]:
    """Return the columns of a table of entities that the plain folder would leave unread."""
    return [heading for heading in further_columns(entities, GRAPH_FILES["entities"]) if heading != ORIGINS]


def _without_merge_notes(files: list[Path]) -> list[Path]:
    """Leave out what `merge` writes beside a graph. A table with a common name counts only beside a crosswalk."""
    merged_folders = {path.parent for path in files if path.stem.lower() == "crosswalk"}

    def is_note(path: Path) -> bool:
        stem = path.stem.lower()
        is_repetition = stem in BESIDE_THE_GRAPH or stem.startswith(NODES)
        return stem in MERGE_NOTES or (is_repetition and path.parent in merged_folders)

    return [path for path in files if not is_note(path)]


def _tables(files: list[Path]) -> list[Path]:
    """Return the tables among the files. A Parquet file beside a text file of its name is taken to be a copy."""
    tables = [path for path in files if path.suffix.lower() in SUFFIXES]
    texts = {path.with_suffix("") for path in tables if path.suffix.lower() != ".parquet"}
    return [path for path in tables if path.suffix.lower() != ".parquet" or path.with_suffix("") not in texts]


def visible_files(folder: Path, nested: bool = False) -> list[Path]:
    """Return the files of a folder and its subfolders, without hidden ones and spreadsheets' lock files.

    With `nested`, the Parquet files in folders of partitions, such as year=2031, are found at any depth.
    """
    partitioned = [*folder.glob("*=*/**/*.parquet"), *folder.glob("*/*=*/**/*.parquet")] if nested else []
    paths = sorted({path for path in (*folder.glob("*"), *folder.glob("*/*"), *partitioned) if not path.is_dir()})
    return [
        path for path in paths if not any(part.startswith(HIDDEN_PREFIXES) for part in path.relative_to(folder).parts)
    ]


def _graph(place: Path, paths: dict[str, Path], encoding: str) -> GraphParts:
    if "facts" not in paths:
        raise InputError(place, None, f"has {', '.join(path.name for path in paths.values())} but no facts.tsv")
    parts = {}
    for kind, path in paths.items():
        optional = [column for column in GRAPH_FILES[kind] if column in ("name", "value")]
        grid = read_grid(path, encoding, GRAPH_FILES[kind])
        parts[kind] = Part(path, table_of_grid(grid, GRAPH_FILES[kind], optional))
        if kind == "entities" and (unread := _value_columns(grid)):
            log.warning("Not reading the columns %s of %s: values belong in attributes.tsv", ", ".join(unread), path)
    return GraphParts(
        parts["facts"],
        entities=parts.get("entities"),
        relations=parts.get("relations"),
        attributes=parts.get("attributes"),
    )
