"""Known links: from a file of two columns, SSSOM, OAEI's XML or owl:sameAs, and those that RDF graphs state."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.vocabulary import is_iri, unminted
from kgalign.readers.assemble import Part
from kgalign.readers.lines import all_lines, suffix_of
from kgalign.readers.sources import mappings
from kgalign.readers.sources.grid import WORKBOOKS, Grid, file_of, filled, grid_of, read_grid
from kgalign.readers.sources.mappings import ENDS
from kgalign.readers.sources.statements import among, rows, unnumbered
from kgalign.readers.sources.triples import SYNTAXES, TripleReader
from kgalign.readers.tables import below_header

Ids = Mapping[str, pd.Series]  # of each graph


def read_links(path: Path, ids: Ids, reader: TripleReader) -> Part:
    """`ids` are those of the two graphs. Only two plain columns have an order; other links may run either way."""
    suffix = suffix_of(file_of(path)[0])
    if suffix in SYNTAXES:
        links = _oriented(mappings.of_rdf(path, SYNTAXES[suffix], reader), ids)
    elif suffix == ".parquet":
        links = _of_grid(mappings.parquet_grid(path), ids)
    elif suffix in WORKBOOKS:
        links = _of_grid(read_grid(path, reader.encoding), ids)
    else:
        lines = all_lines(path, reader.encoding)
        if (exact := mappings.of_sssom(path, lines, set(pd.concat(ids.values())))) is not None:
            links = _oriented(exact, ids)
        elif (own := below_header(path, lines, list(mappings.OWN), len(mappings.OWN), ())) is not None:
            links = _of_pair(own.rename(columns=mappings.OWN), ids)
        elif (named := below_header(path, lines, list(ids), 2, ())) is not None:
            return Part(path, named)
        else:
            links = _of_grid(grid_of(path, lines), ids)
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
            minted, key = unminted(pairs[end])
            decoded = key.map(unquote).astype("str").mask(minted.isin(set(ids) - {graph}), "")
            # An IRI may hold some codes itself, and have had its other characters encoded too.
            coded = own[own.str.contains("%", regex=False)]
            whole = decoded.map(dict(zip(map(unquote, coded), coded, strict=True))).astype("str")
            decoded = decoded.mask(~among(decoded, own) & whole.notna(), whole)
            table[graph] = pairs[end].mask(~among(pairs[end], own) & among(decoded, own), decoded)
        return table, sum(among(table[graph], own).astype(int) for graph, own in ids.items())

    (forth, fits), (back, fits_back) = read_as(ENDS), read_as(ENDS[::-1])
    return forth.mask(fits_back > fits, back, axis=0)


def _of_grid(grid: Grid, ids: Ids) -> pd.DataFrame:
    return _two_columns(grid, ids) if (own := mappings.of_export(grid)) is None else _of_pair(own, ids)


def _of_pair(own: pd.DataFrame, ids: Ids) -> pd.DataFrame:
    """An export's links between these two graphs."""
    ends = [(list(ids), ENDS), (list(ids)[::-1], ENDS[::-1])]
    parts = (own.loc[(own[["graph", "other_graph"]] == graphs).all(axis=1), list(columns)] for graphs, columns in ends)
    return pd.concat(part.set_axis(list(ids), axis=1) for part in parts)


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
