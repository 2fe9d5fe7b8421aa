"""Known links: from a file of two columns, SSSOM, OAEI's XML or owl:sameAs, and those that RDF graphs state."""

from collections.abc import Iterator, Mapping
from itertools import combinations, takewhile
from pathlib import Path
from urllib.parse import unquote
from xml.parsers import expat

import pandas as pd
import yaml

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.vocabulary import OWL, SKOS, is_iri
from kgalign.readers.assemble import Part
from kgalign.readers.lines import all_lines, suffix_of
from kgalign.readers.sources.grid import WORKBOOKS, Grid, file_of, filled, grid_of, read_grid
from kgalign.readers.sources.rdf import SAME_AS, sameness
from kgalign.readers.sources.statements import among, rows, unnumbered
from kgalign.readers.sources.triples import SYNTAXES, TripleReader
from kgalign.readers.sources.xml import parsed
from kgalign.readers.tables import below_header

ENDS = ("subject", "object")
SAME = (SAME_AS, f"{SKOS}exactMatch")
SSSOM = ("subject_id", "predicate_id", "object_id")

Ids = Mapping[str, pd.Series]  # of each graph


def read_links(path: Path, ids: Ids, reader: TripleReader) -> Part:
    """`ids` are those of the two graphs. Only two plain columns have an order; other links may run either way."""
    suffix = suffix_of(file_of(path)[0])
    if suffix in SYNTAXES:
        cells = _alignment(path) if SYNTAXES[suffix] == SYNTAXES[".xml"] else None
        links = _oriented(unnumbered(sameness(reader.read(path), *SAME)) if cells is None else cells, ids)
    elif suffix in WORKBOOKS:
        links = _two_columns(read_grid(path, reader.encoding), ids)
    elif (mappings := _sssom(path, lines := all_lines(path, reader.encoding), ids)) is not None:
        links = _oriented(mappings, ids)
    elif (named := below_header(path, lines, list(ids), 2, ())) is not None:
        return Part(path, named)
    else:
        links = _two_columns(grid_of(path, lines), ids)
    if links.empty:
        raise InputError(path, None, "holds no link that says two entities are the same")
    return Part(path, links)


def stated_links(ids: Ids, same: list[Part], places: Mapping[str, Path]) -> Iterator[Part]:
    """An IRI that two graphs both have, and the pairs in `same` whose ends each belong to one graph."""
    for a, b in combinations(ids, 2):
        shared = ids[a][among(ids[a], ids[b])]
        both = shared[is_iri(shared)].array
        yield Part(places[b], unnumbered(rows((a, b), both, both)))
        for path, pairs in (part for part in same if len(part.rows)):
            within = among(pairs["subject"], shared) | among(pairs["object"], shared)
            pairs = _oriented(pairs[~within], {a: ids[a], b: ids[b]})
            yield Part(path, unnumbered(pairs[among(pairs[a], ids[a]) & among(pairs[b], ids[b])]))


def _oriented(pairs: pd.DataFrame, ids: Ids) -> pd.DataFrame:
    """A pair is turned round where that fits the graphs better. An id may have been percent-encoded."""

    def read_as(ends: tuple[str, ...]) -> tuple[pd.DataFrame, pd.Series]:
        table = pd.DataFrame(index=pairs.index)
        for (graph, own), end in zip(ids.items(), ends, strict=True):
            decoded = pairs[end].map(unquote).astype("str")
            table[graph] = pairs[end].mask(~among(pairs[end], own) & among(decoded, own), decoded)
        return table, sum(among(table[graph], own).astype(int) for graph, own in ids.items())

    (forth, fits), (back, fits_back) = read_as(ENDS), read_as(ENDS[::-1])
    return forth.mask(fits_back > fits, back, axis=0)


def _two_columns(grid: Grid, ids: Ids) -> pd.DataFrame:
    """Above the first id there may be titles, and one header."""
    graphs, known = list(ids), set(pd.concat(ids.values()))
    if not grid.rows:
        return rows(graphs)
    start = next((row for row, cells in enumerate(grid.top()) if known & set(cells)), 0)
    headers = [row for row in range(start) if filled(grid.top()[row]) > 1]
    start, header = (headers[0] + 1, [cell.casefold() for cell in grid.top()[headers[0]]]) if headers else (start, [])
    named = all(graph.casefold() in header for graph in graphs)
    places = {graph: header.index(graph.casefold()) if named else n for n, graph in enumerate(graphs)}
    return grid.table(start, places, max(2, len(header)) if named else 2, tuple(graphs))


def _sssom(path: Path, lines: list[str], ids: Ids) -> pd.DataFrame | None:
    """The exact matches. A CURIE is expanded, unless it is an id as it stands."""
    comments = [line[1:] for line in takewhile(lambda line: line.startswith("#") or not line.strip(), lines)]
    header = "".join(lines[len(comments) : len(comments) + 1]).casefold()
    if not all(column in header for column in SSSOM):
        return None
    try:
        prefixes = dict(dict(yaml.load("\n".join(comments), yaml.BaseLoader) or {}).get("curie_map", {}))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(path, None, f"the SSSOM metadata is not YAML: {' '.join(str(error).split())}") from None
    prefixes, known = {"owl": OWL, "skos": SKOS} | prefixes, set(pd.concat(ids.values()))

    def expanded(curie: str) -> str:
        prefix, _, rest = curie.partition(":")
        return f"{prefixes[prefix]}{rest}" if prefix in prefixes and curie not in known else curie

    table = grid_of(path, [""] * len(comments) + lines[len(comments) :]).under_header(0).rename(columns=str.casefold)
    exact = table["predicate_id"].map(expanded).isin(SAME) & (table.get("predicate_modifier", "") != "Not")
    exact &= ~table[["subject_id", "object_id"]].isin(["sssom:NoTermFound", ""]).any(axis=1)
    if not exact.all():
        log.warning("%s: %s mappings are no exact match, and are left out", path, f"{(~exact).sum():,}")
    return rows(ENDS, *(table.loc[exact, f"{end}_id"].map(expanded) for end in ENDS))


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
    table = pd.DataFrame(cells, lines, ["entity1", "entity2", "relation"], "str").fillna({"relation": "="})
    if table["entity1"].isna().all():
        return None
    table = table[table["relation"] == "="].fillna("")
    return table[["entity1", "entity2"]].set_axis(ENDS, axis=1)
