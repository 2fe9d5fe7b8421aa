"""The training of JEANS: embed, induce links, and embed again until nothing more is found."""

import time

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.complete.epochs import require_finite
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.clusters import connected_graphs
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log, track
from kgalign.data.settings import Settings
from kgalign.papers.comparison import Vectors, compare_graphs
from kgalign.papers.jeans.induction import in_one_space, mutual_neighbours
from kgalign.papers.jeans.network import Network, NetworkState
from kgalign.papers.jeans.text import TextModel
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Manifest, Run
from kgalign.store.state import State


class Progress(State):
    """What the rounds so far have given."""

    losses: list[float] = []
    links_by_round: list[float] = []
    """The total strength of the induced links after each round."""
    profiles: np.ndarray | None = None
    """The entities' vectors in one space after the last round, in half precision."""


class TrainingState(State):
    network: NetworkState
    progress: Progress


def train(
    graph: KnowledgeGraph, tables: TrainingGraph, corpus: Corpus | None, settings: Settings, checkpoint: Checkpoint
) -> Run:
    """Train on the graph, and on a corpus whose first tokens are the graph's nodes."""
    if corpus is None and ("graph" in settings.without or not graph.fact_count):
        raise KgalignError("with neither facts nor text, jeans has nothing to learn from")
    log.info("Training jeans %s text on %s", "with" if corpus else "without", graph.device)
    generator = torch.Generator(graph.device).manual_seed(settings.seed)
    graph_names = sorted(tables.entities["graph"].unique())
    text = TextModel(corpus, graph, graph_names, settings, generator) if corpus else None
    spaces = _spaces(graph, text)
    network = Network(graph, text, settings, generator)

    progress = _fit(network, spaces, settings, checkpoint)

    profiles = torch.tensor(progress.profiles, device=graph.device)
    vectors = Vectors(network.entity_vectors(), network.relations.detach(), profiles)
    tensors = compare_graphs(graph, vectors, spaces, settings.alignkgc)
    figures = {"losses": progress.losses, "links_by_round": progress.links_by_round}
    manifest = Manifest(source=tables.source, settings=settings, figures=figures)
    return Run(manifest, tables.entities, tables.relations, tables.facts, tensors, text.lexicon() if text else None)


def _fit(network: Network, spaces: Tensor, settings: Settings, checkpoint: Checkpoint) -> Progress:
    def state() -> TrainingState:
        return TrainingState(network=network.state(), progress=progress)

    progress = Progress()
    if saved := checkpoint.load("rounds", TrainingState):
        network.restore(saved.network)
        progress = saved.progress
        del saved  # It is as large as the network.
    while not _is_finished(progress, settings):
        progress = _run_round(network, progress, spaces, settings)
        checkpoint.save("rounds", state)
    return progress


def _is_finished(progress: Progress, settings: Settings) -> bool:
    if not progress.losses:
        return False
    if "self-learning" in settings.without or len(progress.losses) >= settings.max_epochs:
        return True
    before, now = [0.0, *progress.links_by_round][-2:]
    return now <= (1 + settings.jeans.min_growth) * before


def _run_round(network: Network, before: Progress, spaces: Tensor, settings: Settings) -> Progress:
    """Train the embeddings, and then induce translations and entity links from them."""
    started = time.monotonic()
    title = f"Round {len(before.losses) + 1}"
    steps = settings.jeans.steps if before.losses else settings.jeans.first_steps
    loss = float(torch.stack([network.step() for _ in track(range(steps), title)]).mean())
    require_finite(loss)

    graphs = network.graph.entity_graphs
    links_by_round = list(before.links_by_round)
    with torch.no_grad():
        vectors = normalize(network.entity_vectors())
        vectors = in_one_space(
            vectors, graphs, network.links, settings.centring_prior, settings.jeans.induction.inertia
        )
        if network.text:
            network.text.induce(spaces)
        if "self-learning" not in settings.without:
            network.use_links(mutual_neighbours(vectors, graphs, network.known, spaces, settings))
            links_by_round.append(round(float(network.induced.strengths.sum()), 1))

    found = f"{len(network.induced.pairs):,} links"
    if network.text:
        found += f", {len(network.text.induced.pairs):,} translations"
    log.info("%s: %.1f s, loss %.3f, %s", title, time.monotonic() - started, loss, found)
    return Progress(losses=[*before.losses, loss], links_by_round=links_by_round, profiles=to_array(vectors.half()))


def _spaces(graph: KnowledgeGraph, text: TextModel | None) -> Tensor:
    """Return a label for each graph. Graphs have the same one if known links or translations tie them together."""
    translated = list(to_array(text.word_graphs[text.given.pairs].unique(dim=0))) if text else []
    labels = connected_graphs(to_array(graph.entity_graphs), to_array(graph.entity_clusters), translated)
    if len(set(labels)) == len(labels) > 1:
        raise KgalignError("jeans has nothing to start from: give known entity links, or a --corpus and a --lexicon")
    return torch.from_numpy(labels)
