"""A fact's confidence is the probability that it is true, however many answers its subject lacks."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad

import kgalign
from benchmarks.truth.company import company
from kgalign.complete.truth import CEILING, Cases, _log_loss
from kgalign.data.metrics import calibration_error
from kgalign.data.parameters.completion import TruthParameters
from kgalign.results.predictions import propose
from kgalign.store.run import load_run

SETTINGS = kgalign.Settings(text_model="ngrams", dimensions=32, max_epochs=8)
FACT = ["subject", "relation", "object"]


def proposed(stated, folder):
    """Return every fact that a run on the `stated` ones gives 0.1 or more."""
    kgalign.resolve({"firm": stated}, settings=SETTINGS).save(folder / "run")
    run = load_run(folder / "run")
    facts = propose(run, 10_000, 0.1).facts
    ids = [run.entities["id"].take(facts["start"]), run.relations["id"].take(facts["relation"])]
    index = pd.MultiIndex.from_arrays([*ids, run.entities["id"].take(facts["end"])], names=FACT)
    return facts["confidence"].astype(float).set_axis(index)


def test_confidences_are_true_where_a_third_of_the_facts_are_missing(tmp_path):
    facts, _ = company(seed=5)
    confidences = proposed(facts.sample(frac=2 / 3, random_state=0), tmp_path)
    is_true = confidences.index.isin(pd.MultiIndex.from_frame(facts))
    assert calibration_error(confidences.to_numpy(), is_true, np.ones(len(is_true))) < 8
    assert is_true[confidences > 0.9].sum() > 200
    assert is_true[confidences > 0.9].mean() > 0.95
    assert confidences.xs("born in", level="relation").max() < 0.5


def test_a_rule_that_holds_in_half_of_its_cases_makes_nothing_sure_in_a_complete_relation(tmp_path):
    facts, _ = company(seed=5)
    assert proposed(facts[facts["relation"] == "knows"], tmp_path).max() < 0.85


def test_several_missing_answers_are_each_sure(tmp_path):
    rows = [(f"person{n}", "member of", f"team{n % 60}") for n in range(600)]
    rows += [(f"team{n % 60}", "owns", f"project{n}") for n in range(180)]
    work = [(f"person{n}", "works on", f"project{n % 60 + 60 * k}") for n in range(600) for k in range(3)]
    rows += [(f"team{n}", "part of", f"unit{n % 12}") for n in range(60)]
    rows += [(f"person{n}", "works in", f"unit{n % 12}") for n in range(600)]
    own = [row for row in rows if row[0] in ("person0", "team0")]
    stated = pd.DataFrame(rows + work[3:], columns=FACT).sample(frac=0.8, random_state=0)
    confidences = proposed(pd.concat([pd.DataFrame(own, columns=FACT), stated]).drop_duplicates(), tmp_path)
    assert confidences.loc[work[:3]].tolist() == pytest.approx([0.9] * 3, abs=0.1)


def families(seed=0):
    """Each of 400 children has a mother and a father, who are married and have two children."""
    rows = [(f"child{n}", parent, f"{parent}{n // 2}") for n in range(400) for parent in ("mother", "father")]
    rows += [(parent, "child", child) for child, _, parent in rows]
    rows += [(f"mother{n}", "spouse", f"father{n}") for n in range(200)]
    rows += [(f"father{n}", "spouse", f"mother{n}") for n in range(200)]
    return pd.DataFrame(rows, columns=FACT).sample(frac=0.85, random_state=seed)


def test_a_mother_is_not_proposed_as_the_father_whom_only_another_graph_knows():
    complete, partial = families(0), families(1)
    partial = partial[~partial.isin([f"father{n}" for n in range(10)]).any(axis=1)]
    graphs = {"civil": complete, "parish": partial}
    ids = pd.unique(partial["subject"][partial["subject"].isin(complete["subject"])])
    result = kgalign.resolve(graphs, links=pd.DataFrame({"civil": ids, "parish": ids}), settings=SETTINGS)
    asked = partial[partial["relation"] == "mother"]
    queries = pd.DataFrame({"task": "object", "graph": "parish", "id": asked["subject"], "argument": "father"})
    best = result.predict(queries, top=1)
    is_father = best["candidate"].astype(str).str.startswith("father")
    assert (best["confidence"][is_father] > 0.9).sum() > 20
    assert not (best["confidence"][~is_father] > 0.05).any()


def test_the_inverse_of_a_stated_fact_is_proposed_though_all_else_speaks_against(tmp_path):
    odd = pd.DataFrame([("stranger", "mother", "mother7"), ("stranger", "father", "father99")], columns=FACT)
    assert proposed(pd.concat([families(), odd]), tmp_path)["mother7", "child", "stranger"] > 0.2


def test_the_gradient_of_the_loss_is_the_numerical_one():
    rng = np.random.default_rng(0)
    cases = Cases({CEILING: rng.uniform(0.2, 1, 20)}, np.zeros(20, int), rng.random(20) < 0.4, rng.uniform(1, 3, 20))

    def loss(point):
        return _log_loss(*np.split(point, 2), cases, TruthParameters())

    assert check_grad(lambda point: loss(point)[0], lambda point: np.r_[loss(point)[1:]], rng.normal(size=40)) < 1e-4
