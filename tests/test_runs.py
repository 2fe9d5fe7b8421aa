"""Runs and exports as the commands meet them: damaged, dropped, private, or named like a dataset."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import QUICK, TINY, write_files
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign import KgalignError
from kgalign.graphdb import catalogue, sizes
from kgalign.graphdb.local import LocalServer
from kgalign.store.export import read_export
from kgalign.store.run import Run, load_run
from kgalign.training.capacity import Size

LINKS = "MATCH (x:KgaEntity {dataset: $name})-[p:PREDICTED_SAME_AS]->(y) RETURN x.id, y.id, p.confidence ORDER BY x.id"
EXPORT = Path(__file__).parent / "stored" / "0.4.0" / "export"


@pytest.fixture
def tiny(name, named, tmp_path):
    kgalign.ingest(write_files(tmp_path / "tiny", TINY), name=name)
    return name


def test_a_damaged_run_changes_nothing_in_neo4j_and_spoils_no_later_run(shop, cypher):
    before, damaged = cypher(LINKS, name=shop), kgalign.train(shop, QUICK).folder
    content = (damaged / "tensors.safetensors").read_bytes()
    header = 8 + int.from_bytes(content[:8], "little")
    (damaged / "tensors.safetensors").write_bytes(content[:header].ljust(len(content), b"\0"))
    refused = command(f"writeback {shop}")
    assert (refused.exit_code, f"{damaged.name} is damaged" in refused.stderr) == (1, True)
    assert cypher(LINKS, name=shop) == before != []

    sound = kgalign.train(shop, QUICK)
    (damaged / "run.json").write_text("")
    for line in ("list", f"writeback {shop}"):
        done = succeeds(line)
        assert f"{damaged.name} is damaged" in done.stderr
    assert sound.id in done.stdout


def test_a_drop_spares_a_run_that_is_saved_in_the_users_folder(tiny, tmp_path, monkeypatch):
    save = Run.save
    monkeypatch.setattr(Run, "save", lambda run, folder: save(run, folder) or kgalign.drop(tiny))
    trained = kgalign.train(tiny, QUICK, output=tmp_path / "mine")
    assert load_run(tmp_path / "mine").manifest.id == trained.id


def test_a_drop_spares_the_users_link_among_the_runs(tiny, tmp_path):
    link = kgalign.train(tiny, QUICK).folder.with_name("best")
    link.symlink_to(kgalign.train(tiny, QUICK, output=tmp_path / "mine").folder)
    kgalign.drop(tiny)
    assert (list(link.parent.iterdir()), (link / "run.json").exists()) == ([link], True)


def test_a_refused_login_does_not_let_a_folder_win(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXPORT, "carried")
    with pytest.raises(KgalignError, match="refused the login"):
        kgalign.train("carried", QUICK, server=replace(server, password="not-the-secret"))


def test_a_name_that_is_both_a_dataset_and_a_folder_is_refused_with_the_way_to_say_each(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXPORT, tiny)
    for call in (
        lambda: kgalign.train(tiny, QUICK),
        lambda: kgalign.predict(tiny, "queries.tsv"),
        lambda: kgalign.export_lexicon(tiny, "lexicon.tsv"),
    ):
        with pytest.raises(KgalignError, match=f"write ./{tiny} for the folder, or dataset:{tiny} for the dataset"):
            call()
    given = (f"./{tiny}", Path(tiny), f"dataset:{tiny}")
    assert [len(load_run(kgalign.train(each, QUICK).folder).entities) for each in given] == [144, 144, 6]
    with pytest.raises(KgalignError, match="tiny is no export"):
        kgalign.train("./tiny", QUICK)


def test_an_export_trains_by_its_bare_name_and_starts_no_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KGALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(LocalServer, "start", lambda self: pytest.fail("a server was started"))
    exported = read_export(EXPORT).source.name
    for name in (exported, "carried"):
        shutil.copytree(EXPORT, name)
    assert "Using the export" in succeeds(f"train {exported} --no-text --set dimensions=4 --set max_epochs=1").stderr

    # With a stopped server, the dataset that the export came from is likely to be there.
    (LocalServer().folder / "data").mkdir(parents=True)
    with pytest.raises(KgalignError, match=f"write ./{exported} for the folder"):
        kgalign.train(exported, QUICK)
    assert "may have a dataset 'carried'" in succeeds("train carried --no-text --set dimensions=4").stderr


def test_a_dataset_and_its_export_have_the_same_size(tiny, database, tmp_path):
    kgalign.export(tiny, tmp_path / "export")
    counted = sizes.size(database, catalogue.require(database, tiny))
    assert counted == Size.of(read_export(tmp_path / "export")) == Size(2, 6, 3, values=2, characters=8)
