import csv
import re
import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import QUICK, overlaps_by_sets, read, tsv, write_files
from hypothesis import given
from hypothesis import strategies as st
from shops import AWKWARD_IDS, CODES, KNOWN, NAMES, OTHER_CODE, WRONG_CODE, a, b, shops
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign import KgalignError
from kgalign.data.arrays import nonzeros, symmetric_matrix
from kgalign.data.clusters import connected_clusters
from kgalign.match.resolver import Resolver
from kgalign.reviews.decisions import evaluate_decisions, pair_table
from kgalign.reviews.reviewed_run import apply_decisions
from kgalign.store.export import read_export
from kgalign.store.run import Run, load_run

EDGES = """
MATCH (x:KgaEntity {dataset: $name, graph: 'a', id: $id})-[p]-(y {graph: 'b'})
RETURN type(p), y.id ORDER BY type(p), y.id
"""


def decide(name, x, y, decision):
    with kgalign.review(name, by="Ana") as review:
        review.decide(f"a:{a(x)}", f"b:{b(y)}", decision)


def decisions(name):
    with kgalign.review(name) as review:
        return review.decisions()


def partners(name, n, tmp_path):
    queries = write_files(tmp_path, {"q.tsv": tsv("task graph id argument", [("entity", "a", a(n), "b")])}) / "q.tsv"
    return kgalign.predict(name, queries, top=1000)["candidate"].tolist()


@pytest.mark.parametrize("method", ["joint", "soft"])
def test_training_knows_accepted_links_and_never_proposes_a_rejected_one(shop, cypher, tmp_path, method):
    decide(shop, 5, 5, "reject")
    decide(shop, 6, 7, "accept")
    kgalign.export(shop, tmp_path / "export")
    run = load_run(kgalign.train(tmp_path / "export", QUICK.model_copy(update={"method": method})).folder)
    row = {key: n for n, key in enumerate(run.entities["id"])}
    assert run.entities["canon"][row[a(6)]] == run.entities["canon"][row[b(7)]]
    assert run.rejected.tolist() == [[row[a(5)], row[b(5)]]]
    assert [row[a(5)], row[b(5)]] not in run.tensors.get("entity_links", np.empty(0)).tolist()
    kgalign.writeback(shop, min_confidence=0 if method == "joint" else None)
    assert [kind for kind, key in cypher(EDGES, name=shop, id=a(5)) if key == b(5)] == ["REJECTED_SAME_AS"]
    assert cypher(EDGES, name=shop, id=a(6)) == [("SAME_AS", b(7))]
    for source in (shop, tmp_path / "export"):
        assert b(5) not in partners(source, 5, tmp_path)
        assert partners(source, 6, tmp_path)[0] == b(7)
    with kgalign.review(shop) as review:
        review.forget(a(6), b(7))
    kgalign.export_links(shop, tmp_path / "links.tsv")
    assert "accepted" not in (tmp_path / "links.tsv").read_text("utf-8")


def test_a_review_keeps_the_order_of_rows_and_a_forgotten_rejection_hides_nothing(shop, shop_run, tmp_path):
    decide(shop, 5, 5, "reject")
    decide(shop, 6, 6, "accept")
    after = load_run(kgalign.train(shop, kgalign.Settings(text_model="ngrams", dimensions=4, max_epochs=1)).folder)
    assert after.entities["id"].equals(load_run(shop_run[1]).entities["id"])
    succeeds(f"review {shop} --forget {a(5)} '{b(5)}'")
    assert b(5) in partners(shop, 5, tmp_path)


def test_the_overlaps_count_accepted_links(shop, tmp_path):
    before = overlaps_by_sets(read(write_files(tmp_path / "files", shops())))
    rows = [("accept", "a", a(n), "b", b(n)) for n in range(5, 25)]
    write_files(tmp_path, {"sheet.tsv": tsv("decision graph id other_graph other_id", rows)})
    succeeds(f"review {shop} --apply {tmp_path}/sheet.tsv")
    kgalign.export(shop, tmp_path / "export")
    links = tsv("a b", [(a(n), b(n)) for n in [*range(5, 25), *KNOWN]])
    expected = overlaps_by_sets(read(write_files(tmp_path / "files", shops() | {"links/a-b.tsv": links})))
    overlaps = read_export(tmp_path / "export").overlaps
    assert overlaps.pop("ingested").dropna().tolist() == before["shared"].tolist()
    pd.testing.assert_frame_equal(overlaps, expected)


def test_a_decision_shows_at_once_and_can_be_taken_back(shop, cypher, tmp_path):
    before = [cypher(EDGES, name=shop, id=a(n)) for n in (6, 7)]
    assert NAMES[6] in succeeds(f"review {shop} --accept {a(6)} '{b(7)}' --by Ana").stdout
    assert cypher(EDGES, name=shop, id=a(6)) == [("SAME_AS", b(7)), ("SUPERSEDED_SAME_AS", b(6))]
    assert cypher(EDGES, name=shop, id=a(7)) == [("SUPERSEDED_SAME_AS", b(7))]
    assert kgalign.explain(shop, a(6))[0].verdict.startswith("Accepted by Ana at 20")
    assert partners(shop, 6, tmp_path)[0] == b(7)
    succeeds(f"review {shop} --forget {a(6)} '{b(7)}'")
    assert [cypher(EDGES, name=shop, id=a(n)) for n in (6, 7)] == before
    assert "no decision" in command(f"review {shop} --forget {a(6)} '{b(7)}'").stderr


