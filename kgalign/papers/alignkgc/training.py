"""AlignKGC's methods. They share the training loop, and differ in what they merge and in their loss terms."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.epochs import FINAL_EPOCHS, SLICE_MOST, SLICE_SHARE, Epochs, Terms
from kgalign.complete.table import Pull
from kgalign.compute.graph import Tensors, column, tensors
from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.clusters import connected_graphs
from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.order import in_content_order
from kgalign.data.progress import log
from kgalign.data.settings import Method, Settings
from kgalign.papers.alignkgc import beliefs, names
from kgalign.papers.alignkgc.fine_tuning import tuned_vectors
from kgalign.papers.alignkgc.soft_overlap import soft_beliefs
from kgalign.papers.alignment import entity_profiles
from kgalign.papers.comparison import compared
from kgalign.papers.steps import Steps, carried_out
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Manifest, Run

SOFT_EVERY = 3  # epochs between two computations of the soft overlaps


@dataclass(frozen=True)
class Recipe:
    merges: bool = True  # one vector for each class under the known links
    measure: str | None = None  # which of Cypher's overlaps pulls relations together
    soft: bool = False  # whether the soft overlap takes over from it
    names: bool = False


RECIPES: dict[Method, Recipe] = {
    "mono": Recipe(merges=False),
    "union": Recipe(),
    "jaccard": Recipe(measure="jaccard", names=True),
    "asymmetric": Recipe(measure="equivalence", names=True),
    "soft": Recipe(measure="equivalence", soft=True, names=True),
}


def train(graph: TrainingGraph, settings: Settings, checkpoint: Checkpoint | None = None) -> Run:
    recipe, device = RECIPES[settings.method], choose_device(settings.device)
    if not len(graph.facts):
        raise KgalignError(f"the dataset {graph.source.name!r} has no facts, and {settings.method} learns from facts")
    given, graph = graph, in_content_order(graph if settings.text and recipe.names else graph.nameless())
    text = bool((graph.entities["name"] != "").any() or (graph.relations["name"] != "").any())
    log.info("Training %s %s names on %s", settings.method, "with" if text else "without", device)
    with repeatable(device):
        training = carried_out(partial(Training, graph, settings, device))
        stored, figures = training.compared(), training.epochs.figures()
    manifest = Manifest(source=graph.source, settings=settings.model_copy(update={"text": text}), figures=figures)
    return Run(manifest, *graph.named_as(given), graph.facts, stored)


class Training:
    def __init__(self, graph: TrainingGraph, settings: Settings, device: torch.device) -> None:
        self.recipe, self.known = RECIPES[settings.method], tensors(graph, device)
        self.entity_names, self.relation_names = _name_vectors(graph, self.known, settings)
        shared = _shared_vectors(self.known, graph, self.recipe, self.entity_names is not None)
        self.embeddings = embeddings = Embeddings(shared, settings, torch.Generator(device).manual_seed(settings.seed))
        self.by_name = []
        for table, vectors, graphs, classes in (
            (embeddings.entities, self.entity_names, shared.entity_graph, shared.entity_class),
            (embeddings.relations, self.relation_names, shared.relation_graph, shared.relation_class),
        ):
            if vectors is not None:
                pairs, cosines = names.name_pull(vectors, graphs, classes)
                self.by_name.append((table, Pull(pairs, settings.name_weight * cosines)))
        self.hard = self.beliefs = beliefs.stored(graph.overlaps, self.recipe.measure or "jaccard", device)
        self.facts = shared.facts[embeddings.shuffled(len(shared.facts))]
        self.epochs = Epochs(self.facts[: min(SLICE_MOST, int(SLICE_SHARE * len(self.facts)))], self.facts)
        self.steps = Steps([self._towards_level, *[self._on_all_facts] * FINAL_EPOCHS])

    def _towards_level(self) -> None:
        self.epochs.run(self.embeddings, self.facts[len(self.epochs.validation) :], self._terms(), validated=True)
        if not self.epochs.are_enough(self.embeddings.settings):
            self.steps.appendleft(self._towards_level)

    def _on_all_facts(self) -> None:
        self.epochs.run(self.embeddings, self.facts, self._terms())

    def _terms(self) -> Terms:
        """The next epoch's alignment losses: eq. 17, and eq. 5, 10 or 15. A belief is a constant within it."""
        embeddings, shared = self.embeddings, self.embeddings.graph
        if self.recipe.measure is None:
            return self.by_name
        if self.recipe.soft and (len(self.epochs.losses) + 1) % SOFT_EVERY == 0:
            self.beliefs = soft_beliefs(embeddings.entity_vectors(), shared, self.hard)
        if self.recipe.measure == "jaccard":
            silver = beliefs.above_threshold(self.beliefs)
        else:
            silver = beliefs.best_partners(self.beliefs, shared.relation_graph)
        weights = embeddings.settings.relation_weight * silver.strengths
        return [*self.by_name, (embeddings.relations, Pull(shared.relation_class[silver.pairs], weights))]

    def compared(self) -> dict[str, np.ndarray]:
        log.info("Comparing the graphs")
        entities, relations, shared = (
            self.embeddings.entity_vectors(),
            self.embeddings.relation_vectors(),
            self.embeddings.graph,
        )
        profiles = entity_profiles(entities, self.entity_names, self.known.facts, shared.entity_class)
        return compared(
            self.known, entities, relations, profiles, self.relation_names, _bridged(shared, self.entity_names)
        )


def _name_vectors(graph: TrainingGraph, known: Tensors, settings: Settings) -> tuple[Tensor | None, Tensor | None]:
    """Of the entities and of the relations, where they have names."""
    entities = relations = None
    if settings.fine_tune:
        tuned = tuned_vectors(graph.entities, settings, known.facts.device)
        entities = names.centred(tuned, graph.entities["name"], known.entity_graph)
    elif (graph.entities["name"] != "").any():
        entities = names.name_vectors(graph.entities["name"], known.entity_graph, settings.text_model)
    if graph.relations["graph"][graph.relations["name"] != ""].nunique() > 1:
        relations = names.name_vectors(
            names.as_words(graph.relations["name"]), known.relation_graph, settings.text_model
        )
    return entities, relations


def _shared_vectors(known: Tensors, graph: TrainingGraph, recipe: Recipe, text: bool) -> Tensors:
    """`known`, with the classes whose members get one vector."""
    if not recipe.merges:
        entities, relations = (torch.arange(len(rows)).to(rows) for rows in (known.entity_class, known.relation_class))
        return replace(known, entity_class=entities, relation_class=relations)
    if text:
        merged = names.merge_equal_names(graph.entities, graph.rejected)
        return replace(known, entity_class=column(merged, "canon").to(known.facts))
    return known


def _bridged(shared: Tensors, name_vectors: Tensor | None) -> Tensor:
    """(graphs,) labels. Graphs with one label are tied by shared vectors or by names; others are spaces apart."""
    graphs = shared.entity_graph
    named = [] if name_vectors is None else [graphs[name_vectors.any(1)].unique().cpu().numpy()]
    return torch.from_numpy(connected_graphs(graphs.cpu().numpy(), shared.entity_class.cpu().numpy(), named))
