"""The commands that list, query and drop datasets."""

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import assignments


@click.command("list")
def list_datasets() -> None:
    """Show the datasets and their runs."""
    datasets, runs = kgalign.datasets()
    if datasets.empty:
        click.echo("There are no datasets; make one with `kgalign ingest`.")
    datasets = datasets.assign(graphs=datasets["graphs"].map(", ".join))
    runs = runs.replace({True: "yes", False: "no"})
    for table in (datasets, runs):
        if len(table):
            printing.table(table.columns, table.itertuples(index=False))
            click.echo()


@click.command()
@click.argument("cypher", required=False, metavar="[CYPHER | NAME]")
@click.option("--param", metavar="NAME=TEXT", multiple=True, callback=assignments, help="The value of $NAME.")
def query(cypher: str | None, param: dict[str, str]) -> None:
    """Run a read-only Cypher statement, or one of kgalign's own by name.

    It prints a table, or TSV with a header when piped. With no argument, it lists the names.
    """
    if cypher is None:
        named = kgalign.named_queries()
        printing.frame(named.assign(parameters=named["parameters"].map(", ".join)))
    else:
        printing.frame(kgalign.query(cypher, param))


@click.command()
@options.dataset
@click.option("--yes", is_flag=True, help="Do not ask.")
def drop(dataset: str, yes: bool) -> None:
    """Delete a dataset, its predictions, its runs and its review decisions."""
    if not yes:
        count = kgalign.drop(dataset, dry_run=True)
        question = f"Delete {dataset}, its predictions, its runs and {printing.counted(count, 'review decision')}?"
        click.confirm(question, abort=True, err=True)
    count = kgalign.drop(dataset)
    click.echo(
        f"Dropped {dataset}, with {printing.counted(count, 'review decision')}." if count else f"Dropped {dataset}."
    )
