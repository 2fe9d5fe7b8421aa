"""Links in the formats that tools exchange: SSSOM, OAEI's XML, RDF, and kgalign's own tables.

Each comes as `subject`, `object` and `confidence`, which is text and may be empty. Its `status` is "predicted" where
kgalign predicted it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from xml.parsers import expat

import pandas as pd
import yaml

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.vocabulary import OWL, SKOS
from kgalign.readers.grid import Grid, grid_of, read_grid
from kgalign.readers.lines import all_lines, suffix_of
from kgalign.readers.links.certainty import PREDICTED, is_judgement
from kgalign.readers.sources.rdf import SAME_AS, sameness
from kgalign.readers.sources.statements import unnumbered
from kgalign.readers.sources.triples import SYNTAXES, TripleReader
from kgalign.readers.sources.xml import parsed
from kgalign.readers.typed import TYPED
from kgalign.readers.workbooks import WORKBOOKS, file_of

ENDS = ("subject", "object")
SAME = (SAME_AS, f"{SKOS}exactMatch")
SSSOM = ("subject_id", "predicate_id", "object_id")
SSSOM_OPTIONAL = ("predicate_modifier", "confidence", "similarity_score", "mapping_justification", "mapping_tool")
SSSOM_TERMS = "https://w3id.org/sssom/"
OWN = {"graph": "graph", "id": "subject", "other_graph": "other_graph", "other_id": "object"}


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
    return unnumbered(links.fillna(""))


def _annotations(triples: pd.DataFrame) -> pd.DataFrame:
    """Return what OWL axioms say of links. SSSOM's own always give a justification, and kgalign's predictions none."""
    parts = {
        "subject": f"{OWL}annotatedSource",
        "object": f"{OWL}annotatedTarget",
        "predicate": f"{OWL}annotatedProperty",
    }
    parts |= {name: SSSOM_TERMS + name for name in ("confidence", "mapping_justification")}
    values = {
        name: triples[triples["predicate"] == iri].groupby("subject")["object"].first() for name, iri in parts.items()
    }
    axioms = pd.DataFrame(values, dtype="str").fillna("").reset_index(drop=True)
    is_prediction = (axioms["predicate"] == f"{SKOS}exactMatch") & (axioms["mapping_justification"] == "")
    axioms = axioms.assign(status=_status(is_prediction))
    return axioms.loc[axioms["predicate"].isin(SAME), [*ENDS, "confidence", "status"]]


def _status(is_prediction: pd.Series) -> pd.Series:
    return is_prediction.map({True: PREDICTED, False: ""}).astype("str")


def of_export(grid: Grid) -> pd.DataFrame | None:
    """Read a table that `export` or `review` wrote, with its graphs and any columns that judge a row."""
    if (row := grid.header_with(list(OWN))) is None:
        return None
    table = grid.columns(row, [*OWN, "confidence", *(own.casefold() for own in grid.top[row] if is_judgement(own))])
    return table.rename(columns=OWN).assign(confidence=table.get("confidence", ""))


def _of_sssom(path: Path, lines: list[str], known: set[str]) -> pd.DataFrame | None:
    """Return the exact matches, or None if the file is not SSSOM. A CURIE is expanded unless it is a `known` id."""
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
    if (table := replace(grid, placed=True).named(SSSOM, SSSOM_OPTIONAL)) is None:
        return None
    table = table.reindex(columns=[*SSSOM, *SSSOM_OPTIONAL], fill_value="").astype("str")
    exact = table["predicate_id"].map(expanded).isin(SAME) & (table["predicate_modifier"].str.casefold() != "not")
    exact &= ~table[["subject_id", "object_id"]].isin(["sssom:NoTermFound", ""]).any(axis=1)
    if not exact.all():
        log.warning("%s: %s mappings are no exact match, and are left out", path, f"{(~exact).sum():,}")
    ends = {end: table[f"{end}_id"].map(expanded) for end in ENDS}
    by_kgalign = table["mapping_tool"].replace("", str(metadata.get("mapping_tool"))) == "kgalign"
    status = _status(by_kgalign & table["mapping_justification"].str.endswith("CompositeMatching"))
    confidence = table["confidence"].where(table["confidence"] != "", table["similarity_score"])
    return pd.DataFrame(ends | {"confidence": confidence, "status": status}, dtype="str")[exact]


def _alignment(path: Path) -> pd.DataFrame | None:
    """Return the cells that state an equivalence. Such files are often not valid as RDF."""
    parser, cells = expat.ParserCreate(namespace_separator=" "), list[dict[str, str]]()
    element, lines, names_ontologies = "", [], False

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal element, names_ontologies
        names_ontologies |= bool(re.search(r"\b(onto|uri)1$", name))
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
    # kgalign names no ontologies, writes six decimals, and keeps the measure 1 for links that it did not predict.
    by_kgalign = not names_ontologies and table["measure"].str.fullmatch(r"\d+\.\d{6}").all()
    status = _status((table["measure"] != "1.000000") & by_kgalign)
    return table.drop(columns="relation").set_axis([*ENDS, "confidence"], axis=1).assign(status=status)
