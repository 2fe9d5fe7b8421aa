"""Choosing the Neo4j server of a command, and connecting to it."""

from collections.abc import Iterator
from contextlib import contextmanager

from kgalign.data.progress import log
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.server import Server, named_server
from kgalign.store import files


def choose_server(server: Server | None) -> Server:
    """Return the given server, or the environment's, or else kgalign's own, which is started if need be.

    A command does this once, at its start, so this is also when the home is tidied.
    """
    files.tidy_home()
    return server or named_server() or LocalServer().start().server


@contextmanager
def connect_to_write(server: Server) -> Iterator[Database]:
    """Connect, and tell the user which server is about to change."""
    with connect(server) as database:
        log.info("Writing to Neo4j at %s", server)
        yield database
