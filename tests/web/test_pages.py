"""The parts of the workbench in Chromium, on a trained dataset."""

import re
import zipfile
from urllib.parse import parse_qs, urlsplit

import openpyxl
import pandas as pd
from helpers import ingest_with_run
from playwright.sync_api import expect
from shops import CODES, OTHER_CODE, SIZE, UNSTATED, WRONG_CODE, a, b
from workbench import ARABIC, JAPANESE, NAMED, SCRIPT, SETTINGS, activate, press, settle, shown_pair

import kgalign


def pair(x, y):
    return {"graph": "a", "id": a(x), "other_graph": "b", "other_id": b(y)}


def decisions(name):
    with kgalign.review(name) as review:
        return review.decisions()[["id", "other_id", "decision", "by", "comment"]].to_numpy().tolist()


def signed_as(bench, page, reviewer):
    bench.visit(bench.sign_in(page), "/review")
    page.get_by_label("You are").fill(reviewer)
    activate(page, "Save")
    return page


def test_the_threshold_counts_the_links_that_an_export_has(bench, page):
    bench.visit(bench.sign_in(page), "/overview")
    expect(page.get_by_role("row", name="a code b sku")).to_contain_text("strongly for")
    with kgalign.review(bench.dataset) as review:
        review.decide(f"a:{a(5)}", f"b:{b(5)}", "reject")
    page.reload()
    for key, threshold in (("Home", 0.5), ("End", 0.99)):
        page.get_by_role("slider").press(key)
        links = kgalign.links(bench.dataset, min_confidence=threshold).query("status == 'predicted'")
        expect(page.locator("[data-percent]:visible")).to_contain_text(f"you keep {len(links)} predicted links")
    activate(page, "Take these away")
    expect(page.get_by_role("spinbutton").first).to_have_value("99")


def test_a_case_lines_up_the_fields_marks_the_differences_and_gives_the_evidence(bench, page):
    bench.visit(bench.sign_in(page), "/case", **pair(OTHER_CODE, OTHER_CODE))
    row = page.get_by_role("row", name="code / sku")
    assert row.locator("mark").all_inner_texts() == [CODES[OTHER_CODE], WRONG_CODE]
    expect(page.locator(".facts .shared", has_text=NAMED[SIZE + OTHER_CODE])).to_have_count(2)
    (explained,) = kgalign.explain(bench.dataset, a(OTHER_CODE), b(OTHER_CODE))
    assert page.locator(".reasons li").all_inner_texts() == list(explained.reasons)
    assert any(WRONG_CODE in reason and "against" in reason for reason in explained.reasons)
    *steps, total = map(float, page.locator(".waterfall .number").all_inner_texts())
    assert abs(sum(steps) - total) < 0.3
    for n in (1, 5, 6):
        bench.visit(page, "/case", **pair(n, n))
        assert page.locator(".pair .name td").all_inner_texts() == [NAMED[n]] * 2


def test_the_keys_decide_comment_and_undo(bench, page):
    signed_as(bench, page, "ليلى")
    first = shown_pair(page)
    press(page, "c")
    page.keyboard.type(f"a rare {SCRIPT}")
    press(page, ["Enter"])
    assert decisions(bench.dataset) == []
    press(page, "a")
    second = shown_pair(page)
    press(page, "s")
    third = shown_pair(page)
    press(page, "r")
    assert decisions(bench.dataset) == [[*first, "accept", "ليلى", f"a rare {SCRIPT}"], [*third, "reject", "ليلى", ""]]
    press(page, "u")
    assert shown_pair(page) == third

    activate(page, "Unsure$")
    page.locator(".rows a").click()
    settle(page)
    assert shown_pair(page) == second
    press(page, "a")
    activate(page, "Unsure$")
    expect(page.get_by_text("Nobody is unsure")).to_be_visible()
    activate(page, "Decided")
    expect(page.locator(".rows li").last).to_contain_text(f"a rare {SCRIPT}")
    activate(page, "Take back")
    assert [row[:2] for row in decisions(bench.dataset)] == [list(first)]


def test_two_reviewers_get_different_cases_and_overwrite_nothing(bench, page):
    ana = signed_as(bench, page, "Ana")
    ben = signed_as(bench, page.context.browser.new_page(), "Ben")
    seen = []
    for _ in range(3):
        seen += [shown_pair(ana), shown_pair(ben)]
        press(ana, "a")
        press(ben, "a")
    assert len(set(seen)) == 6

    open_number = next(n for n in range(13, 40) if (a(n), b(n)) not in seen)
    for own in (ana, ben):
        bench.visit(own, "/case", **pair(open_number, open_number))
    press(ana, "r")
    press(ben, "a")
    expect(ben.get_by_text("Ana has rejected this already, and that decision was kept")).to_be_visible()
    assert decisions(bench.dataset)[-1] == [a(open_number), b(open_number), "reject", "Ana", ""]


