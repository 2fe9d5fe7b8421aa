"""Checkpoints: a killed training resumes, and a dropped dataset leaves none."""

import os
import re
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import QUICK, TINY, same_tensors, write_files
from killing import QUICKLY, killed
from terminal import succeeds

import kgalign
from kgalign import KgalignError
from kgalign.graphdb import catalogue, reading
from kgalign.store import checkpoint as checkpoints
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.claim import Claim
from kgalign.store.export import read_export
from kgalign.store.run import Run, load_run, runs_folder
from kgalign.store.state import State
from kgalign.training.resuming import checkpoint_in

EXPORT = Path(__file__).parents[1] / "stored" / "0.4.0" / "export"


@pytest.fixture
def tiny(name, named, tmp_path):
    kgalign.ingest(write_files(tmp_path / "tiny", TINY), name=name)
    return name


def test_a_killed_training_resumes_and_gives_the_same_run(shop):
    line = ["train", shop, *QUICKLY]
    killed("Epoch 3", *line)
    assert kgalign.datasets()[1]["dataset"].tolist().count(shop) == 1
    resumed = succeeds(" ".join(line))
    anew = succeeds(" ".join(line))
    checkpoint = Path(re.search("Resuming from the checkpoint (.*)", resumed.stderr)[1])
    assert "Round 1:" not in resumed.stderr
    assert "Round 1:" in anew.stderr
    assert not checkpoint.exists()
    assert same_tensors(*(load_run(Path(done.stdout.split(" in ")[-1].strip())) for done in (resumed, anew)))
    checkpoint.mkdir()
    (checkpoint / "scorer.safetensors").write_bytes(b"cut")
    assert "Starting again" in succeeds(" ".join(line)).stderr
    kgalign.drop(shop)
    assert not checkpoint.parents[1].exists()


@pytest.mark.parametrize(
    ("owner", "step", "first"),
    [
        (reading, "training_graph", "step"),
        (checkpoints, "save_arrays", "drop"),
        (Run, "save", "drop"),
        (Run, "save", "step"),
    ],
)
def test_a_drop_during_training_leaves_no_run_or_checkpoint(tiny, database, home, monkeypatch, owner, step, first):
    uid = catalogue.require(database, tiny).uid
    real = getattr(owner, step)
    calls = []

    def with_drop(*arguments):
        calls.append(step)
        if first == "drop":
            kgalign.drop(tiny)
        found = real(*arguments)
        if first == "step":
            kgalign.drop(tiny)
        return found

    monkeypatch.setattr(owner, step, with_drop)
    with pytest.raises(KgalignError, match=f"the dataset '{tiny}' was dropped during the training"):
        kgalign.train(tiny, QUICK)
    assert (calls, list(home.rglob(f"{uid}*"))) == ([step], [])


@pytest.mark.parametrize("retrained", [False, True])
def test_a_checkpoint_serves_only_the_text_model_that_it_was_made_with(tmp_path, retrained):
    model = write_files(tmp_path / "model", {"weights": "first"})
    given = (tmp_path / "checkpoints", read_export(EXPORT), None, kgalign.Settings(text_model=str(model)), Claim())
    with suppress(KeyboardInterrupt), checkpoint_in(*given) as interrupted:
        interrupted.save("stage", State)
        raise KeyboardInterrupt
    if retrained:
        write_files(model, {"weights": "the second"})
    with checkpoint_in(*given) as taken_up:
        assert (taken_up.load("stage", State) is None) == retrained


def test_only_the_owner_can_read_runs_checkpoints_and_exports(tiny, database, tmp_path, monkeypatch):
    own = runs_folder(catalogue.require(database, tiny).source)
    real_save = Checkpoint.save
    modes = set()

    def watched_save(*arguments):
        real_save(*arguments)
        modes.update(path.stat().st_mode for path in own.glob("checkpoints/*/*.safetensors"))

    monkeypatch.setattr(Checkpoint, "save", watched_save)
    before = os.umask(0)
    try:
        run = kgalign.train(tiny, QUICK).folder
        kgalign.export(tiny, tmp_path / "out" / "export")
        kgalign.train(tiny, QUICK, output=tmp_path / "out" / "run")
    finally:
        os.umask(before)
    assert modes
    modes |= {path.stat().st_mode for path in (own, *own.iterdir(), *run.iterdir(), *(tmp_path / "out").rglob("*"))}
    assert {mode & 0o077 for mode in modes} == {0}
