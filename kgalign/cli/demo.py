"""The command `demo`."""

from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.server import print_addresses
from kgalign.graphdb.server import named_server

if TYPE_CHECKING:
    import pandas as pd

MAX_SAMPLES = 6  # The demo prints this many links, and this many facts.


@click.command()
@options.text_model
@click.option("--use-neo4j-uri", is_flag=True, help="Write to the server that NEO4J_URI names, not to kgalign's own.")
def demo(text_model: str | None, use_neo4j_uri: bool) -> None:
    """Run the whole path on three small graphs.

    They hold territories, languages, currencies and time zones in English, Russian and Japanese.
    """
    from kgalign.api.demo import DATASET, run_demo
    from kgalign.graphdb.local import LocalServer

    local = None if use_neo4j_uri else LocalServer().start()
    server = local.server if local else named_server()
    if server is None:
        raise click.UsageError("--use-neo4j-uri needs NEO4J_URI to be set")
    outcome = run_demo(kgalign.Settings.checked(**options.given(text_model=text_model)), server)
    _print_sample("entity links", outcome.links)
    _print_sample("new facts", outcome.facts)
    click.echo()
    printing.run_figures(outcome.figures)
    click.echo(f"\nTo see why, try `kgalign explain {DATASET} Switzerland`. `kgalign browse` opens Browser.\n")
    if local:
        print_addresses(local)
        click.echo("`kgalign db stop` stops the server. Until then, paste this into Browser:")
    else:
        click.echo(f"Connect your Browser to {server}, and paste this into it:")
    click.echo(
        f"\n  MATCH path = (:KgaEntity {{dataset: '{DATASET}', name: 'Switzerland'}})-[:FACT|PREDICTED_FACT]->()"
    )
    click.echo("    -[:SAME_AS|PREDICTED_SAME_AS]-() RETURN path")
    click.echo(f"\nTo review, check, explore and merge all this in your browser, run:\n\n  kgalign serve {DATASET}")


def _print_sample(title: str, predictions: "pd.DataFrame") -> None:
    share = predictions["right"].sum() / max(len(predictions), 1)
    click.echo(f"\nWrote {len(predictions):,} {title}, and {share:.1%} of them are right. Some of them, best first:")
    stride = len(predictions) // MAX_SAMPLES + 1
    sample = predictions.iloc[::stride].drop(columns="score")
    sample["confidence"] = sample["confidence"].map("{:.2f}".format)
    printing.table(sample.columns, sample.itertuples(index=False))
