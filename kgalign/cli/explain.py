"""kgalign explain."""

import gc
import json
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options, printing

if TYPE_CHECKING:
    from kgalign.data.results import Explanation

ROWS = 6


@click.command()
@options.dataset
@click.argument("named", nargs=-1, required=True, metavar="ENTITY [OTHER] | SUBJECT RELATION OBJECT")
@options.run
@click.option("--all", "whole", is_flag=True, help=f"Show every row, and not the first {ROWS} of each table.")
@options.as_json
def explain(dataset: str, named: tuple[str, ...], run: str | None, whole: bool, as_json: bool) -> None:
    """Show the evidence for a link or a fact.

    Name one entity for its best link in each other graph, two for the link between them, or a fact's three parts. Give
    each by id or by name, with GRAPH: before it where that is needed, as in en:Paris. Relations' links work alike.
    """
    found = kgalign.explain(dataset, *named, run=run)
    gc.freeze()  # or the collector's last walk, at exit, would be a tenth of the command's time
    if as_json:
        click.echo(json.dumps([vars(one) for one in found], default=lambda table: table.to_dict("records")))
        return
    for number, one in enumerate(found):
        click.echo("\n" * 2 * bool(number), nl=False)
        _show(one, whole)


def _show(found: "Explanation", whole: bool) -> None:
    click.secho(printing.cell(found.claim), bold=True)
    click.echo(printing.cell(found.verdict))
    for title, table in found.sections.items():
        shown = table if whole or "evidence" in table else table.head(ROWS)
        more = f" (the first {len(shown)} of {len(table):,})" * (len(shown) < len(table))
        click.secho(f"\n{printing.cell(title)}{more}", fg="red" if title.startswith("Against") else "cyan")
        rows = ([f"{v:.2f}" if isinstance(v, float) else v for v in row] for row in shown.itertuples(index=False))
        printing.table(table.columns, rows)
