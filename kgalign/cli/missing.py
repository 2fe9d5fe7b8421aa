"""The command `missing`."""

import click

import kgalign
from kgalign.cli import options, printing


@click.command()
@options.dataset
@click.argument("entity")
@click.option("--top", type=click.IntRange(min=1), default=20, show_default=True, help="The limit of facts.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), default=0.1, show_default=True, help="The lowest to show."
)
@options.run
@options.as_json
def missing(dataset: str, entity: str, top: int, min_confidence: float, run: str | None, as_json: bool) -> None:
    """Say what is probably missing about one entity, and why.

    Give the entity by id or by name, with GRAPH: before it where that is needed, as in en:Paris.
    """
    from kgalign.reviews import wording

    facts = kgalign.missing(dataset, entity, top=top, min_confidence=min_confidence, run=run)
    if as_json:
        click.echo(facts.to_json(orient="records"))
        return
    if facts.empty:
        advice = " A lower --min-confidence shows weaker guesses." if min_confidence else ""
        click.echo(f"Nothing was found to be missing about {printing.cell(entity)}.{advice}")
    elif facts["confidence"].isna().any():
        click.echo("These are mere guesses: confidences need the method joint, and ten facts or more.", err=True)
    for fact in facts.to_dict("records"):
        parts = (fact[f"{part}_name"] or fact[part] for part in ("subject", "relation", "object"))
        confidence = f"{fact['confidence']:.2f}  " if fact["confidence"] >= 0 else ""
        click.secho(printing.cell(f"{confidence}{fact['graph']}: {wording.fact(*parts)}"), bold=True)
        click.echo(f"      {printing.cell(fact['reason'])}")
