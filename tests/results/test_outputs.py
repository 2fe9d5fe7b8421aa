import csv
import json

import pandas as pd
import pyoxigraph
import pytest
from helpers import QUICK, links_of, read, tsv, write_files
from playwright.sync_api import expect
from registers import read_graphs
from shops import AWKWARD, CODES, KNOWN, NAMES, OTHER_CODE, OTHER_MAKER, SIZE, UNSTATED, WRONG_CODE, a, b, shops
from sssom.constants import DEFAULT_VALIDATION_TYPES
from sssom.parsers import parse_sssom_table
from sssom.validators import validate
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.io.links.ends import Side
from kgalign.io.links.formats.sssom import save_sssom
from kgalign.io.links.known import LinksReader
from kgalign.io.sources.rdf.triples import TripleReader

REJECTED = 20
ACCEPTED = OTHER_CODE
LINKED = {(a(n), b(n)) for n in range(len(NAMES)) if n != REJECTED}
SUFFIXES = {"tsv": "tsv", "parquet": "parquet", "sssom": "sssom.tsv", "oaei": "rdf", "ttl": "ttl"}


@pytest.fixture
def reviewed(shop):
    with kgalign.review(shop, by="Ana") as review:
        review.decide(a(REJECTED), b(REJECTED), "reject")
        review.decide(a(ACCEPTED), b(ACCEPTED), "accept")
    return shop


def cells_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [cell for row in csv.reader(file, delimiter="\t") for cell in row]


def test_every_format_holds_the_same_links_and_reads_back(reviewed, tmp_path):
    sides = [Side(graph, pd.Series(NAMES, list(map(key, range(len(NAMES)))))) for graph, key in (("a", a), ("b", b))]

    def known_links(path, min_confidence=None):
        (links,) = LinksReader("utf-8", min_confidence).read(path, sides, TripleReader("utf-8"))
        return set(links.rows.itertuples(index=False, name=None))

    paths = {kind: tmp_path / f"links.{suffix}" for kind, suffix in SUFFIXES.items()}
    for kind, path in paths.items():
        assert f"Wrote {len(LINKED)} links" in succeeds(f"export {reviewed} --format {kind} --output {path}").stdout
        assert known_links(path) == {(a(n), b(n)) for n in (*KNOWN, ACCEPTED)}
        assert known_links(path, 0.5) == LINKED
        assert kgalign.evaluate_links(path, paths["tsv"])["f1"] == 100
        assert "already there" in command(f"export {reviewed} --format {kind} --output {path}").stderr
    for kind in ("tsv", "sssom"):
        assert not [cell for cell in cells_of(paths[kind]) if cell[:1] in tuple("=+-@")]
    table = pd.read_parquet(paths["parquet"])
    assert set(table["name"]) >= set(AWKWARD.values())
    assert table["status"].value_counts()[["known", "accepted"]].tolist() == [len(KNOWN), 1]

    mappings = parse_sssom_table(paths["sssom"])
    validate(mappings, DEFAULT_VALIDATION_TYPES, fail_on_error=True)
    counts = {"owl:sameAs": len(KNOWN) + 1, "skos:exactMatch": len(LINKED) - len(KNOWN) - 1}
    assert mappings.df["predicate_id"].value_counts().to_dict() == counts
    predicates = pd.Series(quad.predicate.value.split("#")[-1] for quad in pyoxigraph.parse(path=paths["ttl"]))
    counted = predicates.value_counts()[["sameAs", "exactMatch", "https://w3id.org/sssom/confidence"]]
    assert counted.tolist() == [*counts.values(), counts["skos:exactMatch"]]

    assert kgalign.export_links(reviewed, tmp_path / "r.tsv", relations=True, pair=("b", "a")) == 2
    assert pd.read_csv(tmp_path / "r.tsv", sep="\t")["id"].tolist() == ["maker", "similar"]


