"""kgalign demo."""

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.server import show
from kgalign.graphdb.server import named_server

SHOWN = 6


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
    if not (server := local.server if local else named_server()):
        raise click.UsageError("--use-neo4j-uri needs NEO4J_URI to be set")
    outcome = run_demo(kgalign.Settings.checked(**options.given(text_model=text_model)), server)
    for title, found in (("entity links", outcome.links), ("new facts", outcome.facts)):
        share = found["right"].sum() / max(len(found), 1)
        click.echo(f"\nWrote {len(found):,} {title}, and {share:.1%} of them are right. Some of them, best first:")
        spread = found.iloc[:: len(found) // SHOWN + 1]
        spread = spread.drop(columns="score").assign(confidence=spread["confidence"].map("{:.2f}".format))
        printing.table(spread.columns, spread.itertuples(index=False))
    click.echo()
    printing.figures(outcome.figures)
    click.echo(f"\nTo see why, try `kgalign explain {DATASET} Switzerland`. `kgalign browse` opens Browser.\n")
    if local:
        show(local)
        click.echo("`kgalign db stop` stops the server. Until then, paste this into Browser:")
    else:
        click.echo(f"Connect your Browser to {server}, and paste this into it:")
    click.echo(
        f"\n  MATCH path = (:KgaEntity {{dataset: '{DATASET}', name: 'Switzerland'}})-[:FACT|PREDICTED_FACT]->()"
    )
    click.echo("    -[:SAME_AS|PREDICTED_SAME_AS]-() RETURN path")
