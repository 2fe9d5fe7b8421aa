"""A run is a model: it scores its own candidates again, and matches entities that it never saw."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import SMALL_MODEL, training_graph
from registers import RandomValues, catalogues, read_graphs
from worlds import world

from benchmarks.withholding import withhold
from kgalign import KgalignError, Settings
from kgalign.data.dataset import NO_PAIRS, Dataset, no_rows, rows_by_id
from kgalign.data.vocabulary import TYPE
from kgalign.match.features.collection import evidence_kinds
from kgalign.match.saved import RunMatcher
from kgalign.store.run import load_run
from kgalign.training import methods

SETTINGS = Settings(text_model=SMALL_MODEL, dimensions=4, max_epochs=1, device="cpu", without=("reranker",))
SPELLING = SETTINGS.model_copy(update={"text_model": "ngrams"})
RESCORE = """
import sys
from pathlib import Path
import numpy as np
from kgalign.match.saved import RunMatcher
from kgalign.store.run import load_run
np.save(sys.argv[2], RunMatcher(load_run(Path(sys.argv[1]), with_matcher=True)).rescore())
assert "sentence_transformers" not in sys.modules
"""


def train_without_some(graph, folder, settings=SETTINGS):
    """Return the matcher of a run that never saw every tenth unlinked entity, and those entities."""
    is_withheld = ~graph.entities.duplicated("canon", keep=False).to_numpy() & (graph.entities.index % 10 == 0)
    rest, additions = withhold(graph, is_withheld)
    methods.train(rest, None, settings).save(folder / "run")
    return RunMatcher(load_run(folder / "run", with_matcher=True)), additions


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """Three graphs with names, values and facts: the world, a run's folder, its matcher and the withheld entities."""
    seen, folder = world(graphs=3, size=150, names=True, values=True), tmp_path_factory.mktemp("saved")
    return seen, folder / "run", *train_without_some(seen.graph, folder)


def f1_in_world(seen, found):
    claimed = found[found["confidence"] >= 0.5]
    right = seen.thing[claimed["id"].astype(int)] == seen.thing[claimed["other_id"].astype(int)]
    partners = np.bincount(seen.thing)[seen.thing[found["id"].unique().astype(int)]] - 1
    assert partners.sum() > 15
    return 2 * right.sum() / (len(claimed) + partners.sum())


def test_a_new_process_gives_the_candidates_the_scores_that_training_did(everything, tmp_path):
    _, run, matcher, _ = everything
    unused = {kind.__name__ for kind in evidence_kinds()} - set(matcher.saved.matcher.evidence)
    assert unused == {"Hierarchy", "PooledNames", "Wording"}, "test_terms.py scores these again"
    subprocess.run([sys.executable, "-c", RESCORE, run, tmp_path / "scores.npy"], check=True)
    trained = matcher.saved.matches.logits
    assert len(trained) > 500
    assert np.load(tmp_path / "scores.npy") == pytest.approx(trained, abs=1e-4)


def test_unseen_entities_are_linked_and_matching_learns_nothing(everything):
    seen, _, matcher, additions = everything
    before = {name: array.copy() for name, array in matcher.saved.to_arrays().items()}
    found = matcher.match(additions)
    assert f1_in_world(seen, found) > 0.95
    after = matcher.saved.to_arrays()
    assert all(np.array_equal(array, after[name]) for name, array in before.items())


def test_the_order_and_the_ids_of_unseen_entities_change_nothing(everything):
    _, _, matcher, additions = everything
    found = matcher.match(additions)
    last = len(additions.entities) - 1
    entities = additions.entities[::-1].reset_index(drop=True)
    turned = replace(
        additions,
        entities=entities.assign(id=entities["id"].mask(entities["id"].isin(found["id"]), "new" + entities["id"])),
        facts=additions.facts * [-1, 1, -1] + [last, 0, last],
        attributes=additions.attributes.assign(entity=last - additions.attributes["entity"]),
    )
    again = matcher.match(turned)
    again = again.assign(id=again["id"].str.removeprefix("new"), other_id=again["other_id"].str.removeprefix("new"))
    pd.testing.assert_frame_equal(again, found)


