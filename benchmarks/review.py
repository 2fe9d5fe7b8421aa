"""What a review is worth: entity H@1 after 300 decisions in the review's order, and after 300 in random order.

    python -m benchmarks.review DBP15K_PAIR_FOLDER [SEED ...]

Names are hidden and 5% of the links are known. Both arms draw on the same cases, and a link is accepted exactly if the
reference has it. Held-out links with an entity that either arm saw are not scored.
"""

import sys
import tempfile
from pathlib import Path
from secrets import token_hex

import numpy as np
import pandas as pd

import kgalign
from kgalign.data.dataset import HeldOut, rows_by_id
from kgalign.data.splits import hold_out
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.server import Server
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder
from kgalign.results.evaluation import evaluate
from kgalign.store.run import Run, load_run

DECISIONS = 300
KNOWN_SHARE = 0.05


def measure(folder: Path, seed: int, server: Server, scratch: Path) -> dict[str, float]:
    """Return entity H@1 with no review, and after the decisions of each arm."""
    whole = assemble(read_folder(folder, "utf-8"))
    split = kgalign.Split(known_links=KNOWN_SHARE, seed=seed)
    name = f"benchmark-{token_hex(4)}"
    ids = whole.entities["id"].to_numpy()
    true = set(map(tuple, ids[whole.links]))

    def trained(cases: pd.DataFrame | None) -> tuple[Run, pd.DataFrame]:
        """Decide these cases and train. Return the run, and the cases that it has for a review."""
        kgalign.ingest(folder, name=name, split=split, server=server)
        try:
            with kgalign.review(name, server=server) as review:
                if cases is not None:
                    right = [pair in true for pair in zip(cases["id"], cases["other_id"], strict=True)]
                    sheet = cases[["graph", "id", "other_graph", "other_id"]]
                    sheet.assign(decision=np.where(right, "accept", "reject")).to_csv(scratch / "decisions.csv")
                    review.apply(scratch / "decisions.csv")
                run = load_run(kgalign.train(name, kgalign.Settings(text=False, seed=seed), server=server).folder)
                return run, review.cases(len(ids) if cases is None else 1)
        finally:
            kgalign.drop(name, server=server)

    before, cases = trained(None)
    arms = {"review's order": cases.head(DECISIONS), "random order": cases.sample(DECISIONS, random_state=seed)}
    seen = pd.concat(arms.values())
    links = hold_out(whole, split).held_out.links
    unseen = ~pd.Series(ids[links[:, 0]]).isin(seen["id"]) & ~pd.Series(ids[links[:, 1]]).isin(seen["other_id"])
    runs = {"no review": before} | {arm: trained(own)[0] for arm, own in arms.items()}
    hits = {}
    for arm, run in runs.items():
        run_rows = rows_by_id(run.entities, whole.entities)
        hits[arm] = evaluate(run, HeldOut(links=run_rows[links[unseen]]))["entity"]["all"]["hits1"]
    return hits


def main(folder: Path, seeds: list[int]) -> None:
    server = LocalServer().start().server
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in seeds:
            rows[seed] = measure(folder, seed, server, Path(scratch))
            print(f"Seed {seed}: {rows[seed]}", flush=True)
    print("Mean:", pd.DataFrame(rows).mean(axis=1).round(2).to_dict())


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [0, 1, 2])
