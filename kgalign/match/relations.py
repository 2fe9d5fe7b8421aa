"""Matching relations. They pass through the same stages as entities, with evidence of their own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor

from kgalign.data.arrays import Sparse
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.parameters.matching import MatchingParameters
from kgalign.data.results import Figures
from kgalign.match import relation_evidence
from kgalign.match.features.base import Evidence
from kgalign.match.holdout import LinkHoldout
from kgalign.match.overlap import FactOverlap
from kgalign.match.pairs import count_graphs
from kgalign.match.resolver import Resolver
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.prior import Prior
from kgalign.match.rounds import run_round
from kgalign.match.scorer import Scorer
from kgalign.match.scorer_training import Progress, ScorerTraining
from kgalign.match.stages import Stages


class EntityInputs(NamedTuple):
    """What is known of the entities, from which their relations are compared."""

    overlap: FactOverlap
    clusters: Rows
    name_vectors: Tensor | None = None
    embeddings: Tensor | None = None
    soft_overlaps: Sparse | None = None
    """AlignKGC's soft overlap of every two relations, under those embeddings."""


class RelationLinks(NamedTuple):
    resolver: Resolver
    links: Sparse
    """The probabilities of all candidates, with 1 for the known links."""
    scorer: Scorer
    prior: Prior
    attributions: pd.DataFrame
    validation: Figures


def match_relations(
    graph: TrainingGraph,
    synonyms: Duplicates,
    inputs: EntityInputs,
    parameters: MatchingParameters,
    rng: np.random.Generator,
) -> RelationLinks:
    """Train a scorer on any known links between the relations, and decide the representatives' other links."""
    relations = graph.relations
    adjacency = inputs.overlap.adjacency
    resolver = Resolver(
        adjacency.relation_graphs,
        relations["canon"].to_numpy(),
        rejected=np.sort(synonyms.representatives[graph.rejected_relations]),
        excluded=np.flatnonzero(~synonyms.is_representative),
        parameters=parameters.resolver,
    )
    holdout = LinkHoldout.draw(resolver.known, parameters.fitting, rng)
    evidence = _evidence(relations, inputs, parameters)
    stages = Stages(evidence, replace(resolver, known=holdout.visible), adjacency, parameters, skips_settled=False)

    # Relations are too few for pseudo-labels, of which the scorer would only grow too sure.
    training = ScorerTraining(stages, holdout, parameters.fitting.initial_relation_bias, may_use_pseudo_labels=False)
    progress = Progress.initial(stages.resolver, has_known_links=bool(stages.resolver.known_links.nnz))
    for _ in range(parameters.fitting.relation_rounds):
        progress = training.run_round(progress, stages.context(progress.matches), rng)
    assert progress.scorer

    stages = replace(stages, resolver=resolver)
    before = progress.matches.allowed_by(resolver)
    prior = progress.prior.recounted(resolver)
    matches, _, attributions = run_round(stages, progress.scorer, prior, progress.lookalikes, before, is_last=True)
    return RelationLinks(resolver, matches.links(resolver), progress.scorer, prior, attributions, progress.validation)


def _evidence(relations: pd.DataFrame, inputs: EntityInputs, parameters: MatchingParameters) -> list[Evidence]:
    adjacency = inputs.overlap.adjacency
    blocking = parameters.blocking
    evidence = [
        relation_evidence.SharedFacts(inputs.overlap, inputs.soft_overlaps, blocking),
        relation_evidence.SameAnswers(inputs.overlap, inputs.clusters),
        relation_evidence.SharedEnds(adjacency, inputs.clusters, blocking),
        relation_evidence.RelationNames(adjacency, relations["name"].tolist(), blocking),
        relation_evidence.Sizes(adjacency),
    ]
    if inputs.name_vectors is not None:
        evidence.append(relation_evidence.NamesOfEnds(adjacency, inputs.name_vectors, blocking))
    if inputs.embeddings is not None:
        evidence.append(relation_evidence.EmbeddingsOfEnds(adjacency, inputs.embeddings, blocking))
    if count_graphs(adjacency.relation_graphs) > 2:
        evidence.append(relation_evidence.RelationsOfThirdGraphs())
    return evidence
