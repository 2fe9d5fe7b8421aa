"""An update links what has changed with the saved model, and leaves the other links as they are."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import training_graph
from records import SETTINGS, RandomRecords, changes_of, confidences, dataset_of, links, matches, train_on

from benchmarks.withholding import updated
from kgalign.api.model import Model
from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import rows_by_id
from kgalign.data.rules.rule import Column, Rule
from kgalign.match.saved import SavedMatching
from kgalign.results.links import predicted_links
from kgalign.reviews.decisions import evaluate_decisions, pair_table
from kgalign.store.run import load_run
from kgalign.training import methods
from kgalign.training.updating import updated_run
from kgalign.training.updating.continuing import starting_from, without_chance_changes

MADE = RandomRecords(seed=3)
PEOPLE = MADE.people("p", 160)
THEIRS = MADE.copies(PEOPLE[:140])
STRANGERS = MADE.people("s", 60)


def clusters(run):
    """Return the clusters of several entities, as sets of ids."""
    pairs = predicted_links(run)["entity"][["start", "end"]].to_numpy()
    labels = extended_clusters(run.entities["canon"].to_numpy(), pairs)
    return {frozenset(ids) for _, ids in run.entities["id"].groupby(labels) if len(ids) > 1}


def again(records, suffix):
    return [record | {"id": record["id"] + suffix} for record in MADE.copies(records)]


DUPLICATED = PEOPLE + again(PEOPLE[:60], "+") + again(PEOPLE[:60], "++")


@pytest.fixture(scope="module")
def two():
    return train_on(dataset_of(a=PEOPLE, b=THEIRS[:110]))


@pytest.fixture(scope="module")
def one():
    return train_on(dataset_of(a=DUPLICATED))


def test_new_rows_find_their_partners_and_every_other_confidence_stays(two):
    after = updated(two, changes_of(b=THEIRS[110:]))
    assert links(after) == matches(THEIRS)
    before, now = confidences(two), confidences(after)
    assert all(now[pair] == before[pair] for pair in links(two))
    assert after.manifest.lineage.trained == after.manifest.lineage.previous == two.manifest.id


def test_an_excerpt_scores_a_row_as_the_training_on_all_did(two):
    """A row that is deleted and comes back has only its candidates around it."""
    back = updated(updated(two, changes_of([("b", record["id"]) for record in THEIRS[:20]])), changes_of(b=THEIRS[:20]))

    def log_odds(run):
        found = SavedMatching.of(run).matches
        ids = run.entities["id"].to_numpy()
        by_pair = dict(zip(zip(ids[found.x], ids[found.y], strict=True), found.logits, strict=True))
        return [by_pair[pair] for pair in sorted(matches(THEIRS[:20]))]

    assert np.abs(np.subtract(log_odds(back), log_odds(two))).mean() < 0.3


def test_strangers_and_twins_get_no_link_and_the_strangers_count_as_drift(two):
    free = PEOPLE[140:]
    twins = [
        own | {"id": f"t{own['id']}", "name": f"Zebulon {own['name'].split()[1]}", "passport": "K1"} for own in free
    ]
    after = updated(two, changes_of(b=STRANGERS + [own | {"passport": f"K7654{n:04}"} for n, own in enumerate(twins)]))
    assert links(after) == links(two)
    share, rate = after.manifest.lineage.drift
    assert share == "b had 110 entities when it was trained, and 80 have been added, changed or deleted since."
    assert rate == "Of the entities added to b, 0% are linked, against 100% in the training."


def test_a_row_that_becomes_another_person_changes_its_partner(two):
    key = THEIRS[0]["id"]
    found = updated_run(
        two,
        changes_of(b=[PEOPLE[150] | {"id": key, "mood": "calm"}]),
        two.manifest.source,
        partial(evaluate_decisions, pd.DataFrame()),
    )
    assert links(found.run) == links(two) - {(key, key)} | {("p150", key)}
    assert set(found.run.entities["id"][found.affected]) == {key, "p150"}
    assert found.run.manifest.lineage.drift == ["b has columns that the model has not learned to compare: mood."]


def test_a_better_partner_takes_over_unless_that_link_is_rejected(two):
    vague = {"id": "vague", "name": PEOPLE[150]["name"], "town": PEOPLE[150]["town"]}
    first = updated(two, changes_of(b=[vague]))
    assert links(first) - links(two) == {("p150", "vague")}
    exact = changes_of(b=[PEOPLE[150] | {"id": "exact"}])
    assert ("p150", "exact") in links(updated(first, exact))

    heeding = updated_run(first, exact, first.manifest.source, deciding("reject", ("a", "p150"), ("b", "exact"))).run
    assert {pair for pair in links(heeding) if pair[0] == "p150"} == {("p150", "vague")}
    assert not len(heeding.rejected)


def test_a_deleted_row_leaves_its_partner_to_the_next_best(two):
    both = updated(two, changes_of(b=[PEOPLE[150] | {"id": "exact"}, {"id": "named", "name": PEOPLE[150]["name"]}]))
    assert links(both) - links(two) == {("p150", "exact")}
    after = updated(both, changes_of([("b", "exact")]))
    assert confidences(after)["p150", "named"] > confidences(both).get(("p150", "named"), 0) + 0.3


def test_new_duplicates_join_their_clusters_and_each_other(one, tmp_path):
    late = again(PEOPLE[50:70], "*") + STRANGERS[:5] + again(STRANGERS[:2], "*")
    updated(one, changes_of(a=late)).save(tmp_path / "run")
    after = load_run(tmp_path / "run", with_matcher=True)
    things = after.entities["id"].groupby(after.entities["id"].str.rstrip("+*"))
    assert clusters(after) == {frozenset(ids) for _, ids in things if len(ids) > 1}
    assert {"s4", "s4**"} in clusters(updated(after, changes_of(a=again(STRANGERS[4:5], "**"))))


@pytest.mark.parametrize("suffix", ["", "+", "++"])
def test_a_cluster_holds_together_whichever_member_is_deleted(one, suffix):
    gone = {person["id"] + suffix for person in PEOPLE[:60]}
    after = updated(one, changes_of([("a", key) for key in sorted(gone)]))
    assert clusters(after) == {cluster - gone for cluster in clusters(one)}


def test_a_clean_table_takes_a_second_record_and_not_a_twin():
    run = train_on(dataset_of(a=PEOPLE))
    twin = PEOPLE[1] | {"id": "twin", "name": f"Zebulon {PEOPLE[1]['name'].split()[1]}", "passport": "K76543210"}
    assert clusters(updated(run, changes_of(a=[PEOPLE[0] | {"id": "again"}, twin]))) == {frozenset({"p0", "again"})}


def test_a_known_link_of_an_update_replaces_the_predicted_one(two):
    key = THEIRS[0]["id"]
    known = pd.DataFrame([("a", "p150", "b", key)], columns=["graph", "id", "other_graph", "other_id"])
    after = updated(two, replace(changes_of(), links=known))
    assert confidences(after)["p150", key] == 1
    assert links(after) == links(two) - {(key, key)} | {("p150", key)}


def test_a_training_after_updates_moves_no_link_by_a_change_within_the_noise(two):
    def with_confidences(run, first, second):
        own = run.tensors["entity_confidences"].copy()
        own[np.flatnonzero(two.tensors["entity_confidences"] > 0.9)[:2]] = first, second
        return replace(run, tensors=run.tensors | {"entity_confidences": own})

    earlier, trained = with_confidences(two, 0.55, 0.55), with_confidences(two, 0.45, 0.1)
    assert len(links(earlier) - links(trained)) == 2
    assert len(links(earlier) - links(without_chance_changes(trained, earlier))) == 1
    assert len(links(without_chance_changes(earlier, trained)) - links(trained)) == 1
    taught = replace(trained, tensors=trained.tensors | {"rejected": np.array([[0, 200]])})
    assert links(without_chance_changes(taught, earlier)) == links(trained)


def test_a_training_decides_the_earlier_duplicates_anew(one):
    """The ids of the earlier run's rows have since been given to other people."""
    shuffled = replace(one, entities=one.entities.assign(id=np.roll(one.entities["id"], 1)))
    graph = training_graph(dataset_of(a=DUPLICATED))
    assert len(starting_from(graph, shuffled).earlier_duplicates) > 100
    assert clusters(methods.train(graph, None, SETTINGS, earlier=shuffled)) == clusters(one)


