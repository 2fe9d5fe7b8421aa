"""The commands that make a run and use it."""

import json
import os
import sys
from pathlib import Path

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH, files, pair_files


@click.command()
@options.dataset
@click.option(
    "--method", metavar="NAME", help="joint, jeans, mono, union, jaccard, asymmetric or soft.  [default: joint]"
)
@click.option("--no-text", "text", flag_value=False, default=None, help="Ignore names, and for jeans any corpus.")
@options.text_model
@click.option(
    "--fine-tune", flag_value=True, default=None, help="Tune the text model, mBERT by default, on known links."
)
@click.option("--preset", metavar="NAME", help="paper: the hyperparameters that AlignKGC's authors give.")
@click.option("--corpus", metavar="GRAPH=FILE", multiple=True, callback=files, help="Text about a graph, for jeans.")
@click.option("--lexicon", metavar="A,B=FILE", multiple=True, callback=pair_files, help="Words and their translations.")
@click.option("--word-vectors", metavar="GRAPH=FILE", multiple=True, callback=files, help="In word2vec's text format.")
@options.encoding
@click.option("--device", metavar="NAME", help="cpu, cuda or cuda:N.  [default: cuda where there is one]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--set", "others", metavar="KEY=VALUE", multiple=True, callback=options.assignments, help="A setting.")
@click.option("--output", type=PATH, help="A new folder for the run, to carry it to another machine.")
def train(
    dataset: str,
    others: dict[str, str],
    corpus: dict[str, Path],
    lexicon: dict[tuple[str, str], Path],
    word_vectors: dict[str, Path],
    encoding: str,
    output: Path | None,
    **chosen: object,
) -> None:
    """Train a method and save the run.

    DATASET is a dataset's name, or the folder of an export, which needs no database. Where a name could be
    either, write dataset:NAME or ./NAME.
    """
    settings = kgalign.Settings.checked(**others | options.given(**chosen))
    run = kgalign.train(
        dataset, settings, corpus=corpus, lexicon=lexicon, word_vectors=word_vectors, encoding=encoding, output=output
    )
    if os.environ.get("RANK", "0") == "0":
        click.echo(f"Saved the run {run.id} in {run.folder}")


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
    """Score a run on what was held out or set aside, or any tool's links against a reference."""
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
        printing.figures(figures)
    else:
        printing.link_figures(figures)


@click.command()
@options.dataset
@click.option("--queries", type=PATH, required=True, help="A table with the columns task, graph, id and argument.")
@click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, help="Candidates for each query.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="A TSV file.  [default: stdout]")
@options.run
@options.encoding
def predict(dataset: str, queries: Path, top: int, output: Path | None, run: str | None, encoding: str) -> None:
    """Rank candidates for a file of queries.

    DATASET is a dataset's name, or the folder of an export, which needs no database. Where a name could be
    either, write dataset:NAME or ./NAME.
    """
    from kgalign.io.tables.delimited import save_tsv, write_tsv

    if output and output.resolve() == queries.resolve():
        raise click.BadParameter("that would overwrite the queries", param_hint="--output")
    answers = kgalign.predict(dataset, queries, top=top, run=run, encoding=encoding)
    if output and output != Path("-"):
        save_tsv(answers, output)
        click.echo(f"Wrote {len(answers):,} candidates to {output}", err=True)
    else:
        write_tsv(answers, sys.stdout.buffer)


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
