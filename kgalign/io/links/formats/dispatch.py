"""Links in the formats that tools exchange: SSSOM, OAEI's XML, RDF, and kgalign's own tables.

Each comes as `subject`, `object` and `confidence`, which is text and may be empty. Its `status` is "predicted" where
kgalign predicted it, and "rejected" where the file denies it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from xml.parsers import expat

import pandas as pd
import yaml

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.data.vocabulary import OWL, SKOS, TYPE
from kgalign.io.links.verdicts.wording import NO, PREDICTED, numbers_in
from kgalign.io.sources.rdf.meaning import SAME_AS, sameness
from kgalign.io.sources.rdf.triples import SYNTAXES, TripleReader
from kgalign.io.sources.statements import unnumbered
from kgalign.io.streams.lines import all_lines, suffix_of
from kgalign.io.streams.xml import parsed
from kgalign.io.tables.excel import WORKBOOKS, file_of
from kgalign.io.tables.grid import Grid, grid_of, read_grid
from kgalign.io.tables.typed import TYPED

ENDS = ("subject", "object")
EXACT_MATCH = f"{SKOS}exactMatch"
SAME = (SAME_AS, EXACT_MATCH)
DIFFERENT = f"{OWL}differentFrom"
SSSOM = ("subject_id", "predicate_id", "object_id")
SSSOM_OPTIONAL = ("predicate_modifier", "confidence", "similarity_score", "mapping_justification", "mapping_tool")
SSSOM_TERMS = "https://w3id.org/sssom/"
OWN = {"graph": "graph", "id": "subject", "other_graph": "other_graph", "other_id": "object"}
TOOL = "kgalign"  # as the exports name their maker
# Exports that name no maker are known by their exact form: the start of the file, and what else it holds.
UNMARKED_TURTLE = {
    f"@prefix sssom: <{SSSOM_TERMS}> .",
    f"@prefix owl: <{OWL}> .",
    "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .",
    f"@prefix skos: <{SKOS}> .",
}
UNMARKED_ALIGNMENT = [(2, "RDF"), (3, "Alignment"), (4, "xml"), (5, "level"), (6, "type"), (7, "map"), (7, "Cell")]
AXIOM = {"subject": f"{OWL}annotatedSource", "object": f"{OWL}annotatedTarget", "predicate": f"{OWL}annotatedProperty"}


def read_mappings(
    path: Path, reader: TripleReader, known: set[str], headings: Sequence[str] = ()
) -> pd.DataFrame | Grid:
    """Return the links of RDF, OAEI's XML or SSSOM, and the grid of any other table, which may have `headings`."""
    suffix = suffix_of(file_of(path)[0])
    if suffix in SYNTAXES:
        return _of_rdf(path, SYNTAXES[suffix], reader)
    if suffix in WORKBOOKS:
        return read_grid(path, reader.encoding, list(OWN))
    if suffix in TYPED:
        return read_grid(path, reader.encoding)
    lines = all_lines(path, reader.encoding)
    links = _of_sssom(path, lines, known)
    return grid_of(path, lines, [*headings, *OWN]) if links is None else links


def _of_rdf(path: Path, syntax: object, reader: TripleReader) -> pd.DataFrame:
    cells = _alignment(path) if syntax == SYNTAXES[".xml"] else None
    if cells is not None:
        return cells
    triples = reader.read(path)
    links = sameness(triples, *SAME).merge(_annotations(triples), how="left", on=list(ENDS))
    if _is_unmarked_export(path, triples, reader.encoding):
        matches = pd.MultiIndex.from_frame(sameness(triples, EXACT_MATCH))
        links["status"] = links["status"].mask(pd.MultiIndex.from_frame(links[list(ENDS)]).isin(matches), PREDICTED)
    denied = sameness(triples, DIFFERENT).assign(status=NO)
    return unnumbered(pd.concat([links, denied]).fillna(""))


def _is_unmarked_export(path: Path, triples: pd.DataFrame, encoding: str) -> bool:
    """Say whether RDF has exactly the form of kgalign's Turtle, in which every skos:exactMatch is a prediction."""
    written = [*SAME, TYPE, *AXIOM.values(), f"{SSSOM_TERMS}confidence"]
    if suffix_of(path) != ".ttl" or not triples["predicate"].isin(written).all():
        return False
    return set(all_lines(path, encoding)[: len(UNMARKED_TURTLE)]) == UNMARKED_TURTLE


