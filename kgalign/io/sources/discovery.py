"""Finding the files that a source stands for."""

from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.data.nodes import SCHEME
from kgalign.data.progress import log
from kgalign.io.folders.plain import visible_files
from kgalign.io.sources.rdf.triples import SYNTAXES
from kgalign.io.sources.tabular.reading import GRAPH_FORMATS, TableReader
from kgalign.io.sources.tools import graphrag, neo4j_admin
from kgalign.io.streams.compression import suffix_of
from kgalign.io.tables.excel import file_and_sheet
from kgalign.io.tables.formats import FORMATS

# A file with an unknown suffix is tried as delimited text, but these are plainly something else.
NOT_DELIMITED = (".xls", ".ods", ".numbers", ".json", ".zip", ".pdf", ".docx")


def source_files(path: Path, tables: TableReader) -> list[Path]:
    """Return the file itself, or those files of a folder that hold its graph."""
    if not path.is_dir():
        _check_file(path)
        return [path]
    visible = visible_files(path, nested=True)
    files = list(filter(_has_known_format, visible))
    if graph_files := graphrag.graph_files(files, tables.read):
        names = " and ".join(file.name for file in graph_files)
        log.info("%s: reading %s, which is where its graph is", path, names)
        return graph_files
    for file in sorted(set(visible) - set(files) - {path / neo4j_admin.ARGUMENTS}):
        log.warning("Not reading %s: it is neither RDF, GraphML nor a table", file)
    if not files:
        raise InputError(path, None, "the folder holds no RDF, no GraphML and no table")
    return files


def _has_known_format(file: Path) -> bool:
    return suffix_of(file) in (*SYNTAXES, *FORMATS, *GRAPH_FORMATS)


def _check_file(source: Path) -> None:
    file, _ = file_and_sheet(source)
    if not file.exists():
        raise InputError(source, None, f"no such file; nodes of Neo4j are named as {SCHEME}LABEL")
    suffix = suffix_of(source)
    if suffix in NOT_DELIMITED and not _has_known_format(source):
        advice = "save it as CSV, xlsx, Parquet or RDF"
        if suffix == ".json":
            advice = "end the name of JSON-LD in .jsonld, and that of JSON Lines in .jsonl"
        raise InputError(source, None, f"kgalign reads no {suffix} files; {advice}")
