"""The steps of a joint training, in their order."""

import numpy as np

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.epochs import Epochs, EpochsState
from kgalign.complete.holdout import FactHoldout
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import TrainingGraph
from kgalign.data.progress import log
from kgalign.data.settings import Settings
from kgalign.match import supervision
from kgalign.match.adjacency import Adjacency
from kgalign.match.duplicates.finding import find_duplicates
from kgalign.match.duplicates.graphs import collapsed
from kgalign.match.duplicates.shared_partners import with_shared_partners
from kgalign.match.entities import Entities
from kgalign.match.matcher import Matcher
from kgalign.match.name_columns import find_name_columns, with_name_columns
from kgalign.match.synonyms.search import find_synonyms
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Run
from kgalign.training.column_rules import warn_of_disjoint_columns
from kgalign.training.joint.merging import findings_of, link_relations, merge, soft_overlaps
from kgalign.training.joint.outcome import Outcome
from kgalign.training.joint.reranking import fit_reranker


def train(
    graph: KnowledgeGraph, tables: TrainingGraph, corpus: Corpus | None, settings: Settings, checkpoint: Checkpoint
) -> Run:
    """Train on the graph and any corpus. The `tables` give its names, its values and Cypher's overlaps."""
    supervision.require_something_to_learn(tables, settings.text)
    name_columns = find_name_columns(tables, settings.matching.names)
    given = Entities(with_name_columns(tables, name_columns), _adjacency(graph), settings, graph.device, corpus=corpus)
    log.info("Training joint %s names on %s", "with" if given.has_names else "without", graph.device)
    warn_of_disjoint_columns(given.constraints, given.graphs)

    # From here on, one representative stands for each cluster of duplicates.
    found = find_duplicates(given)
    synonyms = find_synonyms(given, found.duplicates.representatives)
    entities = collapsed(given, found.duplicates.representatives)
    if entities is not given:
        graph = KnowledgeGraph.of(entities.graph, graph.device)
    values = entities.graph.attributes
    entities = supervision.for_matching(entities)
    rng = np.random.default_rng(settings.seed)

    # The matcher and ComplEx first learn without the held-out facts, so that the reranker can learn from those.
    holdout = FactHoldout.draw(graph, settings.completion.holdout, rng)
    fitted = Matcher.fit(entities, _adjacency(holdout.visible), checkpoint)
    embeddings = merge(holdout.visible, entities, synonyms.duplicates, fitted, None, rng)
    epochs = Epochs(holdout.stopping, graph, settings)
    _train_until_converged(embeddings, epochs, checkpoint)
    reranker, reranker_figures = fit_reranker(holdout, entities, values, fitted, embeddings, rng)
    checkpoint.check()

    if holdout.visible.fact_count < graph.fact_count:
        log.info("Putting back the facts of the holdout")
        fitted = fitted.refitted(entities.adjacency)
    embeddings = merge(graph, entities, synonyms.duplicates, fitted, embeddings, rng)
    _train_final_epochs(embeddings, epochs, checkpoint)

    log.info("Comparing the relations")
    overlaps = soft_overlaps(graph, entities, embeddings)
    relations = link_relations(entities, synonyms.duplicates, fitted, embeddings, overlaps, rng)
    fitted, found = with_shared_partners(fitted, found)
    findings = findings_of(fitted, embeddings)
    outcome = Outcome(
        given, name_columns, found, synonyms, fitted, relations, findings, epochs.figures(), reranker, reranker_figures
    )
    return outcome.to_run(tables)


def _adjacency(graph: KnowledgeGraph) -> Adjacency:
    """Index the graph's edges for the matcher."""
    return Adjacency(to_array(graph.facts), to_array(graph.entity_graphs), to_array(graph.relation_graphs))


def _train_until_converged(embeddings: Embeddings, epochs: Epochs, checkpoint: Checkpoint) -> None:
    _resume("epochs", embeddings, epochs, checkpoint)
    while embeddings.graph.fact_count and not epochs.have_converged():
        epochs.run_validated(embeddings, embeddings.graph)
        checkpoint.save("epochs", lambda: epochs.state(embeddings))


def _train_final_epochs(embeddings: Embeddings, epochs: Epochs, checkpoint: Checkpoint) -> None:
    _resume("final-epochs", embeddings, epochs, checkpoint)
    while embeddings.graph.fact_count and not epochs.are_finished():
        epochs.run_final(embeddings, embeddings.graph)
        checkpoint.save("final-epochs", lambda: epochs.state(embeddings))


def _resume(stage: str, embeddings: Embeddings, epochs: Epochs, checkpoint: Checkpoint) -> None:
    if saved := checkpoint.load(stage, EpochsState):
        epochs.restore(saved, embeddings)
