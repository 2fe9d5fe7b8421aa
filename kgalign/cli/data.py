"""The commands that move data into and out of Neo4j."""

import sys
from pathlib import Path

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH, assignments, files, pair_files

SHARE = click.FloatRange(0, 1)


@click.command()
@click.argument("path", type=PATH, required=False)
@click.option("--name", required=True, help="What to call the dataset.")
@click.option("--graph", metavar="NAME=FILE", multiple=True, callback=files, help="A graph's file of facts.")
@click.option("--links", metavar="A,B=FILE", multiple=True, callback=pair_files, help="Known links of two graphs.")
@click.option("--replace", is_flag=True, help="Replace other data under this name, and its predictions.")
@click.option("--known-links", type=SHARE, help="Share of entity links to reveal.  [default: 1; a benchmark: 0.3]")
@click.option("--known-relation-links", type=SHARE, help="The same for relations.  [default: 1; a benchmark: 0]")
@click.option("--split-facts", is_flag=True, help="Cut the facts 60/30/10 into train, validation and test folds.")
@click.option("--relation-names", is_flag=True, help="Let methods see the names of a benchmark's relations.")
@click.option("--seed", type=int, help="Of what is held out.  [default: 0]")
@options.encoding
def ingest(
    path: Path | None,
    name: str,
    graph: dict[str, Path],
    links: dict[tuple[str, str], Path],
    replace: bool,
    encoding: str,
    **split: object,
) -> None:
    """Load graphs into Neo4j.

    PATH is a folder with GRAPH/facts.tsv for each graph, or one in the DBP5L, DBP15K or OpenEA layout.
    """
    done = kgalign.ingest(
        path,
        name=name,
        graphs=graph,
        links=links,
        split=kgalign.Split.checked(**options.given(**split)),
        encoding=encoding,
        replace=replace,
    )
    printing.table(done.graphs.columns, done.graphs.itertuples(index=False))
    click.echo(f"Entity links: {done.known_links:,} known, {done.held_out_links:,} held out.")
    click.echo(f"Relation links: {done.known_relation_links:,} known, {done.held_out_relation_links:,} held out.")
    click.echo(f"Ingested {name}." if done.changed else f"{name} already holds this data; nothing changed.")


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
@click.option("--format", "kind", type=click.Choice(["dgl", "lexicon"]), required=True)
@click.option("--output", type=PATH, required=True, help="A new folder for dgl, and a new file for lexicon.")
@options.run
def export(dataset: str, kind: str, output: Path, run: str | None) -> None:
    """Write a folder that trains with no database, or the lexicon that a jeans run induced."""
    if kind == "lexicon":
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
