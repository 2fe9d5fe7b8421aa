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

from benchmarks.withholding import updated, withhold
from kgalign import KgalignError, Settings
from kgalign.api.model import Model
from kgalign.data.changes import Changes
from kgalign.data.dataset import NO_PAIRS, Dataset, no_rows
from kgalign.data.vocabulary import TYPE
from kgalign.match.features.collection import evidence_kinds
from kgalign.match.saved import RunMatcher
from kgalign.results.predictions import propose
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
    """Return a saved run that never saw every tenth unlinked entity, and the update that adds those."""
    is_withheld = ~graph.entities.duplicated("canon", keep=False).to_numpy() & (graph.entities.index % 10 == 0)
    rest, changes = withhold(graph, is_withheld)
    methods.train(rest, None, settings).save(folder / "run")
    return load_run(folder / "run", with_matcher=True), changes


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """Three graphs with names, values and facts: the world, a run's folder, the run and the withheld entities."""
    seen, folder = world(graphs=3, size=150, names=True, values=True), tmp_path_factory.mktemp("saved")
    return seen, folder / "run", *train_without_some(seen.graph, folder)


def candidates(run, changes):
    """Return `id`, `other_id` and `confidence` of each candidate that an update gives its entities."""
    after = updated(run, changes)
    ends = after.entities["id"].to_numpy()[after.tensors["entity_links"]]
    table = pd.DataFrame(np.r_[ends, ends[:, ::-1]], columns=["id", "other_id"])
    table["confidence"] = np.tile(after.tensors["entity_confidences"], 2)
    return table[table["id"].isin(changes.entities["id"])].sort_values(["id", "other_id"], ignore_index=True)


def f1_in_world(seen, found):
    claimed = found[found["confidence"] >= 0.5]
    right = seen.thing[claimed["id"].astype(int)] == seen.thing[claimed["other_id"].astype(int)]
    partners = np.bincount(seen.thing)[seen.thing[found["id"].unique().astype(int)]] - 1
    assert partners.sum() > 15
    return 2 * right.sum() / (len(claimed) + partners.sum())


def test_a_new_process_gives_the_candidates_the_scores_that_training_did(everything, tmp_path):
    _, run, loaded, _ = everything
    matcher = RunMatcher(loaded)
    unused = {kind.__name__ for kind in evidence_kinds()} - set(matcher.saved.matcher.evidence)
    assert unused == {"Hierarchy", "Mentions", "PooledNames", "Wording"}, "other tests score these again"
    subprocess.run([sys.executable, "-c", RESCORE, run, tmp_path / "scores.npy"], check=True)
    trained = matcher.saved.matches.logits
    assert len(trained) > 500
    assert np.load(tmp_path / "scores.npy") == pytest.approx(trained, abs=1e-4)


def test_unseen_entities_are_linked_and_an_update_learns_nothing(everything):
    seen, _, run, changes = everything
    before = {name: array.copy() for name, array in (run.matcher | run.tensors).items()}
    assert f1_in_world(seen, candidates(run, changes)) > 0.95
    assert all(np.array_equal(array, (run.matcher | run.tensors)[name]) for name, array in before.items())
    learned = [name for name in run.matcher if name.startswith(("/matcher/scorer", "/matcher/evidence"))]
    after = updated(run, changes).matcher
    assert learned
    assert all(np.array_equal(run.matcher[name], after[name]) for name in learned)


def test_the_order_and_the_ids_of_unseen_entities_change_nothing(everything):
    _, _, run, changes = everything

    def renamed(ids):
        return ids.mask(ids.isin(changes.entities["id"]), "new" + ids)

    entities, facts = changes.entities[::-1].reset_index(drop=True), changes.added_facts[::-1]
    turned = Changes(
        entities.assign(id=renamed(entities["id"])),
        changes.attributes.assign(entity=len(entities) - 1 - changes.attributes["entity"]),
        added_facts=facts.assign(subject=renamed(facts["subject"]), object=renamed(facts["object"])),
    )
    again = candidates(run, turned).replace("^new", "", regex=True).sort_values(["id", "other_id"], ignore_index=True)
    pd.testing.assert_frame_equal(again, candidates(run, changes))


