"""Which end of a link belongs to which graph."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.vocabulary import is_iri, unminted
from kgalign.io.ids import among, mended_ids
from kgalign.io.links.formats.mappings import ENDS
from kgalign.io.links.id_headings import FIRST, SECOND
from kgalign.io.links.verdicts.wording import role_of, verdicts_in
from kgalign.io.tables.table import UNNAMED, Table, find, words
from kgalign.text import missing

Ids = Mapping[str, pd.Series]
"""The ids of each graph."""

LINK = ("graph", "subject", "other_graph", "object")
DATASETS = ("source_dataset_l", "source_dataset_r")  # In Splink's output, these columns say where each end is from.
MIN_ID_SHARE = 0.5  # A column with no telling heading holds ids if this share of its cells are ids.
MIN_SHARE_WITH_TYPOS = 0.75  # If a smaller share of the ids is found, typing errors do not explain it.


class Side(NamedTuple):
    """One of the two graphs that a file links. Both are the same if it holds a graph's duplicates."""

    graph: str
    names: pd.Series
    """Each entity's name, indexed by its id."""
    files: Sequence[str] = ()
    """The names of its sources, by which a header may call it."""

    @property
    def ids(self) -> pd.Series:
        return self.names.index.to_series()

    def ids_in(self, cells: pd.Series) -> pd.Series:
        """Return the cells as ids of this graph: "" for a mark such as #N/A, and 2 for the 2.0 that pandas writes."""
        return mended_ids(cells, self.ids, missing.IN_LINK)

    def share_of(self, cells: pd.Series) -> float:
        """Return the share of the filled cells that are ids of this graph."""
        ids = self.ids_in(cells)
        return float(among(ids, self.ids).sum() / max(1, (ids != "").sum()))

    def is_called(self, name: str) -> bool:
        """Say whether a name is that of this graph or of one of its files."""
        return not {words(name), words(name.partition(".")[0])}.isdisjoint(map(words, [self.graph, *self.files]))


def oriented(pairs: pd.DataFrame, ids: Ids) -> pd.DataFrame:
    """Return the pairs in a column for each graph, turned round if that fits better. Ids may be percent-encoded."""

    def read_as(ends: tuple[str, ...]) -> tuple[pd.DataFrame, pd.Series]:
        table = pd.DataFrame(index=pairs.index)
        for graph, end in zip(ids, ends, strict=True):
            table[graph] = _as_ids(pairs[end], graph, ids)
        return table, sum(among(table[graph], known).astype(int) for graph, known in ids.items())

    forth, fits = read_as(ENDS)
    back, fits_back = read_as(ENDS[::-1])
    return forth.mask(fits_back > fits, back, axis=0)


def _as_ids(iris: pd.Series, graph: str, ids: Ids) -> pd.Series:
    """Return each text as the id of this graph that it encodes, or else as it is."""
    known = ids[graph]
    minted, key = unminted(iris)
    decoded = key.map(unquote).astype("str").mask(minted.isin(set(ids) - {graph}), "")
    # An IRI may hold some codes itself, and have had its other characters encoded too.
    coded = known[known.str.contains("%", regex=False)]
    whole = decoded.map(dict(zip(map(unquote, coded), coded, strict=True))).astype("str")
    decoded = decoded.mask(~among(decoded, known) & whole.notna(), whole)
    return iris.mask(~among(iris, known) & among(decoded, known), decoded)


def with_graphs(first: pd.Series, second: pd.Series, graphs: Sequence[str]) -> pd.DataFrame:
    """Return the columns LINK for two columns of ids, which are of these two graphs."""
    return pd.DataFrame(dict(zip(LINK, (graphs[0], first, graphs[1], second), strict=True))).astype("str")


