"""The command `predict`."""

import sys
from pathlib import Path

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.options import PATH


@click.command()
@options.dataset
@click.option("--queries", type=PATH, required=True, help="A table with the columns task, graph, id and argument.")
@click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, help="Candidates for each query.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="A TSV file.  [default: stdout]")
@options.run
@options.encoding
def predict(dataset: str, queries: Path, top: int, output: Path | None, run: str | None, encoding: str) -> None:
    """Rank candidates for a file of queries.

    A query gives entities and relations by their ids or names.

    DATASET is a dataset's name, or the folder of an export, which needs no database. Where a name could be
    either, write dataset:NAME or ./NAME.
    """
    from kgalign.io.tables.delimited import save_tsv, write_tsv

    if output and output.resolve() == queries.resolve():
        raise click.BadParameter("that would overwrite the queries", param_hint="--output")
    answers = kgalign.predict(dataset, queries, top=top, run=run, encoding=encoding)
    if output and output != Path("-"):
        save_tsv(answers, output)
        click.echo(f"Wrote {len(answers):,} candidates to {output}", err=True)
    else:
        write_tsv(answers, sys.stdout.buffer)
