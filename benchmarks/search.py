"""Recall and time of the index beside exact search, on the name vectors of a `joint` run's two largest graphs.

python -m benchmarks.search RUN_FOLDER
"""

import sys
import time
from pathlib import Path

import torch

from kgalign.core.run import load_run
from kgalign.learn.search import best, indexed, products

NEAREST = 5


def main(folder: Path) -> None:
    run = load_run(folder)
    vectors, graphs = torch.from_numpy(run.tensors["name_vectors"]).float(), run.entities["graph"]
    candidates, queries = (vectors[(graphs == graph).to_numpy(copy=True)] for graph in graphs.value_counts().index[:2])
    start = time.monotonic()
    exact = torch.cat([best(block, NEAREST).rows for block in products(queries, candidates)])
    middle, found = time.monotonic(), indexed(queries, candidates, NEAREST).rows
    print(f"{len(queries)} by {len(candidates)}: exact {middle - start:.1f} s, index {time.monotonic() - middle:.1f} s")
    hits = (exact[:, :, None] == found[:, None, :]).any(2).float()
    print(f"Recall of the nearest {hits[:, 0].mean():.1%}, and of the nearest {NEAREST} {hits.mean():.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