def placed(pairs: pd.DataFrame, ids: Ids) -> pd.DataFrame:
    """Return the columns LINK for the mappings of two graphs or of one. A link of other graphs gets empty graphs.

    Among those of two graphs, only IRIs can show that a link lies inside one of them. A plain id that fits there may
    be mistyped.
    """
    first, second = (unminted(pairs[end])[0] for end in ENDS)
    is_minted_inside = (first == second) & (first != "")
    if len(ids) == 1:
        (graph,) = ids
        links = with_graphs(_as_ids(pairs["subject"], graph, ids), _as_ids(pairs["object"], graph, ids), [graph] * 2)
        has_one_graph = len({*first, *second} - {""}) <= 1
        is_elsewhere = ~(first.isin([graph, ""]) & second.isin([graph, ""]) | has_one_graph)
    else:
        across = oriented(pairs, ids)
        links = with_graphs(across.iloc[:, 0], across.iloc[:, 1], list(ids))
        fits_across = np.all([among(across[graph], known) for graph, known in ids.items()], axis=0)
        is_elsewhere = is_minted_inside & ~first.isin(list(ids))
        may_be_inside = (is_iri(pairs["subject"]) & is_iri(pairs["object"]) & ~fits_across).to_numpy()
        for graph, known in ids.items():
            start, end = (_as_ids(pairs[column][may_be_inside], graph, ids) for column in ENDS)
            fits = (among(start, known) & among(end, known)).to_numpy()
            links.iloc[np.flatnonzero(may_be_inside)[fits]] = with_graphs(start, end, [graph] * 2)[fits].to_numpy()
    links.loc[is_elsewhere.to_numpy(), ["graph", "other_graph"]] = ""
    return links


def by_datasets(table: Table, sides: Sequence[Side]) -> tuple[Table, list[str]] | None:
    """Return the rows that link the two graphs and each graph's column, if Splink's columns say where ends are from."""
    left, right = (find(heading, table.columns) for heading in DATASETS)
    if left is None or right is None:
        return None
    names = sorted({*table.cells[left], *table.cells[right]})
    named = [[name for name in names if side.is_called(name)] for side in sides]
    is_inside = sides[0].graph == sides[1].graph
    if is_inside and len(names) == 1:
        named = [names, names]
    is_stated = any(named) and (is_inside or set(named[0]).isdisjoint(named[1]))
    if not is_stated:
        named = [names[:1], []]
    if not all(named):
        if len(names) != 2 or is_inside:
            cause = f"cannot tell which graphs the columns {left} and {right} mean by {', '.join(names)}"
            raise InputError(table.path, table.header_line, f"{cause}; write {_both(sides)} there")
        rest = [name for name in names if name not in named[0] + named[1]]
        named = [datasets or rest for datasets in named]
    is_forth = table.cells[left].isin(named[0]) & table.cells[right].isin(named[1])
    is_back = table.cells[left].isin(named[1]) & table.cells[right].isin(named[0])
    cells = table.cells.drop(columns=[left, right])
    columns = _candidates(table.with_cells(cells), sides)
    shares = {column: sum(side.share_of(cells[column]) for side in sides) for column in columns}
    pair = [find(f"unique_id_{end}", columns) or "" for end in "lr"]
    if not all(pair):
        pair = _by_headings(columns, [FIRST, SECOND], [shares, shares]) or []
    if not pair:
        raise _unclear_columns(table, sides)
    turned = {column: cells[column].mask(is_back, cells[other]) for column, other in (pair, pair[::-1])}
    table = table.with_cells(cells.assign(**turned)[is_forth | is_back])
    return table, pair if is_stated else _in_order(table, pair, sides)