def test_unseen_entities_are_linked_by_their_facts_alone_and_may_bring_new_relations(tmp_path):
    seen = world(size=500, known=0.5, degree=6)
    run, changes = train_without_some(seen.graph, tmp_path)
    extra = changes.added_facts[:1].assign(relation="new")
    relations = pd.DataFrame({"graph": extra["graph"], "id": "new", "name": ""})
    changes = replace(changes, relations=relations, added_facts=pd.concat([changes.added_facts, extra]))
    assert f1_in_world(seen, candidates(run, changes)) > 0.85
    after = updated(run, changes)
    assert after.manifest.lineage.drift == ["g0 has relations that only a training can link: new."]
    assert len(propose(after, 5).facts) > 0


def test_unseen_entities_are_linked_by_values_that_lie_several_nodes_away(tmp_path):
    a, b, same, works = catalogues(tmp_path, size=80, shared=60)
    graph = training_graph(read_graphs(a, b))
    is_withheld = graph.entities["id"].isin(sorted(works)[::5]).to_numpy()
    rest, changes = withhold(graph, is_withheld)
    found = candidates(methods.train(rest, None, SETTINGS), changes).query("confidence >= 0.5")
    expected = {pair for pair in same if pair[0] in set(graph.entities["id"][is_withheld])}
    assert len(expected) > 8
    assert len(set(zip(found["id"], found["other_id"], strict=True)) ^ expected) <= 1


def test_a_record_with_only_a_name_is_found_among_graphs_of_facts(everything):
    seen, _, run, _ = everything
    asked = run.entities[run.entities["graph"] == "g0"][:30]
    best = Model(run).match(asked[["id", "name"]], "g0", top=1)
    assert best["match"].mean() > 0.8
    best = best[best["match"]]
    assert np.array_equal(seen.thing[best["id"].astype(int)], seen.thing[best["other_id"].astype(int)])


def test_a_text_model_that_gives_other_vectors_is_refused(everything):
    _, _, stored, changes = everything
    name = "/matcher/evidence/Meaning/vectors"
    changed = replace(stored, matcher=stored.matcher | {name: np.roll(stored.matcher[name], 1, axis=1)})
    with pytest.raises(KgalignError, match="has changed since this run was trained; train again"):
        updated(changed, changes)


def test_a_run_of_another_method_says_to_train_with_joint():
    run = methods.train(world(size=40).graph, None, Settings(method="union", dimensions=4, max_epochs=1))
    with pytest.raises(KgalignError, match="train again with the method joint"):
        RunMatcher(run)


def test_a_run_with_evidence_that_this_release_lacks_says_to_train_again(everything):
    _, _, run, _ = everything
    saved = RunMatcher(run).saved
    other = saved.matcher.model_copy(update={"evidence": saved.matcher.evidence | {"Horoscopes": None}})
    changed = replace(run, matcher=saved.model_copy(update={"matcher": other}).to_arrays())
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
        candidates(run, Changes(entities, values(types))).groupby("id")["confidence"].max()[namesakes["id"]]
        for entities in (namesakes, pd.concat([namesakes, untyped], ignore_index=True))
    )
    assert beside.to_numpy() == pytest.approx(alone.to_numpy(), abs=0.05)


def test_two_threads_give_the_scores_that_one_does(everything):
    matcher = RunMatcher(everything[2])
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert matcher.rescore() == pytest.approx(matcher.saved.matches.logits, abs=1e-4)
    finally:
        torch.set_num_threads(threads)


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


def test_a_run_that_was_loaded_without_its_matcher_is_not_taken_for_one_that_has_none(everything):
    with pytest.raises(ValueError, match="with_matcher=True"):
        RunMatcher(load_run(everything[1]))
