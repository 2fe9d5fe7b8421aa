"""The order of JEANS's steps: embed, induce links, and embed again until nothing more is found."""

import time
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import Tensors, tensors
from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.clusters import connected_graphs
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.order import in_content_order
from kgalign.data.progress import log, track
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.papers.comparison import compared
from kgalign.papers.jeans.induction import in_one_space, mutual_neighbours
from kgalign.papers.jeans.network import Network, known_links
from kgalign.papers.jeans.text import TextModel
from kgalign.papers.steps import Steps, carried_out
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Manifest, Run

FIRST_STEPS, STEPS = 60, 20  # before the first induction, and between two
MIN_GROWTH = 0.01  # of the induced links' strengths, in a round


def train(graph: TrainingGraph, texts: Corpus | None, settings: Settings, checkpoint: Checkpoint | None = None) -> Run:
    device, given = choose_device(settings.device), graph
    if texts is None and ("graph" in settings.without or not len(graph.facts)):
        raise KgalignError("with neither facts nor text, jeans has nothing to learn from")
    graph = in_content_order(graph if texts else graph.nameless())
    log.info("Training jeans %s text on %s", "with" if texts else "without", device)
    with repeatable(device):
        training = carried_out(partial(Training, graph, texts, settings, device))
        network, text = training.network, training.network.text
        log.info("Comparing the graphs")
        with torch.no_grad():
            vectors, relations = network.vectors(), network.relations.detach()
            stored = compared(network.graph, vectors, relations, training.aligned.half(), None, training.spaces)
    figures: Figures = {"losses": training.losses, "links_by_round": training.sizes[1:]}
    figures["mentions"] = texts.mentions if texts else {}
    manifest = Manifest(source=graph.source, settings=settings, figures=figures)
    return Run(manifest, *graph.named_as(given), graph.facts, stored, text.lexicon() if text else None)


def _spaces(known: Tensors, text: TextModel | None) -> Tensor:
    """(graphs,) labels. Graphs with one label are tied by known links or by translations."""
    translated = text.graphs[text.given.pairs].unique(dim=0).cpu().numpy() if text else np.empty((0, 2))
    labels = connected_graphs(known.entity_graph.cpu().numpy(), known.entity_class.cpu().numpy(), list(translated))
    if len(set(labels)) == len(labels) > 1:
        raise KgalignError("jeans has nothing to start from: give known entity links, or a --corpus and a --lexicon")
    return torch.from_numpy(labels)


class Training:
    def __init__(self, graph: TrainingGraph, texts: Corpus | None, settings: Settings, device: torch.device) -> None:
        known, generator, text = tensors(graph, device), torch.Generator(device).manual_seed(settings.seed), None
        if texts:
            ordered, names = texts.in_order(graph.entities["key"].to_numpy()), sorted(graph.entities["graph"].unique())
            text = TextModel(ordered, known.entity_graph, names, settings.dimensions, generator)
        self.spaces, self.network = _spaces(known, text), Network(known, text, settings, generator)
        self.aligned = torch.empty(0)  # the entities' vectors in one space
        self.losses, self.sizes, self.steps = list[float](), [0.0], Steps([self._round])

    def _round(self) -> None:
        network, losses, sizes = self.network, self.losses, self.sizes
        graphs, number = network.graph.entity_graph, len(losses) + 1
        start, steps = time.monotonic(), STEPS if losses else FIRST_STEPS
        losses.append(float(torch.stack([network.step() for _ in track(range(steps), f"Round {number}")]).mean()))
        if not np.isfinite(losses[-1]):
            raise KgalignError("training diverged; lower the learning_rate")
        with torch.no_grad():
            self.aligned = in_one_space(normalize(network.vectors()), graphs, network.links)
            if network.text:
                network.text.induce(self.spaces)
            if "self-learning" in network.settings.without:
                return
            network.link(mutual_neighbours(self.aligned, graphs, known_links(network.graph).pairs, self.spaces))
        sizes.append(round(float(network.found.strengths.sum()), 1))
        found = f"{len(network.found.pairs):,} links"
        found += f", {len(network.text.induced.pairs):,} translations" if network.text else ""
        log.info("Round %d: %.1f s, loss %.3f, %s", number, time.monotonic() - start, losses[-1], found)
        if sizes[-1] > (1 + MIN_GROWTH) * sizes[-2] and number < network.settings.max_epochs:
            self.steps.append(self._round)
