"""The datasets of one Neo4j server, of which the last few in use stay open."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

from kgalign.api.arguments import running_server
from kgalign.api.live.dataset import LiveDataset
from kgalign.api.live.later import Later
from kgalign.data.errors import KgalignError
from kgalign.data.source import Source
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.headers import Header
from kgalign.graphdb.server import NoAnswer, Server
from kgalign.store.run import Manifest
from kgalign.store.run_lookup import present_run, run_folders

MAX_OPEN = 3


class NeedsTraining(KgalignError):
    """A dataset has no run with confidences on its present data."""


class Workspace:
    """It opens datasets of the given server, or else of the environment's, or else of kgalign's own."""

    def __init__(self, server: Server | None) -> None:
        self.given_server = server
        self._lock = threading.Lock()
        self._open: OrderedDict[str, tuple[object, Later[LiveDataset]]] = OrderedDict()

    @property
    def server(self) -> Server:
        if server := running_server(self.given_server):
            return server
        raise NoAnswer("kgalign's own Neo4j is not running")

    @contextmanager
    def connected(self) -> Iterator[Database]:
        with connect(self.server) as database:
            yield database

    def open(self, database: Database, header: Header, patience: float | None) -> LiveDataset:
        """Return a dataset's latest run with its decisions up to now. Raise NotReady while it is being opened."""
        run = required_run(header)
        if not run.has_confidences:
            raise NeedsTraining(f"the latest run of {header.name} is of a method that gives no confidences")
        version = (header.source, header.graphs, header.details, header.rules, run.id, database.server)
        with self._lock:
            if self._open.get(header.name, (None,))[0] != version:
                opening = partial(LiveDataset, header.name, run.id, database.server)
                self._open[header.name] = (version, Later(opening, f"Opening {header.name}"))
            self._open.move_to_end(header.name)
            later = self._open[header.name][1]
            while len(self._open) > MAX_OPEN:
                self._open.popitem(last=False)
        live = later.get(patience)
        with live.lock:
            live.catch_up(database)
        return live


def latest_run(header: Header) -> Manifest | None:
    """Return the manifest of a dataset's latest run on its present data, if it has one."""
    return _latest_run(header.source, tuple(run_folders(header.source)))


def required_run(header: Header) -> Manifest:
    if (run := latest_run(header)) is None:
        raise NeedsTraining(f"{header.name} has not been trained on its present data")
    return run


def has_earlier_run(header: Header) -> bool:
    return len(run_folders(header.source)) > 1


@lru_cache(64)
def _latest_run(source: Source, folders: tuple[Path, ...]) -> Manifest | None:
    """Return the `present_run`. The `folders` only tell the cache when to read the manifests again."""
    return present_run(source)
