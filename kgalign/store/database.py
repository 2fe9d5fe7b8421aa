"""The one gateway to Neo4j. It runs the statements of `cypher/`, with every value as a parameter.

Transactions are explicit and never retried: Neo4j reports a lack of memory as transient, which no retry cures.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import neo4j
import numpy as np
from neo4j import exceptions

from kgalign.core.errors import ServerError
from kgalign.core.files import shipped
from kgalign.core.progress import log, track
from kgalign.store.server import Server

BATCH = 20_000


@cache
def statement(name: str) -> str:
    return (shipped("cypher") / f"{name}.cypher").read_text("utf-8")


def batches(columns: dict[str, Any], title: str) -> Iterator[dict[str, list[Any]]]:
    """Parameters for a statement that takes its rows as one list for each column, which is cheap to send."""
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    for start in track(range(0, min(map(len, arrays.values())), BATCH), title):
        yield {name: array[start : start + BATCH].tolist() for name, array in arrays.items()}


class Transaction:
    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def run(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        return list(self._transaction.run(statement(name), parameters))


class Database:
    def __init__(self, server: Server, driver: neo4j.Driver) -> None:
        self.server = server
        self._driver = driver

    def read(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        with self.reading() as transaction:
            return transaction.run(name, **parameters)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._begin(neo4j.READ_ACCESS) as transaction:
            yield Transaction(transaction)

    def write(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        with self.transaction() as transaction:
            return transaction.run(name, **parameters)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Writes that take effect together or not at all."""
        with self._begin(neo4j.WRITE_ACCESS) as transaction:
            yield Transaction(transaction)
            transaction.commit()

    def query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        """A user's statement. The server refuses writes in this mode, and nothing is committed."""
        with self._begin(neo4j.READ_ACCESS) as transaction:
            result = transaction.run(cypher, parameters)
            return list(result.keys()), [[_plain(value) for value in record] for record in result]

    @contextmanager
    def exclusively(self, dataset: str) -> Iterator[None]:
        """Wait until no other command, on any machine, is writing to this dataset.

        The lock is a unique node in a transaction that never commits. So the server frees it when this process dies.
        """
        self._ensure_schema()
        with self._begin(neo4j.WRITE_ACCESS, timeout=0) as transaction:
            notice = threading.Timer(3, log.info, ["Waiting for another command that writes to %s", dataset])
            notice.start()
            try:
                Transaction(transaction).run("common/lock", dataset=dataset)
            finally:
                notice.cancel()
            yield

    def _ensure_schema(self) -> None:
        """Each file of `cypher/schema` makes the constraint of its own name."""
        wanted = {path.stem for path in (shipped("cypher") / "schema").glob("*.cypher")}
        for name in sorted(wanted - {record["name"] for record in self.read("common/constraints")}):
            # Two first commands at once make the same constraint, and the server turns one of them away.
            for patience in reversed(range(5)):
                try:
                    self.write(f"schema/{name}")
                    break
                except exceptions.Neo4jError as error:
                    if not patience or not (error.is_retryable() or "Schema" in str(error.code)):
                        raise
                    time.sleep(1)

    @contextmanager
    def _begin(self, mode: str, timeout: float | None = None) -> Iterator[neo4j.Transaction]:
        """A transaction that is rolled back unless the block commits it."""
        with self._driver.session(
            database=self.server.database,
            default_access_mode=mode,
            # On a cluster, a read must see the writes that came before it.
            bookmark_manager=self._driver.execute_query_bookmark_manager,
            fetch_size=-1,
        ) as session:
            yield session.begin_transaction(timeout=timeout)


@contextmanager
def connect(server: Server) -> Iterator[Database]:
    """Within the block, the driver's errors become ServerErrors."""
    try:
        with neo4j.GraphDatabase.driver(
            server.uri,
            auth=None if server.password is None else (server.username, server.password),
            connection_timeout=10,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        ) as driver:
            try:
                driver.verify_connectivity()
            except ValueError as error:
                raise ServerError(f"{server} is not the address of a Neo4j server: {error}") from error
            yield Database(server, driver)
    except exceptions.AuthError as error:
        raise ServerError(f"{server} refused the login of {server.username}; check the name and password") from error
    except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
        raise ServerError(f"no answer from Neo4j at {server}; check that it runs, then repeat the command") from error
    except exceptions.Neo4jError as error:
        raise ServerError(f"Neo4j at {server}: {error.message}") from error
    except exceptions.DriverError as error:
        raise ServerError(f"Neo4j at {server}: {error}") from error


def _plain(value: Any) -> Any:
    """Nodes and edges as maps of their properties, and a path as the list of its nodes and edges."""
    if isinstance(value, neo4j.graph.Path):
        steps = (element for step in zip(value.relationships, value.nodes[1:], strict=True) for element in step)
        return _plain([value.start_node, *steps])
    if isinstance(value, dict | neo4j.graph.Entity):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