def _annotations(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the confidence and the status that OWL axioms give links, in SSSOM's terms."""
    parts = AXIOM | {name: SSSOM_TERMS + name for name in SSSOM_OPTIONAL}
    values = {
        name: triples[triples["predicate"] == iri].groupby("subject")["object"].first() for name, iri in parts.items()
    }
    axioms = pd.DataFrame(values, dtype="str").fillna("").reset_index(drop=True)
    return _judged(axioms)[axioms["predicate"].isin(SAME)]


def _judged(mappings: pd.DataFrame) -> pd.DataFrame:
    """Return the ends of mappings that have SSSOM's optional columns, with their `confidence` and `status`."""
    is_composite = mappings["mapping_justification"].str.endswith("CompositeMatching")
    is_prediction = (mappings["mapping_tool"] == TOOL) & is_composite
    is_negated = mappings["predicate_modifier"].str.contains(r"(?i)\b(?:not|NegatedPredicate)$")
    confidence = mappings["confidence"].where(mappings["confidence"] != "", mappings["similarity_score"])
    return mappings[list(ENDS)].assign(confidence=confidence, status=_status(is_prediction).mask(is_negated, NO))


def _status(is_prediction: pd.Series) -> pd.Series:
    return is_prediction.map({True: PREDICTED, False: ""}).astype("str")


def of_export(grid: Grid) -> pd.DataFrame | None:
    """Read a table that `export` or `review` wrote, with its graphs and any columns that a user added."""
    if (row := grid.header_with(list(OWN))) is None:
        return None
    ends = grid.columns(row, list(OWN)).rename(columns=OWN)
    cells = grid.under_header(row).cells.rename(columns=str.casefold)
    table = ends.join(cells[[column for column in cells if column.replace(" ", "_") not in (*OWN, *ENDS)]])
    return table.assign(confidence=table.get("confidence", ""))


def _of_sssom(path: Path, lines: list[str], known: set[str]) -> pd.DataFrame | None:
    """Return the exact matches and their denials, or None if the file is not SSSOM.

    A CURIE is expanded unless it is a `known` id.
    """
    comments = [line[1:] for line in takewhile(lambda line: line.startswith("#") or not line.strip(), lines)]
    header = "".join(lines[len(comments) : len(comments) + 1]).casefold()
    if not all(column in header for column in SSSOM):
        return None
    try:
        metadata = dict(yaml.load("\n".join(comments), yaml.BaseLoader) or {})
        prefixes = dict(metadata.get("curie_map", {}))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(path, None, f"the SSSOM metadata is not YAML: {' '.join(str(error).split())}") from None
    prefixes = {"owl": OWL, "skos": SKOS} | prefixes

    def expanded(curie: str) -> str:
        prefix, _, rest = curie.partition(":")
        return f"{prefixes[prefix]}{rest}" if prefix in prefixes and curie not in known else curie

    grid = grid_of(path, [""] * len(comments) + lines[len(comments) :], SSSOM, quoted=True)
    # SSSOM's columns are many, and its writers often leave out the empty cells at a row's end.
    if (table := replace(grid, allows_short_rows=True).named(SSSOM, SSSOM_OPTIONAL)) is None:
        return None
    table = table.reindex(columns=[*SSSOM, *SSSOM_OPTIONAL], fill_value="").astype("str")
    predicates = table["predicate_id"].map(expanded)
    is_different = (predicates == DIFFERENT) & (table["predicate_modifier"] == "")
    has_ends = ~table[["subject_id", "object_id"]].isin(["sssom:NoTermFound", ""]).any(axis=1)
    is_kept = (predicates.isin(SAME) | is_different) & has_ends
    if not is_kept.all():
        log.warning("%s: %s mappings are no exact match, and are left out", path, f"{(~is_kept).sum():,}")
    table = table.assign(
        **{end: table[f"{end}_id"].map(expanded).astype("str") for end in ENDS},
        mapping_tool=table["mapping_tool"].replace("", str(metadata.get("mapping_tool"))),
        predicate_modifier=table["predicate_modifier"].mask(is_different, "Not"),
    )
    return _judged(table)[is_kept]


def _alignment(path: Path) -> pd.DataFrame | None:
    """Return the cells that state an equivalence. Such files are often not valid as RDF."""
    parser = expat.ParserCreate(namespace_separator=" ")
    cells: list[dict[str, str]] = []
    lines: list[int] = []
    head: dict[str, str] = {}  # the text of the elements above the first cell
    layout: list[tuple[int, str]] = []  # the line and the name of each element up to the first cell
    element = ""

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal element
        element = name.rpartition(" ")[2]
        if not cells:
            layout.append((parser.CurrentLineNumber, element))
        if element == "Cell":
            cells.append({})
            lines.append(parser.CurrentLineNumber)
        for key, value in attributes.items():
            if cells and key.endswith("resource"):
                cells[-1][element] = value

    def characters(text: str) -> None:
        if text.strip():
            (cells[-1] if cells else head).setdefault(element, text.strip())

    parser.StartElementHandler = start
    parser.CharacterDataHandler = characters
    for _ in parsed(path, parser):
        pass
    table = pd.DataFrame(cells, lines, ["entity1", "entity2", "relation", "measure"], "str").fillna({"relation": "="})
    if table["entity1"].isna().all():
        return None
    table = table[table["relation"] == "="].fillna("")
    has_unmarked_head = layout == UNMARKED_ALIGNMENT and head == {"xml": "yes", "level": "0", "type": "??"}
    has_six_decimals = table["measure"].str.fullmatch(r"-?\d+\.\d{6}").all()
    by_kgalign = head.get("method") == TOOL or (has_unmarked_head and has_six_decimals)
    # kgalign keeps the measure 1 for links that it did not predict.
    status = _status((numbers_in(table["measure"]) != 1) & by_kgalign)
    return table.drop(columns="relation").set_axis([*ENDS, "confidence"], axis=1).assign(status=status)
