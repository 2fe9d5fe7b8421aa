"""The command `evaluate`."""

import json
from pathlib import Path

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH


@click.command()
@click.argument("dataset", required=False)
@options.run
@options.as_json
@click.option("--detailed", is_flag=True, help="Add the finer groups of the papers' tables.")
@click.option("--predictions", type=PATH, help="A file of any tool's links, to score in place of a run.")
@click.option("--reference", type=PATH, help="The right links for those.")
@click.option("--min-confidence", type=float, help="Count only the predictions with this confidence or score.")
@options.encoding
def evaluate(
    dataset: str | None,
    run: str | None,
    as_json: bool,
    detailed: bool,
    predictions: Path | None,
    reference: Path | None,
    min_confidence: float | None,
    encoding: str,
) -> None:
    """Score a run on what the ingest or training held out, or any tool's links against a reference."""
    if predictions and reference and not (dataset or run or detailed):
        figures = kgalign.evaluate_links(predictions, reference, min_confidence=min_confidence, encoding=encoding)
    elif dataset and not (predictions or reference) and min_confidence is None:
        figures = kgalign.evaluate(dataset, run=run, detailed=detailed)
    else:
        raise click.UsageError("give either a dataset, or --predictions and --reference")
    if as_json:
        click.echo(json.dumps(figures))
    elif dataset:
        click.echo(f"Run {figures['run']}, method {figures['method']}")
        printing.run_figures(figures)
    else:
        printing.link_figures(figures)
