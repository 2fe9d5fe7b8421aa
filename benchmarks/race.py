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
from kgalign.complete.queries import KnownAnswers
from kgalign.complete.ranker import FactRanker
from kgalign.compute.graph import KnowledgeGraph
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import graph_numbers
from kgalign.data.metrics import mean_reciprocal_rank
from kgalign.data.settings import Settings, Split
from kgalign.data.splits import hold_out
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder

GOAL_MRR = 35
SAMPLE_FACTS = 3000
CHECK_SHARE = 0.04  # The MRR is checked whenever the time so far has grown by this share.
MIN_CHECK_SECONDS = 0.2
QUICKEST = {"negatives": 250, "batch_size": 250}
Validation = Callable[[Tensor, Tensor], float]
"""It takes the vectors of the clusters of entities and of relations, and returns the mean MRR of the graphs."""


def union_graph(folder: Path) -> tuple[KnowledgeGraph, Validation]:
    dataset = hold_out(assemble(read_folder(folder, "utf-8")), Split())
    held_out = dataset.held_out

    def node_data(table: pd.DataFrame, links: np.ndarray) -> dict[str, Tensor]:
        clusters, _ = pd.factorize(connected_clusters(len(table), links))
        return {"graph": torch.tensor(graph_numbers(table, dataset.entities)), "canon": torch.tensor(clusters)}

    graph = KnowledgeGraph.from_facts(
        torch.tensor(dataset.facts),
        node_data(dataset.entities, dataset.links),
        node_data(dataset.relations, dataset.relation_links),
    )
    known = KnownAnswers(torch.tensor(np.concatenate([dataset.facts, held_out.validation_facts, held_out.test_facts])))
    sample = torch.tensor(np.random.default_rng(0).permutation(held_out.validation_facts)[:SAMPLE_FACTS])

    def validate(entities: Tensor, relations: Tensor) -> float:
        ranker = FactRanker(entities[graph.entity_clusters], relations[graph.relation_clusters], graph.entity_graphs)
        ranks = pd.Series(ranker.ranks(sample, known).numpy())
        return float(ranks.groupby(graph.entity_graphs[sample[:, 0]].numpy()).apply(mean_reciprocal_rank).mean())

    return graph, validate


def pykeen_triples(graph: KnowledgeGraph, has_inverses: bool) -> Any:
    """Return the facts of the union graph as PyKEEN takes them."""
    return CoreTriplesFactory.create(
        graph.clustered_facts(),
        num_entities=int(graph.entity_clusters.max()) + 1,
        num_relations=int(graph.relation_clusters.max()) + 1,
        create_inverse_triples=has_inverses,
    )


class Finished(Exception):
    """The training has reached the goal or the time limit."""


class Stopwatch:
    """This times a training, and stands still while the training is validated."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit = limit
        self.seconds = 0.0
        self.mrr = 0.0
        self._since = time.monotonic()

    def check(self, validate: Callable[[], float]) -> None:
        """Validate if that is due, and raise Finished at the goal or the limit."""
        elapsed = time.monotonic() - self._since
        if elapsed < max(MIN_CHECK_SECONDS, CHECK_SHARE * self.seconds):
            return
        self.seconds += elapsed
        self.mrr = validate()
        if self.mrr >= GOAL_MRR or self.seconds >= self.limit:
            raise Finished
        self._since = time.monotonic()


def ours(graph: KnowledgeGraph, validate: Validation, settings: Settings) -> float:
    watch = Stopwatch()

    class Checked(Embeddings):
        def step(self, facts: Tensor, negatives: Tensor) -> Tensor:
            watch.check(lambda: validate(self.entities.vectors, self.relations.vectors))
            return super().step(facts, negatives)

    embeddings = Checked(graph, settings)
    with suppress(Finished):
        while True:
            embeddings.epoch(graph, [], "")
    step, products = _step_seconds(Embeddings(graph, settings, embeddings.generator))
    sizes = f"{settings.negatives} negatives for {settings.batch_size} facts"
    print(f"kgalign, {sizes}: MRR {watch.mrr:.1f} after {watch.seconds:.1f} s")
    print(f"  a step takes {1000 * step:.1f} ms, and its bare products {1000 * products:.1f}: {products / step:.0%}")
    return watch.seconds


def _step_seconds(embeddings: Embeddings) -> tuple[float, float]:
    """Return the seconds of a step of training, and of its three large matrix products alone."""
    settings = embeddings.settings
    graph = embeddings.graph
    batch = graph.clustered_facts()[embeddings.permutation(graph.fact_count)[: settings.batch_size]]
    queries = torch.randn(2 * len(batch), 2 * settings.dimensions, dtype=embeddings.dtype)
    negatives = torch.randn(settings.negatives, 2 * settings.dimensions, dtype=embeddings.dtype)

    def products() -> object:
        scores = queries @ negatives.T
        return scores @ negatives, scores.T @ queries

    def median(work: Callable[[], object]) -> float:
        return float(np.median(timeit.repeat(work, number=1, repeat=21)))

    return median(lambda: embeddings.step(batch, embeddings.rows_by_graph[1][: settings.negatives])), median(products)


def pykeen(graph: KnowledgeGraph, validate: Validation, limit: float, options: argparse.Namespace) -> Stopwatch:
    triples = pykeen_triples(graph, has_inverses=True)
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
    watch = Stopwatch(limit)

    def validate_model() -> float:
        model.eval()  # This keeps the regulariser from counting the lookup.
        tables = [own[0]().detach() for own in (model.entity_representations, model.relation_representations)]
        model.train()
        entities, relations = (torch.cat([table.real, table.imag], 1) for table in tables)
        # PyKEEN keeps a relation's inverse in the next row.
        return validate(entities, relations.view(len(graph.relation_clusters.unique()), -1))

    class Check(TrainingCallback):  # type: ignore[misc]
        def post_batch(self, epoch: int, batch: Any, **_: Any) -> None:
            watch.check(validate_model)

    sampling = {"negative_sampler_kwargs": {"num_negs_per_pos": options.negatives, "corruption_scheme": ("tail",)}}
    loop = (partial(SLCWATrainingLoop, **sampling) if options.negatives else LCWATrainingLoop)(
        model=model,
        triples_factory=triples,
        optimizer=torch.optim.Adagrad(model.get_grad_params(), lr=options.rate),
        automatic_memory_optimization=False,
    )
    with suppress(Finished):
        loop.train(triples, 10**6, options.batch, use_tqdm=False, pin_memory=False, callbacks=Check())
    print(f"PyKEEN: MRR {watch.mrr:.1f} after {watch.seconds:.0f} s")
    return watch


def main(options: argparse.Namespace) -> None:
    graph, validate = union_graph(options.folder)
    seconds = [ours(graph, validate, Settings.checked(method="union", **own)) for own in ({}, QUICKEST)]
    theirs = pykeen(graph, validate, options.limit * seconds[0], options)
    bound = "" if theirs.mrr >= GOAL_MRR else "over "
    usual, tuned = (f"{bound}{theirs.seconds / own:.1f}" for own in seconds)
    print(f"kgalign is {usual} times as fast by default, and {tuned} at its quickest setting")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    defaults = {"limit": 30.0, "dimensions": 128, "negatives": 10, "batch": 2000, "rate": 0.2, "weight": 0.03}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    main(parser.parse_args())
