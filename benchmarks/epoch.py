"""Time an epoch of `union` beside PyKEEN's ComplEx, on the same union graph with the same dimension and batch size.

    python -m benchmarks.epoch DBP5L_FOLDER

kgalign scores each fact against 2,000 shared negatives in both directions; PyKEEN's sLCWA draws 50 for each fact.
"""

import sys
import time
from pathlib import Path
from statistics import median

import torch
from pykeen.models import ComplEx
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory

from benchmarks.race import union_graph
from kgalign.complete.embeddings import Embeddings
from kgalign.compute.graph import Tensors
from kgalign.compute.hardware import product_dtype
from kgalign.data.settings import Settings

SETTINGS = Settings(method="union")
PYKEEN_NEGATIVES = 50


def ours(graph: Tensors, dtype: torch.dtype) -> float:
    embeddings, seconds = Embeddings(graph, SETTINGS, torch.Generator().manual_seed(0)), []
    embeddings.dtype = dtype
    for _ in range(3):
        start = time.monotonic()
        embeddings.epoch(graph.facts, [], "")
        seconds.append(time.monotonic() - start)
    return median(seconds)


def pykeen(graph: Tensors) -> float:
    s, r, o = graph.facts.T
    triples = CoreTriplesFactory.create(
        torch.stack([graph.entity_class[s], graph.relation_class[r], graph.entity_class[o]], 1),
        num_entities=int(graph.entity_class.max()) + 1,
        num_relations=int(graph.relation_class.max()) + 1,
    )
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
