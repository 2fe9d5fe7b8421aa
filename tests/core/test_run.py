import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kgalign import KgalignError, Settings
from kgalign.core.run import Manifest, Run, delete_runs, find_run, load_run, runs_folder
from kgalign.core.source import Source

SOURCE = Source(name="d", uid="abc", fingerprint="now")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("KGALIGN_HOME", str(tmp_path))


def saved(source=SOURCE):
    table = pd.DataFrame({"id": ["007"]})
    manifest = Manifest(source=source, settings=Settings(seed=3), figures={})
    run = Run(manifest, table, table, np.zeros((1, 3), np.int64), {"vectors": np.ones(2, np.float32)})
    run.save(runs_folder(source) / manifest.id)
    return run, runs_folder(source) / manifest.id


def test_a_run_reads_back_and_holds_no_pickle():
    run, folder = saved()
    again = load_run(folder)
    assert again.manifest == run.manifest
    assert (again.entities["id"][0], again.tensors["vectors"].tolist()) == ("007", [1, 1])
    assert {path.suffix for path in folder.iterdir()} == {".json", ".parquet", ".safetensors"}


def test_the_default_is_the_latest_run_on_the_present_data():
    (first, folder), (second, _) = saved(), saved()
    stale, _ = saved(SOURCE.model_copy(update={"fingerprint": "before"}))
    assert find_run(SOURCE, None).manifest == second.manifest
    assert find_run(SOURCE, first.manifest.id).manifest == find_run(SOURCE, folder).manifest == first.manifest
    with pytest.raises(KgalignError, match="trained on other data"):
        find_run(SOURCE, stale.manifest.id)


def test_a_failed_save_leaves_nothing():
    run, folder = saved()
    with pytest.raises(KgalignError, match="cannot write"):
        replace(run, tensors={"bad": np.array(["text"])}).save(folder.with_name("second"))
    assert list(folder.parent.iterdir()) == [folder]


def test_a_newer_or_damaged_run_is_refused_by_name():
    _, folder = saved()
    (folder / "tensors.safetensors").write_bytes(b"cut")
    with pytest.raises(KgalignError, match=f"{folder.name} is damaged"):
        load_run(folder)
    (folder / "run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(KgalignError, match=f"{folder.name} has format 2"):
        load_run(folder)


def test_deleting_runs_spares_other_files_and_other_datasets():
    (_, own), (_, other) = saved(), saved(SOURCE.model_copy(update={"uid": "def"}))
    own.with_name("notes.txt").write_text("mine")
    delete_runs(SOURCE)
    assert [path.name for path in own.parent.iterdir()] == ["notes.txt"]
    assert other.exists()


@pytest.mark.parametrize("values", [{"epocs": 3}, {"method": "best"}, {"learning_rate": "nan"}, {"device": "tpu"}])
def test_a_bad_setting_is_named(values):
    with pytest.raises(KgalignError, match=next(iter(values))):
        Settings.checked(**values)
