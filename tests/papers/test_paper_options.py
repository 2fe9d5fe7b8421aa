"""The preset and the text encoder of AlignKGC's paper."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import SMALL_MODEL
from worlds import train, world

from kgalign import KgalignError, Settings
from kgalign.complete.complex import mirrored, product
from kgalign.data.settings import MBERT
from kgalign.papers.alignkgc.fine_tuning import tuned_vectors
from kgalign.store.checkpoint import Checkpoint


def test_a_preset_fills_in_what_was_not_given_and_survives_saving():
    settings = Settings.checked(method="soft", preset="paper", batch_size="64", fine_tune="true")
    assert (settings.learning_rate, settings.batch_size, settings.text_model) == (0.8, 64, MBERT)
    assert Settings.model_validate_json(settings.model_dump_json()) == settings
    assert Settings.checked(method="soft", fine_tune="false") == Settings(method="soft")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"preset": "paper"}, "^the preset is for AlignKGC's methods"),
        ({"method": "union", "fine_tune": True}, "^--fine-tune is for the methods"),
        ({"method": "soft", "fine_tune": "maybe"}, "valid boolean"),
        ({"without": "gcn"}, "gcn is no part of the method joint"),
        ({"method": "jeans", "without": "reranker"}, "reranker is no part of the method jeans"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(given, message):
    with pytest.raises(KgalignError, match=message) as raised:
        Settings.checked(**given)
    assert "\n" not in str(raised.value)


def test_the_paper_s_complex_gives_a_fact_one_score_from_either_end():
    run = train(world(60).graph, Settings(method="soft", preset="paper", dimensions=8, max_epochs=4))
    entities, relations = (torch.tensor(run.tensors[f"{kind}_vectors"]) for kind in ("entity", "relation"))
    s, r, o = run.facts.T
    forth, back = relations[r].chunk(2, 1)
    scores = [torch.linalg.vecdot(product(entities[a], by), entities[b]) for a, by, b in ((s, forth, o), (o, back, s))]
    assert torch.allclose(*scores, atol=1e-4)
    assert torch.equal(relations, mirrored(relations))
    assert run.manifest.figures["losses"][-1] < run.manifest.figures["losses"][0]


def test_fine_tuning_learns_a_vocabulary_from_links_and_applies_it_to_other_names(tmp_path):
    english = "red green blue black white pink", "dog cat cow fox owl ant"
    finnish = "punainen vihreä sininen musta valkoinen pinkki", "koira kissa lehmä kettu pöllö muurahainen"
    names = [f"{a} {b}" for colours, animals in (english, finnish) for a in colours.split() for b in animals.split()]
    unknown = np.array([1, 10, 14, 23, 24, 33])
    canon = np.arange(72) % 36
    canon[36 + unknown] += 36
    entities = pd.DataFrame({"graph": np.repeat(["a", "b"], 36), "name": names, "canon": canon})
    settings = Settings(method="soft", fine_tune=True, text_model=SMALL_MODEL)
    frozen = {"fine_tuning": {"learning_rate": 0, "min_steps": 1}}
    untrained = Settings(method="soft", fine_tune=True, text_model=SMALL_MODEL, alignkgc=frozen)
    cpu = torch.device("cpu")

    def hits(vectors):
        return ((vectors[unknown].float() @ vectors[36:].float().T).argmax(1).numpy() == unknown).sum()

    tuned = tuned_vectors(entities, settings, cpu, Checkpoint(tmp_path))
    assert tuned.shape == (72, 300)
    assert hits(tuned) >= hits(tuned_vectors(entities, untrained, cpu, Checkpoint())) + 3

    must_not_train = Checkpoint(tmp_path, lambda: pytest.fail("it was fine-tuned again"))
    assert torch.equal(tuned_vectors(entities, settings, cpu, must_not_train), tuned)
    with pytest.raises(KgalignError, match="known links"):
        tuned_vectors(entities.assign(canon=range(72)), settings, cpu, Checkpoint())