def test_several_may_be_accepted_for_one_but_not_against_a_rejection(shop, caplog):
    decide(shop, 6, 6, "accept")
    decide(shop, 6, 7, "accept")
    assert f"b:{b(6)} and b:{b(7)} are now duplicates" in caplog.text
    decide(shop, 8, 6, "reject")
    with pytest.raises(KgalignError, match="a rejected link"):
        decide(shop, 8, 7, "accept")
    decide(shop, 6, 6, "reject")
    assert decisions(shop)[["id", "decision", "by", "suspended"]].to_numpy().tolist() == [
        [a(6), "accept", "Ana", ""],
        [a(8), "reject", "Ana", ""],
        [a(6), "reject", "Ana", ""],
    ]


def test_decisions_outlast_a_replace_and_wait_while_their_entity_is_gone_or_another(shop, cypher, tmp_path):
    for n in (5, 6, 7):
        decide(shop, n, n, "accept")
    decide(shop, 8, 8, "reject")
    changed = {path: re.sub(r"(?m)^.*\ba6\b.*\n", "", text) for path, text in shops().items()}
    changed["a/entities.tsv"] = changed["a/entities.tsv"].replace(NAMES[5], "Another")
    changed["a/attributes.tsv"] = changed["a/attributes.tsv"].replace(CODES[5], "zz1")
    changed["a/facts.tsv"] = re.sub(r"(?m)^.*\ba5\b.*\n", "", changed["a/facts.tsv"])
    assert (
        "Suspended decisions: 2"
        in succeeds(f"ingest {write_files(tmp_path / 'new', changed)} --name {shop} --replace").stderr
    )
    causes = decisions(shop)["suspended"].tolist()
    assert causes == [f"a:a5 is now named 'Another', and no longer '{NAMES[5]}'", "there is no a:a6", "", ""]
    assert "there is no a:a6" in succeeds(f"review {shop} --list").stdout
    edges = [cypher(EDGES, name=shop, id=key) for key in ("a5", "a6", "a7", "a8")]
    assert edges == [[], [], [("SAME_AS", b(7))], [("REJECTED_SAME_AS", b(8))]]
    assert "1 accepted, 1 rejected" in succeeds(f"train {shop} --no-text --set dimensions=4 --set max_epochs=1").stderr
    kgalign.ingest(write_files(tmp_path / "old", shops()), name=shop, replace=True)
    assert cypher(EDGES, name=shop, id="a5") == [("SAME_AS", b(5))]

    assert "4 review decisions?" in command(f"drop {shop}", input="n\n").stderr
    assert "with 4 review decisions" in succeeds(f"drop {shop} --yes").stdout
    assert cypher("MATCH (n) WHERE n.dataset STARTS WITH $name RETURN n", name=shop) == []


def test_the_terminal_accepts_rejects_skips_and_undoes(shop):
    with kgalign.review(shop) as review:
        cases = review.cases(4)
    shown = succeeds(f"review {shop} --limit 4", input="r\nu\na\n?\ns\nR\na\nu\n").stdout
    assert all(name in shown for name in cases["name"])
    assert "Accepted 1 links and rejected 1" in shown
    assert decisions(shop)[["id", "decision"]].to_numpy().tolist() == [
        [cases["id"][0], "accept"],
        [cases["id"][2], "reject"],
    ]
    with kgalign.review(shop) as review:
        assert not set(cases["id"][[0, 2]]) & set(review.cases().query("name == other_name")["id"])


