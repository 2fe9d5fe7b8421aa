"""Time `union` and PyKEEN's ComplEx to a fact MRR of 35, and a step of training beside its bare matrix products.

    python -m benchmarks.race DBP5L_FOLDER [--limit MULTIPLE] [--dimensions N] [--negatives N] [--batch N] [--rate R]

Both train on the same union graph with reciprocal relations, and are scored alike on a sample of the validation fold,
off the clock. The options are PyKEEN's, and by default the best that were found. With no negatives it scores all
entities (LCWA). It is stopped at the limit.
"""

import argparse
import math
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory
from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.ranker import FactRanker, KnownAnswers
from kgalign.compute.graph import Tensors, graph_numbers
from kgalign.data.clusters import connected_clusters
from kgalign.data.settings import Settings, Split
from kgalign.data.splits import hold_out
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder

GOAL, SAMPLE = 35, 3000
SHARE, SOONEST = 0.04, 0.2  # of the time so far, and seconds, between two checks
QUICKEST = {"negatives": 250, "batch_size": 250}
Scorer = Callable[[Tensor, Tensor], float]  # from the classes' vectors to the mean MRR of the graphs


def union_graph(folder: Path) -> tuple[Tensors, Scorer]:
    dataset = hold_out(assemble(read_folder(folder, "utf-8")), Split())
    entities, relations, held_out = dataset.entities, dataset.relations, dataset.held_out

    def numbered(table: pd.DataFrame, links: np.ndarray) -> tuple[Tensor, Tensor]:
        return graph_numbers(table, entities), torch.tensor(pd.factorize(connected_clusters(len(table), links))[0])

    graph = Tensors(
        torch.tensor(dataset.facts), *numbered(entities, dataset.links), *numbered(relations, dataset.relation_links)
    )
    true = KnownAnswers(torch.tensor(np.concatenate([dataset.facts, held_out.validation_facts, held_out.test_facts])))
    asked = torch.tensor(np.random.default_rng(0).permutation(held_out.validation_facts)[:SAMPLE])

    def score(of_entities: Tensor, of_relations: Tensor) -> float:
        completer = FactRanker(of_entities[graph.entity_class], of_relations[graph.relation_class], graph.entity_graph)
        reciprocals = pd.Series(100 / completer.ranks(asked, true).numpy())
        return float(reciprocals.groupby(graph.entity_graph[asked[:, 0]].numpy()).mean().mean())

    return graph, score


class Finished(Exception):
    pass


