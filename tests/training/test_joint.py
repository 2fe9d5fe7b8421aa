from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import SMALL_MODEL, same_tensors, training_graph
from worlds import train, world

from kgalign import KgalignError, Settings
from kgalign.data.arrays import rows_in
from kgalign.data.clusters import connected_clusters, extended_clusters
from kgalign.data.dataset import HeldOut, rows_by_id
from kgalign.data.metrics import calibration_error
from kgalign.data.settings import JointPart
from kgalign.results.answers import answer
from kgalign.results.evaluation import evaluate
from kgalign.results.links import predicted_links
from kgalign.results.predictions import propose
from kgalign.results.rankers import Rankers

SETTINGS = Settings(text_model=SMALL_MODEL, dimensions=16, max_epochs=6, device="cpu")


def relation_rows(seen, run):
    return rows_by_id(seen.dataset.relations, run.relations)


def f1(tops):
    claimed = tops[tops["confidence"] >= 0.5]
    return 2 * claimed["right"].sum() / (len(claimed) + tops["matched"].sum())


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"known": 0, "names": True},
        {"known": 0, "values": True},
        {"known": 0, "values": True, "stated": 0},
        {"known": 0, "names": True, "size": 60},
        {"known": 0.05, "names": True, "size": 60, "graphs": 10},
    ],
    ids=str,
)
def test_matches_are_found_and_the_others_stay_alone(kind):
    seen = world(**kind)
    tops = seen.tops(train(seen.graph, SETTINGS))
    assert f1(tops) > (0.9 if kind else 0.75)
    assert (tops["confidence"][~tops["matched"]] < 0.5).mean() > 0.8


def test_link_confidences_are_true_where_the_evidence_is_thin():
    seen = world(size=4000, degree=2)
    tops = seen.tops(train(seen.graph, SETTINGS))
    doubtful = tops[tops["confidence"].between(0.2, 0.8)]
    assert len(doubtful) > 100
    assert doubtful["right"].mean() == pytest.approx(doubtful["confidence"].mean(), abs=0.12)
    assert calibration_error(tops["confidence"], tops["right"], np.ones(len(tops))) < 4


def test_written_facts_are_true_as_often_as_they_claim_and_relations_find_their_twins():
    seen = world(size=1000)
    run = train(seen.graph, SETTINGS)
    found = propose(run, 10**6)
    facts = found.facts
    things = seen.things(run)
    relations = relation_rows(seen, run)
    claimed = np.column_stack([things[facts["start"]], relations[facts["relation"]] % 6, things[facts["end"]]])
    assert len(facts) > 300
    assert rows_in(claimed, seen.facts).mean() > facts["confidence"].mean() - 0.03
    twins = relations[found.relation_links[["start", "end"]].to_numpy()]
    assert sorted(twins.tolist()) == [[n, n + 6] for n in range(6)]


def test_facts_that_another_graph_states_need_not_fill_the_limit():
    seen = world(known=1)
    run = train(seen.graph, SETTINGS)
    things = seen.things(run)
    kinds = relation_rows(seen, run) % 6
    stated = {(things[s], kinds[r], things[o]) for s, r, o in run.facts}
    found = (propose(run, 20, 0, new).facts[["start", "relation", "end"]].to_numpy() for new in (False, True))
    usual, new = ([(things[s], kinds[r], things[o]) in stated for s, r, o in facts] for facts in found)
    assert (len(usual), len(new)) == (40, 40)
    assert sum(usual) > 30
    assert not any(new)


def reviewed(seen, count):
    """Return the graph after accepting `count` true links that are not known."""
    graph = seen.graph
    rows = pd.Series(range(len(seen.thing))).groupby(seen.thing).agg(list)
    canon = graph.entities["canon"].to_numpy()
    pairs = np.array([pair for pair in rows if len(pair) == 2])
    accepted = canon[pairs[canon[pairs[:, 0]] != canon[pairs[:, 1]]][:count]]
    return replace(
        graph, entities=graph.entities.assign(ingested=canon, canon=connected_clusters(len(canon), accepted)[canon])
    )


def test_decisions_leave_the_validation_as_it_was_and_count_after_it():
    seen = world(size=1000, degree=2)
    before, after = (train(graph, SETTINGS) for graph in (seen.graph, reviewed(seen, 100)))
    rounds = [run.manifest.figures["links_by_round"] for run in (before, after)]
    assert before.manifest.figures["slice"]["entity"] == after.manifest.figures["slice"]["entity"]
    assert rounds[0][:4] == rounds[1][:4]
    assert rounds[0][-1] > rounds[1][-1]


