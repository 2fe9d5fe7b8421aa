"""From the matcher's entity links to the links of the relations, and to the embeddings of the merged graph."""

import numpy as np
from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.merged import carried_over, merged_graph
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.arrays import Sparse, symmetric_matrix
from kgalign.match.entities import Entities
from kgalign.match.features.meaning import Meaning
from kgalign.match.matcher import FittedMatcher
from kgalign.match.overlap import FactOverlap
from kgalign.match.relations import EntityInputs, RelationLinks, match_relations
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.papers.alignkgc.beliefs import hard_beliefs
from kgalign.papers.alignkgc.soft_overlap import soft_beliefs
from kgalign.training.joint.findings import Findings


def merge(
    graph: KnowledgeGraph,
    entities: Entities,
    synonyms: Duplicates,
    fitted: FittedMatcher,
    earlier: Embeddings | None,
    rng: np.random.Generator,
) -> Embeddings:
    """Return embeddings in which the entities, and the relations, that are probably the same share a vector.

    They go on from the `earlier` embeddings, if there are any.
    """
    relations = link_relations(entities, synonyms, fitted, earlier, None, rng)
    relation_clusters = relations.resolver.clusters(relations.links, entities.parameters.merge_threshold)
    _, relation_clusters = np.unique(relation_clusters[synonyms.representatives], return_inverse=True)
    merged = merged_graph(graph, fitted.merged_clusters, relation_clusters)
    if earlier is None:
        return Embeddings(merged, entities.settings)
    return carried_over(earlier, merged, graph.facts)


def link_relations(
    entities: Entities,
    synonyms: Duplicates,
    fitted: FittedMatcher,
    embeddings: Embeddings | None,
    soft_overlaps: Sparse | None,
    rng: np.random.Generator,
) -> RelationLinks:
    """Match the relations, by the entity links and by whichever of the other evidence there is so far."""
    stages = fitted.prepared.stages
    overlap = FactOverlap(stages.adjacency, stages.context(fitted.result.matches).links, entities.parameters.neighbours)
    units = embeddings.entity_units() if embeddings else None
    inputs = EntityInputs(overlap, fitted.merged_clusters, name_vectors(fitted), units, soft_overlaps)
    return match_relations(entities.graph, synonyms, inputs, entities.parameters, rng)


def soft_overlaps(graph: KnowledgeGraph, entities: Entities, embeddings: Embeddings) -> Sparse | None:
    """Return AlignKGC's soft overlap of the relations, shape (relations, relations), unless it is left out."""
    settings = entities.settings
    if "soft-overlap" in settings.without or not graph.fact_count:
        return None
    hard = hard_beliefs(entities.graph.overlaps, "equivalence", graph.device)
    units = embeddings.entity_units(settings.completion.soft_overlap_dimensions).to(graph.device)
    beliefs, _ = soft_beliefs(units, graph, hard, settings)
    x, y = to_array(beliefs.pairs).T
    return symmetric_matrix(x, y, to_array(beliefs.strengths), graph.relation_count)


def name_vectors(fitted: FittedMatcher) -> Tensor | None:
    """Return the text model's reduced vectors of the entities' names, if the matcher uses a text model."""
    meaning = fitted.prepared.evidence.find(Meaning)
    return meaning.reduced_vectors if meaning else None


def findings_of(fitted: FittedMatcher, embeddings: Embeddings) -> Findings:
    return Findings(
        entity_links=fitted.confidences,
        entity_clusters=to_array(embeddings.graph.entity_clusters),
        relation_clusters=to_array(embeddings.graph.relation_clusters),
        entity_vectors=embeddings.entity_vectors().cpu(),
        relation_vectors=embeddings.relation_vectors().cpu(),
        name_vectors=name_vectors(fitted),
    )
