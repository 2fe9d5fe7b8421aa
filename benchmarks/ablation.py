"""Train the joint method with one part left out at a time, and print a row of figures for each.

    python benchmarks/ablation.py DBP5L_FOLDER [--no-text] [PART ...]

With no PART, it leaves out each in turn, after a run with all. The word `nothing` names that run. Known links are drawn
with seed 1, and facts are scored on a sample of the validation fold, so the test fold plays no part.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from typing import get_args

import numpy as np

import kgalign
from kgalign.data.dataset import rows_by_id
from kgalign.data.settings import JointPart
from kgalign.data.splits import hold_out
from kgalign.graphdb.local import LocalServer
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder
from kgalign.results.evaluation import evaluate
from kgalign.store.run import load_run

SPLIT = kgalign.Split(seed=1)
SAMPLE = 10_000


def main(folder: Path, text: bool, parts: list[str]) -> None:
    server, name = LocalServer().start().server, f"benchmark-{token_hex(4)}"
    dataset = hold_out(assemble(read_folder(folder, "utf-8")), SPLIT)
    held_out = dataset.held_out
    held_out = replace(held_out, test_facts=np.random.default_rng(0).permutation(held_out.validation_facts)[:SAMPLE])
    kgalign.ingest(folder, name=name, split=SPLIT, server=server)
    print("| Without | Fact MRR | Entity H@1 | Relation H@1, rare / frequent |\n|---|---|---|---|")
    try:
        for part in parts:
            settings = kgalign.Settings.checked(text=text, without="" if part == "nothing" else part)
            run = load_run(kgalign.train(name, settings, server=server).folder)
            rows = rows_by_id(run.entities, dataset.entities), rows_by_id(run.relations, dataset.relations)
            found = evaluate(run, held_out.renumbered(*rows))
            relations = " / ".join(f"{found['relation'][group]['hits1']:.1f}" for group in ("rare", "frequent"))
            facts, entities = found["object"]["mean"]["mrr"], found["entity"]["all"]["hits1"]
            print(f"| {part} | {facts:.1f} | {entities:.1f} | {relations} |", flush=True)
    finally:
        kgalign.drop(name, server=server)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["nothing", *get_args(JointPart)])
    parser.add_argument("--no-text", dest="text", action="store_false")
    main(**vars(parser.parse_intermixed_args()))
