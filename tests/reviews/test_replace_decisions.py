"""A decision stays with its entities when the data is replaced, even if ids are only row numbers."""

import pandas as pd
import pytest
from helpers import tsv, write_files
from terminal import kgalign as command
from terminal import succeeds

import kgalign

HEADER = "id,name,born,town"
ADA, NORA = "Ada Kest,1971-03-02,Aver", "Nora Pell,1990-08-07,Hes"
EMIL, OLDER, YOUNGER = "Emil Orm,1984-11-19,Dun", "Emil Orm,1952-06-30,Sal", "Emil Orm,2001-01-25,Ott"
EDGES = """
MATCH (x:KgaEntity {dataset: $name, graph: 'a'})-[p {origin: 'review'}]-(y)
RETURN type(p), x.id, y.id ORDER BY x.id
"""


@pytest.fixture
def load(name, named, tmp_path):
    """Ingest rows as the graph a, numbered from 0, beside a graph b that never changes."""

    def ingest(*rows):
        numbered = "".join(f"{number},{row}\n" for number, row in enumerate(rows))
        write_files(tmp_path, {"a.csv": f"{HEADER}\n{numbered}", "b.csv": f"{HEADER}\nx,{EMIL}\ny,{OLDER}\n"})
        return succeeds(f"ingest --name {name} --replace --graph a={tmp_path}/a.csv --graph b={tmp_path}/b.csv")

    return ingest


def causes(name):
    with kgalign.review(name) as review:
        return review.decisions()["suspended"].tolist()


def test_decisions_follow_their_rows_even_onto_each_others_ids(load, name, cypher):
    load(ADA, EMIL, OLDER, NORA)
    succeeds(f"review {name} --accept a:1 b:x")
    succeeds(f"review {name} --reject b:x a:2")
    assert "follow an entity to its new id: 2" in load(ADA, YOUNGER, EMIL, OLDER, NORA).stderr
    assert cypher(EDGES, name=name) == [("SAME_AS", "2", "x"), ("REJECTED_SAME_AS", "3", "x")]
    load(ADA, YOUNGER, OLDER, EMIL, NORA)
    assert cypher(EDGES, name=name) == [("REJECTED_SAME_AS", "2", "x"), ("SAME_AS", "3", "x")]
    succeeds(f"review {name} --forget a:3 b:x")
    assert cypher(EDGES, name=name) == [("REJECTED_SAME_AS", "2", "x")]


def test_a_deleted_rows_decision_waits_for_it_while_a_namesake_has_its_number(load, name, cypher):
    load(ADA, EMIL, OLDER, NORA)
    succeeds(f"review {name} --accept a:1 b:x")
    succeeds(f"review {name} --reject a:2 b:x")
    for rows in ((ADA, OLDER, NORA), (NORA, OLDER)):
        assert "Suspended decisions: 1" in load(*rows).stderr
        assert cypher(EDGES, name=name) == [("REJECTED_SAME_AS", "1", "x")]
        assert causes(name) == ["a:1 now has other values or facts, and may be another entity", ""]
    load(NORA, OLDER, ADA, EMIL)
    assert cypher(EDGES, name=name) == [("REJECTED_SAME_AS", "1", "x"), ("SAME_AS", "3", "x")]
    assert cypher("MATCH (d:KgaDecision {dataset: $name}) WHERE d.traits IS NOT NULL RETURN d", name=name) == []


def test_a_suspended_decision_can_be_made_again_or_forgotten(load, name, cypher):
    load(ADA, EMIL, NORA)
    succeeds(f"review {name} --accept a:1 b:x")
    succeeds(f"review {name} --reject a:2 b:y")
    load(ADA, YOUNGER)
    assert cypher(EDGES, name=name) == []
    succeeds(f"review {name} --accept a:1 b:x")
    succeeds(f"review {name} --forget b:y a:2")
    assert causes(name) == [""]
    assert cypher(EDGES, name=name) == [("SAME_AS", "1", "x")]


def test_a_decision_stored_with_ids_and_names_alone_follows_its_row(load, name, cypher):
    load(ADA, EMIL, OLDER, NORA)
    cypher(
        """CREATE (:KgaDecision {dataset: $name, pair: 'any', number: 1, decision: 'accept', by: 'Ana', at: datetime(),
        graph: 'a', id: '1', name: 'Emil Orm', other_graph: 'b', other_id: 'x', other_name: 'Emil Orm'})""",
        name=name,
    )
    load(ADA, YOUNGER, EMIL, OLDER, NORA)
    assert cypher(EDGES, name=name) == [("SAME_AS", "2", "x")]


def test_namesakes_are_told_apart_by_their_facts(name, named, cypher, tmp_path):
    def ingest(first, second):
        files = {
            "a/entities.tsv": tsv("id name", [("1", "Emil"), ("2", "Emil"), ("3", "Dun"), ("4", "Sal")]),
            "a/facts.tsv": tsv("subject relation object", [(first, "lives in", "3"), (second, "lives in", "4")]),
            "b/facts.tsv": tsv("subject relation object", [("x", "knows", "y")]),
        }
        kgalign.ingest(write_files(tmp_path, files), name=name, replace=True)

    ingest("1", "2")
    succeeds(f"review {name} --accept a:1 b:x")
    ingest("2", "1")
    assert cypher(EDGES, name=name) == [("SAME_AS", "2", "x")]


def test_a_sheet_for_other_data_is_refused_though_its_ids_and_names_still_fit(load, name, cypher, tmp_path):
    load(ADA, EMIL, OLDER, NORA)
    kgalign.train(name, kgalign.Settings(text_model="ngrams", dimensions=4, max_epochs=1))
    succeeds(f"review {name} --output {tmp_path}/cases.csv")
    sheet = pd.read_csv(tmp_path / "cases.csv", dtype="str").head(1)
    sheet = sheet.assign(decision="accept", graph="a", id="1", name="Emil Orm", other_graph="b", other_id="x")
    sheet.to_csv(tmp_path / "decided.csv", index=False)
    load(ADA, OLDER, NORA)
    refused = command(f"review {name} --apply {tmp_path}/decided.csv")
    assert "line 2: this row was written for other data" in refused.stderr
    assert cypher(EDGES, name=name) == []
    sheet.assign(written_for="", other_id="y").to_csv(tmp_path / "checked.csv", index=False)
    succeeds(f"review {name} --apply {tmp_path}/checked.csv")
    assert cypher(EDGES, name=name) == [("SAME_AS", "1", "y")]