class Lap:
    """Scores a runner whenever its time has grown by a share, with the clock stopped, and ends it at goal or limit."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit, self.seconds, self.mrr, self._since = limit, 0.0, 0.0, time.monotonic()

    def check(self, score: Callable[[], float]) -> None:
        if (more := time.monotonic() - self._since) < max(SOONEST, SHARE * self.seconds):
            return
        self.seconds, self.mrr = self.seconds + more, score()
        if self.mrr >= GOAL or self.seconds >= self.limit:
            raise Finished
        self._since = time.monotonic()


def ours(graph: Tensors, score: Scorer, settings: Settings) -> float:
    lap = Lap()

    class Checked(Embeddings):
        def step(self, batch: Tensor, negatives: Tensor) -> Tensor:
            lap.check(lambda: score(self.entities.vectors, self.relations.vectors))
            return super().step(batch, negatives)

    embeddings = Checked(graph, settings, torch.Generator().manual_seed(0))
    with suppress(Finished):
        while True:
            embeddings.epoch(graph.facts, [], "")
    step, products = _step_seconds(Embeddings(graph, settings, embeddings.generator))
    sizes = f"{settings.negatives} negatives for {settings.batch_size} facts"
    print(f"kgalign, {sizes}: MRR {lap.mrr:.1f} after {lap.seconds:.1f} s")
    print(f"  a step takes {1000 * step:.1f} ms, and its bare products {1000 * products:.1f}: {products / step:.0%}")
    return lap.seconds


def _step_seconds(embeddings: Embeddings) -> tuple[float, float]:
    settings, graph = embeddings.settings, embeddings.graph
    s, r, o = graph.facts[embeddings.shuffled(len(graph.facts))[: settings.batch_size]].T
    batch = torch.stack([graph.entity_class[s], graph.relation_class[r], graph.entity_class[o]], 1)
    sizes = 2 * len(batch), settings.negatives
    queries, rivals = (torch.randn(size, 2 * settings.dimensions, dtype=embeddings.dtype) for size in sizes)

    def products() -> object:
        scores = queries @ rivals.T
        return scores @ rivals, scores.T @ queries

    def median(work: Callable[[], object]) -> float:
        return float(np.median(timeit.repeat(work, number=1, repeat=21)))

    return median(lambda: embeddings.step(batch, embeddings.pools[1][: settings.negatives])), median(products)


def pykeen(graph: Tensors, score: Scorer, limit: float, options: argparse.Namespace) -> Lap:
    s, r, o = graph.facts.T
    rows = torch.stack([graph.entity_class[s], graph.relation_class[r], graph.entity_class[o]], 1)
    counts = {"num_entities": int(graph.entity_class.max()) + 1, "num_relations": int(graph.relation_class.max()) + 1}
    triples = CoreTriplesFactory.create(rows, **counts, create_inverse_triples=True)
    small = {f"{kind}_initializer": lambda x: torch.nn.init.normal_(x, std=1e-3) for kind in ("entity", "relation")}
    penalty = {"regularizer": "powersum", "regularizer_kwargs": {"p": 3, "weight": options.weight}}
    model = ComplEx(
        triples_factory=triples,
        embedding_dim=options.dimensions,
        loss="crossentropy",
        random_seed=0,
        **small,
        **penalty,
    )
    lap = Lap(limit)

    def scored() -> float:
        model.eval()  # so that the regulariser does not count this look
        tables = [own[0]().detach() for own in (model.entity_representations, model.relation_representations)]
        model.train()
        entities, relations = (torch.cat([table.real, table.imag], 1) for table in tables)
        # PyKEEN keeps a relation's inverse in the next row.
        return score(entities, relations.view(counts["num_relations"], -1))

    class Check(TrainingCallback):  # type: ignore[misc]
        def post_batch(self, epoch: int, batch: Any, **_: Any) -> None:
            lap.check(scored)

    sampling = {"negative_sampler_kwargs": {"num_negs_per_pos": options.negatives, "corruption_scheme": ("tail",)}}
    loop = (partial(SLCWATrainingLoop, **sampling) if options.negatives else LCWATrainingLoop)(
        model=model,
        triples_factory=triples,
        optimizer=torch.optim.Adagrad(model.get_grad_params(), lr=options.rate),
        automatic_memory_optimization=False,
    )
    with suppress(Finished):
        loop.train(triples, 10**6, options.batch, use_tqdm=False, pin_memory=False, callbacks=Check())
    print(f"PyKEEN: MRR {lap.mrr:.1f} after {lap.seconds:.0f} s")
    return lap


def main(options: argparse.Namespace) -> None:
    graph, score = union_graph(options.folder)
    seconds = [ours(graph, score, Settings.checked(method="union", **own)) for own in ({}, QUICKEST)]
    theirs = pykeen(graph, score, options.limit * seconds[0], options)
    bound = "" if theirs.mrr >= GOAL else "over "
    usual, tuned = (f"{bound}{theirs.seconds / own:.1f}" for own in seconds)
    print(f"kgalign is {usual} times as fast by default, and {tuned} at its quickest setting")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    defaults = {"limit": 30.0, "dimensions": 128, "negatives": 10, "batch": 2000, "rate": 0.2, "weight": 0.03}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    main(parser.parse_args())
