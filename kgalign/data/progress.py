"""Reporting progress. Lines go to the `kgalign` logger, and bars to stderr if that is a terminal."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

log = logging.getLogger("kgalign")

T = TypeVar("T")
watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("watcher", default=None)
"""If this is set, it is called in the place of a bar, with the bar's description and the share that is done."""


def track(items: Sequence[T], description: str) -> Iterable[T]:
    """Return the items, which show a progress bar while they are iterated over."""
    if watch := watcher.get():
        return _watched(items, description, watch)
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        return items
    from rich import console, progress

    return progress.track(items, description, console=console.Console(stderr=True), transient=True)


def _watched(items: Sequence[T], description: str, watch: Callable[[str, float], None]) -> Iterator[T]:
    for done, item in enumerate(items):
        watch(description, done / len(items))
        yield item
    watch(description, 1)


class _ThreadWarnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Yield a list that gathers the warnings which this thread logs within the block."""
    handler = _ThreadWarnings()
    log.addHandler(handler)
    try:
        yield handler.messages
    finally:
        log.removeHandler(handler)
