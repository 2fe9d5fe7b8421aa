"""Tables of triples and wide tables, and how to tell them apart."""

from collections.abc import Sequence

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.settings import Columns
from kgalign.core.vocabulary import NAMES as NAME_PROPERTIES
from kgalign.core.vocabulary import TYPE
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.sources.grid import Grid, filled
from kgalign.readers.sources.records import IDS, NAMES, find, id_field, record_statements, words
from kgalign.readers.sources.statements import VALUE_COLUMNS, Statements, among

SUBJECTS = ("subject", "head", "source", "from", "start", "s", "h", "subj", "src")
RELATIONS = ("relation", "predicate", "relationship", "property", "rel", "pred", "type", "p", "r")
OBJECTS = ("object", "tail", "target", "to", "end", "o", "t", "obj", "dst", "value")
NAMING = ("name", "label", "alias", *(name.casefold() for pair in NAME_PROPERTIES.items() for name in pair))
TOTALS = ("total", "totals", "grand total", "sum")
FEW = 20  # rows; in more, a relation would come twice


def table_statements(grid: Grid, said: Columns) -> tuple[Statements, bool]:
    """And whether the table is a wide one."""
    if any(find(said.id, cells) for cells in grid.top()[:3]):
        return _wide(grid, said), True
    first = next((row for row, cells in enumerate(grid.top()) if filled(cells) > 2), None)
    for row, cells in enumerate(grid.top()):
        header = [words(cell) for cell in cells]
        if places := _places(header, (("id", "entity"), ("attribute",), ("value",)), VALUE_COLUMNS):
            table = grid.table(row + 1, places, len(cells), VALUE_COLUMNS[:2])
            return _with_names(Statements(grid.path, values=table)), False
        # A wide table may well have columns called source, type and value, or such cells.
        unmistakable, possible = set(FACT_COLUMNS) <= set(header), row == first and not {"id", "name"} & set(header)
        spellings = [[name] for name in FACT_COLUMNS] if unmistakable else (SUBJECTS, RELATIONS, OBJECTS)
        if (unmistakable or possible) and (places := _places(header, spellings, FACT_COLUMNS)):
            return _triples(grid, grid.table(row + 1, places, len(cells), FACT_COLUMNS)), False
    if (table := _headerless(grid, said)) is not None:
        return _triples(grid, table), False
    return _wide(grid, said), True


def _places(header: list[str], spellings: Sequence[Sequence[str]], columns: tuple[str, ...]) -> dict[str, int]:
    found = [next((header.index(name) for name in names if name in header), None) for names in spellings]
    places = {column: place for column, place in zip(columns, found, strict=True) if place is not None}
    return places if len(places) == len(columns) else {}


def _headerless(grid: Grid, said: Columns) -> pd.DataFrame | None:
    """The triples of a file that has three columns and no header."""
    body = [row for row, cells in enumerate(grid.top()) if filled(cells) > 1]
    if not body or max(map(filled, grid.top())) != 3:
        return None
    number, first = grid.rows[body[0]]
    if words(first[0]) in IDS:
        return None
    rest = [cells[:3] for _, cells in grid.rows[body[0] + 1 :] if len(cells) > 2 and cells != first]
    subjects, relations, objects = ({cells[n] for cells in rest} for n in range(3))
    if not rest or first[1] in relations or {first[0], *first[2:]} & (subjects | objects):
        return grid.table(body[0], dict(zip(FACT_COLUMNS, range(3), strict=True)), 3, FACT_COLUMNS)
    if _header(grid, said) is not None or len(subjects) == len(rest) > FEW:
        return None
    advice = "give triples the header subject, relation, object, or name a wide table's --id-column"
    raise InputError(grid.path, number, f"cannot tell whether this is a header or a fact; {advice}")


