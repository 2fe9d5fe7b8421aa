"""Measure what text is worth, on a generated corpus that states half of the facts of a DBP15K pair.

    python -m benchmarks.verbalised SHARED [EXPERIMENT ...] [--pair fr_en] [--seed 1] [--set KEY=VALUE]

SHARED/data holds dbp15k, text and lexicons. Each experiment prints a line of JSON, with the entity hits in per cent.
The seed draws the corpus, the known links and the training's random numbers. It needs no database.
"""

import argparse
import json
import logging
import sys
import tempfile
from pathlib import Path
from random import Random

from kgalign.api.given_data import dataset_of
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.settings import Split
from kgalign.io.corpora.loading import read_texts
from kgalign.io.folders.any_layout import read_folder

from .dictionary import Dictionary
from .generating import Generated, generate
from .measuring import EXPERIMENTS, measure


def generated_from(data: Path, pair: str, seed: int) -> Generated:
    """Generate the corpus of a pair. A language that has no real sentences gets only generated ones."""
    rng = Random(seed)
    dataset = dataset_of(read_folder(data / "dbp15k" / pair, "utf-8"), Split(seed=seed))
    paths = [data / "text" / f"{language}.txt" for language in pair.split("_")]
    real = [path.read_text("utf-8").splitlines() if path.exists() else [] for path in paths]
    lexicons = [data / "lexicons" / f"{pair.replace('_', '-')}.{fold}.txt" for fold in ("train", "test")]
    return generate(dataset, real, Dictionary.read(lexicons, rng), rng)


def main(shared: Path, experiments: list[str], pair: str, seed: int, assignments: list[str]) -> None:
    if unknown := set(experiments) - EXPERIMENTS.keys():
        raise KgalignError(f"{min(unknown)} is none of {', '.join(EXPERIMENTS)}")
    chosen = {"seed": seed} | dict(assignment.partition("=")[::2] for assignment in assignments)
    generated = generated_from(shared / "data", pair, seed)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = read_texts(generated.write(Path(scratch)), generated.dataset.entities, "utf-8")
    for name in experiments:
        title = {"corpus": "generated", "pair": pair, "seed": seed, "experiment": name}
        print(json.dumps(title | measure(name, generated, corpus, chosen)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS), help=", ".join(EXPERIMENTS))
    parser.add_argument("--pair", default="fr_en", choices=("fr_en", "ja_en", "zh_en"))
    parser.add_argument("--seed", type=int, default=1, help="the defaults were chosen on 0")
    parser.add_argument("--set", dest="assignments", action="append", default=[], metavar="KEY=VALUE")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        main(**vars(parser.parse_intermixed_args()))
    except KgalignError as error:
        sys.exit(str(error))
