import random
import uuid
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import pytest
from helpers import write_files
from merging import id_of, merged, sources_of
from shops import SYLLABLES
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.data.vocabulary import TYPE
from kgalign.graphdb.database import Transaction, connect
from kgalign.graphdb.merged import publishing

COMPANIES = 30
PEOPLE = 60
OWN_GRAPH = """
UNWIND $people AS row
MERGE (c:Company {id: row.firm, name: row.firm_name, vat: row.vat, founded: date(row.founded), mark: $mark})
CREATE (:Person {id: row.id, name: row.name, email: row.email, mark: $mark})-[:WORKS_AT {since: row.since}]->(c)
"""
OWN_QUERIES = [
    "MATCH (c:Company) RETURN labels(c), properties(c) ORDER BY c.id",
    "MATCH (p)-[w:WORKS_AT]->(c) RETURN properties(p), properties(w), c.id ORDER BY p.id",
]
WHOLE = """
MATCH (n:KgaMerged {kga_dataset: $name}) OPTIONAL MATCH (n)-[e]->(m)
RETURN n.id, labels(n), properties(n), type(e), properties(e), m.id ORDER BY n.id, e.kga_digest
"""
LEADS_TO = """
MATCH (old:KgaMerged {kga_dataset: $name, id: $id})
MATCH (n:KgaMerged {kga_dataset: $name}) WHERE n.id IN old.kga_now RETURN n.id ORDER BY n.id
"""
SMALL = {
    "a/nodes.csv": "id,name,type,born,seen\nann,Ann,Crew,1970-01-02,2020-01-02T03:04:05+01:00\nan,Ann B.,Crew,,\n"
    "bo,Bo,Guest,,\n",
    "a/edges.csv": "source,target,type,sum\nann,bo,PAID,5\nan,bo,MET,\n",
}
SAME = [("a:an", "a:ann")]


class Killed(BaseException):
    """No code of kgalign's catches this."""


@pytest.fixture(autouse=True)
def removed(server, name, cypher):
    yield
    cypher("MATCH (n {mark: $name}) DETACH DELETE n", name=name)
    with suppress(kgalign.KgalignError):
        kgalign.remove_merged(name, server=server)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return sources_of(tmp_path_factory.mktemp("small"), SMALL)


def publish(database, name, sources, links=(), prefix="", **options):
    with database.exclusively(name):
        result = merged(sources, links, history=publishing.stored_history(database, name), **options)
        return replace(result, published=publishing.publish(database, name, result.graph, prefix, "run", "{}"))


def staff():
    rng = random.Random(0)

    def word():
        return "".join(rng.choices(SYLLABLES, k=3)).title()

    firms = [
        {
            "firm": n,
            "firm_name": f"{word()} {word()}",
            "vat": f"DE{rng.randrange(10**8)}",
            "founded": f"19{n + 40}-03-24",
        }
        for n in range(COMPANIES)
    ]
    names = [f"{word()} {word()}" for _ in range(PEOPLE)]
    people = [
        {"id": n, "name": name, "email": f"{name.split()[0].lower()}@example.org", "since": 2000 + n % 20}
        | firms[n % COMPANIES]
        for n, name in enumerate(names)
    ]
    return firms, people


