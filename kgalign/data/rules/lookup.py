"""Finding columns by what a user types."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Self

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.rules.headings import PART_SEPARATOR, Headings
from kgalign.data.rules.rule import Column, Role
from kgalign.data.rules.stated import Named
from kgalign.data.vocabulary import NAMES, ending

MAX_LISTED = 20  # An error lists this many columns, where none is near to what was typed.
WORDS: tuple[Role, ...] = ("name", "id")  # Each of these words names the column with that role, whatever its heading.


@dataclass(frozen=True)
class ColumnLookup:
    """The columns that a user can name."""

    columns: Mapping[str, Sequence[Column]]
    """The columns of each graph. Of two with one heading, the first is meant."""
    headings: Mapping[str, Headings] = field(default_factory=dict)
    refusals: Mapping[Column, str] = field(default_factory=dict)
    """For each column that cannot be in a rule, the reason."""

    @classmethod
    def of(
        cls, graphs: Iterable[str], attributes: pd.DataFrame, relations: pd.DataFrame, headings: Mapping[str, Headings]
    ) -> Self:
        """List a dataset's columns. `attributes` has `graph` and `attribute`, and `relations` `graph` and `id`."""
        columns = {}
        refusals: dict[Column, str] = {}
        for graph in sorted(graphs):
            own = headings.get(graph, Headings())
            present = sorted(attributes["attribute"][attributes["graph"] == graph].unique())
            usable = [Column(graph=graph, heading=heading) for heading in present if heading not in NAMES]
            usable.append(Column(graph=graph, heading=_only(own.names, "name"), role="name"))
            usable.append(Column(graph=graph, heading=_only(own.ids, "id"), role="id"))

            further_names = [heading for heading in present if heading in NAMES]
            reasons = _reasons_to_refuse(graph, own, further_names, relations["id"][relations["graph"] == graph])
            refused = {Column(graph=graph, heading=heading, role="gone"): reasons[heading] for heading in reasons}
            columns[graph] = [*usable, *refused]
            refusals |= refused
        return cls(columns, headings, refusals)

    @classmethod
    def of_tables(
        cls, entities: pd.DataFrame, attributes: pd.DataFrame, relations: pd.DataFrame, headings: Mapping[str, Headings]
    ) -> Self:
        """List the columns of a Dataset's or a TrainingGraph's tables."""
        owned = attributes.assign(graph=entities["graph"].array.take(attributes["entity"].to_numpy()))
        return cls.of(entities["graph"].unique(), owned, relations, headings)

    def require(self, named: Named) -> list[Column]:
        """Return the columns that a user named, in the order of their graphs, or raise an error that helps."""
        if isinstance(named, str):
            found = self._in_text(named.strip())
        else:
            found = [self._in_graph(graph, heading) for graph, heading in named.items()]
        if not found:
            raise KgalignError("a rule names no column")
        for column in found:
            if column in self.refusals:
                raise KgalignError(f"{column} cannot be in a rule: {self.refusals[column]}")
        return sorted(dict.fromkeys(found), key=lambda column: column.graph)

    def again(self, column: Column) -> Column:
        """Return what has become of a column of earlier data: it may have another role, or be gone."""
        found = self._matches(column.graph, column.heading)
        if len(found) == 1 and found[0] not in self.refusals:
            return found[0]
        return column.model_copy(update={"role": "gone"})

    def _in_text(self, text: str) -> list[Column]:
        """Read COLUMN or GRAPH=COLUMN, or several with commas. A heading may itself hold a comma or an equals sign."""
        if graphs := [graph for graph in self.columns if self._matches(graph, text)]:
            return [self._in_graph(graph, text) for graph in graphs]
        graph_names = "|".join(map(re.escape, self.columns))
        prefix = rf"\s*(?:{graph_names})\s*[=:]"
        parts = re.split(rf",(?={prefix})", text, flags=re.IGNORECASE)
        if len(parts) == 1:
            qualified = re.match(prefix, text, flags=re.IGNORECASE)
            if qualified:
                graph = self._graph(qualified[0][:-1])
                heading = text[qualified.end() :]
                if "," not in heading or self._matches(graph, heading):
                    return [self._in_graph(graph, heading)]
            parts = text.split(",")
        if len(parts) > 1:
            return [column for part in parts for column in self._in_text(part.strip())]
        if "=" in text:
            return [self._in_graph(*text.split("=", 1))]
        raise KgalignError(f"no graph has a column {text!r}; {self.advice(text, list(self.columns))}")

    def _graph(self, text: str) -> str:
        text = text.strip()
        if text in self.columns:
            return text
        found = [graph for graph in self.columns if graph.casefold() == text.casefold()]
        if len(found) != 1:
            raise KgalignError(f"there is no graph {text!r}; the graphs are {', '.join(self.columns)}")
        return found[0]

    def _in_graph(self, graph_text: str, text: str) -> Column:
        graph = self._graph(graph_text)
        found = self._matches(graph, text)
        if not found:
            raise KgalignError(f"{graph} has no column {text.strip()!r}; {self.advice(text, [graph])}")
        if len(found) > 1:
            raise KgalignError(f"{text!r} could be {' or '.join(map(str, found))}; write it in full")
        return found[0]

    def _matches(self, graph: str, text: str) -> list[Column]:
        """Return a graph's columns with this heading. Failing that, try any letter case, IRIs' ends and WORDS."""
        columns = self.columns.get(graph, ())
        text = text.strip()
        folded = text.casefold()
        by_end = [column for column, end in zip(columns, _ends(columns), strict=True) if end.casefold() == folded]
        attempts = (
            [column for column in columns if column.heading == text],
            [column for column in columns if column.heading.casefold() == folded],
            [column for column in by_end if column not in self.refusals],
            [column for column in columns if column.role == folded and folded in WORDS],
            by_end,
            [column for column in columns if NAMES.get(column.heading, "?").casefold() == folded],
        )
        by_heading: dict[str, Column] = {}
        for column in next(filter(None, attempts), []):
            by_heading.setdefault(column.heading, column)
        return list(by_heading.values())

    def advice(self, text: str, graphs: list[str]) -> str:
        """Suggest the columns of these graphs that are spelled most like the text, or else list them."""
        columns = [column for graph in graphs for column in self.columns[graph] if column not in self.refusals]
        ends = zip(columns, _ends(columns), strict=True)
        spellings = {f"{column.graph}={end}": end.casefold() for column, end in ends}
        nearest = get_close_matches(text.strip().casefold(), set(spellings.values()))
        if suggested := [shown for near in nearest for shown in spellings if spellings[shown] == near]:
            return f"the nearest are {', '.join(suggested)}"
        listed = ", ".join(list(spellings)[:MAX_LISTED])
        return f"the columns are {listed}, …" if len(spellings) > MAX_LISTED else f"the columns are {listed}"


def _ends(columns: Sequence[Column]) -> list[str]:
    """Return the columns' headings, each IRI cut to its last part."""
    return list(ending(pd.Series([column.heading for column in columns], dtype="str")))


def _only(headings: Sequence[str], otherwise: str) -> str:
    return headings[0] if len(headings) == 1 else otherwise


def _reasons_to_refuse(
    graph: str, headings: Headings, further_names: Sequence[str], relations: Iterable[str]
) -> dict[str, str]:
    """Return, for each heading whose values the dataset does not keep by themselves, what became of them."""
    reasons = dict.fromkeys(relations, "it is a relation, and rules are about values")
    for heading in [*headings.names, *headings.further_names, *further_names]:
        reasons[heading] = f"it holds only some of the names; write {graph}=name for all of them"
    for heading in headings.ids:
        for part in heading.split(PART_SEPARATOR):
            reasons[part] = (
                f"it holds only some of the ids, or a part of them; write {graph}=id for the ids as they were "
                "ingested, or copy the column under another heading"
            )
    return reasons
