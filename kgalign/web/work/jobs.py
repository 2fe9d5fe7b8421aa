"""Jobs: tasks that run in processes of their own, with all their state in a folder.

So a job outlasts the page that started it and even a crash of the server, and cancelling it cannot harm the server.
"""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from pydantic import BaseModel, ValidationError

from kgalign.data.errors import KgalignError
from kgalign.graphdb.server import Server
from kgalign.store import files
from kgalign.web.work.tasks import TASK, Task

TASK_FILE = "task.json"
STATE_FILE = "state.json"
LOG_FILE = "log.txt"
PID_FILE = "pid"
KEPT_SECONDS = 24 * 3600  # A job that has ended is deleted after this long, with any file that it made.
STOP_SECONDS = 10
_ID = re.compile(r"[0-9a-f]{16}")


class State(BaseModel):
    status: Literal["running", "done", "failed", "stopped"] = "running"
    stage: str = ""
    """The larger step that a running job is at."""
    message: str = "Starting"
    """What the job is doing, or how it has ended."""
    share: float | None = None
    """How much of what it is doing is done, if that is known."""
    file: str = ""
    warnings: list[str] = []

    def save(self, folder: Path) -> None:
        with files.atomically(folder / STATE_FILE) as draft:
            draft.write_text(self.model_dump_json(), "utf-8")


@dataclass(frozen=True)
class Job:
    folder: Path
    task: Task
    state: State
    started: float

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def is_running(self) -> bool:
        return self.state.status == "running"

    @property
    def seconds(self) -> int:
        return round(time.time() - self.started)

    @property
    def log(self) -> str:
        return (self.folder / LOG_FILE).read_text("utf-8", "replace")


class Jobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._own: list[subprocess.Popen[bytes]] = []
        self._delete_old()

    def start(self, task: Task, server: Server) -> Job:
        """Start a task, unless the same is running. It takes the place of any like it that has ended."""
        with self._lock:
            self._delete_old()
            for job in self.of(task.dataset):
                if job.is_running and job.task == task:
                    return job
                if job.is_running and job.task.kind == task.kind == "train":
                    raise KgalignError(
                        f"a training of {task.dataset} is running; wait for it, or cancel it under Start"
                    )
                if job.task.title == task.title and not job.is_running:
                    self.delete(job)
            folder = self._folder / secrets.token_hex(8)
            files.make_private_folder(folder)
            State().save(folder)
            login = {f"NEO4J_{name.upper()}": value or "" for name, value in vars(server).items()}
            with (folder / LOG_FILE).open("wb") as log:
                process = subprocess.Popen(
                    # -P keeps the server's working folder off the module path.
                    [sys.executable, "-P", "-m", "kgalign.web.work.worker", str(folder)],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {name: value for name, value in login.items() if value},
                )
            self._own = [own for own in self._own if own.poll() is None] + [process]
            (folder / PID_FILE).write_text(f"{process.pid} {psutil.Process(process.pid).create_time()}")
            (folder / TASK_FILE).write_bytes(TASK.dump_json(task))
            # The worker waits for this, so that it finds its task.
            assert process.stdin
            process.stdin.close()
        return self.get(folder.name)

    def get(self, job_id: str) -> Job:
        folder = self._folder / job_id
        with suppress(OSError, ValidationError):
            if _ID.fullmatch(job_id):
                # The process is looked for first, as it saves its last state before it ends.
                is_alive = _process(folder) is not None
                state = State.model_validate_json((folder / STATE_FILE).read_bytes())
                if state.status == "running" and not is_alive:
                    state = State(status="stopped", message="")
                task = TASK.validate_json((folder / TASK_FILE).read_bytes())
                return Job(folder, task, state, (folder / TASK_FILE).stat().st_mtime)
        raise KgalignError("this job is no longer here; start it again")

    def all(self) -> list[Job]:
        """Return the jobs, the latest first."""
        found = []
        for folder in self._folder.glob("*"):
            with suppress(KgalignError):
                found.append(self.get(folder.name))
        return sorted(found, key=lambda job: -job.started)

    def of(self, dataset: str) -> list[Job]:
        return [job for job in self.all() if job.task.dataset == dataset]

    def cancel(self, job: Job) -> None:
        """End a job's process. Every task writes whole or not at all, and a training resumes."""
        if process := _process(job.folder):
            with suppress(psutil.Error):
                process.terminate()
                process.wait(STOP_SECONDS)

    def delete(self, job: Job) -> None:
        self.cancel(job)
        shutil.rmtree(job.folder, ignore_errors=True)

    def stop_own(self) -> None:
        for process in self._own:
            process.terminate()

    def _delete_old(self) -> None:
        for job in self.all():
            if not job.is_running and time.time() - (job.folder / STATE_FILE).stat().st_mtime > KEPT_SECONDS:
                self.delete(job)


def _process(folder: Path) -> psutil.Process | None:
    """Return the job's process if it still runs. Another program may have its id by now."""
    with suppress(OSError, ValueError, psutil.Error):
        pid, created = (folder / PID_FILE).read_text().split()
        process = psutil.Process(int(pid))
        if process.create_time() == float(created) and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