def test_a_merge_keeps_every_fact_and_id_and_lists_the_conflicts(reviewed, cypher, tmp_path):
    everything = "MATCH (x {dataset: $name})-[p]->() RETURN properties(x), properties(p) ORDER BY elementId(p)"
    before = cypher(everything, name=reviewed)
    merged = kgalign.merge(reviewed, tmp_path / "out" / "merged")
    assert cypher(everything, name=reviewed) == before
    walk = merged.crosswalk.set_index("id")
    assert (len(walk), len(merged.entities), len(merged.relations)) == (2 * len(NAMES) + 4, len(NAMES) + 1, 2)
    assert {(a(n), b(n)) for n in range(len(NAMES)) if walk["class"][a(n)] == walk["class"][b(n)]} == LINKED
    assert walk["link"][[a(5), b(5), b(ACCEPTED), b(KNOWN[0])]].tolist() == ["first", "predicted", "accepted", "known"]

    source, stated = read(write_files(tmp_path / "in", shops())), {}
    for s, r, o in source.facts:
        ids = source.entities["id"][s], source.relations["id"][r], source.entities["id"][o]
        stated.setdefault(tuple(walk["class"][list(ids)]), []).append(source.entities["graph"][s])
    found = merged.facts.query("status == 'stated'").set_index(["subject", "relation", "object"])["graphs"]
    assert found.to_dict() == {fact: "|".join(sorted(graphs)) for fact, graphs in stated.items()}
    assert found[tuple(walk["class"][[a(UNSTATED), "maker", a(SIZE)]])] == "a"
    assert merged.conflicts[["name", "value", "other_value"]].sort_values("other_value").to_numpy().tolist() == sorted(
        [
            [NAMES[OTHER_CODE], CODES[OTHER_CODE], WRONG_CODE],
            [NAMES[OTHER_MAKER], NAMES[SIZE + OTHER_MAKER], NAMES[SIZE]],
        ],
        key=lambda row: row[2],
    )

    for path in (tmp_path / "out" / "merged").iterdir():
        assert not [cell for cell in cells_of(path) if cell[:1] in tuple("=+-@")]
    assert merged.nodes["Entity"]["code"].notna().all()
    again = read(tmp_path / "out")
    assert (set(again.entities["name"]), len(again.facts), links_of(again)) == (set(NAMES), len(merged.facts), set())

    kgalign.train(reviewed, QUICK.model_copy(update={"method": "union", "seed": 1}))
    other = kgalign.merge(reviewed, tmp_path / "other", "parquet", facts=5)
    ours = [a(n) for n in range(len(NAMES))]
    assert other.crosswalk.set_index("id")["class"][ours].equals(walk["class"][ours])
    assert len(other.former_ids) > 0
    new = pd.read_parquet(tmp_path / "other" / "facts.parquet").query("status == 'predicted'")
    assert (len(new) > 0, set(new["graphs"])) == (True, {""})


@pytest.mark.parametrize("kind", ["tsv", "parquet"])
def test_a_merged_graph_holds_plain_numbers_and_is_a_source_itself(name, named, tmp_path, kind):
    files = {"a.csv": "id,name,south,note\n1,Lima,-12.05,-1+2\n2,Oslo,59.91,\n", "b.csv": "id,name\n1,Kiel\n"}
    write_files(tmp_path, files)
    kgalign.ingest(name=name, graphs={"a": tmp_path / "a.csv", "b": tmp_path / "b.csv"})
    kgalign.train(name, kgalign.Settings(text_model="ngrams", dimensions=4, max_epochs=1))
    merged = kgalign.merge(name, tmp_path / "merged", kind)
    if kind == "tsv":
        assert {"-12.05", "'-1+2"} < set(cells_of(tmp_path / "merged" / "attributes.tsv"))
    again = read_graphs(tmp_path / "merged")
    assert list(again.entities["id"]) == sorted(merged.entities["id"])
    assert set(again.attributes["value"]) == {"-12.05", "59.91", "-1+2"}


def test_sssom_keeps_an_iri_with_letters_beyond_ascii(tmp_path):
    iris = ["http://x.example/Köln", "http://x.example/東京", "http://x.example/K%C3%B6ln_(Rhein)"]
    links = pd.DataFrame({"graph": "a", "id": iris, "name": "", "other_graph": "b", "other_id": ["1", "2", "ü"]})
    links = links.assign(other_name="", status="known", confidence=1.0, evidence="")
    save_sssom(links, tmp_path / "links.sssom.tsv", "shop", "run", "entity")
    mappings = parse_sssom_table(tmp_path / "links.sssom.tsv")
    validate(mappings, DEFAULT_VALIDATION_TYPES, fail_on_error=True)
    assert set(map(mappings.converter.expand, mappings.df["subject_id"])) == set(iris)


def test_a_references_rejected_rows_are_no_links(tmp_path):
    write_files(tmp_path, {"p.csv": "x1,y1\nx2,y2\n", "r.csv": "left,right,label\nx1,y1,1\nx2,y2,0\n"})
    found = kgalign.evaluate_links(tmp_path / "p.csv", tmp_path / "r.csv")
    assert (found["precision"], found["recall"]) == (50, 100)


def test_the_report_shows_users_text_as_text_and_searches_it(reviewed, page, tmp_path):
    succeeds(f"report {reviewed} --output {tmp_path / 'report.html'}")
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == f"{reviewed} · kgalign"
    assert (len(requests), errors, page.locator("script").count()) == (1, [], 1)
    predicted = len(LINKED) - len(KNOWN) - 1
    assert page.locator(".counts").nth(1).locator("td").all_inner_texts()[:5] == [
        "a – b",
        *map(str, (len(KNOWN), 1, predicted, 1)),
    ]
    for title in (
        "Links between entities",
        "Facts: reliability",
        "Facts: precision against threshold",
        "Loss",
        "Relations of a and b",
    ):
        expect(page.get_by_role("img", name=title, exact=True)).to_be_visible()
    rows = page.locator("#links tbody tr:visible")
    expect(rows).to_have_count(predicted)
    page.locator("#links input").fill("<SCRIPT>")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(AWKWARD[1])
    expect(rows).to_contain_text("for: the names are alike.")


