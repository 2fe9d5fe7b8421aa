"""Real processes are killed, a real server stops, and writing really fails."""

import re
import subprocess
import sys

import psutil
import pytest
from helpers import QUICK, TINY, write_files
from killing import QUICKLY, killed
from shops import a, b, shops
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign import KgalignError
from kgalign.graphdb import local, retries
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Transaction, connect
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.statements import statement

EVERYTHING = """
MATCH (n {dataset: $name}) WHERE NOT n:KgaLock
OPTIONAL MATCH (n)-[edge]->(other)
WITH properties(n) AS node, n.id AS id, type(edge) AS type, other.id AS other, properties(edge) AS edge
RETURN * ORDER BY node.key, id, type, other, edge.name
"""


def shown(name):
    """The rows that the shipped queries find."""
    given = {"dataset": name, "entity": a(5), "graph": "b"}
    return sum(len(kgalign.query(statement(f"explore/{query}"), given)) for query in kgalign.named_queries()["query"])


def test_kill_9_leaves_the_earlier_state_and_the_same_command_finishes(shop, other_name, cypher, tmp_path):
    folder = write_files(tmp_path / "first", shops())
    killed("ingest/facts", "ingest", folder, "--name", other_name)
    assert (shown(other_name), other_name in kgalign.datasets()[0]["dataset"].tolist()) == (0, False)
    assert "Ingested" in succeeds(f"ingest {folder} --name {other_name}").stdout

    before, tiny = cypher(EVERYTHING, name=shop), write_files(tmp_path / "tiny", TINY)
    for after, line in (
        ("writeback/entity_links", f"writeback {shop} --min-confidence 0.999"),
        ("ingest/facts", f"ingest {tiny} --name {shop} --replace"),
    ):
        killed(after, *line.split())
        assert cypher(EVERYTHING, name=shop) == before
        succeeds(line)
        assert before != (before := cypher(EVERYTHING, name=shop))

    killed("drop/edges", "drop", other_name, "--yes")
    assert shown(other_name) == 0
    assert f"drop of {other_name} has not finished" in succeeds("list").stderr
    succeeds(f"drop {other_name} --yes")
    assert cypher("MATCH (n) WHERE n.dataset STARTS WITH $name RETURN n", name=other_name) == []


def test_a_disk_that_fills_while_a_run_is_saved_leaves_the_earlier_run(shop):
    """A limit on the size of files stands in for the disk, and needs no root."""
    limited = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (20000, 20000)); from kgalign.cli import main; main()"
    before = kgalign.evaluate(shop)
    done = subprocess.run(
        [sys.executable, "-B", "-c", limited, "train", shop, *QUICKLY], capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert re.match("Error: cannot write .*File too large", done.stderr.splitlines()[-1])
    assert kgalign.evaluate(shop) == before
    assert kgalign.train(shop, QUICK).id == kgalign.evaluate(shop)["run"]


def test_a_server_that_dies_midway_or_is_read_only_loses_nothing(tmp_path, monkeypatch):
    own, run = LocalServer(tmp_path), Transaction.run
    old, new = write_files(tmp_path / "old", TINY), write_files(tmp_path / "new", shops())

    def dying(self, name, /, **parameters):
        if name == "ingest/facts":
            (process := psutil.Process(int((own.folder / "pid").read_text()))).kill()
            process.wait()
        return run(self, name, **parameters)

    try:
        server = own.start().server
        kgalign.ingest(old, name="kept", server=server)
        before = kgalign.query(EVERYTHING, {"name": "kept"}, server=server)
        with monkeypatch.context() as patch, pytest.raises(KgalignError, match=r"^no answer from Neo4j[^\n]*$"):
            patch.setattr(Transaction, "run", dying)
            patch.setattr(retries, "PATIENCE", 1)
            kgalign.ingest(new, name="kept", replace=True, server=server)

        # Neo4j may have to write to recover from the crash, so it is made read-only only after that.
        server = own.start().server
        assert kgalign.query(EVERYTHING, {"name": "kept"}, server=server).equals(before)
        assert kgalign.ingest(new, name="kept", replace=True, server=server).changed
        kgalign.ingest(old, name="cut", server=server)
        with connect(server) as database:
            Writer(database).write("switch/header", dataset="cut", properties={"state": "switching", "steps": []})
        own.stop()

        with monkeypatch.context() as patch:
            patch.setattr(local, "CONFIGURATION", local.CONFIGURATION + "server.databases.default_to_read_only=true\n")
            server = own.start().server
        with pytest.raises(KgalignError, match=r"^a change to 'cut' is unfinished[^\n]*right to write$"):
            kgalign.query("summary", {"dataset": "cut"}, server=server)
        kgalign.train("kept", QUICK, server=server)
        with pytest.raises(KgalignError, match=r"^[^\n]*read.only[^\n]*$"):
            kgalign.writeback("kept", server=server)
    finally:
        own.stop()


def test_no_command_changes_the_users_own_data_or_writes_down_the_password(shop, server, cypher, home, tmp_path):
    mine = """MATCH (n:Mine {dataset: $name}) OPTIONAL MATCH (n)-[p]-()
    RETURN labels(n), properties(n), type(p), properties(p) ORDER BY n.key, type(p)"""
    cypher(
        "CREATE (x:Mine {dataset: $name, key: 0, graph: 'a', id: 'a5'}), (y:Mine {dataset: $name, key: 1}),"
        "(x)-[:SAME_AS {origin: 'review'}]->(y), (x)-[:PREDICTED_SAME_AS]->(y), (x)-[:SUPERSEDED_SAME_AS]->(y)",
        name=shop,
    )
    before, tiny, said = cypher(mine, name=shop), write_files(tmp_path / "tiny", TINY), ""
    for line in (
        f"review {shop} --reject {a(6)} {b(6)}",
        f"train {shop} {' '.join(QUICKLY)}",
        f"writeback {shop}",
        f"review {shop} --forget {a(6)} {b(6)}",
        f"merge {shop} --output {tmp_path}/merged",
        f"export {shop} --format dgl --output {tmp_path}/export",
        f"report {shop} --output {tmp_path}/report.html",
        f"browse {shop} --no-open",
        f"ingest {tiny} --name {shop} --replace",
    ):
        said += succeeds(line).output
        assert cypher(mine, name=shop) == before
    written = [
        path.read_bytes() for folder in (tmp_path, home / "runs") for path in folder.rglob("*") if path.is_file()
    ]
    assert server.password.encode() not in b"".join([said.encode(), *written])
    succeeds(f"drop {shop} --yes")
    assert cypher(mine, name=shop) == before
    cypher("MATCH (n:Mine) DETACH DELETE n")


def test_a_training_that_cannot_fit_is_refused_with_the_estimate(shop, cypher):
    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.entities = 2000000000", name=shop)
    refused = command(f"train {shop}").stderr
    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.entities = 144", name=shop)
    assert re.fullmatch(r"Error: training needs about [\d,.]+ GB of memory, and this machine has [^\n]*\n", refused)
