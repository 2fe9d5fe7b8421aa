"""The command that looks records up."""

import sys
from pathlib import Path

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.printing import counted

TABLE_FORMATS = ("tsv", "csv", "parquet")


@click.command()
@options.dataset
@click.option(
    "--graph",
    "records",
    metavar="NAME=SOURCE",
    multiple=True,
    required=True,
    callback=options.files,
    help="A table of records that have any of this graph's columns.",
)
@click.option("--top", type=click.IntRange(min=1), default=3, show_default=True, help="Answers for each record.")
@click.option("--output", type=options.PATH, help="A new .tsv, .csv or .parquet file.  [default: stdout]")
@options.run
@options.encoding
def match(
    dataset: str, records: dict[str, Path], top: int, output: Path | None, run: str | None, encoding: str
) -> None:
    """Say which entity each of some records is, or that it is none. Nothing is stored.

    DATASET is a dataset's name, or the folder of a run or of a saved resolution. No server is started.
    """
    from kgalign.io.tables.delimited import write_tsv
    from kgalign.io.tables.formats import save_table
    from kgalign.store.files import require_new_file

    if len(records) > 1:
        raise click.BadParameter("give the records of one graph at a time", param_hint="--graph")
    ((graph, file),) = records.items()
    table_format = output.suffix.lower().removeprefix(".") if output else ""
    if output:
        if table_format not in TABLE_FORMATS:
            raise click.BadParameter("end the file's name in .tsv, .csv or .parquet", param_hint="--output")
        require_new_file(output)

    answers = kgalign.load(dataset, run=run).match(file, graph, top, encoding=encoding)
    if output:
        save_table(answers, output, table_format)
    else:
        write_tsv(answers.replace(r"[\t\r\n]", " ", regex=True), sys.stdout.buffer)
    matched = answers["id"][answers["match"]].nunique()
    place = f" Wrote the answers to {output}." if output else ""
    click.echo(f"{matched:,} of {counted(answers['id'].nunique(), 'record')} have a match.{place}", err=True)
