"""The commands that move data into and out of Neo4j."""

import sys
from pathlib import Path

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH, assignments


@click.command("list")
def list_datasets() -> None:
    """Show the datasets and their runs."""
    datasets, runs = kgalign.datasets()
    if datasets.empty:
        click.echo("There are no datasets; make one with `kgalign ingest`.")
    for table in (datasets.assign(graphs=datasets["graphs"].map(", ".join)), runs.replace({True: "yes", False: "no"})):
        if len(table):
            printing.table(table.columns, table.itertuples(index=False))
            click.echo()


@click.command()
@click.argument("cypher")
@click.option("--param", metavar="NAME=TEXT", multiple=True, callback=assignments, help="The value of $NAME.")
def query(cypher: str, param: dict[str, str]) -> None:
    """Run a read-only Cypher statement.

    Prints a table, or TSV with a header when piped.
    """
    found = kgalign.query(cypher, param)
    (printing.table if sys.stdout.isatty() else printing.tsv)(found.columns, found.itertuples(index=False))


@click.command()
@options.dataset
@click.option("--format", "kind", type=click.Choice(["dgl", "lexicon", "oaei"]), required=True)
@click.option("--output", type=PATH, required=True, help="A new folder for dgl, and else a new file.")
@click.option("--pair", metavar="A,B", help="The graphs to align, for oaei.  [default: the two, as they were given]")
@options.run
def export(dataset: str, kind: str, output: Path, pair: str | None, run: str | None) -> None:
    """Write a run's links (oaei) or induced lexicon, or a folder that trains with no database (dgl)."""
    if kind == "oaei":
        count = kgalign.export_oaei(dataset, output, pair=pair.partition(",")[::2] if pair else None, run=run)
        click.echo(f"Wrote {count:,} links to {output}.")
    elif pair:
        raise click.BadParameter("it is for --format oaei", param_hint="--pair")
    elif kind == "lexicon":
        click.echo(f"Wrote {kgalign.export_lexicon(dataset, output, run=run):,} translations to {output}.", err=True)
    elif run:
        raise click.BadParameter("a dgl export holds the dataset, and no run", param_hint="--run")
    else:
        kgalign.export(dataset, output)
        click.echo(f"Exported {dataset} to {output}.")


@click.command()
@options.dataset
@click.option("--yes", is_flag=True, help="Do not ask.")
def drop(dataset: str, yes: bool) -> None:
    """Delete a dataset, its predictions and its runs."""
    if not yes:
        click.confirm(f"Delete {dataset}, its predictions and its runs?", abort=True, err=True)
    kgalign.drop(dataset)
    click.echo(f"Dropped {dataset}.")