def test_learning_is_offered_until_a_training_has_read_what_is_decided_now(bench, page):
    def offered():
        bench.visit(page, "/overview")
        return page.get_by_role("button", name="Learn").all_inner_texts()

    bench.sign_in(page)
    with kgalign.review(bench.dataset) as review:
        review.decide(f"a:{a(5)}", f"b:{b(5)}", "reject")
    assert offered() == ["Learn from 1 new decision"]
    kgalign.train(bench.dataset, SETTINGS)
    assert offered() == []
    with kgalign.review(bench.dataset) as review:
        review.forget(f"a:{a(5)}", f"b:{b(5)}")
    assert offered() == ["Learn again, without what was taken back"]


def test_facts_and_relations_are_reviewed_in_the_same_way(bench, page):
    bench.visit(bench.sign_in(page), "/review", queue="fact")
    claim = page.locator(".claim").inner_text()
    press(page, "r")
    assert page.locator(".claim").count() == 0 or page.locator(".claim").inner_text() != claim
    press(page, "u")

    bench.visit(page, "/entity", graph="b", id=b(UNSTATED))
    page.locator("[data-load] li", has_text=NAMED[SIZE]).get_by_text("decide").click()
    settle(page)
    expect(page.locator(".reasons")).to_contain_text(f"a states “{NAMED[UNSTATED]}, made by: {NAMED[SIZE]}”")
    press(page, "a")
    bench.visit(page, "/entity", graph="b", id=b(UNSTATED))
    expect(page.locator("[data-load] li", has_text=NAMED[SIZE])).to_have_count(0)

    bench.visit(page, "/review", queue="relation")
    expect(page.get_by_role("heading", name="Stated by both")).to_be_visible()
    press(page, "a")
    with kgalign.review(bench.dataset) as review:
        assert review.verdicts()[["kind", "decision"]].to_numpy().tolist() == [
            ["fact", "accept"],
            ["relation", "accept"],
        ]
    assert sorted(kgalign.links(bench.dataset, relations=True)["status"]) == ["accepted", "predicted"]


