import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kgalign import KgalignError, Settings
from kgalign.data.source import Source
from kgalign.store import run as runs
from kgalign.store.export import read_export, write_export
from kgalign.store.run import Manifest, Run, load_run, runs_folder
from kgalign.store.run_deletion import delete_runs
from kgalign.store.run_lookup import find_run, list_runs

SOURCE = Source(name="d", uid="abc", fingerprint="now")
STORED = Path(__file__).parents[1] / "stored" / "0.4.0"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("KGALIGN_HOME", str(tmp_path))


def saved(source=SOURCE):
    table = pd.DataFrame({"id": ["007"]})
    tensors = {"entity_vectors": np.ones((1, 2), np.float32), "spaces": np.arange(2)}
    manifest = Manifest(source=source, settings=Settings(seed=3), figures={})
    run = Run(manifest, table, table, np.zeros((1, 3), np.int64), tensors, table, {"rules": table})
    run.save(runs_folder(source) / manifest.id)
    return run, runs_folder(source) / manifest.id


def test_a_run_reads_back_and_holds_no_pickle():
    run, folder = saved()
    again = load_run(folder)
    assert again.manifest == run.manifest
    assert (again.entities["id"][0], again.tensors["entity_vectors"].tolist()) == ("007", [[1, 1]])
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
    (folder / "run.json").write_text(json.dumps({"format": 4}))
    with pytest.raises(KgalignError, match=f"{folder.name} has format 4, and this kgalign reads formats 1 to 3"):
        load_run(folder)


def zero_tensors(folder, only=None):
    """Fill all the tensors, or one of them, with zeros, and leave the file's header whole."""
    content = bytearray((folder / "tensors.safetensors").read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    low, high = json.loads(content[8:start])[only]["data_offsets"] if only else (0, len(content) - start)
    content[start + low : start + high] = bytes(high - low)
    (folder / "tensors.safetensors").write_bytes(content)


def change(path):
    """Leave a file that is valid of its kind, with other content."""
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
        pd.concat([table, table.tail(1)]).to_parquet(path)
    elif path.suffix == ".json":
        path.write_text(path.read_text().replace('"name": "', '"name": "x'))
    else:
        zero_tensors(path.parent, "entity_vectors")


@pytest.mark.parametrize("damage", [change, Path.unlink, lambda path: path.write_bytes(b"")])
def test_damage_to_any_file_of_a_run_or_an_export_is_refused(tmp_path, damage):
    write_export(read_export(STORED / "export"), tmp_path / "export")
    for sound, read, count in ((saved()[1], load_run, 6), (tmp_path / "export", read_export, 7)):
        names = [path.name for path in sound.iterdir()]
        assert len(names) == count
        for name in names:
            copy = shutil.copytree(sound, tmp_path / f"{read.__name__}-{name}")
            read(copy)
            damage(copy / name)
            with pytest.raises(KgalignError, match=f"{name} is damaged"):
                read(copy)


def test_only_a_large_run_opens_without_reading_its_vectors(monkeypatch):
    _, folder = saved()
    zero_tensors(folder, "entity_vectors")
    with pytest.raises(KgalignError, match="entity_vectors does not match its checksum"):
        load_run(folder, vectors=False)
    monkeypatch.setattr(runs, "MIN_SKIPPED_BYTES", 0)
    assert list(load_run(folder, vectors=False).tensors) == ["spaces"]
    zero_tensors(folder, "spaces")
    with pytest.raises(KgalignError, match="spaces does not match its checksum"):
        load_run(folder, vectors=False)


@pytest.mark.parametrize("tensor", [None, "facts", "entity_links", "entity_confidences", "entity_vectors"])
def test_zeroed_tensors_are_refused_in_a_run_with_no_checksums(tmp_path, tensor):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    load_run(folder)
    zero_tensors(folder, tensor)
    with pytest.raises(KgalignError, match="run is damaged"):
        load_run(folder)


@pytest.mark.parametrize(("kind", "read"), [("run", load_run), ("export", read_export)])
def test_lost_rows_are_refused_in_a_folder_with_no_checksums(tmp_path, kind, read):
    table = shutil.copytree(STORED / kind, tmp_path / kind) / "entities.parquet"
    pd.read_parquet(table).head(100).to_parquet(table)
    with pytest.raises(KgalignError, match=f"{kind} is damaged"):
        read(table.parent)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_damaged_run_spoils_no_other_and_no_older_one_stands_in_for_it(damage, caplog):
    (_, oldest), (sound, _) = saved(), saved()
    damage(oldest / "run.json")
    assert list_runs(SOURCE) == [find_run(SOURCE, None).manifest] == [sound.manifest]
    assert caplog.text.count(f"{oldest.name} is damaged") == 2
    _, latest = saved()
    damage(latest / "run.json")
    with pytest.raises(KgalignError, match=f"{latest.name} is damaged.*--run"):
        find_run(SOURCE, None)
    assert find_run(SOURCE, sound.manifest.id).manifest == sound.manifest
    delete_runs(SOURCE)
    assert not latest.parent.exists()


def test_a_run_and_a_folder_of_one_name_are_told_apart(tmp_path, monkeypatch):
    (own, own_folder), (other, other_folder) = saved(), saved()
    name = other_folder.rename(tmp_path / own.manifest.id).name
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KgalignError, match=f"write ./{name} for the folder, or {own_folder} for"):
        find_run(SOURCE, name)
    assert find_run(SOURCE, f"./{name}").manifest == find_run(SOURCE, Path(name)).manifest == other.manifest
    assert find_run(SOURCE, str(own_folder)).manifest == own.manifest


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
