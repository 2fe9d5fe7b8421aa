"""Checkpoints, from which an interrupted training resumes. Each stage of a training keeps its own state."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import safetensors.numpy

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.store import files
from kgalign.store.state import State, save_arrays

S = TypeVar("S", bound=State)
WORK_PER_SAVE = 40  # A training works this many times as long as the last saving took before it saves again.


class Checkpoint:
    """The saved states of one training, in a folder that no other process uses meanwhile.

    Training is deterministic, so a stage whose state is missing or old is simply done again, with the same result.
    With no `folder`, nothing is saved. `check` is called at each step, and raises an error to stop the training.
    """

    def __init__(self, folder: Path | None = None, check: Callable[[], None] = lambda: None) -> None:
        self._folder = folder
        self._check = check
        self._next_save = 0.0
        self._has_resumed = False

    def check(self) -> None:
        """Raise an error if the training is to stop. Every `save` does so too."""
        self._check()

    def load(self, stage: str, kind: type[S]) -> S | None:
        """Return the state that was last saved for a stage, if there is a sound one."""
        if self._folder is None:
            return None
        path = self._folder / f"{stage}.safetensors"
        if not path.exists():
            return None
        try:
            state = kind.from_arrays(safetensors.numpy.load_file(path))
        except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
            log.warning("Starting again, since the checkpoint %s cannot be read (%s)", path, error)
            return None
        if not self._has_resumed:
            log.info("Resuming from the checkpoint %s", self._folder)
        self._has_resumed = True
        return state

    def save(self, stage: str, state: Callable[[], State], finished: bool = False) -> None:
        """Save a stage's state if a saving is due, or if the stage has `finished`."""
        self._check()
        start = time.monotonic()
        if self._folder is None or (start < self._next_save and not finished):
            return
        draft = self._folder / "draft"
        try:
            save_arrays(state().to_arrays(), draft)
            files.restrict(draft)
            draft.replace(self._folder / f"{stage}.safetensors")
        except (OSError, KgalignError) as error:
            draft.unlink(missing_ok=True)
            self._check()
            log.warning("Going on with no new checkpoint: %s", error)
        now = time.monotonic()
        self._next_save = now + WORK_PER_SAVE * (now - start)
