"""The commands that take a run's results away: into Neo4j, or into files."""

from pathlib import Path

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.options import PATH

TABLE_FORMATS = ["tsv", "parquet"]
EXPORT_FORMATS = [*TABLE_FORMATS, "sssom", "oaei", "ttl", "lexicon", "dgl"]


@click.command()
@options.dataset
@options.run
@options.facts
@options.min_confidence
@click.option("--own-nodes", is_flag=True, help="Also put the edges between your nodes that the graphs were read from.")
def writeback(dataset: str, run: str | None, facts: int | None, min_confidence: float | None, own_nodes: bool) -> None:
    """Write a run's links, new facts and implications as scored edges.

    They replace what the last writeback wrote.
    """
    done = kgalign.writeback(dataset, run=run, facts=facts, min_confidence=min_confidence, own_nodes=own_nodes)
    counts = f"{done.entity_links:,} entity links, {done.relation_links:,} relation links and {done.facts:,} new facts"
    click.echo(f"Wrote {counts} from the run {done.run}, with {done.implications:,} implications between relations.")
    if own_nodes:
        click.echo(f"Put {done.own_nodes:,} edges between your own nodes.")


@click.command()
@options.dataset
@click.option("--format", "kind", type=click.Choice(EXPORT_FORMATS), required=True)
@click.option("--output", type=PATH, required=True, help="A new folder for dgl, and else a new file.")
@click.option(
    "--pair", metavar="A,B", help="Only the links of two graphs, or as A,A of one. With over two, oaei needs it."
)
@click.option("--relations", is_flag=True, help="The links between relations, and not those between entities.")
@options.min_confidence
@options.run
def export(
    dataset: str,
    kind: str,
    output: Path,
    pair: str | None,
    relations: bool,
    min_confidence: float | None,
    run: str | None,
) -> None:
    """Write the links, a run's induced lexicon, or a folder that trains with no database (dgl)."""
    if kind not in ("lexicon", "dgl"):
        graphs = options.graph_pair(pair) if pair else None
        count = kgalign.export_links(
            dataset, output, kind, pair=graphs, relations=relations, min_confidence=min_confidence, run=run
        )
        click.echo(f"Wrote {count:,} links to {output}.")
    elif pair or relations or min_confidence is not None:
        raise click.UsageError(f"--pair, --relations and --min-confidence are for links, and not for --format {kind}")
    elif kind == "lexicon":
        count = kgalign.export_lexicon(dataset, output, run=run)
        click.echo(f"Wrote {count:,} translations to {output}.", err=True)
    elif run:
        raise click.BadParameter("a dgl export holds the dataset, and no run", param_hint="--run")
    else:
        kgalign.export(dataset, output)
        click.echo(f"Exported {dataset} to {output}.")


@click.command()
@options.dataset
@click.option("--output", type=PATH, required=True, help="A new HTML file.")
@options.run
def report(dataset: str, output: Path, run: str | None) -> None:
    """Write one page about a run: what it found, how far to trust it, and samples with their evidence."""
    kgalign.report(dataset, output, run=run)
    click.echo(f"Wrote {output}; open it in a browser.")