def id_columns(table: Table, sides: Sequence[Side]) -> list[str]:
    """Return the column that holds each graph's ids: by the header, or else by the ids, or else by position."""
    exact = [find(side.graph, table.columns) for side in sides]
    if all(exact) and len(set(exact)) == len(sides):
        return list(filter(None, exact))
    columns = _candidates(table, sides)
    shares = [{column: side.share_of(table.cells[column]) for column in columns} for side in sides]
    by_graph = [{words(side.graph)} for side in sides]
    by_file = [set(map(words, side.files)) for side in sides]
    for side_names in (by_graph, by_file):
        if found := _by_headings(columns, side_names, shares):
            return found
    holding_ids = [column for column in columns if max(share[column] for share in shares) >= MIN_ID_SHARE]
    pair = _by_headings(columns, [FIRST, SECOND], shares)
    pair = pair or (holding_ids if len(columns) > 2 and table.header_line else columns[:2])
    if len(pair) != 2:
        raise _unclear_columns(table, sides)
    return _in_order(table, pair, sides)


def _both(sides: Sequence[Side]) -> str:
    return " and ".join(side.graph for side in sides)


def _unclear_columns(table: Table, sides: Sequence[Side]) -> InputError:
    cause = f"cannot tell which columns hold the ids; head them {_both(sides)}"
    return InputError(table.path, table.header_line, cause)


def _candidates(table: Table, sides: Sequence[Side]) -> list[str]:
    """Return the columns that may hold ids. One headed `match` does only where too few others are left."""
    columns = list(table.filled_columns)
    if not table.header_line:
        return columns
    if len(columns) > 2:
        columns = [column for column in columns if column != UNNAMED.format(1)]
    plain = [column for column in columns if role_of(column) is None]
    if len(plain) < 2:
        plain = [column for column in columns if column in plain or verdicts_in(table.cells[column]).isna().any()]
    with_ids = [column for column in plain if any(side.share_of(table.cells[column]) for side in sides)]
    return with_ids if len(with_ids) >= 2 else plain


def _by_headings(
    columns: Sequence[str], side_names: Sequence[set[str]], shares: Sequence[dict[str, float]]
) -> list[str] | None:
    """Return for each side the column that is called after it, and holds the most of its ids."""

    def longest_mention(column: str, names: set[str]) -> int:
        return max((len(name) for name in names if name and f" {name} " in f" {words(column)} "), default=0)

    leanings = {
        column: longest_mention(column, side_names[0]) - longest_mention(column, side_names[1]) for column in columns
    }
    firsts = [column for column, leaning in leanings.items() if leaning > 0]
    seconds = [column for column, leaning in leanings.items() if leaning < 0]
    if not firsts or not seconds:
        return None
    return [max(firsts, key=shares[0].__getitem__), max(seconds, key=shares[1].__getitem__)]


def _in_order(table: Table, pair: list[str], sides: Sequence[Side]) -> list[str]:
    """Return the two columns, swapped if they plainly are. Stop where they may be."""

    def share_found(columns: Sequence[str]) -> float:
        return sum(side.share_of(table.cells[column]) for column, side in zip(columns, sides, strict=True)) / 2

    def equal_names(columns: Sequence[str]) -> int:
        first, second = (
            side.ids_in(table.cells[column]).map(side.names).fillna("").astype("str").str.casefold()
            for column, side in zip(columns, sides, strict=True)
        )
        return int(((first == second) & (first != "")).sum())

    swapped = pair[::-1]
    found = share_found(pair)
    agreeing = equal_names(pair)
    agreeing_swapped = equal_names(swapped)
    ids_say_swapped = found < 1 and share_found(swapped) == 1 and agreeing <= agreeing_swapped
    names_say_swapped = agreeing_swapped > 2 * agreeing + 1
    # Where both graphs count from 1, one mistyped id is enough to make only the swapped columns fit.
    too_many_for_typos = found < MIN_SHARE_WITH_TYPOS
    if ids_say_swapped and (names_say_swapped or too_many_for_typos):
        return swapped
    if not ids_say_swapped and not names_say_swapped:
        return pair
    a, b = (side.graph for side in sides)
    evidence = "the names agree" if names_say_swapped else "all ids exist"
    cause = f"{evidence} only if the first column holds the ids of {b}, and the second those of {a}"
    fix = f"if so, give it as --links {b},{a}=FILE; or name the graphs in its header"
    raise InputError(table.path, None, f"{cause}; {fix}")
