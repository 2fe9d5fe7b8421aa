"""Writing the tables and plots. A table stands between <!-- NAME --> and <!-- end -->, and the prose stays as it is."""

import re
from contextlib import suppress
from pathlib import Path

from kgalign.data.results import Figures

from .plots import PLOTS
from .tables import TABLES

MARKED = re.compile(r"(<!-- ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


class NotRun(Exception):
    """A table or plot that lacks a result is left as it was."""


class _Done(dict[str, Figures]):
    def __missing__(self, name: str) -> Figures:
        raise NotRun(name)


def write_page(page: Path, results: dict[str, Figures]) -> None:
    def table(match: re.Match[str]) -> str:
        try:
            header, *rows = TABLES[match[2]](_Done(results))
        except NotRun:
            return match[0]
        lines = (f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        return f"{match[1]}\n{''.join(lines)}\n{match[3]}"

    page.write_text(MARKED.sub(table, page.read_text("utf-8")), "utf-8")
    for name, plot in PLOTS.items():
        with suppress(NotRun):
            plot(_Done(results)).savefig(page.parent / f"{name}.png", dpi=100)
