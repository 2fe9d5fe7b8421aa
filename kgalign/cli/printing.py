"""Printing tables and figures on stdout."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

TASK_TITLES = {"object": "facts", "entity": "entities", "relation": "relations"}
METRIC_TITLES = {"hits1": "H@1", "hits10": "H@10", "mrr": "MRR"}
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
PIPE_WIDTH = 160  # A table is this many characters wide at most if there is no terminal to fit.


def cell(value: Any) -> str:
    """Return a value as one line of text. A tab, line break or terminal code in it is spelled out, as \\t is."""
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, bool | list | dict) else str(value)
    return CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 line" or "1,200 lines"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def table(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows in columns that line up, for a person to read."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        grid.add_column(Text(cell(name)), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else PIPE_WIDTH).print(grid)


def frame(data: "pd.DataFrame") -> None:
    """Print a table on a terminal, and TSV in a pipe."""
    rows = data.itertuples(index=False)
    if sys.stdout.isatty():
        table(data.columns, rows)
        return
    for row in (data.columns, *rows):
        click.echo("\t".join(map(cell, row)).encode())


def link_figures(figures: dict[str, Any]) -> None:
    """Print what `evaluate_links` returns."""
    counts = "{right:,} of {predicted:,} predicted links are among the {reference:,} of the reference."
    click.echo(counts.format(**figures))
    click.echo("Precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}".format(**figures))
    if figures["precision_where_covered"] != figures["precision"]:
        click.echo(f"Precision is {figures['precision_where_covered']:.2f} where the reference has either entity.")
    if ranking := figures.get("ranking"):
        listed = ", ".join(f"{title} {ranking[name]:.2f}" for name, title in METRIC_TITLES.items())
        click.echo(f"As a ranking: {listed}")


def run_figures(figures: dict[str, Any]) -> None:
    """Print what `evaluate` returns."""
    for graph, counts in figures.get("mentions", {}).items():
        click.echo(f"The corpus of {cell(graph)} mentions {counts['mentioned']:,} of {counts['entities']:,} entities.")
    held_out_rows = [
        [title, group, *_rounded(values, METRIC_TITLES), values.get("n")]
        for task, title in TASK_TITLES.items()
        for group, values in figures.get(task, {}).items()
    ]
    if held_out_rows:
        table(["held out", "group", *METRIC_TITLES.values(), "queries"], held_out_rows)
    else:
        click.echo("This dataset holds nothing out; ingest with --known-links and --split-facts to measure accuracy.")

    own_holdout = figures.get("slice", {})
    validation = figures.get("validation")
    if own_holdout:
        click.echo("These figures are on training's own holdout, which is a part of the given data:")
        rows = [
            [TASK_TITLES[task], *_rounded(values, [*METRIC_TITLES, "calibration_error"]), values["n"]]
            for task, values in own_holdout.items()
        ]
        table(["holdout", *METRIC_TITLES.values(), "calibration error", "queries"], rows)
    elif validation and not held_out_rows:
        click.echo(f"Fact MRR was {validation['mrr']:.1f} on the {validation['n']} facts that decided when to stop.")
    if "entity" not in figures and "entity" not in own_holdout:
        click.echo("There is no link accuracy to report: neither the ingest nor training held out any known links.")


def _rounded(values: dict[str, float], names: Iterable[str]) -> list[str]:
    return [f"{values[name]:.1f}" for name in names]
