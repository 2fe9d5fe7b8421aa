"""The reranker's inputs, built from a joint run's findings alike in training and when the run is read."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.candidate_features import CountFeatures, NameFeatures
from kgalign.complete.embeddings import Embeddings
from kgalign.complete.holdout import FactHoldout
from kgalign.complete.ranker import FactRanker
from kgalign.complete.reranker import Reranker
from kgalign.complete.rules import Rules
from kgalign.complete.shortlist import Shortlister
from kgalign.data.arrays import Sparse
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.matcher import FittedMatcher
from kgalign.match.overlap import FactOverlap
from kgalign.match.scorer import Scorer
from kgalign.text.ngrams import spelling_vectors
from kgalign.training.joint.findings import Findings
from kgalign.training.joint.merging import findings_of


def mine_rules(facts: Adjacency, entity_links: Sparse, settings: Settings) -> Rules:
    """Count the rules that hold among these facts, under links with these confidences."""
    links = entity_links.multiply(entity_links > settings.matching.min_link_evidence)
    return Rules(FactOverlap(facts, links, settings.matching.neighbours), settings.completion.rules)


def make_shortlister(
    findings: Findings, facts: Adjacency, names: pd.Series | None, settings: Settings, graphs: Tensor | None = None
) -> Shortlister:
    """Return what lists the reranker's candidates. With no `names`, it has no feature of their spelling.

    `graphs` (entities,) may take the place of those of the `facts`, with NO_GRAPH for an entity that is no candidate.
    """
    if graphs is None:
        graphs = torch.from_numpy(facts.graphs)
    spelling = None
    if names is not None and (names != "").any():
        spelling = spelling_vectors(names.tolist())
    return Shortlister(
        embeddings=FactRanker(findings.entity_vectors, findings.relation_vectors, graphs),
        rules=mine_rules(facts, findings.entity_links, settings),
        counts=CountFeatures(facts, findings.entity_clusters, findings.relation_clusters),
        names=NameFeatures(facts, spelling, findings.name_vectors),
        parameters=settings.completion.reranker,
    )


def fit_reranker(
    holdout: FactHoldout, entities: Entities, fitted: FittedMatcher, embeddings: Embeddings, rng: np.random.Generator
) -> tuple[Scorer | None, Figures]:
    """Return the reranker's scorer and its figures, unless it is left out or has no facts to learn from."""
    settings = entities.settings
    if "reranker" in settings.without or not holdout.training.fact_count:
        return None, {}
    log.info("Learning to rank facts")
    visible = fitted.prepared.stages.adjacency
    shortlister = make_shortlister(findings_of(fitted, embeddings), visible, entities.graph.entities["name"], settings)
    reranker = Reranker.fit(shortlister, holdout.training.facts.cpu(), settings.completion, rng)
    return reranker.scorer, reranker.evaluate(holdout.validation.facts.cpu())
