import base64
import re
from pathlib import Path

import pytest
import shops
from helpers import write_files
from playwright.sync_api import expect
from shops import KNOWN, NAMES, OTHER_CODE, OTHER_MAKER, UNSTATED, a, b
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.statements import statement

ON_TWINS = ("checked_facts", "checked_links", "predicted_facts", "predicted_links")
PARAMETERS = kgalign.named_queries().set_index("query")["parameters"]


@pytest.mark.parametrize("query", ON_TWINS)
def test_the_queries_for_predictions_find_some(server, trained, query):
    assert len(kgalign.query(query, {"dataset": trained}, server=server))


def test_every_other_query_finds_what_it_says_and_none_sees_an_unfinished_dataset(shop, cypher):
    with kgalign.review(shop, by="Ana") as review:
        review.decide(f"a:{a(20)}", f"b:{b(20)}", "reject")
        review.decide(f"a:{a(21)}", f"b:{b(21)}", "accept")

    def run(query):
        given = {"dataset": shop, "entity": a(21), "graph": "b"}
        return {key: given[key] for key in PARAMETERS[query]}

    found = {query: kgalign.query(query, run(query)) for query in PARAMETERS.index.drop(list(ON_TWINS))}
    assert len(found) >= 11
    assert [query for query, rows in found.items() if rows.empty] == []
    assert found["matches"][["other_id", "status"]].to_numpy().tolist() == [[b(21), "accepted"]]
    assert found["unmatched"]["id"].tolist() == [b(OTHER_CODE), b(20)]
    assert found["conflicts"]["name"].tolist() == [NAMES[OTHER_MAKER]]
    assert set(found["gained_facts"]["subject_id"]) == {b(UNSTATED), b(OTHER_MAKER)}
    assert found["doubtful_links"]["confidence"].is_monotonic_increasing
    assert {tuple(pair) for pair in found["relation_equivalences"][["id", "other_id"]].to_numpy()} == {
        ("made by", "maker"),
        ("like", "similar"),
    }
    assert found["decisions"]["decision"].tolist() == ["accept", "reject"]
    assert found["summary"].to_numpy().tolist() == [["a", "b", len(KNOWN), 1, len(NAMES) - len(KNOWN) - 3, 1]]

    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.state = 'incoming'", name=shop)
    for query in PARAMETERS.index:
        assert kgalign.query(statement(f"explore/{query}"), run(query)).empty


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("query matchs", "no query is named 'matchs'; there are checked_facts"),
        ("query matches --param dataset={}", "matches takes --param dataset=… --param entity=…"),
        ("query unmatched --param dataset={} --param graph=c", "has no graph 'c'; it has a, b"),
        ("query summary --param dataset=nowhere", "has no dataset 'nowhere'"),
    ],
)
def test_a_named_query_says_what_is_wrong(named, trained, line, message):
    assert message in command(line.format(trained)).stderr


def test_browser_draws_a_query_in_the_shipped_style(shop_run, page, tmp_path):
    """On the local server, which is the one that `browse` knows the address of."""
    local, name = LocalServer().start(), 'the "shop"'
    kgalign.ingest(write_files(tmp_path, shops.shops()), name=name)
    kgalign.writeback(name, run=shop_run[1])
    told = succeeds(f"browse '{name}' --no-open").stdout
    assert local.server.password not in told
    page.goto(re.search(r"http://\S+", told)[0])
    page.get_by_test_id("password").fill(Path(re.search(r"password in (.*)", told)[1]).read_text().strip())
    page.get_by_test_id("connect").click()
    expect(page.get_by_text("You are connected as user")).to_be_visible(timeout=60_000)
    editor = page.locator("#monaco-main-editor")

    def drop(path):
        make = """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0))], name));
            return transfer;
        }"""
        transfer = page.evaluate_handle(make, [path.name, base64.b64encode(path.read_bytes()).decode()])
        for event in ("dragenter", "drop"):
            editor.dispatch_event(event, {"dataTransfer": transfer})

    def run(text):
        editor.click()
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(text)
        page.get_by_test_id("editor-Run").click()

    drop(Path(re.search(r"Drag (.*) onto", told)[1]))
    run(re.search(r"Run  (.*)}  and", told)[1] + f", entity: '{a(5)}'}}")
    expect(page.get_by_text("Successfully set your parameters")).to_be_visible(timeout=30_000)
    run(statement("explore/neighbourhood"))
    nodes = page.locator("g.node circle.b-outline")
    expect(nodes.first).to_be_visible(timeout=60_000)
    assert {node.get_attribute("fill") for node in nodes.all()} == {"#56B4E9", "#E69F00"}
    edges = page.locator("g.relationship")
    assert {edge.locator("path.b-outline").get_attribute("fill") for edge in edges.all()} >= {"#8A919C", "#D55E00"}
    assert {"like", "maker"} <= set(edges.all_text_contents())
    assert NAMES[5] in "".join(page.locator("g.node").all_text_contents())
    kgalign.drop(name)
