"""The files that a source stands for."""

from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.data.nodes import SCHEME
from kgalign.data.progress import log
from kgalign.data.settings import Columns
from kgalign.io.folders.plain import visible_files
from kgalign.io.sources.rdf.triples import SYNTAXES
from kgalign.io.sources.tabular import reading
from kgalign.io.sources.tools import exporters
from kgalign.io.streams.lines import suffix_of
from kgalign.io.tables.excel import file_of

READ = (*SYNTAXES, *reading.SUFFIXES)
UNREAD = (".xls", ".ods", ".numbers", ".json", ".zip", ".pdf", ".docx")
LIGHTRAG_GRAPH = "graph_chunk_entity_relation.graphml"


def source_files(path: Path, encoding: str) -> list[Path]:
    """Return the file itself, or those files of a folder that hold its graph."""
    if not path.is_dir():
        if not file_of(path)[0].exists():
            raise InputError(path, None, f"no such file; nodes of Neo4j are named as {SCHEME}LABEL")
        if (suffix := suffix_of(path)) in UNREAD:
            advice = "save it as CSV, xlsx, Parquet or RDF"
            if suffix == ".json":
                advice = "end the name of JSON-LD in .jsonld, and that of JSON Lines in .jsonl"
            raise InputError(path, None, f"kgalign reads no {suffix} files; {advice}")
        return [path]
    found = visible_files(path, nested=True)
    files = [file for file in found if suffix_of(file) in READ]
    if extracted := _extracted_graph(files, encoding):
        log.info("%s: reading %s, which is where its graph is", path, " and ".join(file.name for file in extracted))
        return extracted
    for file in sorted(set(found) - set(files)):
        log.warning("Not reading %s: it is neither RDF, GraphML nor a table", file)
    if not files:
        raise InputError(path, None, "the folder holds no RDF, no GraphML and no table")
    return files


def _extracted_graph(files: list[Path], encoding: str) -> list[Path]:
    """Return the graph's files in the output of GraphRAG or LightRAG, whose other files hold texts and indexes."""
    candidates = [file for file in exporters.graphrag_files(files) if suffix_of(file) in (".parquet", ".csv")]
    of_graphrag = [file for file in candidates if _is_of_graphrag(file, encoding)]
    return of_graphrag or [file for file in files if file.name == LIGHTRAG_GRAPH]


def _is_of_graphrag(file: Path, encoding: str) -> bool:
    try:
        return exporters.is_graphrag(reading.read_source_table(file, encoding, Columns()))
    except InputError:
        return False  # It is read again with the user's options, and any error is reported then.
