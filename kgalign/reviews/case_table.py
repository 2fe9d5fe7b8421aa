"""Cases as a table, for the terminal and the spreadsheet: the two entities, the reasons, and their fields lined up."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from kgalign.reviews.decisions import pair_table
from kgalign.reviews.neighbours import shared_neighbours
from kgalign.reviews.reasons import link_reasons
from kgalign.reviews.run_index import Edge, RunIndex
from kgalign.reviews.side_by_side import FieldRow, fields_by_entity, lined_up
from kgalign.reviews.summaries import links_in_words

MAX_FIELDS_SHOWN = 12  # A case shows this many rows of fields.
MAX_FACTS_SHOWN = 6  # It shows this many facts of each entity.
MAX_MEMBERS_SHOWN = 3  # It names this many of the duplicates of each.
MAX_LINE_LENGTH = 120  # Each of those is cut to this many characters.
MAX_FIELD_COLUMNS = 15  # A sheet has two columns for each of this many fields.
BETWEEN_VALUES = "; "


class CaseTable(NamedTuple):
    """Some cases in their order. All but `pairs` are lists with an item for each case."""

    pairs: pd.DataFrame
    """The two entities, the confidence or score, and the `evidence` as sentences, one on a line."""
    fields: list[list[FieldRow]]
    context: list[tuple[list[str], list[str]]]
    """The facts and the duplicates of each of the two entities, as lines of text."""

    def with_lines(self) -> pd.DataFrame:
        """Return the pairs with `about` and `other_about`. These are lists of lines, in which fields are lined up."""
        return self._with_about(self.fields)

    def with_columns(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the pairs with two columns for each common field, and then with `about` and `other_about`.

        The second table has those columns of fields too, and says where the two entities differ.
        """
        counts = Counter(_heading(row) for rows in self.fields for row in rows if row.has_both)
        common = {heading for heading, _ in counts.most_common(MAX_FIELD_COLUMNS)}
        headings = [heading for heading in counts if heading in common]
        cells: list[dict[str, str]] = []
        differences: list[dict[str, bool]] = []
        rest: list[list[FieldRow]] = []
        for rows in self.fields:
            cells.append({})
            differences.append({})
            rest.append([])
            for row in rows:
                heading = next((own for own in headings if _fits(row, own)), None)
                if heading is None:
                    rest[-1].append(row)
                    continue
                for column, values in zip(_columns(heading), (row.values, row.other_values), strict=True):
                    if values:
                        cells[-1][column] = BETWEEN_VALUES.join(values)
                        differences[-1][column] = row.differs
        columns = list(dict.fromkeys(column for heading in headings for column in _columns(heading)))
        lined = pd.DataFrame(cells, columns=columns).fillna("").astype("str")
        about = self._with_about(rest)[["about", "other_about"]]
        return pd.concat([self.pairs, lined, about], axis=1), pd.DataFrame(differences, columns=columns).eq(True)

    def _with_about(self, fields: list[list[FieldRow]]) -> pd.DataFrame:
        about, other_about = [], []
        for rows, (lines, other_lines) in zip(fields, self.context, strict=True):
            shown = rows[:MAX_FIELDS_SHOWN]
            about.append([_line(row.field, row.values) for row in shown] + lines)
            other_about.append([_line(row.other_field, row.other_values) for row in shown] + other_lines)
        return self.pairs.assign(about=pd.Series(about, dtype=object), other_about=pd.Series(other_about, dtype=object))


def describe_cases(index: RunIndex, cases: pd.DataFrame, attributes: pd.DataFrame) -> CaseTable:
    """Describe ranked cases, which have `x`, `y` and `strength`. `attributes` must hold those of their entities."""
    x, y = cases[["x", "y"]].to_numpy().T
    ends = list(zip(x.tolist(), y.tolist(), strict=True))
    index.sort_evidence()
    if "entity" in index.run.evidence:
        evidence = ["\n".join(reason.text for reason in link_reasons(index, "entity", *pair)) for pair in ends]
    else:
        evidence = links_in_words(index.run, "entity", x, y)
    pairs = pair_table(index.run.entities, x, y)
    pairs[index.strength_name] = cases["strength"].to_numpy()

    # The names have columns of their own.
    fields = fields_by_entity(index, attributes, {*x.tolist(), *y.tolist()}, with_names=False)
    return CaseTable(
        pairs.assign(evidence=pd.array(evidence, "str")),
        [lined_up(index, *pair, fields) for pair in ends],
        [_context(index, *pair) for pair in ends],
    )


def facts_side_by_side(index: RunIndex, x: int, y: int, limit: int) -> tuple[list[Edge], list[Edge], int]:
    """Return up to `limit` edges of each entity, and how many of the first ones lead to the same neighbour."""
    shared = shared_neighbours(index, x, y)[:limit]
    sides = []
    for entity, first in ((x, [own.edge for own in shared]), (y, [own.other_edge for own in shared])):
        others = map(Edge._make, index.distinct_edge_rows(entity)[: 2 * limit].tolist())
        sides.append([*first, *(edge for edge in others if edge not in first)][:limit])
    return sides[0], sides[1], len(shared)


def _context(index: RunIndex, x: int, y: int) -> tuple[list[str], list[str]]:
    edges, other_edges, _ = facts_side_by_side(index, x, y, MAX_FACTS_SHOWN)
    lines = [*map(index.step, edges), *_duplicate_lines(index, x, y)]
    other_lines = [*map(index.step, other_edges), *_duplicate_lines(index, y, x)]
    return list(map(_shortened, lines)), list(map(_shortened, other_lines))


def _duplicate_lines(index: RunIndex, entity: int, other: int) -> list[str]:
    """Return an entity's nearest duplicates, but for the other entity, as text."""
    duplicates = [row for row in index.duplicates("entity", entity)[1:] if row != other]
    lines = [f"same as: {index.title('entity', row)}" for row in duplicates[:MAX_MEMBERS_SHOWN]]
    if len(duplicates) > MAX_MEMBERS_SHOWN:
        lines.append(f"same as: {len(duplicates) - MAX_MEMBERS_SHOWN:,} more")
    return lines


def _heading(row: FieldRow) -> tuple[str, str]:
    return row.field, row.other_field


def _fits(row: FieldRow, heading: tuple[str, str]) -> bool:
    """Return whether a row belongs under the columns of two fields. It may lack one of them."""
    return all(own in ("", wanted) for own, wanted in zip(_heading(row), heading, strict=True))


def _columns(heading: tuple[str, str]) -> tuple[str, str]:
    return f"1st: {heading[0]}", f"2nd: {heading[1]}"


def _line(field: str, values: list[str]) -> str:
    return _shortened(f"{field}: {BETWEEN_VALUES.join(values)}") if values else ""


def _shortened(line: str) -> str:
    return " ".join(line[:MAX_LINE_LENGTH].split())
