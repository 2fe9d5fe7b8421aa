"""How results show in a notebook and at a prompt. A result says what it has to show, and inherits both forms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

import pandas as pd

MAX_ROWS = 10
MAX_CELL_LENGTH = 80


@dataclass(frozen=True)
class Overview:
    """A result in short. Every text in it is plain, and is escaped when it is shown as HTML."""

    title: str
    figures: Mapping[str, object] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Only a notebook shows these, and only their first rows."""

    def text(self) -> str:
        return f"<{self.title}: {self._listed_figures()}>" if self.figures else f"<{self.title}>"

    def html(self) -> str:
        heading = f"<p><strong>{escape(self.title)}</strong><br>{escape(self._listed_figures())}</p>"
        tables = [_table_html(title, table) for title, table in self.tables.items() if len(table)]
        return f"<div>{heading}{''.join(tables)}</div>"

    def _listed_figures(self) -> str:
        return ", ".join(f"{name} {_shown(value)}" for name, value in self.figures.items())


class Shown:
    """A result with an `overview`. A dataclass must be declared with `repr=False` to keep this `__repr__`."""

    def overview(self) -> Overview:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.overview().text()

    def _repr_html_(self) -> str:
        return self.overview().html()


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)


def _cell(value: object) -> str:
    text = "" if pd.isna(value) is True else _shown(value) if isinstance(value, float) else str(value)
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[: MAX_CELL_LENGTH - 1]}…"


def _table_html(title: str, table: pd.DataFrame) -> str:
    if len(table) > MAX_ROWS:
        title = f"{title} (the first {MAX_ROWS} of {len(table):,})"
    cells = table.head(MAX_ROWS).astype(object).map(_cell)
    with pd.option_context("display.max_colwidth", None, "display.html.use_mathjax", False):
        return f"<p>{escape(title)}</p>{cells.to_html(index=False, border=0, escape=True)}"
