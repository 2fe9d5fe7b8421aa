"""The process of one job. It is given the job's folder, in which it reports how it is getting on."""

import gc
import logging
import sys
import time
from pathlib import Path

from kgalign.data.errors import KgalignError
from kgalign.data.progress import collected_warnings, log, watcher
from kgalign.web.work.jobs import TASK_FILE, State
from kgalign.web.work.tasks import TASK, stages

REPORT_SECONDS = 0.5


class _Reporter(logging.StreamHandler):  # type: ignore[type-arg]
    """It writes each line of the log to stderr, and keeps the latest line or bar as the job's state."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._reported = 0.0
        self._stage = ""

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        if record.name == stages.name:
            self._stage = record.getMessage()
            State(stage=self._stage).save(self._folder)
        elif record.levelno == logging.INFO:
            State(stage=self._stage, message=record.getMessage()).save(self._folder)

    def show_bar(self, description: str, share: float) -> None:
        if share == 1 or time.monotonic() - self._reported > REPORT_SECONDS:
            self._reported = time.monotonic()
            State(stage=self._stage, message=description, share=share if 0 < share < 1 else None).save(self._folder)


def main(folder: Path) -> None:
    sys.stdin.read()
    # Python's collector would otherwise walk the large libraries again and again as they load.
    gc.set_threshold(200_000)
    reporter = _Reporter(folder)
    log.addHandler(reporter)
    log.setLevel(logging.INFO)
    log.propagate = False
    watcher.set(reporter.show_bar)
    with collected_warnings() as warnings:
        try:
            message, file = TASK.validate_json((folder / TASK_FILE).read_bytes()).run(folder)
            state = State(status="done", message=message, file=file, warnings=warnings)
        except (KgalignError, OSError) as error:
            state = State(status="failed", message=str(error))
        except Exception:
            log.exception("The job has failed")
            state = State(status="failed", message="kgalign has met an error of its own, which the log describes")
    state.save(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
