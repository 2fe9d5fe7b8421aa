"""A fact's confidence is the probability that it is true, however many answers its subject lacks."""

import numpy as np
import pandas as pd
import pytest

import kgalign
from benchmarks.truth.company import company
from kgalign.data.metrics import calibration_error
from kgalign.results.predictions import propose
from kgalign.store.run import load_run

SETTINGS = kgalign.Settings(text_model="ngrams", dimensions=32, max_epochs=8)
FACT = ["subject", "relation", "object"]


def proposed(stated, folder):
    """Return every fact that a run on the `stated` ones gives a tenth of a probability."""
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
