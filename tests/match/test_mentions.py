"""The method joint with a corpus."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import same_tensors
from worlds import told, train, world, write_texts

from benchmarks.withholding import updated
from kgalign import Settings
from kgalign.api.model import Model
from kgalign.data.changes import NAMED, Changes
from kgalign.io.corpora.loading import read_texts
from kgalign.match.saved import RunMatcher
from kgalign.store.run import load_run

SETTINGS = Settings(text_model="ngrams", dimensions=4, max_epochs=1, device="cpu", without=("reranker",))


def joint(made, files, **changes):
    graph = made.graph
    corpus = read_texts(files, graph.entities, "utf-8") if files else None
    return train(graph, SETTINGS.model_copy(update=changes), corpus)


def found(made, run):
    """Return the share of the entities with no known link whose best candidate is right."""
    return made.tops(run)["right"].mean()


def saved(run, folder):
    run.save(folder / "run")
    return load_run(folder / "run", with_matcher=True)


@pytest.fixture(scope="module")
def all_told(tmp_path_factory):
    """A world whose facts are all in the corpora, and its run. The corpora are deleted."""
    folder = tmp_path_factory.mktemp("told")
    made, files = told(world(150, held=1, stated=0.9), folder, {"g0": 1, "g1": 1})
    run = saved(joint(made, files), folder)
    for path in files.corpora.values():
        path.unlink()
    return made, run


def test_entities_that_are_mentioned_with_linked_ones_are_linked(all_told):
    made, run = all_told
    assert found(made, run) > 0.85
    assert run.manifest.figures["learned"]["evidence"]["text"] > 1


def test_a_saved_run_scores_as_its_training_did_without_the_corpus(all_told):
    matcher = RunMatcher(all_told[1])
    assert matcher.rescore() == pytest.approx(matcher.saved.matches.logits, abs=1e-4)


def test_an_entity_that_an_update_changes_keeps_its_mentions_and_a_new_one_has_none(all_told):
    made, run = all_told
    changed = run.entities[~run.entities.duplicated("canon", keep=False)].query("graph == 'g0'")[:20]
    entities = pd.concat([changed[list(NAMED)], pd.DataFrame({"graph": ["g0"], "id": "new"})]).assign(name="renamed")
    after = updated(run, Changes(entities=entities.reset_index(drop=True)))
    ends = after.entities["id"].to_numpy()[after.tensors["entity_links"][after.tensors["entity_confidences"] > 0.5]]
    assert "new" not in ends
    things = made.thing[ends[np.isin(ends, changed["id"]).any(1)].astype(int)]
    assert (things[:, 0] == things[:, 1]).sum() >= 16


def test_one_graphs_sentences_meet_the_others_facts(tmp_path):
    made, files = told(world(150, held=1, stated=0.9), tmp_path, {"g0": 1})
    assert found(made, joint(made, files)) > 0.85


@pytest.mark.parametrize("has_lexicon", [True, False])
def test_the_words_around_mentions_are_compared_by_a_lexicon_or_else_by_their_spelling(tmp_path, has_lexicon):
    made = world(60, names=True, held=1, degree=0)
    files = write_texts(made, tmp_path, uses=10)
    if not has_lexicon:
        files = replace(files, lexicons={})
        files.corpora["g1"].write_text(files.corpora["g1"].read_text().replace("g1w", "g0w"))
    assert found(made, joint(made, files, text=False)) > 0.85


def test_a_record_that_is_looked_up_does_not_borrow_the_mentions_of_its_id(tmp_path):
    made = world(60, names=True, held=1, degree=0)
    run = saved(joint(made, write_texts(made, tmp_path, uses=10)), tmp_path)
    asked = run.entities.query("graph == 'g0'")[["id", "name"]][:10]
    own, strange = (Model(run).match(records, "g0") for records in (asked, asked.assign(id="x" + asked["id"])))
    assert (own["other_graph"] == "g1").sum() >= 10
    assert own["confidence"].tolist() == pytest.approx(strange["confidence"].tolist())


def test_the_order_of_the_sentences_changes_nothing(tmp_path):
    made, files = told(world(40, held=1), tmp_path, {"g0": 0.5, "g1": 0.5})
    first = joint(made, files)
    for path in files.corpora.values():
        path.write_text("\n".join(reversed(path.read_text().splitlines())))
    assert same_tensors(first, joint(made, files))