@pytest.mark.parametrize("known", [0, 0.01])
def test_accepted_links_are_the_start_where_there_is_hardly_another(known):
    seen = world(known=known)
    assert f1(seen.tops(train(reviewed(seen, 60), SETTINGS))) > 0.7


def test_unrelated_graphs_get_next_to_no_links():
    one, other = (world(graphs=1, names=True, size=500, seed=seed).dataset for seed in (1, 2))
    both = replace(
        one,
        entities=pd.concat([one.entities, other.entities.assign(graph="h")], ignore_index=True),
        relations=pd.concat([one.relations, other.relations.assign(graph="h")], ignore_index=True),
        facts=np.r_[one.facts, other.facts + np.array([400, 6, 400])],
    )
    found = propose(train(training_graph(both), SETTINGS), 0)
    assert len(found.entity_links) <= 4
    assert found.relation_links.empty


def test_written_links_never_make_two_entities_of_one_graph_the_same():
    seen = world(graphs=4, degree=2)
    run = train(seen.graph, SETTINGS)
    for threshold in (0.01, 0.5, 0.9):
        links = propose(run, 0, threshold).entity_links[["start", "end"]].to_numpy()
        assert len(links) > 50
        merged = run.entities.assign(canon=extended_clusters(run.entities["canon"].to_numpy(), links))
        assert not merged.duplicated(["graph", "canon"]).any()


def test_an_entity_with_no_facts_and_no_name_still_gets_a_whole_ranking():
    seen = world(degree=1)
    run = train(seen.graph, SETTINGS)
    rankers = Rankers(run)
    alone = np.flatnonzero(~np.isin(run.entities["canon"], run.entities["canon"].to_numpy()[run.facts[:, ::2]]))
    row = next(row for row in alone if (run.entities["canon"] == run.entities["canon"][row]).sum() == 1)
    other = "g1" if run.entities["graph"][row] == "g0" else "g0"
    ((_, scores),) = rankers.links("entity").scores(torch.tensor([row]), rankers.members("entity", other))
    assert scores.isfinite().all()
    assert rankers.links("entity").confidences(scores).sum() == 0


@pytest.mark.parametrize(("names", "text", "message"), [(False, True, "names or attribute"), (True, False, "no-text")])
def test_with_nothing_to_start_from_it_says_so(names, text, message):
    with pytest.raises(KgalignError, match=f"nothing to start from.*{message}"):
        train(world(known=0, names=names).graph, SETTINGS.model_copy(update={"text": text}))


def test_the_seed_decides_the_result_and_every_part_has_an_effect():
    graph = world(graphs=3, size=50, names=True).graph
    first = train(graph, SETTINGS)
    assert same_tensors(first, train(graph, SETTINGS))
    for change in [{"seed": 1}, *({"without": (part,)} for part in get_args(JointPart))]:
        assert not same_tensors(first, train(graph, SETTINGS.model_copy(update=change))), change


def test_entities_known_only_by_their_values_owe_nothing_to_their_ids():
    dataset = world(known=0, values=True, stated=0, size=100).dataset
    renamed = replace(dataset, entities=dataset.entities.assign(id="x" + dataset.entities["id"]))
    assert same_tensors(*(train(training_graph(each), SETTINGS) for each in (dataset, renamed)))


def test_queries_for_links_build_no_reranker(monkeypatch):
    run = train(world(size=40).graph, SETTINGS)
    monkeypatch.setattr("kgalign.results.rankers.make_shortlister", lambda *_: pytest.fail("a reranker was built"))
    link = predicted_links(run)["entity"][["start", "end"]].to_numpy()[:1]
    own, other = run.entities.take(link[0]).itertuples()
    query = {"task": "entity", "graph": own.graph, "id": own.id, "argument": other.graph, "row": own.Index}
    assert run.manifest.figures["reranker_features"]
    assert answer(run, pd.DataFrame([query]), 1)["candidate"].tolist() == [other.id]
    assert evaluate(run, HeldOut(links=link))["entity"]["all"]["hits1"] == 100


def test_no_text_means_that_names_play_no_part():
    named = world(names=True, size=100).dataset
    nameless = replace(named, entities=named.entities.assign(name=""))
    run = train(training_graph(named), SETTINGS.model_copy(update={"text": False}))
    assert same_tensors(run, train(training_graph(nameless), SETTINGS))
    assert sorted(run.entities["name"]) == sorted(named.entities["name"])
