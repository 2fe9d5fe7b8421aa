"""Results on stdout."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

TASKS = {"object": "facts", "entity": "entities", "relation": "relations"}
FIGURES = {"hits1": "H@1", "hits10": "H@10", "mrr": "MRR"}


def cell(value: Any) -> str:
    """One line of text. A tab, line break or terminal code in the user's data is spelled out, as \\t is."""
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, bool | list | dict) else str(value)
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def table(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """Columns that line up, for a person."""
    from rich import box, console, table, text

    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        grid.add_column(text.Text(cell(name)), overflow="fold")
    for row in rows:
        grid.add_row(*(text.Text(cell(value)) for value in row))
    console.Console(width=None if sys.stdout.isatty() else 160).print(grid)


def tsv(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in (header, *rows):
        click.echo("\t".join(map(cell, row)).encode())


def frame(found: "pd.DataFrame") -> None:
    """A table on a terminal, and TSV in a pipe."""
    (table if sys.stdout.isatty() else tsv)(found.columns, found.itertuples(index=False))


def link_figures(found: dict[str, Any]) -> None:
    click.echo(
        "{right:,} of {predicted:,} predicted links are among the {reference:,} of the reference.".format(**found)
    )
    click.echo("Precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}".format(**found))
    if found["precision_where_covered"] != found["precision"]:
        click.echo(f"Precision is {found['precision_where_covered']:.2f} where the reference has either entity.")
    if ranking := found.get("ranking"):
        click.echo("As a ranking: " + ", ".join(f"{title} {ranking[name]:.2f}" for name, title in FIGURES.items()))


def figures(found: dict[str, Any]) -> None:
    for graph, counts in found.get("mentions", {}).items():
        click.echo(f"The corpus of {cell(graph)} mentions {counts['mentioned']:,} of {counts['entities']:,} entities.")
    rows = [
        [title, group, *(f"{values[name]:.1f}" for name in FIGURES), values.get("n")]
        for task, title in TASKS.items()
        for group, values in found.get(task, {}).items()
    ]
    if rows:
        table(["held out", "group", *FIGURES.values(), "queries"], rows)
    else:
        click.echo("This dataset holds nothing out; ingest with --known-links and --split-facts to measure accuracy.")
    if sliced := found.get("slice"):
        click.echo("These figures are on a slice of the given data, which training set aside for a while:")
        rows = [
            [TASKS[task], *(f"{values[name]:.1f}" for name in (*FIGURES, "calibration_error")), values["n"]]
            for task, values in sliced.items()
        ]
        table(["slice", *FIGURES.values(), "calibration error", "queries"], rows)
    elif not rows and (validation := found.get("validation")):
        click.echo(f"Fact MRR was {validation['mrr']:.1f} on the {validation['n']} facts that decided when to stop.")
    if "entity" not in found | found.get("slice", {}):
        click.echo("There is no link accuracy to report: no known links were held out or set aside to check on.")
