"""Connections drop, transactions deadlock or are terminated, and servers want TLS or are too old."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import neo4j
import pytest
from helpers import TINY, write_files

import kgalign
from kgalign import KgalignError, Server
from kgalign.graphdb import connection, lock
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import connect

CONTENT = """
MATCH (n {dataset: $name}) OPTIONAL MATCH (n)-[edge]->(other)
RETURN labels(n) AS kind, n.key AS key, n.size AS size, type(edge) AS type, other.key AS other, properties(edge)
ORDER BY kind, key, type, other
"""
LOCK_HOLDER = "SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.kgalign_lock = $name RETURN transactionId"
MARKS = "MATCH (r:KgaRun {dataset: $name}) RETURN r.id"


def mark(writer, name, text):
    """Make a small write that can be seen afterwards."""
    writer("writeback/run", dataset=name, properties={"id": text})


@pytest.fixture(autouse=True)
def no_marks_left(cypher, name, other_name):
    yield
    cypher("MATCH (r:KgaRun) WHERE r.dataset IN $names DELETE r", names=[name, other_name])


def second_writer(server, name):
    def write():
        with connect(server) as database, database.exclusively(name):
            mark(Writer(database).write, name, "second")

    (thread := threading.Thread(target=write, daemon=True)).start()
    return thread


def test_the_lock_outlasts_a_firewall_that_drops_idle_connections(proxy, server, cypher, name, monkeypatch, caplog):
    monkeypatch.setattr(lock, "HEARTBEAT", 0.1)
    with connect(server) as database, database.exclusively(name):
        pass  # The server plans the lock's statements once, which may take longer than the firewall waits.
    proxy.idle_limit = 1.5
    with connect(proxy.server) as database, database.exclusively(name):
        second = second_writer(server, name)
        second.join(3.5)
        mark(Writer(database).write, name, "first")
        assert (second.is_alive(), cypher(MARKS, name=name)) == (True, [("first",)])
    second.join(60)
    assert (cypher(MARKS, name=name), "was lost" in caplog.text) == ([("second",)], False)


@pytest.mark.parametrize("loss", ["dropped", "terminated"])
def test_a_writer_whose_lock_went_to_another_commits_nothing(proxy, server, cypher, name, monkeypatch, loss):
    monkeypatch.setattr(lock, "HEARTBEAT", 60)
    with connect(proxy.server) as database, database.exclusively(name):
        if loss == "dropped":
            proxy.drop_all()
        else:
            ((held,),) = cypher(LOCK_HOLDER, name=name)
            cypher("TERMINATE TRANSACTION $id", id=held)
        second_writer(server, name).join(60)
        with pytest.raises(KgalignError, match=f"lost its write lock on '{name}'"):
            mark(Writer(database).write, name, "first")
    assert cypher(MARKS, name=name) == [("second",)]


def test_a_lost_lock_that_nobody_took_is_taken_again(proxy, server, cypher, name, monkeypatch, caplog):
    monkeypatch.setattr(lock, "HEARTBEAT", 0.1)
    with connect(proxy.server) as database, database.exclusively(name):
        proxy.drop_all()
        time.sleep(1.5)
        second = second_writer(server, name)
        second.join(1)
        mark(Writer(database).write, name, "first")
        assert (second.is_alive(), "was lost" in caplog.text) == (True, True)
    second.join(60)
    assert cypher("MATCH (l:KgaLock) WHERE l.dataset STARTS WITH $name RETURN l", name=name) == []


@pytest.mark.parametrize("lost", ["request", "answer"])
def test_an_ingest_writes_everything_once_though_commits_get_lost(
    proxy, server, cypher, name, other_name, tmp_path, lost
):
    kgalign.ingest(write_files(tmp_path, TINY), name=other_name, server=server)
    proxy.lose = [lost, None] * 50 if lost == "request" else [lost, None] + [lost] * 98
    kgalign.ingest(tmp_path, name=name, server=proxy.server)
    assert len(proxy.lose) < 92
    assert cypher(CONTENT, name=name) == cypher(CONTENT, name=other_name)


def test_a_batch_whose_commit_is_in_doubt_is_not_written_again_for_lack_of_memory(proxy, cypher, name, monkeypatch):
    fence, calls = lock.WriteLock.fence, []

    def second_lacks_memory(self, transaction, work):
        calls.append(work)
        if len(calls) == 2:
            code = "Neo.TransientError.General.MemoryPoolOutOfMemoryError"
            raise neo4j.exceptions.Neo4jError._hydrate_neo4j(code=code, message="the pool is full")
        return fence(self, transaction, work)

    monkeypatch.setattr(lock.WriteLock, "fence", second_lacks_memory)
    with connect(proxy.server) as database, database.exclusively(name):
        proxy.lose = ["answer"]
        pieces = {"table": ["t"] * 4, "offset": range(4), "data": ["x"] * 4}
        Writer(database).write_rows("journal/save", pieces, "Pieces", dataset=name)
    written = cypher("MATCH (piece:KgaJournal {dataset: $name}) DELETE piece RETURN count(*)", name=name)
    assert (written, len(calls)) == ([(4,)], 3)


def test_a_read_outlasts_a_dropped_connection(proxy):
    with connect(proxy.server) as database:
        proxy.drop_all()
        assert database.query("RETURN 1 AS one", {}) == (["one"], [[1]])
        proxy.drop_all()
        assert database.read("common/dataset", dataset="none such") == []


def test_both_sides_of_a_deadlock_commit(server, database, cypher, name, other_name):
    both_hold_one, attempts = threading.Barrier(2, timeout=60), []
    for each in (name, other_name):
        mark(Writer(database).write, each, "")

    def cross(first, second):
        def work(transaction):
            attempts.append(first)
            mark(transaction.run, first, first)
            if attempts.count(first) == 1:
                both_hold_one.wait()
            mark(transaction.run, second, first)

        with connect(server) as database:
            database.atomically(work)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(cross, (name, other_name), (other_name, name)))
    assert len(attempts) > 2
    assert cypher(MARKS, name=name) == cypher(MARKS, name=other_name) == [(attempts[-1],)]


def test_a_query_that_runs_out_of_memory_is_not_repeated(hosted):
    with pytest.raises(KgalignError, match=r"^Neo4j has too little memory[^\n]*transaction.total.max[^\n]*$"):
        kgalign.query("UNWIND range(0, 5000000) AS n RETURN size(collect(toString(n)))", server=hosted)


def with_scheme(server, scheme):
    return replace(server, uri=f"{scheme}://{server.uri.partition('://')[2]}")


@pytest.mark.parametrize("protocol", ["bolt", "neo4j"])
def test_a_tls_failure_is_named_with_its_fix(server, hosted, certificate, monkeypatch, protocol):
    for target, message in (
        (with_scheme(hosted, protocol), rf"accepts only TLS; use {protocol}\+s://"),
        (with_scheme(hosted, f"{protocol}+s"), r"certificate that is not trusted \(self.signed.*SSL_CERT_FILE"),
        (with_scheme(server, f"{protocol}+s"), f"does not offer TLS.* use {protocol}://"),
        (with_scheme(server, f"{protocol}+ssc"), "does not offer TLS"),
    ):
        with pytest.raises(KgalignError, match=message):
            kgalign.query("RETURN 1", server=target)
    assert len(kgalign.query("RETURN 1", server=with_scheme(hosted, f"{protocol}+ssc"))) == 1
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert len(kgalign.query("RETURN 1", server=with_scheme(hosted, f"{protocol}+s"))) == 1


def test_a_server_that_is_too_old_is_refused_by_its_version(server, monkeypatch):
    monkeypatch.setattr(connection, "OLDEST", (9999, 1))
    with pytest.raises(KgalignError, match=r"runs Neo4j/\d+\.\d+.*needs Neo4j 9999.1 or later"):
        kgalign.query("RETURN 1", server=server)


def test_versions_compare_as_numbers_in_each_of_their_forms():
    for agent in ("Neo4j/5.26.0", "Neo4j/5.27-aura", "Neo4j/2025.01.0", "Neo4j/2026.02-aura", "Neo4j/dev"):
        connection.check_version(Server("bolt://a"), agent)
    for agent in ("Neo4j/5.9.0", "Neo4j/5.25.1", "Neo4j/4.4-aura", "Neo4j/4.40.0"):
        with pytest.raises(KgalignError, match=r"needs Neo4j 5\.26"):
            connection.check_version(Server("bolt://a"), agent)
