"""Commands that bring graphs in."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH, assignments, lists, pair_files

if TYPE_CHECKING:
    from kgalign.core.results import Ingested

SHARE = click.FloatRange(0, 1)
COLUMN = "GRAPH=COLUMN"


@click.command()
@click.argument("path", type=PATH, required=False)
@click.option("--name", required=True, help="What to call the dataset.")
@click.option("--graph", metavar="NAME=SOURCE", multiple=True, callback=lists, help="A file, a folder or neo4j:LABEL.")
@click.option("--links", metavar="A,B=FILE", multiple=True, callback=pair_files, help="Known links of two graphs.")
@click.option("--id-column", metavar=COLUMN, multiple=True, callback=assignments, help="Or the nodes' key property.")
@click.option("--name-column", metavar=COLUMN, multiple=True, callback=assignments, help="Or the nodes' property.")
@click.option("--relation-column", metavar=COLUMN, multiple=True, callback=lists, help="One that holds entities' ids.")
@click.option("--skip-malformed", is_flag=True, help="Skip and count the lines of RDF that cannot be read.")
@click.option("--dry-run", is_flag=True, help="Say what was understood, and write nothing.")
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
    graph: dict[str, list[str]],
    links: dict[tuple[str, str], Path],
    id_column: dict[str, str],
    name_column: dict[str, str],
    relation_column: dict[str, list[str]],
    skip_malformed: bool,
    dry_run: bool,
    replace: bool,
    encoding: str,
    **split: object,
) -> None:
    """Load graphs into Neo4j.

    Give --graph for each graph: RDF, a table of triples, a table with a row for each entity, neo4j-admin's files, or
    nodes that Neo4j already holds. Repeat a graph's name to give it several sources.

    Or give PATH, a folder with GRAPH/facts.tsv for each graph, or one in the DBP5L, DBP15K or OpenEA layout.
    """
    if empty := [key for key, sources in graph.items() if "" in sources]:
        raise click.BadParameter(f"no source follows {empty[0]}=", param_hint="--graph")
    columns = {
        key: kgalign.Columns(
            id=id_column.get(key), name=name_column.get(key), relations=(*relation_column.get(key, ()),)
        )
        for key in (*id_column, *name_column, *relation_column)
    }
    done = kgalign.ingest(
        path,
        name=name,
        graphs=graph,
        links=links,
        columns=columns,
        split=kgalign.Split.checked(**options.given(**split)),
        encoding=encoding,
        skip_malformed=skip_malformed,
        replace=replace,
        dry_run=dry_run,
    )
    _print_understood(done)
    outcome = f"Ingested {name}." if done.changed else f"{name} already holds this data; nothing changed."
    click.echo("This was a dry run; nothing was written." if dry_run else outcome)


def _print_understood(done: "Ingested") -> None:
    printing.table(done.graphs.columns, done.graphs.itertuples(index=False))
    for graph, named in zip(done.graphs["graph"], done.graphs["named"], strict=True):
        click.echo(f"{printing.cell(graph)}:")
        for kind, counts in done.commonest[graph].items():
            listed = ", ".join(f"{printing.cell(text[:60])} ({count:,})" for text, count in counts.items())
            if kind == "names":
                click.echo(f"  names from: {listed or ('its list of entities' if named else 'nowhere')}")
            elif listed:
                click.echo(f"  {kind}: {listed}")
    click.echo(f"Entity links: {done.known_links:,} known, {done.held_out_links:,} held out.")
    click.echo(f"Relation links: {done.known_relation_links:,} known, {done.held_out_relation_links:,} held out.")
    if done.skipped:
        click.echo(f"Skipped {done.skipped:,} malformed line{'s' * (done.skipped > 1)}.")


@click.command()
@click.argument("name")
@click.option("--output", type=PATH, help="A new folder.  [default: NAME]")
@click.option("--mirror", metavar="URL", help="A copy of the benchmark's folder, to fetch from instead.")
def download(name: str, output: Path | None, mirror: str | None) -> None:
    """Fetch a public benchmark, and check its files.

    NAME is dbp5l, dbp15k-fr-en, dbp15k-ja-en, dbp15k-zh-en or openea-d-y.
    """
    folder = kgalign.download(name, output, mirror=mirror)
    click.echo(f"Saved {name} in {folder}. Load it with `kgalign ingest`.")
