"""Decisions correct the pairs that are like the decided ones, and the review asks first what corrects most."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from records import RandomRecords, confidences, dataset_of, learned, train_on
from scipy.optimize import approx_fprime

from kgalign.data.dataset import rows_by_id
from kgalign.match.feedback import learning, selection
from kgalign.match.feedback.effects import Effects
from kgalign.reviews.cases import rank_cases
from kgalign.reviews.run_index import RunIndex


def confidences_of(run, ids):
    found = confidences(run)
    return np.array([found.get((key, key), 0) for key in ids])


def test_a_few_rejections_lower_the_pairs_that_are_like_them_and_leave_the_others():
    """Only a reviewer can know that a refill is another product than its kit, while a carton is a box."""
    made = RandomRecords()
    ours = []
    theirs = []

    def products(count, our_word="", their_word=""):
        ids = [str(len(ours) + number) for number in range(count)]
        for key in ids:
            name = " ".join(made.words(3))
            ours.append({"id": key, "name": f"{name} {our_word}".strip()})
            theirs.append({"id": key, "name": f"{name} {their_word}".strip()})
        return ids

    rejected = products(8, "kit", "refill")
    undecided = products(12, "kit", "refill")
    others = products(6, "box", "carton") + products(80)
    for catalogue in (ours, theirs):
        catalogue += [{"id": f"alone{number}", "name": " ".join(made.words(3))} for number in range(40)]
    dataset = dataset_of(a=ours, b=theirs)
    ends = [rows_by_id(dataset.entities, pd.DataFrame({"graph": graph, "id": rejected})) for graph in "ab"]

    before = train_on(dataset)
    after = train_on(dataset, rejected=np.column_stack(ends))
    assert (learned(before)["decisions"], learned(after)["decisions"]) == (0, len(rejected))
    assert not confidences_of(after, rejected).any()
    assert confidences_of(before, undecided).min() > 0.9
    assert confidences_of(after, undecided).max() < 0.5
    assert confidences_of(after, others) == pytest.approx(confidences_of(before, others), abs=0.01)


def test_the_review_starts_with_a_pair_that_stands_for_many():
    """Twelve pairs differ in the passport alone. One bare name fits two people, and so is more in doubt than they."""
    made = RandomRecords()
    people = made.people("p", 110)
    changed = [own | {"passport": made.person("")["passport"]} for own in people[:12]]
    bare = {"id": "bare", "name": "Ansel Orm"}
    namesakes = [own | {"name": bare["name"]} for own in made.people("namesake", 2)]
    run = train_on(dataset_of(a=[*people, bare], b=[*changed, *people[12:], *namesakes]))
    cases = rank_cases(RunIndex(run, {}))
    asked = run.entities["id"].take(cases["x"]).tolist()
    assert asked[(cases["strength"] - 0.5).abs().argmin()] == "bare"
    assert asked[0] in {own["id"] for own in changed}
    assert not cases.duplicated(["x", "y"]).any()


def test_each_chosen_case_is_the_one_that_leaves_the_least_variance():
    rng = np.random.default_rng(0)
    gradients = rng.normal(size=(40, 6))
    doubts = rng.uniform(0.01, 0.25, 40)
    candidates = np.arange(0, 40, 2)

    def variance(rows):
        precision = np.eye(6) + (gradients[rows].T * doubts[rows]) @ gradients[rows]
        return doubts @ np.diag(gradients @ np.linalg.inv(precision) @ gradients.T)

    expected = []
    for _ in range(8):
        expected.append(min(set(candidates) - set(expected), key=lambda row: variance([*expected, row])))
    assert selection._greedy_design(gradients, doubts, candidates, 8).tolist() == expected


def test_the_gradient_of_the_corrections_is_that_of_finite_differences(monkeypatch):
    rng = np.random.default_rng(0)
    pairs = 30
    effects = Effects(
        resolver_logits=rng.normal(0, 3, pairs),
        check_logits=rng.normal(0, 3, pairs),
        by_feature=rng.normal(size=(pairs, 3)),
        by_word=rng.normal(size=(pairs, 2)),
        by_aspect=rng.normal(size=(pairs, 4)),
        features=[*"fgh"],
        to_weights=np.eye(3),
        words=[*"vw"],
        aspects=[*"abcd"],
    )
    objectives = []

    def minimize(objective, start, **options):
        objectives.append(objective)
        return SimpleNamespace(x=start)

    monkeypatch.setattr(learning, "minimize", minimize)
    learning._most_probable_corrections(effects, rng.choice([0, 0.3, 1], pairs), rng.random(pairs))
    (loss_and_gradient,) = objectives
    point = rng.normal(size=9)
    expected = approx_fprime(point, lambda corrections: loss_and_gradient(corrections)[0])
    assert loss_and_gradient(point)[1] == pytest.approx(expected, abs=1e-4)
