"""Every method resumes from its checkpoint to the very same run, and saves no pickle."""

import json
import logging

import pyarrow.parquet
import pytest
import safetensors.numpy
from helpers import QUICK, same_tensors
from worlds import train, world, write_texts

from kgalign import Settings
from kgalign.io.corpora.loading import read_texts
from kgalign.store import checkpoint as checkpoints
from kgalign.store.checkpoint import Checkpoint

READERS = {
    ".json": lambda path: json.loads(path.read_text("utf-8")),
    ".parquet": pyarrow.parquet.read_table,
    ".safetensors": safetensors.numpy.load_file,
}
SHORT_JEANS = Settings(method="jeans", dimensions=8, negatives=8, max_epochs=3, jeans={"first_steps": 5, "steps": 3})


@pytest.mark.parametrize(
    ("settings", "last_step"),
    [
        (QUICK, "Epoch 2:"),
        (QUICK, "Epoch 4:"),
        (QUICK, "Round 2:"),
        (QUICK.model_copy(update={"method": "soft"}), "Epoch 3:"),
        (SHORT_JEANS, "Round 1:"),
    ],
    ids=["joint", "joint's final epochs", "joint with a corpus", "soft", "jeans"],
)
def test_a_stopped_training_resumes_to_the_same_run_from_files_that_are_no_pickles(
    tmp_path, monkeypatch, caplog, settings, last_step
):
    made = world(40, names=True, known=0.4)
    graph = made.graph
    corpus = None
    if last_step.startswith("Round"):
        corpus = read_texts(write_texts(made, tmp_path, uses=12), graph.entities, "utf-8")
    folder = tmp_path / "saved"
    folder.mkdir()
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)
    caplog.set_level(logging.INFO, "kgalign")

    class Stopped(Checkpoint):
        def save(self, *arguments, **options):
            super().save(*arguments, **options)
            if last_step in caplog.text:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(graph, settings, corpus, Stopped(folder))
    caplog.clear()
    resumed = train(graph, settings, corpus, Checkpoint(folder))
    assert last_step not in caplog.text
    assert last_step[:5] in caplog.text

    whole = train(graph, settings, corpus)
    assert same_tensors(resumed, whole)
    assert resumed.manifest.figures == whole.manifest.figures
    assert settings.method != "jeans" or resumed.lexicon.equals(whole.lexicon)

    resumed.save(folder / "run")
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == set(READERS)
    for path in files:
        READERS[path.suffix](path)


@pytest.mark.parametrize("settings", [QUICK, QUICK.model_copy(update={"method": "union"}), SHORT_JEANS])
def test_a_failed_check_stops_the_training_after_its_present_step(caplog, settings):
    step = "Round" if settings.method == "jeans" else "Epoch"
    caplog.set_level(logging.INFO, "kgalign")

    def check():
        if f"{step} 1:" in caplog.text:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(world(30, known=0.4).graph, settings, checkpoint=Checkpoint(None, check))
    assert f"{step} 2:" not in caplog.text
