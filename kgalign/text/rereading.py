"""Reading a column again, where the other graphs' values show what its own cannot.

43140 may be a spreadsheet's day, 442079460958 a telephone number, 2.5 a dose in mg, and 03/04/25 a day of 1925.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

import numpy as np

from kgalign.data.arrays import Reals
from kgalign.text import coincidences, measures, phones
from kgalign.text.cell_reading import Column, read_cell
from kgalign.text.column_formats import ColumnFormat, sample_of

MAX_DATE_COLUMNS = 20
MAX_UNITS_TRIED = 5
MIN_SHARE_IN_UNIT = 0.3  # Bare numbers take a unit only if this share of them are then among the others' measures.
MIN_GAIN = 2  # A new reading must make this many times as many values coincide as the column's own reading does.


class References:
    """The dates, telephone numbers, measures and numbers of all columns, to compare other graphs' columns with."""

    def __init__(self, columns: Mapping[int, Column], graphs: Mapping[int, int] | None) -> None:
        self._columns = columns
        self._graphs = graphs
        self.knows_graphs = bool(graphs)
        self._days: list[tuple[int, Reals]] = []
        self._texts: dict[tuple[str, int | None], set[str]] = {}
        self._units: dict[int, Counter[str]] = {}
        for field, column in columns.items():
            if column.format.kind == "date":
                days = np.unique([literal.day for literal in column.literals if len(literal.text) == len("YYYYMMDD")])
                days = days[~np.isnan(days)]
                if len(days) >= coincidences.MIN_COINCIDENCES:
                    self._days.append((field, days))
            if column.format.kind == "measure":
                split = [measures.split_measure(cell, column.format.decimal_mark) for cell in sample_of(column.cells)]
                self._units[field] = Counter(measure.unit for measure in split if measure)
        self._days.sort(key=lambda entry: -len(entry[1]))

    def days(self, field: int) -> list[Reals]:
        """Return the distinct days of the longest columns of dates that a field may be compared with."""
        comparable = (days for other, days in self._days if self._is_comparable(field, other))
        return list(islice(comparable, MAX_DATE_COLUMNS))

    def units(self, field: int) -> list[str]:
        """Return the most frequent units of the measures that a field may be compared with."""
        units = sum((own for other, own in self._units.items() if self._is_comparable(field, other)), Counter())
        return [unit for unit, _ in units.most_common(MAX_UNITS_TRIED)]

    def texts(self, field: int, kind: str) -> set[str]:
        """Return the values of one kind that a field may be compared with, apart from dates of a guessed century."""
        key = (kind, self._graphs[field] if self._graphs else None)
        if key not in self._texts:
            self._texts[key] = {
                literal.text
                for other, column in self._columns.items()
                if column.format.kind == kind and (not self._graphs or self._is_comparable(field, other))
                for literal in column.literals
                if literal.text and not literal.is_century_guessed
            }
        return self._texts[key]

    def _is_comparable(self, field: int, other: int) -> bool:
        return self._graphs[field] != self._graphs[other] if self._graphs else field != other


def reread(field: int, column: Column, references: References) -> Column:
    """Return the column in the format that the other graphs' values suggest, which is mostly the one that it has."""
    found = column.format
    if found.kind == "date":
        found = _with_century(field, column, references)
    elif found.kind in ("number", "code"):
        found = _as_dates(field, column, references) or _as_phones_or_measures(field, column, references) or found
    return column if found == column.format else Column.read(column.cells, found)


def _with_century(field: int, column: Column, references: References) -> ColumnFormat:
    guessed = [literal.text for literal in column.literals if literal.is_century_guessed]
    if not guessed:
        return column.format
    return column.format._replace(latest_year=coincidences.latest_year_of(guessed, references.texts(field, "date")))


def _as_dates(field: int, column: Column, references: References) -> ColumnFormat | None:
    date_columns = references.days(field)
    if not date_columns:
        return None
    numbers = np.array([literal.number for literal in column.literals if literal.text])
    epoch = coincidences.epoch_of(numbers, date_columns)
    return column.format._replace(kind="date", date_encoding=epoch) if epoch else None


def _as_phones_or_measures(field: int, column: Column, references: References) -> ColumnFormat | None:
    found = column.format
    candidates = [found._replace(kind="measure", unit=unit) for unit in references.units(field)]
    if references.texts(field, "phone"):
        regions = ("", phones.INTERNATIONAL, *phones.TRUNK_REGIONS)
        candidates += [found._replace(kind="phone", phone_region=region) for region in regions]
    if not candidates:
        return None
    numeric = [cell for cell, literal in zip(column.cells, column.literals, strict=True) if literal.number > 0]
    sample = sample_of(numeric)

    def count(candidate: ColumnFormat, kind: str) -> int:
        return len({read_cell(cell, candidate).text for cell in sample} & references.texts(field, kind))

    best = max(candidates, key=lambda candidate: count(candidate, candidate.kind))
    # Small numbers coincide by accident, and telephone numbers do not.
    min_count = max(coincidences.MIN_COINCIDENCES, MIN_SHARE_IN_UNIT * len(sample) if best.unit else 0)
    # Where the graphs are unknown, a column is among its own references, and so it never takes a unit.
    as_it_is = max(count(found, kind) for kind in ("number", "code")) if references.knows_graphs or best.unit else 0
    return best if count(best, best.kind) >= max(min_count, MIN_GAIN * as_it_is) else None
