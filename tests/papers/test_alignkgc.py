from dataclasses import replace
from functools import cache

import helpers
import numpy as np
import pytest
from helpers import SMALL_MODEL, read, same_tensors, training_graph, twins, write_files
from worlds import train

from kgalign import KgalignError, Settings, Split
from kgalign.complete.epochs import has_levelled_off
from kgalign.data.dataset import rows_by_id
from kgalign.data.splits import hold_out
from kgalign.papers.alignkgc.variants import VARIANTS
from kgalign.results import evaluation
from kgalign.results.predictions import propose

SPLIT = Split(known_links=0.5, known_relation_links=0, split_facts=True)
QUICK = helpers.QUICK.model_copy(update={"method": "soft"})


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return hold_out(read(write_files(tmp_path_factory.mktemp("twins"), twins())), SPLIT)


@pytest.fixture(scope="module")
def run_of(dataset):
    @cache
    def run(method, text=False):
        return train(training_graph(dataset), Settings(method=method, text=text, text_model=SMALL_MODEL, dimensions=32))

    return run


def evaluate(run, dataset):
    entity_rows = rows_by_id(run.entities, dataset.entities)
    relation_rows = rows_by_id(run.relations, dataset.relations)
    return evaluation.evaluate(run, dataset.held_out.renumbered(entity_rows, relation_rows))


def test_facts_of_the_other_graph_are_found_only_as_far_as_the_graphs_are_aligned(dataset, run_of):
    """The facts are random, so nothing but the twin graph can tell a held-out one."""
    runs = run_of("mono"), run_of("soft"), run_of("soft", text=True)
    mono, soft, named = (evaluate(run, dataset)["object"]["mean"]["mrr"] for run in runs)
    assert mono < 10
    assert mono + 10 < soft < named - 5


@pytest.mark.parametrize("method", ["jaccard", "asymmetric", "soft"])
def test_overlaps_align_the_relations_and_names_the_entities(dataset, run_of, method):
    assert evaluate(run_of(method), dataset)["relation"]["rare"]["hits1"] == 100
    assert evaluate(run_of(method, text=True), dataset)["entity"]["all"]["hits1"] > 95


@pytest.mark.parametrize("method", ["jaccard", "asymmetric"])
def test_the_hard_methods_differ_from_union_by_the_stored_overlaps_alone(dataset, method):
    graph = training_graph(dataset)
    settings = QUICK.model_copy(update={"method": method})
    union = train(graph, QUICK.model_copy(update={"method": "union"}))
    assert same_tensors(train(replace(graph, overlaps=graph.overlaps[:0]), settings), union)
    assert not same_tensors(train(graph, settings), union)


@pytest.mark.parametrize(("method", "shared"), [("mono", False), ("union", True)])
def test_union_shares_a_vector_along_a_known_link_and_neither_uses_names(run_of, method, shared):
    run = run_of(method, text=True)
    assert len(np.unique(run.tensors["entity_vectors"], axis=0)) == 240 - 60 * shared
    assert not run.manifest.settings.text


def test_graphs_that_nothing_ties_together_get_no_links(dataset, run_of):
    unlinked = train(training_graph(replace(dataset, links=dataset.links[:0])), QUICK)
    for run in (run_of("mono"), unlinked):
        found = propose(run, 3)
        assert (len(found.entity_links), len(found.relation_links), len(found.facts)) == (0, 0, 6)


@pytest.mark.parametrize("method", VARIANTS)
def test_the_seed_decides_the_result(dataset, method):
    settings = (QUICK.model_copy(update={"method": method, "seed": seed}) for seed in (1, 1, 2))
    first, again, other = (train(training_graph(dataset), each) for each in settings)
    assert same_tensors(first, again)
    assert not same_tensors(first, other)


def test_no_text_means_that_names_play_no_part(dataset):
    nameless = replace(dataset, entities=dataset.entities.assign(name=""))
    assert same_tensors(train(training_graph(dataset), QUICK), train(training_graph(nameless), QUICK))


def test_training_stops_when_the_validation_mrr_levels_off(run_of):
    curve = run_of("soft").manifest.figures["validation_mrr"]
    assert len(curve) < Settings().max_epochs
    assert has_levelled_off(curve, Settings().patience, 0.2)
    assert not has_levelled_off([1, 2, 3, 4, 5, 5, 6], 2, 0.2)
    assert has_levelled_off([1, 2, 3, 4, 5, 5, 5.1], 2, 0.2)


def test_divergence_and_a_dataset_with_no_facts_are_errors(dataset):
    with pytest.raises(KgalignError, match="diverged"):
        train(training_graph(dataset), QUICK.model_copy(update={"learning_rate": 1e30}))
    with pytest.raises(KgalignError, match="no facts"):
        train(training_graph(replace(dataset, facts=dataset.facts[:0])), QUICK)


def test_a_nan_in_a_run_is_an_error(dataset, run_of):
    run = run_of("soft")
    spoiled = run.tensors | {"entity_vectors": np.full_like(run.tensors["entity_vectors"], np.nan)}
    with pytest.raises(KgalignError, match="not finite"):
        evaluate(replace(run, tensors=spoiled), dataset)