def test_a_blind_random_sample_measures_the_precision_and_the_report_repeats_it(bench, page, tmp_path):
    population = (kgalign.links(bench.dataset)["status"] == "predicted").sum()
    bench.visit(bench.sign_in(page), "/check")
    expect(page.locator(".reasons, .verdict")).to_have_count(0)
    press(page, "aaaaaaaara")
    measured = "9 right, 1 wrong. That is a precision of 90%. With 95% certainty, "
    measured += f"that of all {population} links of the run lies between 55% and 100%."
    expect(page.locator(".measured")).to_contain_text(measured)

    kgalign.report(bench.dataset, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    links, facts = report.split("How far to trust the ")[1:]
    assert measured in links
    assert "the random sample (10)" in links
    assert "Facts: " not in links
    assert "Links: " not in facts


def test_exploring_finds_splits_and_joins_by_keyboard(bench, page):
    bench.visit(bench.sign_in(page), "/explore")
    for typed, name in (("<SCRIPT>doc", SCRIPT), ("القاهرة", ARABIC), (CODES[6], JAPANESE), ("ランプ", JAPANESE)):
        page.get_by_role("searchbox").fill(typed)
        activate(page, "Search$")
        assert page.locator(".listed a").all_inner_texts() == [name] * 2
    activate(page, JAPANESE)
    drawn = page.locator(".graph text").all_text_contents()
    assert {JAPANESE, NAMED[SIZE + 6]} <= set(drawn)
    assert any(text.endswith(("made by", "maker")) for text in drawn)
    expect(page.get_by_role("row", name=f"code {CODES[6]}")).to_contain_text(f"a:{a(6)}, b:{b(6)}")
    link = page.get_by_role("link", name="Open in Neo4j Browser").get_attribute("href")
    found = kgalign.query(parse_qs(urlsplit(link).query)["arg"][0])
    assert {node["id"] for node in found["e"]} == {a(6), b(6)}

    bench.visit(page, "/entity", graph="a", id=a(6))
    activate(page, f"Split off a:{a(6)}")
    expect(page.get_by_text("No other record is the same")).to_be_visible()
    assert a(6) not in set(kgalign.links(bench.dataset)["id"])
    activate(page, "Rejoin")
    activate(page, "Join with")
    page.keyboard.type(ARABIC)
    activate(page, "Search$")
    activate(page, "Join…")
    activate(page, "Join them")
    expect(page.get_by_role("heading", name="Its 4 records")).to_be_visible()
    links = kgalign.links(bench.dataset)
    assert links[links["id"].isin([a(5), a(6)])]["cluster"].nunique() == 1
    press(page, "u")
    expect(page.get_by_role("heading", name="Its 2 records")).to_be_visible()


def test_exports_the_sheet_and_the_merge_are_taken_away(bench, page, cypher, tmp_path):
    def downloaded(button):
        bench.visit(page, "/take-away")
        activate(page, button)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").press("Enter")
        path = tmp_path / download.value.suggested_filename
        download.value.save_as(path)
        return path

    signed_as(bench, page, "Ana")
    book = openpyxl.load_workbook(path := downloaded("Make a sheet"))
    headings = [cell.value for cell in book.active[1]]
    rows = {row[headings.index("name")].value: row for row in book.active.iter_rows(min_row=2)}
    rows[ARABIC][0].value = "reject"
    rows[JAPANESE][0].value = "Unsure"
    rows[ARABIC][headings.index("comment")].value = JAPANESE
    book.save(path)
    bench.visit(page, "/take-away")
    page.locator("[type=file]").set_input_files(path)
    expect(page.get_by_text("1 reject, 1 unsure")).to_be_visible()
    assert decisions(bench.dataset) == [[a(5), b(5), "reject", "Ana", JAPANESE]]

    names = set(pd.read_csv(downloaded("Export the links"), sep="\t")["name"])
    assert {SCRIPT, JAPANESE} <= names
    assert ARABIC not in names
    with zipfile.ZipFile(downloaded("Make the files")) as merged:
        assert merged.read("merged/entities.tsv").decode().count(ARABIC) >= 2

    bench.visit(page, "/take-away")
    try:
        activate(page, "Merge into Neo4j")
        expect(page.get_by_text("Neo4j now has the merged graph")).to_be_visible()
        count = "MATCH (n:KgaMerged {name: $name}) RETURN count(n)"
        assert [cypher(count, name=name) for name in (JAPANESE, ARABIC)] == [[(1,)], [(2,)]]
    finally:
        kgalign.remove_merged(bench.dataset)


def test_no_page_is_wider_than_a_telephone(bench, page):
    page.set_viewport_size({"width": 360, "height": 700})
    bench.sign_in(page)
    paths = ["/", "/overview", "/review", "/check", "/explore", "/decisions", "/changes", "/take-away"]
    for path, query in [
        *((path, {}) for path in paths),
        ("/entity", {"graph": "b", "id": b(1)}),
        ("/case", pair(1, 5)),
    ]:
        bench.visit(page, path, **query)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(page.get_by_role("button", name="Accept")).to_be_in_viewport()


def test_it_says_when_neo4j_is_down_and_recovers(serving, proxy, multilingual_run, name, server, named, page):
    ingest_with_run(name, *multilingual_run, server)
    with serving(proxy.server, name) as bench:
        bench.visit(bench.sign_in(page), "/review")
        case = shown_pair(page)
        proxy.is_down = True
        press(page, "a")
        expect(page.get_by_text("Neo4j is not answering, so this may not have been stored")).to_be_visible()
        assert bench.request("GET", "/api/datasets").status_code == 503
        page.reload()
        expect(page.get_by_role("heading", name="Neo4j is not answering")).to_be_visible()
        proxy.is_down = False
        expect(page.get_by_role("heading", name="Are these the same?")).to_be_visible()
        assert shown_pair(page) == case


def test_an_update_keeps_the_sample(bench, page):
    bench.visit(bench.sign_in(page), "/check")
    press(page, "aar")
    kgalign.update(bench.dataset, graphs={"a": pd.DataFrame({"id": ["new"], "name": ["qqq xxx"]})})
    bench.visit(page, "/check")
    expect(page.locator(".measured")).to_contain_text("2 right, 1 wrong")


def test_a_page_of_replaced_data_decides_nothing_and_offers_to_train(bench, page, folder):
    bench.visit(bench.sign_in(page), "/review")
    kgalign.ingest(folder, name=bench.dataset, replace=True)
    press(page, "a")
    expect(page.locator(".notice.failed")).to_contain_text(re.compile("not been trained"))
    expect(page.get_by_role("button", name="Train")).to_be_visible()
    assert decisions(bench.dataset) == []
