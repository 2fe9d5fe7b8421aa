"""Each write is cut short just before every one of its commits in turn, against the real server."""

import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from helpers import QUICK, TINY, tsv, write_files

import kgalign
from kgalign.graphdb import batching, switch
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.headers import incoming
from kgalign.graphdb.retries import TooLarge

# What a user's query sees that knows nothing of the dataset's state.
RAW = """
MATCH (n:KgaEntity|KgaRelation {dataset: $name})
CALL (n) {
  RETURN null AS edge, null AS other
  UNION ALL
  MATCH (n)-[edge]->(other) RETURN edge, other
}
RETURN n.graph, n.id, n.name, type(edge), other.id, edge.run, edge.relation
"""
HEADER = """
MATCH (d:KgaDataset {dataset: $name}) OPTIONAL MATCH (run:KgaRun {dataset: $name})
RETURN d.state, d.fingerprint, d.graphs, run.id
"""
LEFT_OVER = """
MATCH (n) WHERE n.dataset STARTS WITH $name AND NOT EXISTS { (:KgaDataset {dataset: n.dataset, state: 'ready'}) }
RETURN count(n)
"""
OTHER = TINY | {
    "fr/facts.tsv": "subject\trelation\tobject\n2\tr\t1\n2\tr\t3\n",
    "en/entities.tsv": "id\tname\nparis\tPARIS\nlyon\tLYON\nfrance\tFRANCE\n",
}
COMMIT = "commit"


class Died(BaseException):
    pass


@contextmanager
def dying(is_last):
    """End the block after the statement of a write transaction for whose name `is_last` holds, or before a COMMIT."""
    atomically = Database.atomically

    def doomed(self, work):
        def run(transaction):
            def statement(name, /, **parameters):
                records = Transaction.run(transaction, name, **parameters)
                if is_last(name):
                    raise Died
                return records

            transaction.run = statement
            result = work(transaction)
            if is_last(COMMIT):
                raise Died
            return result

        return atomically(self, run)

    with pytest.MonkeyPatch.context() as patch, suppress(Died):
        patch.setattr(Database, "atomically", doomed)
        yield


@pytest.fixture
def in_batches(monkeypatch):
    monkeypatch.setattr(switch, "ONE_TRANSACTION", -1)
    monkeypatch.setattr(batching, "BATCH", 5)


@pytest.fixture(params=["in one transaction", "in batches"])
def batched(request, monkeypatch):
    if request.param == "in batches":
        request.getfixturevalue("in_batches")
        # Each further batch is one more point to cut at, with a whole command before and after it.
        monkeypatch.setattr(batching, "BATCH", 10)
    return request.param == "in batches"


@pytest.fixture
def survives(database, cypher, name):
    def state():
        header = cypher(HEADER, name=name)
        if header and header[0][0] == "incoming":
            return [], []
        return header, sorted(cypher(RAW, name=name), key=str)

    def check(prepare, command, batched=False):
        prepare()
        before = state()
        command()
        after, unfinished = state(), 0
        assert before != after
        for last in count(1):
            prepare()
            steps = count(1)
            with dying(lambda step, last=last, steps=steps: step == COMMIT and next(steps) == last):
                command()
                assert (last > 2, unfinished > 2) == (True, batched)
                return
            header, rows = state()
            if batched and header and header[0][0] != "ready":
                unfinished += 1
                assert set(rows) <= set(before[1]) or set(rows) <= set(after[1])
                # Every other time, the command itself is left to finish the switch.
                if last % 2:
                    answer = kgalign.query(RAW, {"name": name}, server=database.server)
                    assert sorted(map(tuple, answer.to_numpy()), key=str) == after[1]
                    assert state() == after
            else:
                assert (header, rows) in (before, after)
            if not header:
                with pytest.raises(kgalign.KgalignError, match="has no dataset"):
                    kgalign.train(name, server=database.server)
            if after[0] or header or cypher(LEFT_OVER, name=name) != [(0,)]:
                command()
            assert (state(), cypher(LEFT_OVER, name=name)) == (after, [(0,)])

    return check


@pytest.fixture
def ingest(server, name, tmp_path):
    return lambda files: kgalign.ingest(write_files(tmp_path, files), name=name, replace=True, server=server)


def test_a_first_ingest_appears_whole_or_not_at_all(survives, ingest, server, name):
    ingest(TINY)
    survives(lambda: kgalign.drop(name, server=server), lambda: ingest(TINY))


