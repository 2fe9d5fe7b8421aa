"""Work that takes too long to wait for in a request."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from kgalign.data.errors import KgalignError

Result = TypeVar("Result")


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

    def if_ready(self) -> Result | None:
        """Return the result if it has been worked out. This starts nothing."""
        future = self._future
        return future.result() if future and future.done() and not future.exception() else None

    def _run(self, future: Future[Result]) -> None:
        try:
            future.set_result(self._work())
        except Exception as error:
            future.set_exception(error)
