"""The reranker's inputs, built from a joint run's findings alike in training and when the run is read."""

import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.candidate_features import CountFeatures, NameFeatures
from kgalign.complete.ranker import FactRanker
from kgalign.complete.rules import Rules
from kgalign.complete.shortlist import Shortlister
from kgalign.data.arrays import Sparse
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.overlap import FactOverlap
from kgalign.text.ngrams import spelling_vectors
from kgalign.training.joint.findings import Findings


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
