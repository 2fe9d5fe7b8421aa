"""Measure the peak memory of `train` on two generated wide tables, beside kgalign's estimate of it.

    python -m benchmarks.wide ROWS COLUMNS [WORDS]

A third of the columns each hold one of 20 categories, a number, and WORDS words. Names are compared by n-grams. It
trains from the dataset and from its export, on a server of its own whose memory does not count.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import kgalign
from benchmarks.environment import own_environment
from kgalign.graphdb.local import LocalServer
from kgalign.store.export import read_export
from kgalign.training.capacity import Size, memory_needed

# The peak of a child process starts at the size of its parent, so a small process stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def write_tables(folder: Path, rows: int, columns: int, words: int) -> dict[str, Path]:
    """Write two tables of the same records. A fifth of the second one's cells hold other values."""
    rng = np.random.default_rng(0)
    vocabulary = np.array(["".join(letters) for letters in rng.choice(list("abcdefghiklmnoprstu"), (50_000, 7))])

    def phrases(length: int, choices: int = len(vocabulary)) -> list[str]:
        return [" ".join(phrase) for phrase in rng.choice(vocabulary[:choices], (rows, length))]

    def cells(column: int) -> list[str]:
        if column % 3 == 1:
            return [str(number) for number in rng.integers(10**6, size=rows)]
        return phrases(words) if column % 3 else phrases(1, 20)

    def records() -> pd.DataFrame:
        return pd.DataFrame({"name": phrases(2)} | {f"field{column}": cells(column) for column in range(columns)})

    left = records()
    right = left.mask(rng.random(left.shape) < 0.2, records())
    for graph, table in (("left", left), ("right", right)):
        table.rename(index=f"{graph}-{{}}".format).to_csv(folder / f"{graph}.csv", index_label="id")
    return {graph: folder / f"{graph}.csv" for graph in ("left", "right")}


def main(rows: int, columns: int, words: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        environment = own_environment(KGALIGN_HOME=folder / "home")
        local = LocalServer(folder / "home")
        try:
            server = local.start().server
            kgalign.ingest(graphs=write_tables(folder, rows, columns, words), name="wide", server=server)
            kgalign.export("wide", folder / "export", server=server)
            size = Size.of(read_export(folder / "export"))
            print(f"{size}: estimate {memory_needed(size, kgalign.Settings(text_model='ngrams')) / 1e9:.2f} GB")
            for source in ("wide", str(folder / "export")):
                train = [sys.executable, "-m", "kgalign", "train", source, "--text-model", "ngrams"]
                peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *train], env=environment))
                print(f"train {source}: {peak / 1e9:.2f} GB", flush=True)
        finally:
            local.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", type=int)
    parser.add_argument("columns", type=int)
    parser.add_argument("words", type=int, nargs="?", default=2)
    main(**vars(parser.parse_args()))