def test_unseen_entities_are_linked_by_their_facts_alone_and_may_bring_new_relations(tmp_path):
    seen = world(size=500, known=0.5, degree=6)
    matcher, additions = train_without_some(seen.graph, tmp_path)
    relations = pd.concat([additions.relations, additions.relations[:1].assign(id="new")], ignore_index=True)
    extra = additions.facts[additions.facts[:, 1] == 0] + [0, len(relations) - 1, 0]
    found = matcher.match(replace(additions, relations=relations, facts=np.r_[additions.facts, extra]))
    assert f1_in_world(seen, found) > 0.85


def test_unseen_entities_are_linked_by_values_that_lie_several_nodes_away(tmp_path):
    a, b, same, works = catalogues(tmp_path, size=80, shared=60)
    graph = training_graph(read_graphs(a, b))
    is_withheld = graph.entities["id"].isin(sorted(works)[::5]).to_numpy()
    rest, additions = withhold(graph, is_withheld)
    found = RunMatcher(methods.train(rest, None, SETTINGS)).match(additions).query("confidence >= 0.5")
    expected = {pair for pair in same if pair[0] in set(graph.entities["id"][is_withheld])}
    assert len(expected) > 8
    assert len(set(zip(found["id"], found["other_id"], strict=True)) ^ expected) <= 1


def test_a_text_model_that_gives_other_vectors_is_refused(everything):
    _, run, _, additions = everything
    stored = load_run(run, with_matcher=True)
    name = "/matcher/evidence/Meaning/vectors"
    changed = replace(stored, matcher=stored.matcher | {name: np.roll(stored.matcher[name], 1, axis=1)})
    with pytest.raises(KgalignError, match="has changed since this run was trained; train again"):
        RunMatcher(changed).match(additions)


@pytest.mark.parametrize(
    ("change", "message"), [({"graph": "other"}, "there is no graph 'other'"), ({"name": "Renamed"}, "exists already")]
)
def test_an_unknown_graph_or_a_changed_entity_is_refused(everything, change, message):
    _, _, matcher, additions = everything
    with pytest.raises(KgalignError, match=message):
        matcher.match(replace(additions, entities=additions.entities.assign(**change)))


def test_a_run_of_another_method_says_to_train_with_joint():
    run = methods.train(world(size=40).graph, None, Settings(method="union", dimensions=4, max_epochs=1))
    with pytest.raises(KgalignError, match="train again with the method joint"):
        RunMatcher(run)


def test_a_run_with_evidence_that_this_release_lacks_says_to_train_again(everything):
    _, run, matcher, _ = everything
    saved = matcher.saved
    other = saved.matcher.model_copy(update={"evidence": saved.matcher.evidence | {"Horoscopes": None}})
    changed = replace(load_run(run, with_matcher=True), matcher=saved.model_copy(update={"matcher": other}).to_arrays())
    with pytest.raises(KgalignError, match="the evidence Horoscopes, which this kgalign lacks; train again"):
        RunMatcher(changed).rescore()


def table(graph, rows):
    return pd.DataFrame([(graph, key, name) for key, name in rows], columns=["graph", "id", "name"], dtype="str")


def values(rows):
    return pd.DataFrame(rows, columns=["entity", "attribute", "value"]).astype({"entity": "int64"})


def only_entities(entities, attributes=()):
    return Dataset(entities, entities[:0], no_rows(3), values(attributes), NO_PAIRS, NO_PAIRS)


@pytest.fixture(scope="module")
def catalogue():
    """Two graphs of the same films and books. All are also of the type Thing, and the second lacks the last twenty."""
    names = [" ".join(words) for words in np.reshape(RandomValues(0).words(200), (100, 2))]
    rows = list(enumerate(names))
    entities = pd.concat([table("a", rows), table("b", rows[:80])], ignore_index=True)
    types = [(row, TYPE, kind) for row in entities.index for kind in ("Thing", ("Film", "Book")[row % 2])]
    run = methods.train(training_graph(only_entities(entities, types)), None, SPELLING)
    return run, names


