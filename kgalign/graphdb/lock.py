"""The lock by which the commands that write to one dataset take turns, on any number of machines.

The lock is a unique node in a transaction that never commits, so the server frees it when its holder dies. The server
also frees it when the connection drops, and the holder may not know yet. So the holder stores a fencing token as well,
which the next holder overwrites, and every transaction under the lock begins by checking it.
"""

import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress

import neo4j

from kgalign.data.errors import ServerError
from kgalign.data.progress import log
from kgalign.graphdb.retries import FAILURES, retrying
from kgalign.graphdb.statements import statement

HEARTBEAT = 5.0  # This many seconds lie between two signs of life on the lock's connection.
NOTICE = 3.0  # After this many seconds of waiting, the user is told why.


class WriteLock:
    def __init__(self, dataset: str, begin: Callable[[], AbstractContextManager[neo4j.Transaction]]) -> None:
        """`begin` opens a write transaction that has no time limit."""
        self.dataset = dataset
        self._begin = begin
        self._token = {"holder": f"{dataset}\twriter", "token": uuid.uuid4().hex}
        self._released = threading.Event()
        self._vacant = threading.Event()
        self._vacant.set()

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            retrying(self._acquire)
            retrying(lambda: self._commit("lock/claim"), repeatable=True)
            try:
                yield
            finally:
                # A token that stays behind holds nobody up, and goes with the next writer.
                with suppress(*FAILURES):
                    self._commit("lock/release")
        finally:
            self._released.set()
            self._vacant.wait(HEARTBEAT)

    def fence(self, transaction: neo4j.Transaction, work: str) -> bool:
        """Keep other writers out until `transaction` ends, and record that it does the `work` with this id.

        Returns whether an earlier attempt has committed that work already.
        """
        records = list(transaction.run(statement("lock/fence"), self._token | {"work": work}))
        if not records:
            raise ServerError(
                f"this command lost its write lock on {self.dataset!r}, and another has taken it; repeat the command"
            )
        return bool(records[0]["done"])

    def _commit(self, name: str) -> None:
        with self._begin() as transaction:
            transaction.run(statement(name), dict(self._token))
            transaction.commit()

    def _acquire(self) -> None:
        acquired: Future[None] = Future()
        threading.Thread(target=self._keep, args=[acquired], daemon=True).start()
        if not wait([acquired], NOTICE).done:
            log.info("Waiting for another command that writes to %s", self.dataset)
        acquired.result()

    def _keep(self, acquired: Future[None]) -> None:
        """Hold the lock until it is released, and take it again whenever it is lost."""
        while not self._released.is_set():
            try:
                self._hold(acquired)
            except Exception as error:
                if not acquired.done():
                    acquired.set_exception(error)
                    return
                self._released.wait(HEARTBEAT / 10)

    def _hold(self, acquired: Future[None]) -> None:
        try:
            with self._begin() as transaction:
                transaction.run(statement("lock/acquire"), dataset=self.dataset).consume()
                self._vacant.clear()
                if not acquired.done():
                    acquired.set_result(None)
                while not self._released.wait(HEARTBEAT):
                    transaction.run(statement("lock/heartbeat")).consume()
        except FAILURES:
            if not self._vacant.is_set() and not self._released.is_set():
                log.warning("The write lock on %s was lost with its transaction; taking it again", self.dataset)
            raise
        finally:
            self._vacant.set()
