import socket
from dataclasses import replace

import pytest

import kgalign
from kgalign import KgalignError, Server


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE (:Intruder)",
        "CALL () { CREATE (:Intruder) } IN TRANSACTIONS",
        "CREATE INDEX intruder FOR (n:Intruder) ON (n.x)",
        "CREATE USER intruder SET PASSWORD 'long enough'",
    ],
)
def test_a_query_cannot_write(server, cypher, statement):
    with pytest.raises(KgalignError):
        kgalign.query(statement, server=server)
    assert cypher("MATCH (n:Intruder) RETURN n") == []


def test_a_query_keeps_its_columns_and_its_values_types(server):
    found = kgalign.query("UNWIND [1, null] AS n RETURN n, $text AS text", {"text": "007"}, server=server)
    assert found.to_dict("list") == {"n": [1, None], "text": ["007", "007"]}
    assert list(kgalign.query("UNWIND [] AS n RETURN n", server=server)) == ["n"]


def test_a_wrong_password_is_one_line_without_the_password(server):
    with pytest.raises(KgalignError, match=r"^[^\n]*refused the login[^\n]*$") as error:
        kgalign.query("RETURN 1", server=replace(server, password="not-the-secret"))
    assert "not-the-secret" not in str(error.value) + repr(replace(server, password="not-the-secret"))


def test_a_dead_address_is_one_line():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(KgalignError, match=r"^no answer from Neo4j at bolt://127[^\n]*$"):
            kgalign.query("RETURN 1", server=Server(f"bolt://127.0.0.1:{reserved.getsockname()[1]}"))


@pytest.mark.parametrize("uri", ["nonsense", "bolt://127.0.0.1:port", "bolt://me:secret@127.0.0.1"])
def test_a_malformed_address_is_refused(uri):
    with pytest.raises(KgalignError) as error:
        kgalign.query("RETURN 1", server=Server(uri))
    assert "secret" not in str(error.value)
