"""Score the default method on small real tasks, and fail if a figure is under its floor.

    python -m benchmarks.guard path/to/shared [TASK ...]

The folder holds `data`, and the independent scorers in `tools`. The tasks and their floors are in guard.toml.
"""

import argparse
import json
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from benchmarks.environment import own_environment
from benchmarks.preloaded import preloaded_program
from kgalign.graphdb.local import LocalServer

TASKS = Path(__file__).with_suffix(".toml")
PROGRAM = (sys.executable, "-m", "kgalign")


class Task(BaseModel):
    """One table of guard.toml, which explains the fields."""

    model_config = ConfigDict(extra="forbid")

    data: str
    only: list[str] = ["*"]
    scorer: str
    floors: dict[str, float] = Field(min_length=1)


def read_tasks(path: Path) -> dict[str, Task]:
    return {name: Task(**fields) for name, fields in tomllib.loads(path.read_text("utf-8")).items()}


def score(task: Task, shared: Path, environment: dict[str, str], program: Sequence[str] = PROGRAM) -> dict[str, Any]:
    """Run the task's scorer on a copy of its data. If that fails, show its output and return no figures."""
    source = shared / "data" / task.data
    script, *arguments = shlex.split(task.scorer)
    # What follows -- is for `kgalign train`.
    own = arguments.index("--") if "--" in arguments else len(arguments)
    arguments[own:own] = ["--kgalign", shlex.join(program)]
    with tempfile.TemporaryDirectory() as folder:
        for file in (path for pattern in task.only for path in source.glob(pattern) if path.is_file()):
            copy = folder / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        line = [sys.executable, str(shared / "tools" / script), *arguments]
        done = subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        return {}
    figures: dict[str, Any] = json.loads(done.stdout)
    return figures


def figure_at(figures: dict[str, Any], path: str) -> float:
    """Return the figure at a dotted path of a scorer's JSON, or NaN, which reaches no floor, if there is none."""
    found: Any = figures
    for key in path.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    return float("nan") if found is None else float(found)


def holds(name: str, task: Task, figures: dict[str, Any]) -> bool:
    """Print the task's figures beside their floors, and return whether all reach them."""
    reached = []
    for path, floor in task.floors.items():
        figure = figure_at(figures, path)
        reached.append(figure >= floor)
        print(f"{'ok' if reached[-1] else 'FAILED':7}{name:18}{path:28}{figure:6.2f}  floor {floor}")
    return all(reached)


def failing(tasks: dict[str, Task], shared: Path) -> list[str]:
    """Score the tasks on a server of their own, and return the names of those that miss a floor."""
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        # With an empty cache the names are encoded by the present code. The server has its jars by then.
        environment = own_environment(KGALIGN_HOME=home, KGALIGN_CACHE=Path(scratch, "cache"))
        server = LocalServer(home)
        try:
            server.start()
            with preloaded_program(environment) as program:
                for name, task in tasks.items():
                    began = time.monotonic()
                    if not holds(name, task, score(task, shared, environment, program)):
                        failed.append(name)
                    print(f"{'':7}{name} took {time.monotonic() - began:.0f} s", flush=True)
        finally:
            server.stop()
    return failed


def main() -> None:
    tasks = read_tasks(TASKS)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", help=f"of {', '.join(tasks)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.tasks) - tasks.keys():
        parser.error(f"{TASKS.name} has no task {min(unknown)}")
    if not (options.shared / "tools").is_dir():
        sys.exit(f"Accuracy cannot be checked: {options.shared / 'tools'} is missing.")
    # The server would outlive a guard that is terminated.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if failed := failing({name: tasks[name] for name in options.tasks or tasks}, options.shared.resolve()):
        sys.exit(f"Accuracy is under its floor on {', '.join(failed)}.")


if __name__ == "__main__":
    main()