def test_a_replace_shows_the_old_data_or_the_new(survives, ingest, batched):
    survives(lambda: ingest(TINY), lambda: ingest(OTHER), batched)


def test_a_drop_leaves_the_dataset_whole_or_gone(survives, ingest, server, name, batched):
    survives(lambda: ingest(TINY), lambda: kgalign.drop(name, server=server), batched)


def test_a_writeback_shows_the_old_predictions_or_the_new(survives, ingest, server, name, batched):
    ingest(TINY)
    old, new = (kgalign.train(name, QUICK, server=server).id for _ in range(2))
    survives(*(lambda run=run: kgalign.writeback(name, run=run, facts=2, server=server) for run in (old, new)), batched)


def test_a_replace_that_another_command_finishes_carries_its_decisions_over(ingest, in_batches, named, cypher, name):
    ingest(TINY)
    with kgalign.review(name, by="Ana") as review:
        review.decide("en:lyon", "fr:2", "reject")
    with dying(lambda statement: statement == "switch/move_relations"):
        ingest({file: text.replace("lyon", "69") for file, text in TINY.items()})
    assert cypher(HEADER, name=name)[0][0] == "switching"
    assert name in kgalign.datasets()[0]["dataset"].tolist()
    assert kgalign.query("decisions", {"dataset": name})[["id", "suspended"]].to_numpy().tolist() == [["69", None]]
    assert cypher("MATCH (x {dataset: $name})-[:REJECTED_SAME_AS]->(y) RETURN x.id, y.id", name=name) == [("69", "2")]


def test_a_writeback_to_own_nodes_is_finished_by_the_next_command(in_batches, named, cypher, name):
    made = "UNWIND range(1, 12) AS n CREATE (:$($label) {id: toString(n), name: $names[n - 1], mark: $name})"
    names = [f"{first} {last}" for first in ("Ana", "Boris", "Chen") for last in ("Okafor", "Silva", "Weber", "Young")]
    for graph in "ab":
        cypher(made, label=graph + name, names=names, name=name)
    edges = "MATCH (x {mark: $name})-[p]->(y) RETURN x.id, type(p), y.id, p.run ORDER BY x.id, y.id"
    kgalign.ingest(name=name, graphs={graph: f"neo4j:{graph}{name}" for graph in "ab"})
    with kgalign.review(name, by="Ana") as review:
        for key in range(1, 8):
            review.decide(f"a:{key}", f"b:{key}", "accept")
    old, new = (kgalign.train(name, QUICK).id for _ in range(2))
    kgalign.writeback(name, run=old, own_nodes=True)
    before = cypher(edges, name=name)
    assert len(before) >= 7
    with dying(lambda statement: statement == "writeback/run"):
        kgalign.writeback(name, run=new, own_nodes=True)
    assert cypher(edges, name=name) == before
    with dying(lambda statement: statement == "source/links"):
        kgalign.writeback(name, run=new, own_nodes=True)
    assert cypher(edges, name=name) == []
    kgalign.query("summary", {"dataset": name})
    assert cypher(edges, name=name) == [(*edge[:3], new) for edge in before]
    kgalign.drop(name)
    assert cypher(edges, name=name) == []
    cypher("MATCH (n {mark: $name}) DELETE n", name=name)


@pytest.mark.parametrize("last", ["switch/move_relations", "writeback/clear_relations"])
def test_a_dataset_whose_switch_cannot_be_finished_can_be_dropped(ingest, in_batches, named, cypher, name, last):
    ingest(TINY)
    with dying(lambda statement: statement == last):
        ingest(OTHER)
        kgalign.train(name, QUICK)
        kgalign.writeback(name)
    assert cypher(HEADER, name=name)[0][0] == "switching"
    cypher("MATCH (piece:KgaJournal) WHERE piece.dataset STARTS WITH $name DELETE piece", name=name)
    kgalign.drop(name)
    assert cypher(LEFT_OVER, name=name) == [(0,)]


def test_a_half_saved_journal_does_not_hold_up_a_drop(ingest, in_batches, named, cypher, name):
    ingest(TINY)
    piece = "CREATE (:KgaJournal {dataset: $dataset, table: 'facts', offset: 0, data: $data})"
    cypher(piece, dataset=incoming(name), data=b"PAR1")
    with dying(lambda statement: statement == "switch/move_entities"):
        kgalign.drop(name)
    kgalign.drop(name)
    assert cypher(LEFT_OVER, name=name) == [(0,)]


