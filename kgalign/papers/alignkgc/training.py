"""The training of AlignKGC: ComplEx on all graphs, with losses that pull similar names and relations together."""

from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.embeddings import AlignmentLosses, Embeddings, Kind
from kgalign.complete.epochs import Epochs, EpochsState
from kgalign.complete.table import AlignmentLoss
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.clusters import connected_graphs
from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.papers.alignkgc import beliefs, names
from kgalign.papers.alignkgc.fine_tuning import tuned_vectors
from kgalign.papers.alignkgc.soft_overlap import soft_beliefs
from kgalign.papers.alignkgc.variants import VARIANTS
from kgalign.papers.comparison import Vectors, compare_graphs
from kgalign.papers.links import Links, LinksState
from kgalign.papers.profiles import entity_profiles
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Manifest, Run
from kgalign.store.state import State


class NameVectors(NamedTuple):
    """The text model's vectors of the names, or None where there are none to compare."""

    entities: Tensor | None
    relations: Tensor | None


class TrainingState(State):
    epochs: EpochsState
    beliefs: LinksState


def train(graph: KnowledgeGraph, tables: TrainingGraph, settings: Settings, checkpoint: Checkpoint) -> Run:
    """Train one of the VARIANTS on the graph. The `tables` give its names and Cypher's overlaps."""
    if not graph.fact_count:
        raise KgalignError(f"the dataset {tables.source.name!r} has no facts, and {settings.method} learns from facts")
    has_names = bool((tables.entities["name"] != "").any() or (tables.relations["name"] != "").any())
    log.info("Training %s %s names on %s", settings.method, "with" if has_names else "without", graph.device)

    name_vectors = _encode_names(graph, tables, settings, checkpoint)
    shared = _with_shared_vectors(graph, tables, settings)
    embeddings = Embeddings(shared, settings)
    alignment = Alignment(embeddings, name_vectors, tables.overlaps)
    figures = _fit(embeddings, alignment, checkpoint)

    entities = embeddings.entity_vectors()
    profiles = entity_profiles(entities, name_vectors.entities, graph.facts, shared.entity_clusters)
    vectors = Vectors(entities, embeddings.relation_vectors(), profiles, name_vectors.relations)
    tensors = compare_graphs(graph, vectors, _spaces(shared, name_vectors.entities), settings.alignkgc)
    manifest = Manifest(source=tables.source, settings=settings.model_copy(update={"text": has_names}), figures=figures)
    return Run(manifest, tables.entities, tables.relations, tables.facts, tensors)


class Alignment:
    """This gives each epoch its alignment losses, within which a belief is a constant."""

    def __init__(self, embeddings: Embeddings, name_vectors: NameVectors, overlaps: pd.DataFrame) -> None:
        graph = embeddings.graph
        self._embeddings = embeddings
        self._settings = embeddings.settings
        self._variant = VARIANTS[self._settings.method]
        self._hard_beliefs = beliefs.hard_beliefs(overlaps, self._variant.overlap or "jaccard", graph.device)
        self.beliefs = self._hard_beliefs
        """The present beliefs that two relations are the same."""

        weight = self._settings.name_weight
        self._name_losses: list[tuple[Kind, AlignmentLoss]] = []
        if name_vectors.entities is not None:
            loss = names.name_loss(name_vectors.entities, graph.entity_graphs, graph.entity_clusters, weight)
            self._name_losses.append(("entity", loss))
        if name_vectors.relations is not None:
            loss = names.name_loss(name_vectors.relations, graph.relation_graphs, graph.relation_clusters, weight)
            self._name_losses.append(("relation", loss))

    def losses_for(self, epoch: int) -> AlignmentLosses:
        """Return eq. 17, and eq. 5, 10 or 15, after computing the soft overlaps anew if they are due."""
        if self._variant.overlap is None:
            return self._name_losses
        if self._variant.uses_soft_overlap and epoch % self._settings.alignkgc.soft_overlap.interval == 0:
            vectors = self._embeddings.entity_vectors()
            self.beliefs, _ = soft_beliefs(vectors, self._embeddings.graph, self._hard_beliefs, self._settings)
        return [*self._name_losses, ("relation", self._relation_loss())]

    def _relation_loss(self) -> AlignmentLoss:
        """Return β · Σ belief · ‖r − r'‖₁ over the silver alignments (eq. 5, 10 and 15)."""
        graph = self._embeddings.graph
        if self._variant.overlap == "jaccard":
            silver = beliefs.above_threshold(self.beliefs, self._settings.alignkgc.jaccard_threshold)
        else:
            silver = beliefs.best_partners(self.beliefs, graph.relation_graphs)
        return AlignmentLoss(graph.relation_clusters[silver.pairs], self._settings.relation_weight * silver.strengths)


