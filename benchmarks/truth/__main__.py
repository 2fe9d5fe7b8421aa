"""Hide facts of complete graphs, and judge every fact that `writeback` would propose.

    python -m benchmarks.truth path/to/shared [--seed N] [--world NAME]

It trains in memory, with names compared by their spelling.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import kgalign
from benchmarks.truth.worlds import HIDDEN, WORLDS, hide, write_world
from kgalign.data.metrics import calibration_error
from kgalign.results.predictions import propose
from kgalign.store.run import Run, load_run

SURE = 0.9
HEADINGS = ["Graph", "Share hidden", "Proposed", "Mean confidence", "True", "Calibration error", "Above 0.9", "True"]


def trained(world: str, share: str, shared: Path, seed: int) -> tuple[Run, pd.DataFrame]:
    """Return a run on a world that lacks some facts, and those facts."""
    with tempfile.TemporaryDirectory() as scratch:
        graphs, saved = Path(scratch) / "graphs", Path(scratch) / "saved"
        write_world(world, graphs, shared, seed)
        hidden = hide(graphs, share, seed)
        kgalign.resolve(graphs, settings=kgalign.Settings(text_model="ngrams", seed=seed)).save(saved)
        return load_run(saved), hidden


def judged(run: Run, hidden: pd.DataFrame) -> pd.DataFrame:
    """Return the `confidence` of each proposed fact, and whether it is `true`."""
    facts = propose(run, None).facts
    subjects = run.entities.take(facts["start"])
    ids = [subjects["id"], run.relations["id"].take(facts["relation"]), run.entities["id"].take(facts["end"])]
    is_true = pd.MultiIndex.from_arrays([*ids, subjects["graph"]]).isin(pd.MultiIndex.from_frame(hidden))
    return pd.DataFrame({"confidence": facts["confidence"].astype(float), "true": is_true})


def row(world: str, share: str, facts: pd.DataFrame) -> str:
    sure = facts[facts["confidence"] > SURE]
    cells = [world, share, f"{len(facts):,}", "", "", "", f"{len(sure):,}", ""]
    if len(facts):
        error = calibration_error(facts["confidence"].to_numpy(), facts["true"].to_numpy(), np.ones(len(facts)))
        cells[3:6] = f"{100 * facts['confidence'].mean():.1f}", f"{100 * facts['true'].mean():.1f}", f"{error:.1f}"
    if len(sure):
        cells[-1] = f"{100 * sure['true'].mean():.1f}"
    return f"| {' | '.join(cells)} |"


def main(shared: Path, seed: int, world: str | None) -> None:
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for name in [world] if world else WORLDS:
        tables = []
        for share in HIDDEN:
            tables.append(judged(*trained(name, share, shared, seed)))
            print(row(name, share, tables[-1]), flush=True)
        print(row(name, "all five", pd.concat(tables)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seed", type=int, default=4, help="the defaults were chosen on 0 to 3")
    parser.add_argument("--world", choices=WORLDS)
    main(**vars(parser.parse_args()))