def test_own_nodes_and_a_suppliers_tables_become_one_graph_with_real_labels(
    named, cypher, hosted, name, tmp_path, monkeypatch
):
    firms, people = staff()
    cypher(OWN_GRAPH, people=[person for person in people if person["firm"] > 0], mark=name)
    before = [cypher(query) for query in OWN_QUERIES]
    companies = "".join(f"{100 + f['firm']},{f['firm_name'].upper()},{f['vat']},{f['firm'] + 5}\n" for f in firms)
    contacts = "".join(f"{500 + p['id']},{p['name']},{p['email']},{100 + p['firm']}\n" for p in people)
    files = {
        "companies.csv": "id,name,tax_no,staff\n" + companies,
        "people.csv": "id,name,mail,company_id\n" + contacts,
    }
    folder = write_files(tmp_path / "supplier", files)
    ingest = f"ingest --name {name} --graph ours=neo4j:Company --graph ours=neo4j:Person --graph supplier={folder}"
    succeeds(ingest)
    succeeds(f"train {name} --text-model ngrams --set dimensions=8 --set max_epochs=2")

    assert "begin with Merged_" in succeeds(f"merge {name} --to-neo4j").stdout
    assert [cypher(query) for query in OWN_QUERIES] == before
    assert cypher("MATCH (c:Merged_Company) RETURN count(c)") == [(COMPANIES,)]

    real = """MATCH (p:Person {kga_dataset: $name})-[w:WORKS_AT {kga_predicted: false}]->(c:Company)
    RETURN p.name, p.email, w.since, toUpper(c.name), c.vat, c.founded.year, c.staff ORDER BY p.name"""
    expected = sorted(
        (
            p["name"],
            p["email"],
            p["since"] if n else None,
            p["firm_name"].upper(),
            p["vat"],
            1940 + n if n else None,
            n + 5,
        )
        for p in people
        for n in [p["firm"]]
    )
    assert "NEO4J_TO_PASSWORD" in command(f"merge {name} --to-uri {hosted.uri}").stderr
    monkeypatch.setenv("NEO4J_TO_PASSWORD", hosted.password)
    succeeds(f"merge {name} --to-uri {hosted.uri} --facts 0")
    assert list(kgalign.query(real, {"name": name}, server=hosted).itertuples(index=False, name=None)) == expected
    assert "Changed 0 nodes and 0 edges" in succeeds(f"merge {name} --to-uri {hosted.uri} --facts 0").stdout
    succeeds(f"merge {name} --remove --to-uri {hosted.uri}")
    assert kgalign.query("MATCH (n) RETURN n", server=hosted).empty

    succeeds(f"merge {name} --to-neo4j --prefix= --facts 0 --output {tmp_path / 'merged'}")
    assert cypher(real, name=name) == expected
    assert cypher("MATCH (c:Merged_Company) RETURN c") == []
    wide = pd.read_csv(tmp_path / "merged" / "nodes-Company.tsv", sep="\t")
    assert set(wide["id"]) == {id for (id,) in cypher("MATCH (c:Company&KgaMerged) RETURN c.id")}
    assert not kgalign.ingest(name=name, graphs={"ours": ["neo4j:Company", "neo4j:Person"], "supplier": folder}).changed

    def named_queries():
        entity = {"dataset": name, "entity": people[1]["name"]}
        found = [kgalign.query("matches", entity), kgalign.query("summary", {"dataset": name})]
        return [table.to_dict() for table in found], len(kgalign.query("neighbourhood", entity))

    kgalign.writeback(name, facts=0)
    answers = named_queries()
    written = kgalign.writeback(name, facts=0, own_nodes=True)
    linked = cypher("MATCH (x {mark: $name})-[:PREDICTED_SAME_AS]->(y:KgaEntity) RETURN x.name, y.name", name=name)
    assert len(linked) == written.own_nodes == COMPANIES + PEOPLE - 3
    assert all(ours.upper() == theirs.upper() for ours, theirs in linked)
    assert named_queries() == answers

    assert "The merged graph stays" in succeeds(f"drop {name} --yes").stderr
    assert cypher(real, name=name) == expected
    succeeds(f"merge {name} --remove")
    assert [cypher(query) for query in OWN_QUERIES] == before
    assert cypher("MATCH ({mark: $name})-[p:PREDICTED_SAME_AS]-() RETURN p", name=name) == []


def test_a_second_merge_leads_old_ids_on_and_leaves_what_the_user_added(database, cypher, name, small):
    apart = publish(database, name, small)
    an, ann = id_of(apart, "a:an"), id_of(apart, "a:ann")
    cypher(
        "MATCH (n:Crew {id: $id}) SET n:Liked, n.stars = 5 CREATE (:Fan {mark: $name})-[:LIKES]->(n)", id=ann, name=name
    )
    liked = "MATCH (:Fan {mark: $name})-[:LIKES]->(n:Liked) RETURN n.stars, n.name, n:Crew"
    publish(database, name, small, SAME)
    assert (cypher(LEADS_TO, name=name, id=ann), cypher(liked, name=name)) == ([(an,)], [(5, None, False)])
    typed = "MATCH (n:Crew)-[e:PAID]->() RETURN n.id, n.born.year, n.seen.offset, e.sum"
    assert cypher(typed) == [(an, 1970, "+01:00", 5)]
    publish(database, name, small)
    assert cypher(LEADS_TO, name=name, id=an) == sorted([(an,), (ann,)])
    assert cypher(liked, name=name) == [(5, "Ann", True)]
    with pytest.raises(kgalign.KgalignError, match="1 LIKES"):
        publishing.remove(database, name)

    cypher("MATCH (n:Fan {mark: $name}) DETACH DELETE n", name=name)
    cypher("MATCH (:KgaMerged {kga_dataset: $name})-[e:PAID]->() SET e.note = 'late'", name=name)
    before = cypher(WHOLE, name=name)
    for options in ({"rename": {"PAID": "GAVE"}}, {"prefix": "Our"}):
        with pytest.raises(kgalign.KgalignError, match=r"\(the property 'note' on 1 of the PAID edges\)"):
            publish(database, name, small, **options)
    with pytest.raises(kgalign.KgalignError, match=r"\(the label 'Liked' on 1 [^,]*, [^,]*'stars'[^,]*, [^,]*'note'"):
        publishing.remove(database, name)
    assert cypher(WHOLE, name=name) == before
    assert publish(database, name, small, rename={"MET": "SAW"}).published.changed_edges == 2
    cypher("MATCH (n:Liked {kga_dataset: $name})-[e:PAID]->() REMOVE n:Liked, n.stars, e.note", name=name)
    publish(database, name, small, SAME)
    publishing.remove(database, name)
    assert cypher(WHOLE, name=name) == []


