"""Work that takes too long to wait for in a request."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

from kgalign.data.errors import KgalignError

Result = TypeVar("Result")
MAX_QUICK_SECONDS = 3
REST_FACTOR = 10  # Work that took longer is not repeated for this many times as long.


class NotReady(KgalignError):
    """The work goes on in the background, and the message says what it is."""


class Later(Generic[Result]):
    """A result that is worked out once, in a thread of its own, from when it is first asked for."""

    def __init__(self, work: Callable[[], Result], activity: str) -> None:
        self._work = work
        self._activity = activity
        self._lock = threading.Lock()
        self._future: Future[Result] | None = None

    def get(self, patience: float | None = None) -> Result:
        """Return the result, or raise NotReady after `patience` seconds. Work that failed is tried again next time."""
        with self._lock:
            if self._future is None:
                self._future = Future()
                # An executor's threads would keep the process from ending.
                threading.Thread(target=self._run, args=[self._future], daemon=True).start()
            future = self._future
        if not wait([future], patience).done:
            raise NotReady(self._activity)
        with self._lock:
            if future.exception() and self._future is future:
                self._future = None
        return future.result()

    def _run(self, future: Future[Result]) -> None:
        try:
            future.set_result(self._work())
        except Exception as error:
            future.set_exception(error)


class Renewed(Generic[Result]):
    """A result that is worked out again when what it rests on has changed. Meanwhile the last one serves.

    Slow work rests between two rounds, or reviewers who keep deciding would keep it running.
    """

    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._lock = threading.Lock()
        self._version: object = None
        self._pending: Later[Result] | None = None
        self._rests_until = 0.0
        self.latest: Result | None = None

    def get(self, version: object, work: Callable[[], Result], patience: float | None) -> Result:
        """Return the result of the `work` for this version, or an earlier one. Raise NotReady if there is none."""
        with self._lock:
            is_due = self.latest is None or (version != self._version and time.monotonic() >= self._rests_until)
            is_new = is_due and self._pending is None
            if is_new:
                self._pending = Later(partial(self._renew, version, work), self._activity)
            pending, earlier = self._pending, self.latest
        if earlier is None:
            assert pending
            return pending.get(patience)
        with suppress(NotReady):
            return pending.get(patience) if pending and is_new else earlier
        return earlier

    def _renew(self, version: object, work: Callable[[], Result]) -> Result:
        started = time.monotonic()
        try:
            result = work()
            seconds = time.monotonic() - started
            with self._lock:
                self.latest, self._version = result, version
                self._rests_until = time.monotonic() + REST_FACTOR * seconds * (seconds > MAX_QUICK_SECONDS)
            return result
        finally:
            with self._lock:
                self._pending = None
