"""Which end of a link belongs to which graph."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.vocabulary import unminted
from kgalign.readers.links.certainty import is_judgement
from kgalign.readers.links.mappings import ENDS
from kgalign.readers.sources.statements import among
from kgalign.readers.table import UNNAMED, Table, find, words

Ids = Mapping[str, pd.Series]  # of each graph
# Words by which other tools call the first table and the second.
FIRST = {"left", "l", "ltable", "source", "src", "from", "1", "id1"}
SECOND = {"right", "r", "rtable", "target", "tgt", "to", "2", "id2"}


class Side(NamedTuple):
    """One of the two graphs that a file links."""

    graph: str
    names: pd.Series  # by id
    files: Sequence[str] = ()  # the names of its sources, by which a header may call it

    @property
    def ids(self) -> pd.Series:
        return self.names.index.to_series()


def oriented(pairs: pd.DataFrame, ids: Ids) -> pd.DataFrame:
    """Return the pairs in a column for each graph, turned round if that fits better. Ids may be percent-encoded."""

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


def id_columns(table: Table, sides: Sequence[Side]) -> list[str]:
    """Return the column that holds each graph's ids: by the header, or else by the ids, or else by position."""
    exact = [find(side.graph, table.columns) for side in sides]
    if all(exact) and len(set(exact)) == len(sides):
        return list(filter(None, exact))
    columns = [own for own in table.filled_columns() if not is_judgement(own)]
    if len(columns) > 2 and table.header_line:
        columns = [own for own in columns if own != UNNAMED.format(1)]
    shares = [{own: among(table.cells[own], side.ids).mean() for own in columns} for side in sides]
    by_graph = [{words(side.graph)} for side in sides]
    by_file = [set(map(words, side.files)) for side in sides]
    for callings in (by_graph, by_file):
        if found := _by_headings(columns, callings, shares):
            return found
    holding_ids = [own for own in columns if max(share[own] for share in shares) >= 0.5]
    pair = _by_headings(columns, [FIRST, SECOND], shares)
    pair = pair or (holding_ids if len(columns) > 2 and table.header_line else columns[:2])
    if len(pair) != 2:
        expected = " and ".join(side.graph for side in sides)
        raise InputError(table.path, table.header_line, f"cannot tell which columns hold the ids; head them {expected}")
    forth, back = (shares[0][first] + shares[1][second] for first, second in (pair, pair[::-1]))
    if back == 2 > forth + 0.5:
        return pair[::-1]
    _refuse_if_reversed(table, pair, sides)
    return pair


def _by_headings(
    columns: Sequence[str], callings: Sequence[set[str]], shares: Sequence[dict[str, float]]
) -> list[str] | None:
    """Return for each side the column that is called after it, and holds the most of its ids."""

    def mention(column: str, calling: set[str]) -> int:
        return max((len(own) for own in calling if own and f" {own} " in f" {words(column)} "), default=0)

    own, other = ([mention(column, calling) for column in columns] for calling in callings)
    firsts = [column for column, a, b in zip(columns, own, other, strict=True) if a > b]
    seconds = [column for column, a, b in zip(columns, own, other, strict=True) if a < b]
    if not firsts or not seconds:
        return None
    return [max(firsts, key=shares[0].__getitem__), max(seconds, key=shares[1].__getitem__)]


def _refuse_if_reversed(table: Table, pair: Sequence[str], sides: Sequence[Side]) -> None:
    """Where both graphs have the ids of both columns, only the names can show that the columns are swapped."""

    def equal_names(columns: Sequence[str]) -> int:
        first, second = (
            table.cells[column].map(side.names).fillna("").astype("str").str.casefold()
            for column, side in zip(columns, sides, strict=True)
        )
        return int(((first == second) & (first != "")).sum())

    if equal_names(pair[::-1]) > 2 * equal_names(pair) + 1:
        a, b = (side.graph for side in sides)
        cause = f"the names agree only if the first column holds the ids of {b}, and the second those of {a}"
        raise InputError(
            table.path, None, f"{cause}; give it as --links {b},{a}=FILE, or name the graphs in its header"
        )
