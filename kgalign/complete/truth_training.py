"""The cases from which a fact's probability is learned: the open queries of a graph that lacks some hidden facts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from kgalign.complete.open_queries import OpenQueries, best_rule_support
from kgalign.complete.queries import both_queries, queries_of, query_roles
from kgalign.complete.reranker_training import Folds
from kgalign.complete.shortlist import Shortlister
from kgalign.complete.truth import CEILING, CERTAIN, Cases, Relations, Truth
from kgalign.complete.truth_features import INITIAL_WEIGHTS, truth_features
from kgalign.data.arrays import Reals, group_ranks, pair_codes, rows_in, same_cluster_matrix
from kgalign.data.dataset import Rows, empty_table

EDGE = ["entity", "role", "answer"]
FEATURES = [*INITIAL_WEIGHTS, CEILING, CERTAIN]
POOL_FACTOR = 20  # The rules choose from this many times as many queries as are wanted.


class _Sample(NamedTuple):
    entities: Rows
    roles: Rows
    weights: Reals


def fit_truth(shortlister: Shortlister, folds: Folds, hidden: Rows, rng: np.random.Generator) -> Truth:
    """Learn from the `hidden` facts (n, 3), which the shortlister's embeddings, rules and counts have never seen."""
    parameters = shortlister.parameters
    facts = shortlister.rules.adjacency
    asked, answers = both_queries(torch.from_numpy(hidden))
    edges = np.column_stack([asked[:, 0], query_roles(asked), answers])
    sample = _sample_of_queries(shortlister, pair_codes(edges[:, 0], edges[:, 1]), rng)
    weights = pd.Series(sample.weights, pair_codes(sample.entities, sample.roles))

    queries = queries_of(sample.entities, sample.roles)
    tables = [empty_table(dict.fromkeys(EDGE, "int64") | dict.fromkeys(FEATURES, "float64"))]
    for is_own, candidates in shortlister.embeddings.by_graph(queries):
        for shortlist in shortlister.shortlists(queries[is_own], candidates):
            logits = folds.unbiased_logits(shortlist)
            own = shortlist.queries[shortlist.rows]
            ends = {"entity": own[:, 0], "role": query_roles(own), "answer": candidates[shortlist.columns]}
            table = pd.DataFrame(truth_features(shortlister, shortlist, logits) | ends)
            tables.append(table[group_ranks(shortlist.rows, logits) < parameters.truth.candidates])
    table = pd.concat(tables)
    listed = table[EDGE].to_numpy()
    cases = Cases(
        features={name: table[name].to_numpy() for name in FEATURES},
        relations=listed[:, 1] // 2,
        is_hidden=rows_in(listed, edges),
        # Each fact is asked from both of its ends.
        weights=weights[pair_codes(listed[:, 0], listed[:, 1])].to_numpy() / 2,
    )
    hidden_share = len(hidden) / (len(hidden) + len(facts.facts))
    functionality = shortlister.counts.functionality.reshape(-1, 2).max(axis=1)
    relations = Relations(facts.relation_graphs, functionality < parameters.truth.min_functionality)
    return Truth.fit(cases, INITIAL_WEIGHTS, relations, hidden_share, parameters.truth)


def _sample_of_queries(shortlister: Shortlister, answered: Rows, rng: np.random.Generator) -> _Sample:
    """Draw open queries: those with these codes and those that rules find promising more often than the others."""
    parameters = shortlister.parameters
    assert shortlister.paths is not None
    facts, paths = shortlister.rules.adjacency, shortlister.paths.rules
    entity_links = same_cluster_matrix(paths.graph.nodes)
    relation_links = same_cluster_matrix(paths.graph.roles[::2])
    open_queries = OpenQueries(facts, entity_links, relation_links, parameters.proposals)
    entities, roles = open_queries.of(np.arange(facts.entity_count))
    wanted = parameters.truth.max_queries
    has_answer = np.isin(pair_codes(entities, roles), answered)

    probabilities = np.where(has_answer, 1, min(1, POOL_FACTOR * wanted / max(len(entities), 1)))
    drawn = rng.random(len(probabilities)) < probabilities
    entities, roles, has_answer, probabilities = entities[drawn], roles[drawn], has_answer[drawn], probabilities[drawn]

    interest = np.zeros(len(entities))
    for graph in np.unique(facts.graphs[entities]):
        is_own = facts.graphs[entities] == graph
        interest[is_own] = best_rule_support(
            entities[is_own], roles[is_own], shortlister.rules, paths, parameters.proposals
        )
    interest = interest.clip(max=1) + interest.clip(max=1).sum() / max(len(interest), 1) + 1e-6
    further = np.where(has_answer, min(1, wanted / max(has_answer.sum(), 1)), wanted * interest / interest.sum())
    drawn = rng.random(len(further)) < further
    return _Sample(entities[drawn], roles[drawn], 1 / (probabilities * further.clip(max=1))[drawn])
