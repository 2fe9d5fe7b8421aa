"""How far two seeds agree on two tables, and how many errors among the other pairs 100 decisions remove.

    python -m benchmarks.decisions TASK_FOLDER [OVERLAP]

The decisions are those of the first cases of the review, and a case is accepted exactly if the answers have it.
"""

import sys
import tempfile
from pathlib import Path
from secrets import token_hex

import numpy as np
import pandas as pd

import kgalign
from benchmarks.tables import Task

DECISIONS = 100
SURE = 0.9
ENDS = ["id", "other_id"]


def trained_links(name: str, seed: int, scratch: Path) -> pd.Series:
    """Train, and return the confidence of each predicted link, indexed by its two ids."""
    run = kgalign.train(name, kgalign.Settings(seed=seed))
    file = scratch / f"{run.id}.parquet"
    kgalign.export_links(name, file, "parquet")
    return pd.read_parquet(file).query("status == 'predicted'").set_index(ENDS)["confidence"]


def agreement(first: pd.Series, second: pd.Series, threshold: float) -> float:
    """Return the percentage of each run's links from this confidence on that the other run has as links."""
    found = [own.index[own >= threshold].isin(other.index) for own, other in ((first, second), (second, first))]
    return round(100 * float(np.concatenate(found).mean()), 2)


def review_first_cases(name: str, task: Task, scratch: Path) -> set[tuple[str, str]]:
    """Decide the first cases by the answers, and return them."""
    with kgalign.review(name) as review:
        cases = review.cases(DECISIONS)[["graph", "id", "other_graph", "other_id"]]
        pairs = list(cases[ENDS].itertuples(index=False, name=None))
        true = task.links
        cases.assign(decision=["accept" if pair in true else "reject" for pair in pairs]).to_csv(
            scratch / "decided.csv"
        )
        review.apply(scratch / "decided.csv")
    return set(pairs)


def main(task: Task) -> None:
    name = f"benchmark-{token_hex(4)}"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        kgalign.ingest(name=name, graphs=task.write(scratch))
        try:
            other_seed = trained_links(name, 1, scratch)
            before = trained_links(name, 0, scratch)
            reviewed = review_first_cases(name, task, scratch)
            after = trained_links(name, 0, scratch)
        finally:
            kgalign.drop(name)
    of_sure, of_all = (agreement(before, other_seed, threshold) for threshold in (SURE, 0))
    print(f"Two seeds agree on {of_sure}% of the sure links, and on {of_all}% of all.")
    errors = [len((set(links.index) ^ task.links) - reviewed) for links in (before, after)]
    print(f"{len(reviewed)} decisions take the errors among the other pairs from {errors[0]} to {errors[1]}.")


if __name__ == "__main__":
    main(Task.read(Path(sys.argv[1])).thinned(float(sys.argv[2]) if len(sys.argv) > 2 else 1))
