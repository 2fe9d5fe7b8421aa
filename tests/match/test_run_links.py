"""The links that follow from a run's duplicates, checked against slow and obvious versions."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_runs import GRAPHS, ROWS, SEEDS, SIZE, links_and_clusters, random_run, run_of

from kgalign.data.clusters import connected_clusters, first_members
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import evaluate_decisions, pair_table
from kgalign.reviews.link_table import link_rows
from kgalign.reviews.reviewed_run import apply_decisions
from kgalign.reviews.splitting import split_rejections


@given(SEEDS)
def test_each_member_has_a_link_into_every_graph_with_the_confidence_of_its_surest_path(seed):
    run = random_run(np.random.default_rng(seed))
    run_links = RunLinks.of(run, "entity")
    scored = run_links.scored.toarray()
    paths = np.where(scored >= 0.5, scored, 0) + np.eye(SIZE)
    for middle in ROWS:
        paths = np.maximum(paths, np.outer(paths[:, middle], paths[middle]))
    expected = np.where(scored >= 0.5, scored, paths.clip(0.5))

    links, clusters = links_and_clusters(run)
    assert np.array_equal(clusters[:, None] == clusters, paths > 0)
    assert links.confidences == pytest.approx(expected[links.x, links.y], abs=1e-5)
    is_linked = links.matrix(SIZE).toarray() > 0
    confidences = run_links.confidences(ROWS).toarray()
    for x, y in combinations(ROWS, 2):
        if clusters[x] == clusters[y]:
            assert confidences[x, y] == pytest.approx(expected[x, y], abs=1e-5)
            assert is_linked[x, GRAPHS[y] == GRAPHS].any()
            assert is_linked[y, GRAPHS[x] == GRAPHS].any()
        else:
            assert confidences[x, y] < 0.5

    sure, sure_clusters = links_and_clusters(run, 0.8)
    assert (sure.confidences >= 0.8).all()
    assert np.array_equal(sure_clusters, connected_clusters(SIZE, np.argwhere(scored >= 0.8)))


@settings(max_examples=25)
@given(SEEDS)
def test_no_chain_through_duplicates_defies_a_decision_at_any_threshold(seed):
    rng = np.random.default_rng(seed)
    run = random_run(rng)
    x, y = rng.permutation(list(combinations(ROWS, 2)))[:6].T
    table = pair_table(run.entities, x, y).assign(decision=rng.choice(["accept", "reject", "reject"], len(x)))
    decided = evaluate_decisions(table.assign(duplicates=rng.random(len(x)) < 0.5), run.entities)
    reviewed = apply_decisions(run, decided)
    for threshold, decision in product((0, 0.5, 0.8), ("accept", "reject")):
        _, clusters = links_and_clusters(reviewed, threshold)
        own = decided.active(decision)
        assert ((clusters[own["x"]] == clusters[own["y"]]) == (decision == "accept")).all()
    _, clusters = links_and_clusters(reviewed)
    representatives = RunLinks.of(reviewed, "entity").representatives
    assert np.array_equal(first_members(clusters, GRAPHS), first_members(representatives))


@settings(max_examples=25)
@given(SEEDS, st.sampled_from(ROWS))
def test_a_split_takes_out_one_entity_and_leaves_the_other_clusters_as_they_were(seed, row):
    run = random_run(np.random.default_rng(seed))
    links, before = links_and_clusters(run)
    rejections = split_rejections(run.entities, links, pd.Series([row])).reset_index(drop=True)
    _, after = links_and_clusters(apply_decisions(run, evaluate_decisions(rejections, run.entities)))
    before[row] = SIZE
    assert np.array_equal(first_members(after), first_members(before))


def test_a_large_cluster_costs_few_links_whether_predicted_or_known():
    half = 2000
    graphs = np.arange(2 * half) // half
    later = np.flatnonzero(np.arange(2 * half) % half)
    chains = ScoredPairs(later - 1, later, np.full(len(later), 0.99))
    run = run_of(graphs, chains, ScoredPairs(np.array([0]), np.array([half]), np.array([0.9])))
    links, clusters = links_and_clusters(run)
    assert (len(links.x), len(set(clusters))) == (2 * len(later) + 1, 1)

    none = pd.DataFrame({"start": later[:0], "end": later[:0], "confidence": 0.0, "score": 0.0, "evidence": ""})
    assert len(link_rows(run.entities.assign(canon=0), none)) == len(links.x)