def test_an_entity_without_the_usual_type_leaves_the_evidence_of_types_as_it_was(catalogue):
    run, names = catalogue
    namesakes = table("b", [(f"new{n}", names[n]) for n in range(80, 100)])
    types = [(row, TYPE, kind) for row in range(20) for kind in ("Thing", ("Book", "Film")[row % 2])]
    untyped = pd.concat([table(graph, [("untyped", "")]) for graph in "ab"])
    alone, beside = (
        RunMatcher(run).match(only_entities(entities, types)).groupby("id")["confidence"].max()[namesakes["id"]]
        for entities in (namesakes, pd.concat([namesakes, untyped], ignore_index=True))
    )
    assert beside.to_numpy() == pytest.approx(alone.to_numpy(), abs=0.05)


def test_a_link_that_was_rejected_since_the_training_leaves_its_partner_free(catalogue):
    run, names = catalogue
    pair = rows_by_id(run.entities, pd.DataFrame({"graph": ["a", "b"], "id": "0"}))
    rejecting = replace(run, tensors=run.tensors | {"rejected": pair[None]})
    copy = only_entities(table("b", [("copy", names[0])]), [(0, TYPE, "Thing"), (0, TYPE, "Film")])
    shared, free = (RunMatcher(own).match(copy).iloc[0] for own in (run, rejecting))
    assert free["other_id"] == "0"
    assert free["confidence"] > 0.9 > shared["confidence"]


def test_two_threads_give_the_scores_that_one_does(everything):
    _, _, matcher, _ = everything
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert matcher.rescore() == pytest.approx(matcher.saved.matches.logits, abs=1e-4)
    finally:
        torch.set_num_threads(threads)


def test_an_unrelated_entity_barely_moves_the_others(everything):
    _, _, matcher, additions = everything
    more = replace(additions, entities=pd.concat([additions.entities, table("g0", [("x", "")])], ignore_index=True))
    both = matcher.match(additions).merge(matcher.match(more), on=["graph", "id", "other_graph", "other_id"])
    assert both["confidence_y"].to_numpy() == pytest.approx(both["confidence_x"].to_numpy(), abs=0.01)


def test_the_names_of_blank_nodes_count_after_reloading_as_they_did_in_training():
    dataset = world(known=0, names=True, size=60, stated=1).dataset
    is_blank = dataset.entities.index % 2 == 0
    entities = dataset.entities.assign(
        id=dataset.entities["id"].mask(is_blank, "_:" + dataset.entities["id"]),
        name=dataset.entities["name"].where(is_blank, ""),
    )
    matcher = RunMatcher(methods.train(training_graph(replace(dataset, entities=entities)), None, SPELLING))
    assert "Values" in matcher.saved.matcher.evidence
    assert matcher.rescore() == pytest.approx(matcher.saved.matches.logits, abs=1e-4)


def test_an_existing_entity_may_be_listed_as_it_is_and_a_new_one_only_once(catalogue):
    run, names = catalogue
    listed = table("b", [("0", names[0]), ("new", names[80])])
    assert set(RunMatcher(run).match(only_entities(listed, [(0, TYPE, "Film")]))["id"]) == {"new"}
    with pytest.raises(KgalignError, match="b:0 exists already"):
        RunMatcher(run).match(only_entities(listed, [(0, TYPE, "Book")]))
    with pytest.raises(KgalignError, match="b:new is listed twice"):
        RunMatcher(run).match(only_entities(listed.take([1, 1]).reset_index(drop=True)))


def test_a_run_that_was_loaded_without_its_matcher_is_not_taken_for_one_that_has_none(everything):
    with pytest.raises(ValueError, match="with_matcher=True"):
        RunMatcher(load_run(everything[1]))
