"""Progress: lines go to the `kgalign` logger, bars to stderr where that is a terminal."""

import logging
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

log = logging.getLogger("kgalign")

T = TypeVar("T")


def track(items: Sequence[T], description: str) -> Iterable[T]:
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        return items
    from rich import console, progress

    return progress.track(items, description, console=console.Console(stderr=True), transient=True)