def test_the_report_checks_confidences_on_held_out_links_and_takes_any_method(trained, shop, tmp_path):
    kgalign.report(trained, tmp_path / "joint.html")
    assert "held-out links (" in (tmp_path / "joint.html").read_text("utf-8")
    kgalign.train(shop, QUICK.model_copy(update={"method": "mono"}))
    kgalign.report(shop, tmp_path / "mono.html")
    assert "gives no confidences" in (tmp_path / "mono.html").read_text("utf-8")


REFERENCE = "x1\ty1\nx2\ty2\nx3\ty3\nx4\ty4\n"


@pytest.mark.parametrize(
    ("predictions", "reference"),
    [
        ("x1\ty1\nx2\ty2\nx3\ty9\n", REFERENCE),
        ("y1\tx1\nx2\ty2\nx2\ty2\ny9\tx3\n", "en\tfr\n" + REFERENCE),
        ("My tool\n\nSource;Target;Score\nx1;y1;0,9\nx2;y2;0,8\nx3;y9;0,7\n", REFERENCE),
        ("source,target\ny1,x1\ny2,x2\ny9,x3\n", "source\ttarget\n" + REFERENCE),
        ("0,1\nx1,y1\nx2,y2\nx3,y9\n", REFERENCE),
        ("ltable_id,rtable_id,predicted\nx1,y1,1\nx2,y2,1\nx3,y9,1\nx4,y4,0\n", REFERENCE),
        ("1,2\n2,3\n3,1\n", "left,right\n2,1\n3,2\n4,3\n5,4\n"),
        (
            tsv(
                "graph id other_graph other_id",
                [("en", 1, "fr", 1), ("fr", 2, "en", 2), ("en", 3, "fr", 4), ("en", 4, "ja", 4)],
            ),
            "en\tfr\n1\t1\n2\t2\n3\t3\n4\t4\n",
        ),
    ],
)
def test_any_tools_links_are_scored(tmp_path, predictions, reference):
    write_files(tmp_path, {"p.csv": predictions, "r.tsv": reference})
    found = json.loads(succeeds(f"evaluate --predictions {tmp_path}/p.csv --reference {tmp_path}/r.tsv --json").stdout)
    assert [found[name] for name in ("precision", "recall", "f1")] == [66.67, 50, 57.14]


def test_scored_candidates_are_also_ranked(tmp_path):
    ranked = "x1\ty1\t0.9\nx1\ty2\t0.1\nx2\ty1\t0.4\nx2\ty2\t0.4\nx3\ty3\t0.6\nx8\ty8\t0.7\n"
    write_files(tmp_path, {"p.tsv": ranked, "r.tsv": REFERENCE, "bad.tsv": ranked + "x4\ty4\thigh\n"})
    found = kgalign.evaluate_links(tmp_path / "p.tsv", tmp_path / "r.tsv", min_confidence=0.5)
    assert (found["precision"], found["precision_where_covered"]) == (66.67, 100)
    assert (found["ranking"]["hits1"], found["ranking"]["mrr"]) == (50, 62.5)
    assert (
        "line 7: 'high' is no number"
        in command(f"evaluate --predictions {tmp_path}/bad.tsv --reference {tmp_path}/r.tsv").stderr
    )
    assert "either a dataset" in command("evaluate --predictions p.tsv").stderr


@pytest.mark.parametrize("kept", [("a/entities", "b/entities", "a/attributes", "b/attributes"), ("a/facts",)])
def test_graphs_with_no_facts_and_a_graph_alone_go_through_every_command(name, named, tmp_path, kept):
    files = {f"{part[0]}/facts.tsv": "subject\trelation\tobject\n" for part in kept}
    files |= {f"{part}.tsv": shops()[f"{part}.tsv"] for part in kept}
    kgalign.ingest(write_files(tmp_path / "in", files), name=name)
    kgalign.train(name, kgalign.Settings(text_model="ngrams", dimensions=4, max_epochs=1))
    kgalign.writeback(name)
    has_two_graphs = len(kept) > 1
    # The product whose codes differ stays apart.
    linked = len(NAMES) - 1 if has_two_graphs else 0
    for kind, suffix in SUFFIXES.items():
        if linked or kind != "oaei":
            assert kgalign.export_links(name, tmp_path / f"links.{suffix}", kind) == linked
    assert len(kgalign.merge(name, tmp_path / "merged").entities) == len(NAMES) + has_two_graphs
    assert "Wrote" in succeeds(f"report {name} --output {tmp_path}/report.html").stdout
    assert "Wrote" in succeeds(f"review {name} --output {tmp_path}/cases.xlsx").stdout
    assert ("Values that count in favour" if linked else "no candidate") in command(f"explain {name} {a(5)}").output
