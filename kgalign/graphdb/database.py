"""The one gateway to Neo4j. It runs the statements of `cypher/`, with every value as a parameter."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from typing import Any, Protocol, TypeVar

import neo4j
from neo4j import exceptions

from kgalign.graphdb.connection import opened_driver
from kgalign.graphdb.lock import WriteLock
from kgalign.graphdb.retries import retrying
from kgalign.graphdb.server import Server
from kgalign.graphdb.statements import statement
from kgalign.store.files import shipped

Result = TypeVar("Result")


class Reader(Protocol):
    """A Database, or else a Transaction or a Writer, which also see what they have written and not yet committed."""

    def read(self, name: str, /, **parameters: Any) -> list[neo4j.Record]: ...


class Transaction:
    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def run(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        return list(self._transaction.run(statement(name), parameters))

    def read(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        return self.run(name, **parameters)

    def query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        result = self._transaction.run(cypher, parameters)
        return list(result.keys()), [[_plain(value) for value in record] for record in result]


class Database:
    """A connection that retries transient errors. A transaction that runs out of memory raises TooLarge instead."""

    def __init__(self, server: Server, driver: neo4j.Driver) -> None:
        self.server = server
        self._driver = driver
        self._lock: WriteLock | None = None

    def read(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        return self.reading(lambda transaction: transaction.run(name, **parameters))

    def reading(self, work: Callable[[Transaction], Result]) -> Result:
        """Return what `work` reads in one transaction. It may be called again after a transient error."""

        def attempt() -> Result:
            with self._begin(neo4j.READ_ACCESS) as transaction:
                return work(Transaction(transaction))

        return retrying(attempt)

    def atomically(self, work: Callable[[Transaction], Result]) -> Result:
        """Commit all that `work` writes, once, or nothing of it. It may be called again after a transient error."""
        lock = self._lock
        work_id = uuid.uuid4().hex
        results: list[Result] = []
        in_doubt = False  # This is true from a commit that got no answer until a fence tells what became of it.

        def attempt() -> Result:
            nonlocal in_doubt
            with self._begin(neo4j.WRITE_ACCESS) as transaction:
                committed_before = lock is not None and lock.fence(transaction, work_id)
                if not committed_before:
                    in_doubt = False
                    results.append(work(Transaction(transaction)))
                    try:
                        transaction.commit()
                    except exceptions.IncompleteCommit:
                        in_doubt = True
                        raise
            return results[-1]

        return retrying(attempt, repeatable=lock is not None, in_doubt=lambda: in_doubt)

    def query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        """Run a user's statement. The server refuses writes in this mode, and nothing is committed."""
        return self.reading(lambda transaction: transaction.query(cypher, parameters))

    @contextmanager
    def exclusively(self, dataset: str) -> Iterator[None]:
        """Wait until no other command, on any machine, is writing to this dataset, and keep them out of the block."""
        outer = self._lock
        if outer and outer.dataset == dataset:
            yield
            return
        self._ensure_schema()
        # The metadata tells whoever runs SHOW TRANSACTIONS what this long transaction is.
        lock = WriteLock(
            dataset, partial(self._begin, neo4j.WRITE_ACCESS, timeout=0, metadata={"kgalign_lock": dataset})
        )
        with lock.held():
            self._lock = lock
            try:
                yield
            finally:
                self._lock = outer

    def _ensure_schema(self) -> None:
        """Make the constraints that are missing. Each file of `cypher/schema` makes the one of its own name."""
        wanted = {path.stem for path in (shipped("cypher") / "schema").glob("*.cypher")}
        for name in sorted(wanted - {record["name"] for record in self.read("common/constraints")}):
            # Two first commands at once make the same constraint, and the server turns one of them away.
            for patience in reversed(range(5)):
                try:
                    self.atomically(methodcaller("run", f"schema/{name}"))
                    break
                except exceptions.Neo4jError as error:
                    if not patience or "Schema" not in str(error.code):
                        raise
                    time.sleep(1)

    @contextmanager
    def _begin(self, mode: str, **options: Any) -> Iterator[neo4j.Transaction]:
        """Open a transaction that is rolled back unless the block commits it."""
        with self._driver.session(
            database=self.server.database,
            default_access_mode=mode,
            # On a cluster, a read must see the writes that came before it.
            bookmark_manager=self._driver.execute_query_bookmark_manager,
            fetch_size=-1,
            notifications_min_severity="OFF",
        ) as session:
            yield session.begin_transaction(**options)


@contextmanager
def connect(server: Server) -> Iterator[Database]:
    """Connect to a server. Within the block, the driver's errors become ServerErrors."""
    with opened_driver(server) as driver:
        yield Database(server, driver)


def _plain(value: Any) -> Any:
    """Return a value with nodes and edges as maps of their properties, and a path as a list of those."""
    if isinstance(value, neo4j.graph.Path):
        steps = (element for step in zip(value.relationships, value.nodes[1:], strict=True) for element in step)
        return _plain([value.start_node, *steps])
    if isinstance(value, dict | neo4j.graph.Entity):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