def test_a_label_that_the_users_graph_has_is_taken_only_on_request(database, cypher, name, small):
    cypher("CREATE (:Merged_Guest {mark: $name})", name=name)
    with pytest.raises(kgalign.KgalignError, match="has the label 'Merged_Guest' too"):
        publish(database, name, small, prefix=None)
    assert cypher(WHOLE, name=name) == []
    publish(database, name, small, prefix="Our")
    assert publish(database, name, small, SAME, prefix=None).published.labels == {"OurCrew": 1, "OurGuest": 1}


def test_users_text_stays_text_in_labels_types_and_keys(database, cypher, name, small):
    texts = ["a`) DETACH DELETE n //", r"\u0060 $x", "é😀: {y}", "KgaEntity", "kga_dataset", "a\nb"]
    added = pd.DataFrame({"entity": 2, "attribute": [TYPE] * len(texts) + texts, "value": texts * 2})
    sources = replace(small, attributes=pd.concat([small.attributes, added], ignore_index=True))
    publish(database, name, sources, rename={"PAID": texts[0], "MET": texts[1]})
    found = "MATCH ()-[e]->(n:Guest {kga_dataset: $name}) RETURN labels(n), properties(n), collect(type(e))"
    ((labels, properties, types),) = cypher(found, name=name)
    assert set(labels) == {*texts[:3], "KgaEntity_", "kga_dataset", "a b", "Guest", "KgaMerged"}
    assert [properties[key] for key in [*texts[:4], "_kga_dataset", "a b"]] == texts
    assert set(types) == set(texts[:2])


@pytest.mark.parametrize("room", [publishing.ONE_TRANSACTION, 0])
def test_a_killed_merge_leaves_the_old_graph_or_the_new(server, database, cypher, name, small, monkeypatch, room):
    def killed_after(statement, work):
        def run(transaction, name, /, **parameters):
            found = original(transaction, name, **parameters)
            if name == statement:
                raise Killed
            return found

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Transaction, "run", run)
            work()
        kgalign.query("RETURN 1", server=server)
        return cypher(WHOLE, name=name)

    def sorted_labels(rows):
        return [(id, sorted(labels), *rest) for id, labels, *rest in rows]

    original = Transaction.run
    monkeypatch.setattr(publishing, "ONE_TRANSACTION", room)
    publish(database, name, small)
    publish(database, name, small, SAME)
    new = sorted_labels(cypher(WHOLE, name=name))
    for statement in ("merge/save_header", "merge/delete_edges", "merge/add_edges"):
        publish(database, name, small)
        old = sorted_labels(cypher(WHOLE, name=name))
        is_committed = not room and statement != "merge/save_header"
        left = killed_after(statement, lambda: publish(database, name, small, SAME))
        assert sorted_labels(left) == (new if is_committed else old) and old != new
    whole = cypher(WHOLE, name=name)
    assert killed_after("merge/delete_nodes", lambda: publishing.remove(database, name)) == (whole if room else [])


def test_a_constraint_of_the_users_stops_a_merge_before_anything_changes(database, cypher, name, small, monkeypatch):
    prefix = f"P{uuid.uuid4().hex}"
    publish(database, name, small, SAME, prefix)
    before = cypher(WHOLE, name=name)
    cypher(f"CREATE CONSTRAINT {prefix} FOR (n:{prefix}Crew) REQUIRE n.type IS UNIQUE")
    try:
        with pytest.raises(kgalign.KgalignError, match="already exists"), connect(database.server) as own:
            publish(own, name, small, prefix=prefix)
        monkeypatch.setattr(publishing, "ONE_TRANSACTION", 0)
        with pytest.raises(kgalign.KgalignError, match="could stop it halfway"):
            publish(database, name, small, prefix=prefix)
    finally:
        cypher(f"DROP CONSTRAINT {prefix}")
    assert cypher(WHOLE, name=name) == before


def test_a_merge_and_its_removal_fit_a_small_limit(hosted, name, tmp_path, monkeypatch):
    size = 3000
    files = {
        "a/nodes.csv": "id,name,note\n" + "".join(f"n{n},Thing {n},{'word ' * 300}\n" for n in range(size)),
        "a/edges.csv": "source,target,type\n" + "".join(f"n0,n{n},HAS\n" for n in range(1, size)),
    }
    journals = []
    save = publishing.journal.save
    monkeypatch.setattr(publishing.journal, "save", lambda *given: journals.append(save(*given)))
    with connect(hosted) as database:
        publish(database, name, sources_of(tmp_path, files))
        assert database.query("MATCH (:Entity)-[:HAS]->(n) RETURN count(DISTINCT n)", {})[1] == [[size - 1]]
        assert len(journals) == 1
        publishing.remove(database, name)
        assert database.query("MATCH (n) RETURN n", {})[1] == []
