"""The address of a Neo4j server, and how to log in to it."""

import os
from dataclasses import dataclass, field

from kgalign.data.errors import ServerError

VERSION = "5.26.30"


class NoAnswer(ServerError):
    """No Neo4j answers at an address."""


@dataclass(frozen=True)
class Server:
    uri: str
    username: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    database: str | None = None

    def __post_init__(self) -> None:
        # Commands print the address.
        if "@" in self.uri:
            raise ServerError("a Neo4j address cannot hold a login; use NEO4J_USERNAME and NEO4J_PASSWORD")

    def __str__(self) -> str:
        return f"{self.uri} (database {self.database})" if self.database else self.uri


def named_server() -> Server | None:
    """Return the server that the environment names, if any."""
    uri = os.environ.get("NEO4J_URI")
    if not uri:
        return None
    username = os.environ.get("NEO4J_USERNAME") or "neo4j"
    database = os.environ.get("NEO4J_DATABASE") or None
    return Server(uri, username, os.environ.get("NEO4J_PASSWORD"), database)
