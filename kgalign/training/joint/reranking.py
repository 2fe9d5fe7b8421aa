"""The reranker's inputs, built from a joint run's findings alike in training and when the run is read."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.candidate_features import CountFeatures, NameFeatures
from kgalign.complete.embeddings import Embeddings
from kgalign.complete.folding import folded_in
from kgalign.complete.holdout import FactHoldout
from kgalign.complete.path_features import PathEvidence
from kgalign.complete.path_graph import PathGraph, cells_of
from kgalign.complete.path_mining import mine_path_rules
from kgalign.complete.path_rules import PathRules
from kgalign.complete.queries import KnownAnswers
from kgalign.complete.ranker import FactRanker
from kgalign.complete.reranker_training import evaluate_scorer, fit_scorers
from kgalign.complete.rules import Rules
from kgalign.complete.shortlist import Shortlister
from kgalign.complete.truth_training import fit_truth
from kgalign.compute.tensors import to_array
from kgalign.data.arrays import Sparse
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.matcher import FittedMatcher
from kgalign.match.overlap import FactOverlap
from kgalign.text.ngrams import spelling_vectors
from kgalign.training.joint.fact_model import FactModel
from kgalign.training.joint.findings import Findings
from kgalign.training.joint.merging import findings_of


def mine_rules(facts: Adjacency, entity_links: Sparse, settings: Settings) -> Rules:
    """Count the rules that hold among these facts, under links with these confidences."""
    links = entity_links.multiply(entity_links > settings.matching.min_link_evidence)
    return Rules(FactOverlap(facts, links, settings.matching.neighbours), settings.completion.rules)


def make_shortlister(
    findings: Findings,
    facts: Adjacency,
    names: pd.Series | None,
    paths: PathRules | None,
    settings: Settings,
    graphs: Tensor | None = None,
    excluded: KnownAnswers | None = None,
) -> Shortlister:
    """Return what lists the reranker's candidates. With no `names`, it has no feature of their spelling.

    `graphs` (entities,) may take the place of those of the `facts`, with NO_GRAPH for an entity that is no candidate.
    The `excluded` answers are never listed, and by default they are the `facts`.
    """
    if graphs is None:
        graphs = torch.from_numpy(facts.graphs)
    spelling = None if names is None else spelling_vectors(names.tolist())
    vectors = folded_in(findings.entity_vectors, findings.relation_vectors, facts)
    return Shortlister(
        embeddings=FactRanker(vectors, findings.relation_vectors, graphs),
        excluded=excluded or KnownAnswers(torch.tensor(facts.facts)),
        rules=mine_rules(facts, findings.entity_links, settings),
        counts=CountFeatures(facts, findings.entity_clusters, findings.relation_clusters),
        names=NameFeatures(facts, spelling, findings.name_vectors),
        paths=PathEvidence(paths, settings.completion) if paths else None,
        parameters=settings.completion,
    )


def fit_reranker(
    holdout: FactHoldout,
    entities: Entities,
    attributes: pd.DataFrame,
    fitted: FittedMatcher,
    embeddings: Embeddings,
    rng: np.random.Generator,
) -> tuple[FactModel | None, Figures]:
    """Return the model of facts and its figures, unless the reranker is left out or has nothing to learn from.

    The `attributes` are given apart, since the matcher's `entities` lack those of a lone graph.
    """
    settings = entities.settings
    if "reranker" in settings.without or not holdout.training.fact_count:
        return None, {}
    log.info("Learning to rank facts")
    visible = fitted.prepared.stages.adjacency
    findings = findings_of(fitted, embeddings)
    names = entities.graph.entities["name"]
    parameters = settings.completion

    cells = cells_of(attributes, names)
    graph = PathGraph(visible.facts, findings.entity_clusters, findings.relation_clusters, cells)
    paths = PathRules(graph, mine_path_rules(graph, parameters.paths, rng), parameters.paths)
    shortlister = make_shortlister(findings, visible, names if (names != "").any() else None, paths, settings)
    folds = fit_scorers(shortlister, holdout.training.facts.cpu(), rng)
    hidden = to_array(torch.cat([holdout.training.facts, holdout.validation.facts]))
    model = FactModel(folds.mean(), fit_truth(shortlister, folds, hidden, rng), paths.table, graph.columns)
    return model, evaluate_scorer(shortlister, model.scorer, holdout.validation.facts.cpu())