def _fit(embeddings: Embeddings, alignment: Alignment, checkpoint: Checkpoint) -> Figures:
    """Train the embeddings without some facts until they converge, and then on all. Return the epochs' figures."""
    graph = embeddings.graph
    holdout = embeddings.settings.completion.holdout
    hidden_count = min(holdout.max_stopping_facts, int(holdout.share * graph.fact_count))
    edges = embeddings.permutation(graph.fact_count)
    whole = graph.with_edges(edges)
    visible = graph.with_edges(edges[hidden_count:])
    epochs = Epochs(graph.with_edges(edges[:hidden_count]), graph, embeddings.settings)

    def state() -> TrainingState:
        return TrainingState(epochs=epochs.state(embeddings), beliefs=alignment.beliefs.state())

    if saved := checkpoint.load("epochs", TrainingState):
        epochs.restore(saved.epochs, embeddings)
        alignment.beliefs = Links.from_state(saved.beliefs, graph.device)
        del saved  # It is as large as the embeddings.
    while not epochs.have_converged():
        epochs.run_validated(embeddings, visible, alignment.losses_for(epochs.next_number))
        checkpoint.save("epochs", state)
    while not epochs.are_finished():
        epochs.run_final(embeddings, whole, alignment.losses_for(epochs.next_number))
        checkpoint.save("epochs", state)
    return epochs.figures()


def _encode_names(
    graph: KnowledgeGraph, tables: TrainingGraph, settings: Settings, checkpoint: Checkpoint
) -> NameVectors:
    entity_names = tables.entities["name"]
    entities = None
    if settings.fine_tune:
        tuned = tuned_vectors(tables.entities, settings, graph.device, checkpoint)
        entities = names.centred(tuned, entity_names, graph.entity_graphs, settings.centring_prior)
    elif (entity_names != "").any():
        entities = names.name_vectors(entity_names, graph.entity_graphs, settings)

    relation_names = tables.relations["name"]
    relations = None
    if tables.relations["graph"][relation_names != ""].nunique() > 1:
        relations = names.name_vectors(names.as_words(relation_names), graph.relation_graphs, settings)
    return NameVectors(entities, relations)


def _with_shared_vectors(graph: KnowledgeGraph, tables: TrainingGraph, settings: Settings) -> KnowledgeGraph:
    """Return the graph with the clusters whose members get one vector."""
    if not VARIANTS[settings.method].shares_vectors:
        return graph.with_clusters(torch.arange(graph.entity_count), torch.arange(graph.relation_count))
    clusters = names.clusters_with_equal_names(tables.entities, tables.rejected)
    return graph.with_clusters(torch.tensor(clusters), graph.relation_clusters)


def _spaces(shared: KnowledgeGraph, name_vectors: Tensor | None) -> Tensor:
    """Return a label for each graph. Graphs have the same one if shared vectors or names tie them together."""
    graphs = shared.entity_graphs
    groups = [] if name_vectors is None else [to_array(graphs[name_vectors.any(1)].unique())]
    return torch.from_numpy(connected_graphs(to_array(graphs), to_array(shared.entity_clusters), groups))
