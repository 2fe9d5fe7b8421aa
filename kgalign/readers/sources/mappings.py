"""Links in the formats that tools exchange: SSSOM, OAEI's XML, RDF, and kgalign's own tables.

Each comes as `subject`, `object` and `confidence`, which is text and may be empty.
"""

from itertools import takewhile
from pathlib import Path
from xml.parsers import expat

import pandas as pd
import pyarrow as pa
import yaml

from kgalign.core.cells import guarded
from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.vocabulary import OWL, SKOS
from kgalign.readers.lines import reading
from kgalign.readers.sources.grid import Grid, grid_of
from kgalign.readers.sources.rdf import SAME_AS, sameness
from kgalign.readers.sources.statements import unnumbered
from kgalign.readers.sources.triples import SYNTAXES, TripleReader
from kgalign.readers.sources.xml import parsed

ENDS = ("subject", "object")
SAME = (SAME_AS, f"{SKOS}exactMatch")
SSSOM = ("subject_id", "predicate_id", "object_id")
OWN = {"graph": "graph", "id": "subject", "other_graph": "other_graph", "other_id": "object"}


def of_rdf(path: Path, syntax: object, reader: TripleReader) -> pd.DataFrame:
    cells = _alignment(path) if syntax == SYNTAXES[".xml"] else None
    return unnumbered(sameness(reader.read(path), *SAME)).assign(confidence="") if cells is None else cells


def of_export(grid: Grid) -> pd.DataFrame | None:
    """What `export --format tsv` wrote, with the columns `graph` and `other_graph` too."""
    table = grid.named(list(OWN), ["confidence"])
    return None if table is None else table.rename(columns=OWN).assign(confidence=table.get("confidence", ""))


def parquet_grid(path: Path) -> Grid:
    try:
        with reading(path):
            table = pd.read_parquet(path).astype("str").fillna("").apply(guarded)  # reading a grid takes guards off
    except pa.ArrowException as error:
        raise InputError(path, None, f"not a Parquet file ({error})") from None
    return Grid(path, list(enumerate([list(map(str, table.columns)), *table.to_numpy().tolist()], 1)))


def of_sssom(path: Path, lines: list[str], known: set[str]) -> pd.DataFrame | None:
    """The exact matches. A CURIE is expanded, unless it is a `known` id as it stands."""
    comments = [line[1:] for line in takewhile(lambda line: line.startswith("#") or not line.strip(), lines)]
    header = "".join(lines[len(comments) : len(comments) + 1]).casefold()
    if not all(column in header for column in SSSOM):
        return None
    try:
        prefixes = dict(dict(yaml.load("\n".join(comments), yaml.BaseLoader) or {}).get("curie_map", {}))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(path, None, f"the SSSOM metadata is not YAML: {' '.join(str(error).split())}") from None
    prefixes = {"owl": OWL, "skos": SKOS} | prefixes

    def expanded(curie: str) -> str:
        prefix, _, rest = curie.partition(":")
        return f"{prefixes[prefix]}{rest}" if prefix in prefixes and curie not in known else curie

    table = grid_of(path, [""] * len(comments) + lines[len(comments) :]).under_header(0).rename(columns=str.casefold)
    exact = table["predicate_id"].map(expanded).isin(SAME) & (table.get("predicate_modifier", "") != "Not")
    exact &= ~table[["subject_id", "object_id"]].isin(["sssom:NoTermFound", ""]).any(axis=1)
    if not exact.all():
        log.warning("%s: %s mappings are no exact match, and are left out", path, f"{(~exact).sum():,}")
    ends = {end: table[f"{end}_id"].map(expanded) for end in ENDS}
    return pd.DataFrame(ends | {"confidence": table.get("confidence", "")}, dtype="str")[exact]


def _alignment(path: Path) -> pd.DataFrame | None:
    """The cells that state an equivalence. Such files are often not valid as RDF."""
    parser, cells = expat.ParserCreate(namespace_separator=" "), list[dict[str, str]]()
    element, lines = "", []

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal element
        if (element := name.rpartition(" ")[2]) == "Cell":
            cells.append({})
            lines.append(parser.CurrentLineNumber)
        for key, value in attributes.items():
            if cells and key.endswith("resource"):
                cells[-1][element] = value

    def characters(text: str) -> None:
        if cells and text.strip():
            cells[-1].setdefault(element, text.strip())

    parser.StartElementHandler, parser.CharacterDataHandler = start, characters
    for _ in parsed(path, parser):
        pass
    table = pd.DataFrame(cells, lines, ["entity1", "entity2", "relation", "measure"], "str").fillna({"relation": "="})
    if table["entity1"].isna().all():
        return None
    table = table[table["relation"] == "="].fillna("")
    return table.drop(columns="relation").set_axis([*ENDS, "confidence"], axis=1)
