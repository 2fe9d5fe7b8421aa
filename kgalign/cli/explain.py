"""The command `explain`."""

import gc
import json
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options, printing

if TYPE_CHECKING:
    from kgalign.data.results import Explanation

DEFAULT_ROWS = 6


@click.command()
@options.dataset
@click.argument("named", nargs=-1, required=True, metavar="ENTITY [OTHER] | SUBJECT RELATION OBJECT")
@options.run
@click.option(
    "--all", "show_all", is_flag=True, help=f"Show every row, and not the first {DEFAULT_ROWS} of each table."
)
@options.as_json
def explain(dataset: str, named: tuple[str, ...], run: str | None, show_all: bool, as_json: bool) -> None:
    """Show the evidence for a link or a fact.

    Name one entity for its best links, two for the link or the path between them, or a fact's three parts. Give
    each by id or by name, with GRAPH: before it where that is needed, as in en:Paris. Relations' links work alike.
    """
    explanations = kgalign.explain(dataset, *named, run=run)
    # Without this, the garbage collector's last pass, at exit, would take a tenth of the command's time.
    gc.freeze()
    if as_json:
        click.echo(json.dumps(list(map(vars, explanations)), default=lambda table: table.to_dict("records")))
        return
    for number, explanation in enumerate(explanations):
        if number:
            click.echo("\n")
        _print_explanation(explanation, show_all)


def _print_explanation(explanation: "Explanation", show_all: bool) -> None:
    click.secho(printing.cell(explanation.claim), bold=True)
    click.echo(printing.cell(explanation.verdict))
    for reason in explanation.reasons:
        click.echo(f"  {printing.cell(reason)}")
    for title, table in explanation.sections.items():
        # The table of weights is never cut, as its last rows are the evidence against.
        shown = table if show_all or "evidence" in table else table.head(DEFAULT_ROWS)
        heading = printing.cell(title)
        if len(shown) < len(table):
            heading += f" (the first {len(shown)} of {len(table):,})"
        click.secho(f"\n{heading}", fg="red" if title.startswith("Against") else "cyan")
        printing.table(table.columns, [list(map(_rounded, row)) for row in shown.itertuples(index=False)])


def _rounded(value: object) -> object:
    return f"{value:.2f}" if isinstance(value, float) else value
