"""Time an epoch of `union` beside PyKEEN's ComplEx, on the same union graph with the same dimension and batch size.

    python -m benchmarks.epoch DBP5L_FOLDER

kgalign scores each fact against 2,000 shared negatives in both directions; PyKEEN's sLCWA draws 50 for each fact.
"""

import sys
import time
import timeit
from pathlib import Path
from statistics import median

import torch
from pykeen.models import ComplEx
from pykeen.training import SLCWATrainingLoop

from benchmarks.race import pykeen_triples, union_graph
from kgalign.complete.embeddings import Embeddings
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.hardware import product_dtype
from kgalign.data.settings import Settings

SETTINGS = Settings(method="union")
PYKEEN_NEGATIVES = 50


def ours(graph: KnowledgeGraph, dtype: torch.dtype) -> float:
    """Return the median seconds of three epochs, with the large products in `dtype`."""
    embeddings = Embeddings(graph, SETTINGS)
    embeddings.dtype = dtype
    return median(timeit.repeat(lambda: embeddings.epoch(graph, [], ""), number=1, repeat=3))


def pykeen(graph: KnowledgeGraph) -> float:
    """Return the seconds of one of PyKEEN's epochs."""
    triples = pykeen_triples(graph, has_inverses=False)
    model = ComplEx(triples_factory=triples, embedding_dim=SETTINGS.dimensions, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=triples,
        optimizer=torch.optim.Adagrad(model.get_grad_params(), lr=SETTINGS.learning_rate),
        negative_sampler_kwargs={"num_negs_per_pos": PYKEEN_NEGATIVES},
        automatic_memory_optimization=False,
    )
    start = time.monotonic()
    loop.train(triples, num_epochs=1, batch_size=SETTINGS.batch_size, use_tqdm=False, pin_memory=False)
    return time.monotonic() - start


def main(folder: Path) -> None:
    graph, _ = union_graph(folder)
    seconds = {dtype: ours(graph, dtype) for dtype in {product_dtype(torch.device("cpu")), torch.float32}}
    theirs = pykeen(graph)
    print(f"PyKEEN, {PYKEEN_NEGATIVES} negatives: {theirs:.1f} s")
    for dtype, own in seconds.items():
        print(f"kgalign, {SETTINGS.negatives} negatives, {dtype}: {own:.1f} s, {theirs / own:.1f} times as fast")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