def _triples(grid: Grid, facts: pd.DataFrame) -> Statements:
    """A file that names its entities describes them all, so there a relation that leads to none holds values."""
    naming = facts["relation"].str.casefold().isin(NAMING)
    if not naming.any():
        return Statements(grid.path, facts=facts)
    relation = facts["relation"].where(~facts["relation"].str.casefold().isin(["type", "rdf:type"]), TYPE)
    is_fact = ~naming & (among(facts["object"], facts["subject"]).groupby(relation).transform("mean") >= 0.5)
    values = facts.assign(relation=relation)[~is_fact].set_axis(VALUE_COLUMNS, axis=1)
    return _with_names(Statements(grid.path, facts=facts[is_fact], values=values))


def _with_names(found: Statements) -> Statements:
    place = found.values["attribute"].str.casefold().map({name: n for n, name in enumerate(NAMING)})
    found.names = found.values.assign(place=place).dropna().sort_values(["place", "value"]).drop(columns="place")
    found.values = found.values[place.isna()]
    return found


def _header(grid: Grid, said: Columns) -> int | None:
    """The first row that names an id or a name, and is too wide for a title. Below as wide a row it must name both."""
    known, widths = {*IDS, *NAMES, *map(words, said.named())}, list(map(filled, grid.top()))
    for row in [row for row, width in enumerate(widths) if 2 * width > max(widths)][:3]:
        if len(known & set(map(words, grid.top()[row]))) > (max(widths[:row], default=0) >= widths[row]):
            return row
    return None


def _first_full_row(grid: Grid) -> int:
    """The header of a table whose columns have no usual names."""
    if (widest := max(map(filled, grid.top()))) == 1:
        raise InputError(grid.path, grid.rows[0][0], "one column; expected triples, or a table with a header")
    # A table that was saved with its index has no name for the first column.
    row = next(row for row, cells in enumerate(grid.top()) if filled(cells) + (not cells[0] and widest > 2) >= widest)
    header, *body = grid.top()[row:]
    repeated = any(a == b != "" for cells in body if cells != header for a, b in zip(header, cells, strict=False))
    if repeated or any(map(str.isdigit, header[0])):
        cause = "this looks like data; a table needs a header, unless it has just the three columns of triples"
        raise InputError(grid.path, grid.rows[row][0], cause)
    return row


def _wide(grid: Grid, said: Columns) -> Statements:
    row = _header(grid, said)
    table = grid.under_header(_first_full_row(grid) if row is None else row).drop_duplicates()
    last = [cell.casefold().rstrip(":") for cells in table.to_numpy()[-1:] for cell in cells if cell]
    if len(table) > 2 and last[0] in TOTALS and not any(map(str.isalpha, "".join(set(last) - {*TOTALS}))):
        log.warning("%s, line %d: a row of totals is no entity, and is left out", grid.path, table.index[-1])
        table = table[:-1]
    if table.empty:
        return Statements(grid.path)
    fields = [name for name in table if (table[name] != "").any()]
    unique = [name for name in fields if table[name].is_unique and (table[name] != "").all()]
    key = id_field(grid.path, fields, unique, said.id, fields[:1])
    if (empty := table[key] == "").any():
        raise InputError(grid.path, empty.idxmax(), f"nothing in the column {key}")
    cells = table.set_axis(table[key].rename("id")).rename_axis(columns="attribute").stack().reset_index(name="value")
    found = record_statements(grid.path, cells.set_axis(table.index.repeat(table.shape[1])), table[key], key, said)
    _refuse_two_names(grid, found.names)
    return found


def _refuse_two_names(grid: Grid, names: pd.DataFrame) -> None:
    """An id may have several rows, as after a join. With two names it more likely stands for two entities."""
    first = names[names["attribute"].isin(names["attribute"][:1])].drop_duplicates().sort_index()
    if (again := first["id"].duplicated()).any():
        key = first["id"][again.idxmax()]
        cause = f"the id {key!r} has another name on line {(first['id'] == key).idxmax()}"
        raise InputError(grid.path, again.idxmax(), cause)