@pytest.mark.parametrize("suffix", ["xlsx", "csv", "tsv"])
def test_a_spreadsheet_keeps_text_as_text_and_comes_back(shop, tmp_path, suffix):
    path = tmp_path / f"cases.{suffix}"
    succeeds(f"review {shop} --output {path}")
    assert "already there" in command(f"review {shop} --output {path}").stderr
    if suffix == "xlsx":
        sheet = (book := openpyxl.load_workbook(path)).active
        assert not [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
        for row in sheet.iter_rows(min_row=2):
            row[0].value = " Accept" if row[3].value == row[6].value else None
        book.save(path)
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file, delimiter="," if suffix == "csv" else "\t")
        assert not [cell for row in rows for cell in row if cell[:1] in tuple("=+-@") or cell in ("007", "1E5")]
        with path.open("w", encoding="utf-8", newline="") as file:
            filled = [["ACCEPT" * (row[3] == row[6]), *row[1:]] for row in rows]
            csv.writer(file, delimiter=";").writerows(
                [["Checked by Ana"], [], [name.title() for name in header], *filled]
            )
    assert f"Stored {len(NAMES) - len(KNOWN)} new" in succeeds(f"review {shop} --apply {path}").stdout
    stored = decisions(shop)
    assert set(stored["id"]) >= set(AWKWARD_IDS.values())
    assert set(stored["suspended"]) == {""}
    assert "Stored 0 new" in succeeds(f"review {shop} --apply {path}").stdout


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_spreadsheet_explains_itself_lines_up_the_fields_and_takes_doubts_and_comments(shop, tmp_path, suffix):
    path = tmp_path / f"cases.{suffix}"
    succeeds(f"review {shop} --output {path}")
    if suffix == "xlsx":
        sheet, guide = pd.read_excel(path, None, dtype=str, keep_default_na=False).values()
    else:
        sheet = guide = pd.read_csv(path, dtype=str, keep_default_na=False)
    assert "unsure: you cannot tell" in " ".join(guide["How to fill this in"])
    (row,) = sheet[sheet["id"] == a(OTHER_CODE)].to_dict("records")
    assert (row["1st: code"], row["2nd: sku"]) == (CODES[OTHER_CODE], WRONG_CODE)
    assert all(reason in row["evidence"] for reason in kgalign.explain(shop, row["id"], row["other_id"])[0].reasons)
    assert not re.search(r"<-|->|[+-]\d+\.\d", " ".join([*sheet["evidence"], *sheet["about"]]))

    filled = sheet[sheet["id"].isin(["a7", "a8", "a9"])]
    filled.assign(decision=["No", "not sure", ""], comment=["two sizes", "", "ask Ben"]).to_csv(tmp_path / "back.csv")
    assert "unsure of 2. Stored 3 new" in succeeds(f"review {shop} --apply {tmp_path}/back.csv").stdout
    with kgalign.review(shop) as review:
        assert review.decisions()[["decision", "comment"]].to_numpy().tolist() == [["reject", "two sizes"]]
        assert sorted(review.verdicts()["comment"]) == ["", "ask Ben"]
        assert set(review.cases()["id"][-2:]) == set(filled["id"][1:])


def test_a_bad_spreadsheet_names_its_line_and_stores_nothing(shop, tmp_path):
    for row, cause in (
        (("later", "a", "a6", "", "b", "b6"), "the decision is 'later'"),
        (("accept", "a", "a600", "", "b", "b6"), "has no entity with the id 'a600'"),
        (("accept", "a", "a6", "Other", "b", "b6"), "not 'Other'"),
        (("accept", "a", "a6", "", "a", "a6"), "one and the same entity"),
        (("reject", "b", "b8", "", "a", "a8"), "both accepted and rejected"),
    ):
        text = tsv("decision graph id name other_graph other_id", [("accept", "a", "a8", "", "b", "b8"), row])
        failed = command(f"review {shop} --apply {shlex.quote(str(write_files(tmp_path, {'d.tsv': text}) / 'd.tsv'))}")
        assert "d.tsv, line 3: " in failed.stderr
        assert cause in failed.stderr
    assert decisions(shop).empty


def test_evaluate_leaves_out_the_links_that_were_reviewed(name, named, folder):
    kgalign.ingest(folder, name=name, split=kgalign.Split(known_links=0.5))
    ids = "MATCH (x:KgaEntity {dataset: $name})-[:HELD_OUT_SAME_AS]->(y) RETURN 'a:' + x.id, 'b:' + y.id LIMIT 3"
    with kgalign.review(name) as review:
        for pair in kgalign.query(ids, {"name": name}).to_numpy():
            review.decide(*pair, "accept")
    kgalign.train(name, QUICK)
    assert kgalign.evaluate(name)["entity"]["all"]["n"] == 2 * (60 - 3)


PAIRS = st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda pair: pair[0] // 3 < pair[1] // 3)


@given(
    st.dictionaries(PAIRS, st.floats(0.3, 0.99), max_size=40),
    st.dictionaries(PAIRS, st.booleans(), min_size=1, max_size=6),
)
def test_no_chain_of_links_defies_a_decision(probabilities, choices):
    graphs = np.arange(12) // 3
    entities = pd.DataFrame(
        {"graph": graphs.astype(str), "id": np.arange(12).astype(str), "name": "", "canon": range(12)}
    )
    x, y = np.array([*probabilities], np.int64).reshape(-1, 2).T
    x, y, found = nonzeros(
        Resolver(graphs, np.arange(12)).confidences(symmetric_matrix(x, y, [*probabilities.values()], 12))
    )
    tensors = {"entity_links": np.c_[x, y][x < y], "entity_confidences": found[x < y]}
    table = pair_table(entities, *np.array([*choices]).T)
    decided = evaluate_decisions(table.assign(decision=np.where([*choices.values()], "accept", "reject")), entities)
    after = apply_decisions(Run(None, entities, None, None, tensors), decided).tensors
    labels = connected_clusters(12, after["entity_links"][after["entity_confidences"] >= 0.5])
    assert not pd.DataFrame({"label": labels, "graph": graphs}).duplicated().any()
    for decision in ("accept", "reject"):
        own = decided.active(decision)
        assert ((labels[own["x"]] == labels[own["y"]]) == (decision == "accept")).all()
