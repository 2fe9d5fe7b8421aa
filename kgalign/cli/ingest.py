"""The commands that bring graphs in."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.columns import column_options, sources
from kgalign.cli.options import PATH, pair_files
from kgalign.cli.rules import rule_options

if TYPE_CHECKING:
    from kgalign.data.results import Ingested
    from kgalign.data.rules.stated import Rules
    from kgalign.data.settings import Columns

SHARE = click.FloatRange(0, 1)
MAX_LISTED_LENGTH = 60  # The summary cuts the name of a relation, attribute or type to this many characters.


@click.command()
@click.argument("path", type=PATH, required=False)
@click.option("--name", required=True, help="What to call the dataset.")
@click.option(
    "--graph", metavar="NAME=SOURCE", multiple=True, callback=sources, help="A file, a folder or neo4j:LABEL."
)
@click.option("--links", metavar="A,B=FILE", multiple=True, callback=pair_files, help="Known links; A,A in one graph.")
@click.option("--links-min-confidence", type=SHARE, help="Take their uncertain rows too, from this confidence on.")
@column_options
@rule_options
@click.option("--skip-malformed", is_flag=True, help="Skip and count the lines of RDF that cannot be read.")
@click.option("--dry-run", is_flag=True, help="Say what was understood, and write nothing.")
@click.option("--replace", is_flag=True, help="Replace other data under this name, and its predictions.")
@click.option("--known-links", type=SHARE, help="Share of entity links to reveal.  [default: 1; a benchmark: 0.3]")
@click.option("--known-relation-links", type=SHARE, help="The same for relations.  [default: 1; a benchmark: 0]")
@click.option("--split-facts", is_flag=True, help="Cut the facts 60/30/10 into train, validation and test folds.")
@click.option("--relation-names", is_flag=True, help="Let methods see the names of a benchmark's relations.")
@click.option("--seed", type=int, help="The seed for choosing what is held out.  [default: 0]")
@options.encoding
def ingest(
    path: Path | None,
    name: str,
    graph: dict[str, list[str]],
    links: dict[tuple[str, str], Path],
    links_min_confidence: float | None,
    columns: dict[str, "Columns"],
    stated: "Rules",
    skip_malformed: bool,
    dry_run: bool,
    replace: bool,
    encoding: str,
    **split: object,
) -> None:
    """Load graphs into Neo4j.

    Give --graph for each graph: RDF, GraphML, tables of entities, triples or edges, the output of GraphRAG or LightRAG,
    or nodes that Neo4j already holds. Repeat a graph's name to give it several sources. Where it has several tables, a
    COLUMN may be given as TABLE.COLUMN.

    Or give PATH, a folder with GRAPH/facts.tsv for each graph, or one in the DBP5L, DBP15K or OpenEA layout.
    """
    summary = kgalign.ingest(
        path,
        name=name,
        graphs=graph,
        links=links,
        columns=columns,
        rules=stated,
        split=kgalign.Split.checked(**options.given(**split)),
        encoding=encoding,
        skip_malformed=skip_malformed,
        links_min_confidence=links_min_confidence,
        replace=replace,
        dry_run=dry_run,
    )
    _print_summary(summary)
    if dry_run:
        click.echo("This was a dry run; nothing was written.")
    elif summary.changed:
        click.echo(f"Ingested {name}.")
    else:
        click.echo(f"{name} already holds this data; nothing changed.")


def _print_summary(summary: "Ingested") -> None:
    printing.table(summary.graphs.columns, summary.graphs.itertuples(index=False))
    for graph, named in zip(summary.graphs["graph"], summary.graphs["named"], strict=True):
        click.echo(f"{printing.cell(graph)}:")
        for source, kind, notes in summary.readings[graph]:
            click.echo(printing.cell(f"  {source}: {'; '.join([kind, *notes])}"))
        for kind, counts in summary.commonest[graph].items():
            listed = ", ".join(
                f"{printing.cell(text[:MAX_LISTED_LENGTH])} ({count:,})" for text, count in counts.items()
            )
            if kind == "names":
                click.echo(f"  names from: {listed or ('its list of entities' if named else 'nowhere')}")
            elif listed:
                click.echo(f"  {kind}: {listed}")
    click.echo(f"Entity links: {summary.known_links:,} known, {summary.held_out_links:,} held out.")
    click.echo(f"Relation links: {summary.known_relation_links:,} known, {summary.held_out_relation_links:,} held out.")
    if summary.links_left_out:
        listed = ", ".join(f"{count:,} {reason}" for reason, count in summary.links_left_out.items())
        click.echo(f"Rows that are no known links: {listed}.")
    if summary.skipped:
        click.echo(f"Skipped {printing.counted(summary.skipped, 'malformed line')}.")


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
