"""Each write is cut short after every one of its statements in turn, against the real server."""

import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count

import pytest
from helpers import QUICK, TINY, write_files

import kgalign
from kgalign.store.database import Transaction

VISIBLE = """
MATCH (:KgaDataset {dataset: $name, state: 'ready'}), (n {dataset: $name})
OPTIONAL MATCH (n)-[edge]->(other)
WITH labels(n) AS kind, n.graph AS graph, n.id AS id, type(edge) AS type, other.id AS other, edge.run AS run
RETURN * ORDER BY kind, graph, id, type, other
"""
LEFT_OVER = """
MATCH (n) WHERE n.dataset STARTS WITH $name AND NOT EXISTS { (:KgaDataset {dataset: n.dataset, state: 'ready'}) }
RETURN count(n)
"""
OTHER = TINY | {"fr/facts.tsv": "subject\trelation\tobject\n2\tr\t1\n2\tr\t3\n"}


class Died(BaseException):
    pass


@pytest.fixture
def survives(server, cypher, name):
    def check(prepare, command):
        prepare()
        before = cypher(VISIBLE, name=name)
        command()
        after, run = cypher(VISIBLE, name=name), Transaction.run
        assert before != after
        for last in count(1):
            prepare()
            steps = count(1)

            def dying(self, statement, /, last=last, steps=steps, **parameters):
                records = run(self, statement, **parameters)
                if next(steps) == last:
                    raise Died
                return records

            with pytest.MonkeyPatch.context() as patch, suppress(Died):
                patch.setattr(Transaction, "run", dying)
                command()
                assert last > 5
                return
            assert cypher(VISIBLE, name=name) in (before, after)
            if not cypher(VISIBLE, name=name):
                with pytest.raises(kgalign.KgalignError, match="has no dataset"):
                    kgalign.train(name, server=server)
            if after or cypher(VISIBLE, name=name) or cypher(LEFT_OVER, name=name) != [(0,)]:
                command()
            assert (cypher(VISIBLE, name=name), cypher(LEFT_OVER, name=name)) == (after, [(0,)])

    return check


@pytest.fixture
def ingest(server, name, tmp_path):
    return lambda files: kgalign.ingest(write_files(tmp_path, files), name=name, replace=True, server=server)


def test_a_first_ingest_appears_whole_or_not_at_all(survives, ingest, server, name):
    ingest(TINY)
    survives(lambda: kgalign.drop(name, server=server), lambda: ingest(TINY))


def test_a_replace_shows_the_old_data_or_the_new(survives, ingest):
    survives(lambda: ingest(TINY), lambda: ingest(OTHER))


def test_a_drop_leaves_the_dataset_whole_or_gone(survives, ingest, server, name):
    survives(lambda: ingest(TINY), lambda: kgalign.drop(name, server=server))


def test_a_writeback_shows_the_old_predictions_or_the_new(survives, ingest, server, name):
    ingest(TINY)
    old, new = (kgalign.train(name, QUICK, server=server).id for _ in range(2))
    survives(*(lambda run=run: kgalign.writeback(name, run=run, facts=2, server=server) for run in (old, new)))


def test_a_second_writer_waits_until_the_first_is_killed(named, ingest, name):
    hold = """
import sys
from kgalign.store.database import connect
from kgalign.store.server import named_server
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
