"""The command that merges a dataset's graphs into one."""

from pathlib import Path

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.options import PATH

FORMATS = ["tsv", "parquet"]


@click.command()
@options.dataset
@click.option("--output", type=PATH, required=True, help="A new folder.")
@click.option("--format", "kind", type=click.Choice(FORMATS), default="tsv", show_default=True)
@options.facts
@options.min_confidence
@options.run
def merge(
    dataset: str, output: Path, kind: str, facts: int | None, min_confidence: float | None, run: str | None
) -> None:
    """Write the graphs as one, with a crosswalk from the old ids and a list of conflicts."""
    merged = kgalign.merge(dataset, output, kind, facts=facts, min_confidence=min_confidence, run=run)
    sources = (merged.crosswalk["kind"] == "entity").sum()
    predicted = (merged.facts["status"] == "predicted").sum()
    stated = len(merged.facts) - predicted
    click.echo(f"Merged {sources:,} entities into {len(merged.entities):,}, in {output}.")
    click.echo(f"Facts: {stated:,} stated, {predicted:,} predicted. Conflicts: {len(merged.conflicts):,}.")
