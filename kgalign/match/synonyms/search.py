"""The steps from a graph's relations to its clusters of synonyms."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from kgalign.data.arrays import NO_ROWS, Reals
from kgalign.data.dataset import Rows
from kgalign.data.parameters.synonyms import SynonymParameters, SynonymWeights
from kgalign.match.entities import Entities
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.synonyms.candidates import NAMES_LABEL, Candidates, compare_relations
from kgalign.match.synonyms.clustering import cluster_synonyms

RATE_UPDATES = 10  # The estimate of a graph's rate of synonyms takes this many steps of expectation-maximisation.
NO_CANDIDATES = pd.DataFrame({"x": NO_ROWS, "y": NO_ROWS, "probability": np.empty(0), "is_opposed": np.empty(0, bool)})


class Synonyms(NamedTuple):
    duplicates: Duplicates
    """The clusters of relations. One with a known partner, or else with most facts, represents each."""
    attributions: pd.DataFrame
    """The columns `x`, `y`, and for each label the log-odds that it gives a pair over the average non-match."""


def find_synonyms(entities: Entities, entity_clusters: Rows) -> Synonyms:
    """Find the relations that mean the same inside each graph.

    `entity_clusters` labels each entity's cluster, with a number from 0.
    """
    relations = entities.graph.relations
    parameters = entities.parameters.synonyms
    graphs = entities.adjacency.relation_graphs
    scored = [NO_CANDIDATES]
    attributions = [NO_CANDIDATES[["x", "y"]]]
    for graph in np.flatnonzero(~np.isin(entities.graph_names, entities.settings.unique)):
        rows = np.flatnonzero(graphs == graph)
        if len(rows) < 2:
            continue
        candidates = compare_relations(entities, entity_clusters, rows)
        evidence = _weigh(candidates, parameters.weights)
        own_clusters = entity_clusters[entities.graphs == graph]
        duplicate_share = 1 - len(np.unique(own_clusters)) / len(own_clusters)
        probabilities = _probabilities(evidence, relations["name"].take(rows), duplicate_share, parameters)
        pairs = pd.DataFrame({"x": candidates.x, "y": candidates.y})
        scored.append(pairs.assign(probability=probabilities, is_opposed=candidates.is_opposed))
        attributions.append(_over_average_non_match(evidence, probabilities).join(pairs))

    sizes = np.bincount(entities.graph.facts[:, 1], minlength=len(relations))
    duplicates = cluster_synonyms(
        pd.concat(scored), graphs, relations["canon"].to_numpy(), sizes, parameters.best_pair_share
    )
    kept = pd.DataFrame({"x": duplicates.x, "y": duplicates.y})
    return Synonyms(duplicates, kept.merge(pd.concat(attributions)))


def _weigh(candidates: Candidates, weights: SynonymWeights) -> pd.DataFrame:
    """Return the log-odds that each label of evidence adds, with a row for each candidate."""
    weight_of = weights.model_dump()
    columns = {
        label: sum(weight_of[name] * column for name, column in features.items())
        for label, features in candidates.features.items()
    }
    return pd.DataFrame(columns, dtype=np.float64)


def _probabilities(
    evidence: pd.DataFrame, names: pd.Series, duplicate_share: float, parameters: SynonymParameters
) -> Reals:
    """Return each candidate's probability, under an estimate of how many synonyms a relation of this graph has.

    The estimate counts only pairs with similar names. Otherwise a dense graph, where most relations overlap, would
    convince itself that it is full of synonyms.
    """
    log_odds = evidence.sum(axis=1).to_numpy() + parameters.bias - parameters.rivalry * np.log(len(names))
    has_similar_names = evidence[NAMES_LABEL].to_numpy() > parameters.min_name_evidence
    assumed_rate = parameters.assumed_rate + parameters.rate_per_duplicate_share * duplicate_share
    counted_relations = (names != "").sum() + parameters.assumed_relations
    rate = assumed_rate
    for _ in range(RATE_UPDATES):
        expected_pairs = expit(log_odds[has_similar_names] + np.log(rate)).sum()
        rate = (2 * expected_pairs + parameters.assumed_relations * assumed_rate) / counted_relations
    ceilings = np.where(has_similar_names, 1, parameters.max_unnamed_probability)
    return np.asarray(np.minimum(expit(log_odds + np.log(rate)), ceilings))


def _over_average_non_match(evidence: pd.DataFrame, probabilities: Reals) -> pd.DataFrame:
    # The average includes one pair with no evidence at all, so that it exists where every candidate is a match.
    weights = 1 - probabilities
    baseline = weights @ evidence / (weights.sum() + 1)
    return (evidence - baseline).round(2).astype(np.float32)
