import os
import subprocess
import sys

import pytest
from helpers import write_files

from benchmarks import guard
from benchmarks.preloaded import preloaded_program

# Scores a task by the figure in its file.
SCORER = "import json, sys; print(json.dumps({'links': {'f1': float(open(sys.argv[1]).read())}}))"


@pytest.mark.parametrize(
    ("figure", "path", "passes"),
    [
        ("90", "links.f1", True),
        ("89.9", "links.f1", False),
        ("99", "links.renamed", False),
        ("crash", "links.f1", False),
    ],
)
def test_a_task_passes_only_with_a_figure_that_reaches_its_floor(tmp_path, figure, path, passes):
    shared = write_files(tmp_path, {"tools/scorer.py": SCORER, "data/task/figure": figure})
    task = guard.Task(data="task", scorer="scorer.py figure", floors={path: 90})
    assert guard.holds("task", task, guard.score(task, shared, dict(os.environ))) == passes


def test_a_preloaded_command_has_its_callers_folder_streams_and_exit_status(tmp_path):
    write_files(tmp_path, {"links.tsv": "a\tb\nx\ty\n"})
    with preloaded_program(dict(os.environ), ["pandas"]) as program:
        line = [*program, "evaluate", "--predictions", "links.tsv", "--reference"]
        found, missing = (
            subprocess.run([*line, name], cwd=tmp_path, capture_output=True, text=True) for name in ("links.tsv", "no")
        )
    assert (found.returncode, "F1 100.00" in found.stdout) == (0, True)
    assert (missing.returncode, missing.stdout, "Error" in missing.stderr) == (1, "", True)


def test_the_guard_fails_without_its_data(tmp_path):
    line = [sys.executable, "-m", "benchmarks.guard", tmp_path / "missing"]
    done = subprocess.run(line, cwd=guard.TASKS.parents[1], capture_output=True, text=True)
    assert (done.returncode, "Accuracy cannot be checked" in done.stderr) == (1, True)
