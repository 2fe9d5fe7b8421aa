import json
import shutil
import uuid

import pytest
from helpers import QUICK
from shops import CODES, KNOWN, NAMES, OTHER_CODE, OTHER_MAKER, SIZE, UNSTATED, WRONG_CODE, a, b
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.graphdb import catalogue
from kgalign.graphdb.database import connect
from kgalign.reviews.explain_links import WEIGHTS
from kgalign.store.run import runs_folder


@pytest.fixture(scope="module")
def unchanged_shop(shop_run, server):
    name = f"test-{uuid.uuid4().hex[:8]}"
    files, run = shop_run
    kgalign.ingest(files, name=name, server=server)
    with connect(server) as database:
        shutil.copytree(run, runs_folder(catalogue.require(database, name).source) / run.name)
    yield name
    kgalign.drop(name, server=server)


@pytest.fixture
def shop(unchanged_shop, named):
    """One dataset serves the tests of this file, which only read it."""
    return unchanged_shop


def test_a_link_shows_what_agrees_and_what_speaks_against_it(shop):
    (found,) = kgalign.explain(shop, NAMES[OTHER_MAKER].upper())
    assert found.claim == f"{NAMES[OTHER_MAKER]} (a:{a(OTHER_MAKER)}) = {NAMES[OTHER_MAKER]} (b:{b(OTHER_MAKER)})"
    assert found.verdict.startswith("Predicted")
    weights = found.sections[WEIGHTS].set_index("evidence")["log-odds"]
    assert min(weights["names"], weights["values"]) > 1
    liked = NAMES[(7 * OTHER_MAKER + 3) % SIZE]
    assert [f"like: {liked}", f"similar: {liked}"] in found.sections["Matching neighbours"][
        ["a", "b"]
    ].to_numpy().tolist()
    assert "maker" in found.sections["Matching relations"]["b"].tolist()
    code = CODES[OTHER_MAKER]
    assert found.sections["Values that count in favour"].loc[0, ["a", "b"]].tolist() == [
        f"code: {code}",
        f"sku: {code}",
    ]
    missing = found.sections["Against: neighbours whose partner has no fact with the other"]["fact"]
    assert set(missing) == {f"made by: {NAMES[SIZE + OTHER_MAKER]}", f"maker: {NAMES[SIZE]}"}
    assert found.sections["Runner-up"]["confidence"].max() < found.confidence

    (found,) = kgalign.explain(shop, b(OTHER_CODE), a(OTHER_CODE))
    assert found.sections["Against: values that differ"]["b"].tolist() == [f"sku: {WRONG_CODE}"]
    assert found.verdict.startswith("Not predicted")
    (lookalike,) = found.sections["Against: they may only look alike"].to_dict("records")
    assert lookalike["reason"] == "they differ in code = sku"
    assert lookalike["probability"] == pytest.approx(1 - found.confidence, abs=0.01)
    assert kgalign.explain(shop, a(KNOWN[0]))[0].verdict == "Known from the ingest."
    assert kgalign.explain(shop, a(5), b(6))[0].verdict.startswith("Not predicted")
    (found,) = kgalign.explain(shop, "like")
    # The look-alike is the subject of one such fact, and the object of another.
    assert (found.claim, len(found.sections["Facts that both state"])) == ("a:like = b:similar", SIZE - 2)


def test_a_fact_shows_the_graph_that_states_it_or_else_the_paths(shop):
    (found,) = kgalign.explain(shop, NAMES[UNSTATED], "maker", NAMES[SIZE])
    (stated,) = found.sections["Other graphs state"].to_dict("records")
    assert (stated["graph"], stated["fact"]) == ("a", f"{NAMES[UNSTATED]}, made by: {NAMES[SIZE]}")
    assert min(stated["implies this one"], stated["subjects' link"], stated["objects' link"]) > 0.8
    between = (7 * 5 + 3) % SIZE
    (found,) = kgalign.explain(shop, a(5), "like", a((7 * between + 3) % SIZE))
    assert "Other graphs state" not in found.sections
    assert any(
        f": {NAMES[between]}” and “{NAMES[between]}, " in path
        for path in found.sections["Paths between the two"]["path"]
    )
    assert kgalign.explain(shop, a(5), "like", a(between))[0].verdict == "Stated by a."


def test_every_predicted_edge_has_evidence_and_a_fact_explains_with_its_confidence(trained, named, cypher):
    edges = "MATCH (x {dataset: $name})-[p]->(y) WHERE type(p) STARTS WITH 'PREDICTED'"
    found = cypher(f"{edges} RETURN type(p), min(size(coalesce(p.evidence, '')))", name=trained)
    assert (len(found), min(size for _, size in found) > 5) == (3, True)
    returned = "RETURN x.graph + ':' + x.id, p.name, y.graph + ':' + y.id, p.confidence, p.evidence"
    ((*fact, confidence, evidence),) = cypher(
        f"{edges} AND p:PREDICTED_FACT {returned} ORDER BY p.score DESC LIMIT 1", name=trained
    )
    (explained,) = kgalign.explain(trained, *fact)
    assert explained.confidence == confidence
    assert explained.sections["Other graphs state"]["fact"][0] in evidence


def test_another_method_says_that_it_weighs_no_evidence(shop, tmp_path):
    run = kgalign.train(shop, QUICK.model_copy(update={"method": "union"}), output=tmp_path / "run").folder
    (found,) = kgalign.explain(shop, a(5), b(5), run=run)
    assert "ranks by learned vectors" in found.verdict
    assert found.confidence is None
    assert WEIGHTS not in found.sections
    assert "score" in succeeds(f"review {shop} --run {run}", input="q\n").stdout


def test_the_command_prints_text_or_json(shop):
    by_name = succeeds(f"explain {shop} {NAMES[5]}")
    assert "Matching neighbours" in by_name.stdout
    assert "This explains the first" in by_name.stderr
    (found,) = json.loads(succeeds(f"explain {shop} {a(5)} --json").stdout)
    assert found["sections"]["Names and types"][0] == {"graph": "a", "names": NAMES[5]}
    for named, message in (
        (NAMES[5] + "x", f"the nearest are a:{a(5)} '{NAMES[5]}'"),
        (f"{a(5)} {a(5)}", "one and the same entity"),
        (f"{NAMES[5]} {NAMES[6]}", "name one as GRAPH:ID"),
        (f"{a(5)} maker {a(6)}", "must be of one graph"),
        ("1 2 3 4", "name an entity"),
    ):
        assert message in command(f"explain {shop} {named}").stderr
