import csv
import json
import shlex
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from helpers import SMALL_MODEL, links_of, write_files
from registers import RandomValues, read_graphs

import kgalign
from kgalign.cli import main
from kgalign.data.vocabulary import RDF, RDFS

AWKWARD = "`$x' \"<&>%41"


def run(*words, code=0):
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result.stdout if code == 0 else result.stderr


@pytest.fixture
def awkward_name(server, name):
    yield name + AWKWARD
    kgalign.drop(name + AWKWARD, server=server)


def test_rdf_and_a_table_go_to_an_alignment_with_awkward_text_intact(named, awkward_name, tmp_path):
    name, words = awkward_name, [f"{word} {n * 7}th" for n, word in enumerate(RandomValues(0).words(30))]
    words[0] += " long" * 4000
    triples = "".join(f'<http://z.example/{n}> <{RDFS}label> "{word}" .\n' for n, word in enumerate(words))
    dump = write_files(tmp_path, {"z.nt": triples + "<bad iri> <a:b> <a:c> .\n"}) / "z.nt"
    with (table := tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "name"], *([f"{n}{AWKWARD}", word] for n, word in enumerate(words))])
    ingest = "ingest", "--name", name, "--graph", f"z={dump}", "--graph", f"a={table}"
    assert "z.nt, line 31" in run(*ingest, code=1)
    understood = run(*ingest, "--skip-malformed", "--dry-run")
    assert "names from: rdfs:label (30)" in understood
    assert "Skipped 1 malformed line." in understood
    assert name not in run("list")

    assert run(*ingest, "--skip-malformed").splitlines()[:-1] == understood.splitlines()[:-1]
    printed = run("train", name, "--text-model", SMALL_MODEL)
    assert "Found 30 new links. Expect about 0 wrong, and 0 missed." in printed
    trained = printed.splitlines()[-1].split()[3]
    assert "30 entity links" in run("writeback", name)
    assert "leave out --own-nodes" in run("writeback", name, "--own-nodes", code=1)
    (listed,) = [line.split() for line in run("list").splitlines() if trained in line]
    assert listed[-4:] == ["joint", "yes", "yes", "no"]

    export = "export", name, "--format", "oaei", "--output", (output := tmp_path / "links.rdf")
    run(*export)
    assert "will not overwrite" in run(*export, code=1)
    firsts = {end.attrib[f"{{{RDF}}}resource"] for end in ElementTree.parse(output).findall(".//{*}entity1")}
    assert firsts == {f"http://z.example/{n}" for n in range(30)}
    again = read_graphs(dump, table, links=output, skip=True, min_confidence=0)
    assert links_of(again) == {(f"http://z.example/{n}", f"{n}{AWKWARD}") for n in range(30)}


def test_the_summary_says_how_each_table_was_read_and_options_correct_it(tmp_path):
    tables = {
        "db/firms.csv": "id,name\n1,Lumo\n2,Oxa\n",
        "db/people.csv": "id,fore,aft,firm_id,payer\n1,Ann,Voll,2,1\n2,Bo,Irk,2,1\n3,Cy,Lund,1,2\n",
        "db/calls.csv": "who,whom,minutes\n1,3,12\n3,2,4\n",
    }
    ingest = "ingest", "--name", "x", "--dry-run", "--graph", f"a={write_files(tmp_path, tables) / 'db'}"
    guessed = CliRunner().invoke(main, ingest)
    assert "people.csv: entities; id from id; firm_id points into firms; of the type people" in guessed.stdout
    assert "Most of a has no name: 5 entities" in guessed.stderr
    options = "--name-column a=fore --name-column a=aft --foreign-key a=people.payer:firms --table-kind a=calls:edges"
    stated = run(*ingest, *options.split())
    assert "name from fore + aft; firm_id points into firms; payer points into firms" in stated
    assert "calls.csv: edges; from who to whom; all of the relation calls; properties: minutes" in stated


def test_types_and_the_properties_of_edges_go_from_files_and_nodes_to_the_dataset(named, name, tmp_path, cypher):
    label = name.replace("-", "")
    cypher(
        "CREATE (:$($label) {id: 1, born: date('1940-04-25')})-[:Knows {since: 1999}]->(:$($label) {id: 2})",
        label=label,
    )
    path = write_files(tmp_path, {"a.csv": "source,target,type,weight\nann,bob,Works With,0.5\n"}) / "a.csv"
    run("ingest", "--name", name, "--graph", f"a={path}", "--graph", f"b=neo4j:{label}")
    cypher("MATCH (n:$($label)) DETACH DELETE n", label=label)
    edges = "MATCH (:KgaEntity {dataset: $name})-[f:FACT]->() RETURN f.name, f.attributes, f.values ORDER BY f.name"
    assert cypher(edges, name=name) == [("Knows", ["since"], ["1999"]), ("Works With", ["weight"], ["0.5"])]
    ((types,),) = cypher("MATCH (d:KgaDataset {dataset: $name}) RETURN d.value_types", name=name)
    assert {row["attribute"]: row["type"] for row in json.loads(types)} == {
        "weight": "float",
        "born": "date",
        "since": "integer",
    }


def test_a_hub_whose_edges_fill_several_transactions_is_ingested(named, name, tmp_path, cypher):
    path = write_files(tmp_path, {"a.csv": "".join(f"{n},in,hub\n" for n in range(50_000))}) / "a.csv"
    assert "in (50,000)" in run("ingest", "--name", name, "--graph", f"a={path}")
    assert cypher("MATCH (e:KgaEntity {dataset: $name, id: 'hub'}) RETURN COUNT {(e)<--()}", name=name) == [(50_000,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--graph b=nowhere.ttl", "no such file"),
        ("--table-kind a=rows", "'rows' is none of entities, triples, edges"),
        ("--foreign-key a=id", "is not COLUMN:TABLE"),
        ("--edge-columns a=id", "is not FROM,TO"),
        ("--id-column b=x", "columns are named for 'b'"),
        ("--id-column a=x", "has no column or property 'x'"),
        ("--relation-column a=boss", "has no column or property 'boss'"),
    ],
)
def test_a_mistaken_option_is_named(tmp_path, options, message):
    path = write_files(tmp_path, {"a.csv": "id,name\n1,Al\n"}) / "a.csv"
    line = ["ingest", "--name", "x", "--dry-run", "--graph", f"a={path}", *shlex.split(options)]
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert (result.exit_code > 0, message in result.stderr) == (True, True)
