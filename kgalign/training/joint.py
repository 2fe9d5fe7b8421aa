"""The joint method: match the entities, merge them, and learn to complete the merged graph."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.epochs import FINAL_EPOCHS, SLICE_MOST, Epochs
from kgalign.complete.holdout import FactHoldout
from kgalign.complete.merged import merged
from kgalign.compute.graph import Tensors, tensors
from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.arrays import Sparse, empty_matrix, symmetric_matrix
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.order import in_content_order
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.match import supervision
from kgalign.match.adjacency import Adjacency
from kgalign.match.attribution import MIN_EXPLAINED_PROBABILITY
from kgalign.match.entities import Entities
from kgalign.match.features.fields import Fields
from kgalign.match.features.meaning import Meaning
from kgalign.match.matcher import Fitted, Matcher
from kgalign.match.overlap import FactOverlap
from kgalign.match.relations import EntityInputs, RelationLinks, match_relations
from kgalign.match.saved import SavedMatching
from kgalign.papers.alignkgc import beliefs
from kgalign.papers.alignkgc.soft_overlap import soft_beliefs
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Manifest, Run
from kgalign.training.findings import Findings

SOFT_OVERLAP_DIMENSIONS = 128


def train(graph: TrainingGraph, settings: Settings, checkpoint: Checkpoint | None = None) -> Run:
    device, given = choose_device(settings.device), graph
    graph = in_content_order(graph if settings.text else graph.nameless())
    supervision.require_something_to_learn(graph, settings.text)
    entities = Entities(graph, Adjacency.of(graph), settings, device)
    log.info("Training joint %s names on %s", "with" if entities.has_names else "without", device)
    with repeatable(device):
        run = _train(entities, tensors(graph, device), checkpoint or Checkpoint())
    named_entities, named_relations = graph.named_as(given)
    return replace(run, entities=named_entities, relations=named_relations)


def _train(entities: Entities, known: Tensors, checkpoint: Checkpoint) -> Run:
    graph, settings = entities.graph, entities.settings
    rng = np.random.default_rng(settings.seed)

    # The matcher and ComplEx first learn without the held-out facts, so that the reranker can learn from those.
    holdout = FactHoldout.draw(graph.facts, rng)
    visible = entities.adjacency.with_facts(holdout.visible)
    fitted = Matcher.fit(entities, visible, checkpoint)
    embeddings = _merge(entities, fitted, known, None, rng)
    epochs = Epochs(torch.tensor(holdout.training[:SLICE_MOST]).to(known.facts), known.facts)
    while len(embeddings.graph.facts) and not epochs.are_enough(settings):
        epochs.run(embeddings, embeddings.graph.facts, validated=True)
    scorer, fact_figures = None, Figures()
    if "reranker" not in settings.without and len(holdout.training):
        log.info("Learning to rank facts")
        reranker = _findings(fitted, embeddings).reranker(visible, graph.entities["name"], None, settings)
        fact_figures = reranker.learn(holdout.training, holdout.validation, rng)
        scorer = reranker.judge

    if len(holdout.visible) < len(graph.facts):
        log.info("Putting back the held-out facts")
        fitted = fitted.matched_again(entities.adjacency)
    embeddings = _merge(entities, fitted, known, embeddings, rng)
    for _ in range(FINAL_EPOCHS):
        epochs.run(embeddings, embeddings.graph.facts)

    log.info("Comparing the relations")
    relations = _match_relations(entities, fitted, embeddings, _soft_overlaps(entities, known, embeddings), rng)
    findings = replace(_findings(fitted, embeddings), relation_links=relations.resolver.confidences(relations.links))

    validation = {"object": fact_figures, "entity": fitted.validation, "relation": relations.validation}
    validation = {task: dict(own) for task, own in validation.items() if own}
    figures = epochs.figures() | {
        "links_by_round": fitted.result.links_by_round,
        "reliability": {task: own.pop("bins") for task, own in validation.items()},
        "slice": validation,
        "reranker_features": scorer.features if scorer else [],
    }
    arrays = findings.to_tensors() | {"spaces": supervision.comparable_graphs(graph)}
    if scorer:
        arrays |= {"judge_linear": scorer.linear, "judge_inner": scorer.inner, "judge_outer": scorer.outer}
    evidence = _evidence_tables(fitted, relations) | {"rules": findings.rules(entities.adjacency, settings).table()}
    used = settings.model_copy(update={"text": entities.has_names})
    return Run(
        Manifest(source=graph.source, settings=used, figures=figures),
        graph.entities,
        graph.relations,
        graph.facts,
        arrays,
        evidence=evidence,
        attributes=graph.attributes,
        matcher=_saved_matching(fitted, relations).to_arrays(),
    )


def _merge(
    entities: Entities, fitted: Fitted, known: Tensors, earlier: Embeddings | None, rng: np.random.Generator
) -> Embeddings:
    """Return embeddings in which the entities, and the relations, that are probably the same share a vector."""
    relations = _match_relations(entities, fitted, earlier, None, rng)
    relation_clusters = relations.resolver.clusters(relations.links, entities.parameters.merge_threshold)
    facts = fitted.prepared.stages.adjacency.facts
    return merged(known, facts, fitted.merged_clusters, relation_clusters, entities.settings, earlier)


def _match_relations(
    entities: Entities,
    fitted: Fitted,
    embeddings: Embeddings | None,
    soft_overlaps: Sparse | None,
    rng: np.random.Generator,
) -> RelationLinks:
    stages = fitted.prepared.stages
    overlap = FactOverlap(stages.adjacency, stages.context(fitted.result.matches).links, entities.parameters.neighbours)
    units = embeddings.entity_units() if embeddings else None
    inputs = EntityInputs(overlap, fitted.merged_clusters, _name_vectors(fitted), units, soft_overlaps)
    return match_relations(entities.graph.relations, inputs, entities.parameters, rng)


def _soft_overlaps(entities: Entities, known: Tensors, embeddings: Embeddings) -> Sparse | None:
    if "soft-overlap" in entities.settings.without or not len(known.facts):
        return None
    hard = beliefs.stored(entities.graph.overlaps, "equivalence", entities.device)
    units = embeddings.entity_units(SOFT_OVERLAP_DIMENSIONS).to(entities.device)
    pairs, strengths = (part.cpu().numpy() for part in soft_beliefs(units, known, hard))
    return symmetric_matrix(pairs[:, 0], pairs[:, 1], strengths, len(entities.graph.relations))


def _name_vectors(fitted: Fitted) -> Tensor | None:
    meaning = fitted.prepared.evidence.find(Meaning)
    return meaning.reduced_vectors if meaning else None


def _findings(fitted: Fitted, embeddings: Embeddings) -> Findings:
    """Return all findings but the relation links."""
    relation_clusters: Rows = embeddings.graph.relation_class.cpu().numpy()
    return Findings(
        fitted.confidences,
        empty_matrix((len(relation_clusters), len(relation_clusters))),
        embeddings.graph.entity_class.cpu().numpy(),
        relation_clusters,
        embeddings.entity_vectors().cpu(),
        embeddings.relation_vectors().cpu(),
        _name_vectors(fitted),
    )


def _evidence_tables(fitted: Fitted, relations: RelationLinks) -> dict[str, pd.DataFrame]:
    tables = {"entity": fitted.result.attributions, "relation": relations.attributions}
    if fields := fitted.prepared.evidence.find(Fields):
        matches = fitted.result.matches
        explained = matches.where(matches.probabilities >= MIN_EXPLAINED_PROBABILITY)
        tables["values"] = fields.compared_values(explained.x, explained.y)
    return tables


def _saved_matching(fitted: Fitted, relations: RelationLinks) -> SavedMatching:
    return SavedMatching(
        matcher=fitted.matcher,
        matches=fitted.result.matches,
        links=fitted.result.context.links,
        direct_links=fitted.result.context.direct_links,
        relation_scorer=relations.scorer,
        relation_prior=relations.prior,
    )