def deciding(decision, *pair):
    """Return what `updated_run` asks about one decision between two entities, each given as its graph and id."""

    def decide(entities):
        x, y = rows_by_id(entities, pd.DataFrame(pair, columns=["graph", "id"]))
        decided = pair_table(entities, np.array([x]), np.array([y])).assign(decision=decision)
        return evaluate_decisions(decided, entities)

    return decide


def test_a_cluster_is_linked_by_what_any_member_says_for_as_long_as_it_is_one(two):
    person = PEOPLE[151]
    sparse = {heading: person[heading] for heading in ("id", "name", "born", "town")}
    only = {"id": "only", "passport": person["passport"], "street": person["street"]}
    before = updated(two, changes_of(a=[sparse], b=[only]))
    assert links(before) == links(two)
    bridged = updated(before, changes_of(a=[person | {"id": "full"}]))
    assert frozenset({"p151", "full", "only"}) in clusters(bridged)
    assert links(updated(bridged, changes_of([("a", "full")]))) == links(two)


def test_a_rejected_duplicate_does_not_take_the_partner_of_the_other(two):
    twin = PEOPLE[150] | {"id": "twin", "name": PEOPLE[150]["name"] + "h", "passport": None}
    joined = updated(two, changes_of(a=[twin]))
    assert frozenset({"p150", "twin"}) in clusters(joined)
    reject = deciding("reject", ("a", "p150"), ("a", "twin"))
    after = updated_run(joined, changes_of(b=[PEOPLE[150] | {"id": "copy"}]), two.manifest.source, reject).run
    assert clusters(after) - clusters(two) == {frozenset({"p150", "copy"})}


def test_an_accepted_link_stays_predicted_through_a_change(two):
    key = THEIRS[0]["id"]
    moved = changes_of(b=[THEIRS[0] | {"town": "Elsewhere"}])
    assert links(updated_run(two, moved, two.manifest.source, deciding("accept", ("a", key), ("b", key))).run) == links(
        two
    )


def test_a_key_is_read_as_in_the_training_however_few_rows_come():
    """A remark in the key's column neither links a stranger nor parts a match."""
    pending = {"passport": "pending"}
    ours = [person | pending if number % 5 == 0 else person for number, person in enumerate(PEOPLE)]
    key = Rule(kind="key", columns=tuple(Column(graph=graph, heading="passport") for graph in "ab"))
    run = train_on(dataset_of(a=ours, b=THEIRS[:110]), rules=(key,))
    late = [PEOPLE[151] | pending, STRANGERS[0] | pending]
    assert links(updated(run, changes_of(b=late))) - links(run) == {("p151", "p151")}
    answers = Model(run).match(late, "b")
    assert answers.loc[answers["match"], ["id", "other_id"]].to_numpy().tolist() == [["p151", "p151"]]
