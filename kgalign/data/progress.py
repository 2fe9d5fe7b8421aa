"""Reporting progress. Lines go to the `kgalign` logger, and bars to stderr if that is a terminal."""

import logging
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

log = logging.getLogger("kgalign")

T = TypeVar("T")


def track(items: Sequence[T], description: str) -> Iterable[T]:
    """Return the items, which show a progress bar while they are iterated over."""
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        return items
    from rich import console, progress

    return progress.track(items, description, console=console.Console(stderr=True), transient=True)
