"""Recall and time of the index beside exact search, for a sample of one graph's names among all of another's.

python -m benchmarks.search RUN_FOLDER    the text model's vectors in a `joint` run's two largest graphs
python -m benchmarks.search NUMBER        the spelling, as dense vectors, in two generated graphs of that size
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from benchmarks.generate import Sizes, generate
from kgalign.compute.products import product_blocks
from kgalign.compute.search import nearest_by_index, top_k
from kgalign.data.parameters.matching import TranslationParameters
from kgalign.data.parameters.search import SearchParameters
from kgalign.store.run import load_run
from kgalign.text import ngrams

NEAREST = 5
SAMPLE = 10_000


def of_run(folder: Path) -> list[Tensor]:
    run = load_run(folder)
    vectors = torch.from_numpy(run.tensors["name_vectors"]).float()
    graphs = run.entities["graph"]
    return [vectors[(graphs == graph).to_numpy(copy=True)] for graph in graphs.value_counts().index[:2]]


def generated(size: int) -> list[Tensor]:
    with tempfile.TemporaryDirectory() as scratch:
        generate(Path(scratch), Sizes(entities=size, facts=size // 10))
        tables = (pd.read_csv(path, sep="\t", keep_default_na=False) for path in Path(scratch).glob("*/entities.tsv"))
        spelling = ngrams.spelling_vectors(name for table in tables for name in table["name"])
    directions = np.random.default_rng(0).standard_normal(
        (spelling.shape[1], TranslationParameters().dimensions), np.float32
    )
    return list(normalize(torch.from_numpy(spelling @ directions)).split(size))


def main(candidates: Tensor, queries: Tensor) -> None:
    sample = torch.randperm(len(queries), generator=torch.Generator().manual_seed(0))[:SAMPLE]
    start = time.monotonic()
    exact = torch.cat([top_k(block, NEAREST).scores for block in product_blocks(queries[sample], candidates)])
    whole = (time.monotonic() - start) * len(queries) / len(sample)
    start = time.monotonic()
    found = nearest_by_index(queries, candidates, NEAREST, SearchParameters()).scores[sample]
    index = time.monotonic() - start
    print(f"{len(queries)} by {len(candidates)}: exact {whole:.1f} s, scaled up from the sample; index {index:.1f} s")
    # Recall goes by the scores, since equal names tie.
    first, rest = ((found[:, :k] >= exact[:, k - 1, None] - 1e-4).float() for k in (1, NEAREST))
    print(f"Recall of the nearest {first.mean():.1%}, and of the nearest {NEAREST} {rest.mean():.1%}")
    close = exact[:, 0] >= exact[:, 0].median()
    print(f"Of the nearest, in the half where that is closest: {first[close].mean():.1%}")


if __name__ == "__main__":
    main(*(generated(int(sys.argv[1])) if sys.argv[1].isdigit() else of_run(Path(sys.argv[1]))))
