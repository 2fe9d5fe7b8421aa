"""Drafts that a killed command leaves, and who may read what."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest
from helpers import write_files

from kgalign.store import files

# Writes half a folder, and waits. "elsewhere" makes the home act as another file system would.
WRITER = """
import errno, pathlib, sys
from kgalign.store import files

def refuse(*paths):
    raise OSError(errno.EXDEV, "Invalid cross-device link")

if sys.argv[2] == "elsewhere":
    pathlib.Path.rename = refuse
with files.atomically(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir()
    (draft / "people.tsv").write_text("private")
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("KGALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path / "cache"))
    before = os.umask(0o022)
    yield
    os.umask(before)


@contextmanager
def writing(target, home):
    line = [sys.executable, "-c", WRITER, target, home]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield process


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_killed_command_leaves_nothing_beside_its_output(tmp_path):
    with writing(tmp_path / "out" / "merged", "same") as process:
        process.kill()
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("home", ["same", "elsewhere"])
def test_the_next_command_deletes_a_dead_draft_and_nothing_else(tmp_path, home):
    out = write_files(tmp_path / "out", {".kgalign-0123456789abcdef/notes": "the user's"})
    with writing(out / "live", home) as live:
        with writing(out / "dead", home) as dead:
            dead.kill()
        assert len(list(tmp_path.rglob("people.tsv"))) == 2
        files.tidy_home()
        assert len(list(tmp_path.rglob("people.tsv"))) == 1
        live.communicate(b"\n")
    left = [path.relative_to(out).as_posix() for path in sorted(tmp_path.rglob("*")) if path.is_file()]
    assert left == [".kgalign-0123456789abcdef/notes", "live/people.tsv"]


def test_an_output_needs_no_home(tmp_path):
    (tmp_path / "home").touch()
    with files.atomically(tmp_path / "out" / "file") as draft:
        draft.write_text("whole")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["whole"]


@pytest.mark.parametrize(
    ("private", "existing", "wanted"), [(True, None, 0o700), (True, 0o755, 0o755), (False, 0o700, 0o700)]
)
def test_a_folder_of_the_users_keeps_its_mode(tmp_path, private, existing, wanted):
    if existing:
        (tmp_path / "out").mkdir(existing)
    with files.atomically(tmp_path / "out", private) as draft:
        write_files(draft, {"table": ""})
    assert (mode(tmp_path / "out"), mode(tmp_path / "out" / "table")) == (wanted, 0o600 if private else 0o644)


def test_a_new_home_and_cache_are_private():
    assert mode(files.home()) == mode(files.cache()) == 0o700


def test_what_an_earlier_release_left_open_is_closed_but_no_folder_of_the_users(tmp_path):
    own = f"home/runs/{'a' * 32}"
    theirs = f"home/runs/{'b' * 32}"
    write_files(tmp_path, {f"{own}/1/run.json": "", f"{theirs}/log": "", "cache/names.sqlite": ""})
    files.tidy_home()
    assert (mode(tmp_path / own), mode(tmp_path / "cache/names.sqlite")) == (0o700, 0o600)
    assert {mode(tmp_path / name) for name in ("home", "home/runs", theirs, "cache")} == {0o755}


def test_the_default_home_is_kgaligns_own_to_close(tmp_path, monkeypatch):
    monkeypatch.delenv("KGALIGN_HOME")
    monkeypatch.setattr(files.platformdirs, "user_data_dir", lambda name: str(tmp_path / name))
    write_files(tmp_path, {f"kgalign/runs/{'a' * 32}/1/run.json": ""})
    files.tidy_home()
    assert mode(files.home()) == mode(tmp_path / "kgalign" / "runs") == 0o700
