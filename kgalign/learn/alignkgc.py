"""AlignKGC's methods. They share the training loop, and differ in what they merge and in their loss terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from kgalign.core.classes import tied_graphs
from kgalign.core.dataset import TrainingGraph
from kgalign.core.errors import KgalignError
from kgalign.core.order import in_content_order
from kgalign.core.progress import log
from kgalign.core.run import Manifest, Run
from kgalign.core.settings import Method, Settings
from kgalign.learn import beliefs, names
from kgalign.learn.alignment import entity_profiles
from kgalign.learn.comparison import compared
from kgalign.learn.embeddings import Embeddings
from kgalign.learn.graph import Tensors, column, tensors
from kgalign.learn.hardware import choose_device, repeatable
from kgalign.learn.loop import Terms, fit
from kgalign.learn.soft import soft_beliefs
from kgalign.learn.table import Pull
from kgalign.learn.tuning import tuned_vectors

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


def train(graph: TrainingGraph, settings: Settings) -> Run:
    recipe, device = RECIPES[settings.method], choose_device(settings.device)
    if not len(graph.facts):
        raise KgalignError(f"the dataset {graph.source.name!r} has no facts, and {settings.method} learns from facts")
    given, graph = graph, in_content_order(graph if settings.text and recipe.names else graph.nameless())
    text = bool((graph.entities["name"] != "").any() or (graph.relations["name"] != "").any())
    log.info("Training %s %s names on %s", settings.method, "with" if text else "without", device)
    with repeatable(device):
        known = tensors(graph, device)
        entity_names, relation_names = _name_vectors(graph, known, settings)
        shared = _shared_vectors(known, graph, recipe, entity_names is not None)
        embeddings = Embeddings(shared, settings, torch.Generator(device).manual_seed(settings.seed))
        by_name = []
        for table, vectors, graphs, classes in (
            (embeddings.entities, entity_names, shared.entity_graph, shared.entity_class),
            (embeddings.relations, relation_names, shared.relation_graph, shared.relation_class),
        ):
            if vectors is not None:
                pairs, cosines = names.name_pull(vectors, graphs, classes)
                by_name.append((table, Pull(pairs, settings.name_weight * cosines)))
        by_overlap = _relation_terms(embeddings, graph, recipe)
        figures = fit(embeddings, lambda epoch: [*by_name, *by_overlap(epoch)])
        log.info("Comparing the graphs")
        entities, relations = embeddings.entity_vectors(), embeddings.relation_vectors()
        profiles = entity_profiles(entities, entity_names, known.facts, shared.entity_class)
        stored = compared(known, entities, relations, profiles, relation_names, _bridged(shared, entity_names))
    manifest = Manifest(source=graph.source, settings=settings.model_copy(update={"text": text}), figures=figures)
    return Run(manifest, *graph.named_as(given), graph.facts, stored)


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


def _relation_terms(embeddings: Embeddings, graph: TrainingGraph, recipe: Recipe) -> Callable[[int], Terms]:
    """The relation alignment loss of each epoch: eq. 5, 10 or 15. A belief is a constant within it."""
    if recipe.measure is None:
        return lambda epoch: []
    shared = embeddings.graph
    hard = current = beliefs.stored(graph.overlaps, recipe.measure, shared.facts.device)

    def terms(epoch: int) -> Terms:
        nonlocal current
        if recipe.soft and epoch % SOFT_EVERY == 0:
            current = soft_beliefs(embeddings.entity_vectors(), shared, hard)
        if recipe.measure == "jaccard":
            silver = beliefs.above_threshold(current)
        else:
            silver = beliefs.best_partners(current, shared.relation_graph)
        weights = embeddings.settings.relation_weight * silver.strengths
        return [(embeddings.relations, Pull(shared.relation_class[silver.pairs], weights))]

    return terms


def _bridged(shared: Tensors, name_vectors: Tensor | None) -> Tensor:
    """(graphs,) labels. Graphs with one label are tied by shared vectors or by names; others are spaces apart."""
    graphs = shared.entity_graph
    named = [] if name_vectors is None else [graphs[name_vectors.any(1)].unique().cpu().numpy()]
    return torch.from_numpy(tied_graphs(graphs.cpu().numpy(), shared.entity_class.cpu().numpy(), named))