@pytest.mark.parametrize("last", ["switch/move_entities", "drop/entities"])
def test_the_ingest_after_a_killed_drop_deletes_its_runs(ingest, in_batches, named, name, last):
    ingest(TINY)
    run = kgalign.train(name, QUICK).folder
    ingest(OTHER)
    assert run.exists()
    with dying(lambda statement: statement == last):
        kgalign.drop(name)
    ingest(TINY)
    assert not run.parent.exists()


@pytest.mark.parametrize("failing", ["review/set_aside", "review/move", "review/edges", "review/split"])
def test_decisions_outlast_a_replace_that_runs_out_of_memory_midway(ingest, in_batches, named, cypher, name, failing):
    def files(ids):
        names = tsv("id name", zip(ids, ("Ana", "Boris", "Chen", "Dara"), strict=True))
        facts = tsv("subject relation object", [(ids[0], "knows", other) for other in ids[1:]])
        graphs = {"a/entities.tsv": names, "a/facts.tsv": facts}
        graphs["b/facts.tsv"] = tsv("subject relation object", [("w", "knows", other) for other in "xyz"])
        return graphs | {"links/a-b.tsv": tsv("a b", [(ids[0], "w"), (ids[1], "x")])}

    ingest(files("1234"))
    with kgalign.review(name, by="Ana") as review:
        for pair in (("a:1", "b:w"), ("a:2", "b:x"), ("a:3", "b:y"), ("a:4", "b:y")):
            review.decide(*pair, "reject")
    calls = count()

    def out_of_memory(statement):
        if statement == failing and next(calls):
            raise TooLarge("Neo4j has too little memory")

    with dying(out_of_memory), pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "BATCH", 1)
        with pytest.raises(kgalign.KgalignError, match=r"nothing is lost.*dbms.memory.transaction.total.max"):
            ingest(files("2143"))
    edges = """MATCH (x:KgaEntity {dataset: $name, graph: 'a'})-[edge]-(y {graph: 'b'})
    RETURN x.id + y.id, type(edge), x.canon = y.canon"""
    found = sorted(kgalign.query(edges, {"name": name}).itertuples(index=False, name=None))
    rejected = [(pair, "REJECTED_SAME_AS", False) for pair in ("2w", "1x", "4y", "3y")]
    assert found == sorted(rejected + [(pair, "OVERRULED_SAME_AS", False) for pair in ("2w", "1x")])


def test_a_query_that_a_switch_overtakes_runs_again(server, ingest, name, monkeypatch):
    ingest(TINY)
    query, calls = Database.query, count()

    def overtaken(*given):
        found = query(*given)
        if next(calls) == 0:
            ingest(OTHER)
        return found

    monkeypatch.setattr(Database, "query", overtaken)
    answer = kgalign.query("unmatched", {"dataset": name, "graph": "en"}, server=server)
    assert answer.to_numpy().tolist() == [["lyon", "LYON", 1]]


@pytest.mark.parametrize(
    ("hidden", "state"), [("", "incoming"), ("\tincoming", "incoming"), ("\toutgoing", "outgoing")]
)
def test_what_a_killed_command_of_an_earlier_release_left_is_swept(ingest, cypher, name, hidden, state):
    ingest(OTHER)
    left = """MATCH (n {dataset: $name}) SET n.dataset = $name + $hidden
    WITH n WHERE n:KgaDataset SET n.state = $state REMOVE n.details, n.value_types, n.version
    CREATE (:KgaRun {dataset: n.dataset}), (:KgaDecision {dataset: n.dataset, pair: 'x'})"""
    cypher(left, name=name, hidden=hidden, state=state)
    assert ingest(TINY).changed
    assert cypher(LEFT_OVER, name=name) == [(0,)]
    assert cypher("MATCH (n {dataset: $name}) RETURN count(n)", name=name) == [(1 + 6 + 3,)]


def test_a_second_writer_waits_until_the_first_is_killed(named, ingest, name):
    hold = """
import sys
from kgalign.graphdb.database import connect
from kgalign.graphdb.server import named_server
with connect(named_server()) as database, database.exclusively(sys.argv[1]):
    print(flush=True)
    input()
"""
    done = []
    second = threading.Thread(target=lambda: done.append(ingest(TINY)), daemon=True)
    with subprocess.Popen([sys.executable, "-c", hold, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline()
        second.start()
        second.join(3)
        assert second.is_alive()
        first.kill()
    second.join(120)
    assert done[0].changed
