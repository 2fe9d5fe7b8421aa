"""The command `train`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.learned import print_learned
from kgalign.cli.options import PATH, files, pair_files
from kgalign.cli.rules import rule_options

if TYPE_CHECKING:
    from kgalign.data.rules.stated import Rules


@click.command()
@options.dataset
@rule_options
@click.option("--unique", metavar="GRAPH", multiple=True, help="This graph holds nothing twice.")
@click.option("--duplicates", metavar="GRAPH", multiple=True, help="This graph holds things twice, if only a few.")
@click.option(
    "--method", metavar="NAME", help="joint, jeans, mono, union, jaccard, asymmetric or soft.  [default: joint]"
)
@click.option("--no-text", "text", flag_value=False, default=None, help="Ignore names, and for jeans any corpus.")
@options.text_model
@click.option(
    "--fine-tune", flag_value=True, default=None, help="Tune the text model, mBERT by default, on known links."
)
@click.option("--preset", metavar="NAME", help="paper: the hyperparameters that AlignKGC's authors give.")
@click.option("--corpus", metavar="GRAPH=FILE", multiple=True, callback=files, help="Running text about a graph.")
@click.option("--lexicon", metavar="A,B=FILE", multiple=True, callback=pair_files, help="Words and their translations.")
@click.option("--word-vectors", metavar="GRAPH=FILE", multiple=True, callback=files, help="For jeans, as word2vec.")
@options.encoding
@click.option("--device", metavar="NAME", help="cpu, cuda or cuda:N.  [default: cuda where there is one]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--set", "others", metavar="KEY=VALUE", multiple=True, callback=options.assignments, help="A setting.")
@click.option("--output", type=PATH, help="A new folder for the run, to carry it to another machine.")
def train(
    dataset: str,
    stated: "Rules",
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

    The dataset remembers the rules about its columns; see `kgalign rules --help`.
    """
    settings = kgalign.Settings.checked(**others | options.given(**chosen))
    run = kgalign.train(
        dataset,
        settings,
        rules=stated,
        corpus=corpus,
        lexicon=lexicon,
        word_vectors=word_vectors,
        encoding=encoding,
        output=output,
    )
    if os.environ.get("RANK", "0") == "0":
        if learned := run.figures.get("learned"):
            print_learned(learned)
        if run.figures.get("reranker_features"):
            click.echo("Learned to predict facts. `kgalign missing` lists those that an entity may lack.")
        click.echo(f"Saved the run {run.id} in {run.folder}")
