"""From files to a trained dataset in Chromium, by the real command, and across restarts of it."""

import random

from playwright.sync_api import expect
from records import RandomRecords
from workbench import ARABIC, JAPANESE, SCRIPT, activate, command, press, settle, shown_pair

import kgalign


def upload(name, text, encoding="utf-8"):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode(encoding)}


def two_lists():
    """Return two files about the same 40 people. Their column `who` has the names, and `title` does not."""
    made = RandomRecords(0)
    names = [SCRIPT, ARABIC, JAPANESE, *(" ".join(made.words(2)) for _ in range(37))]
    rows = [(name, made.day(1940, 2000), made.words(1)[0]) for name in names]
    texts = []
    for letter in "ab":
        lines = [f"{letter}{n:02};{name};{born};{town};{made.words(1)[0]}" for n, (name, born, town) in enumerate(rows)]
        texts.append("\n".join(["id;who;born;town;title", *random.Random(letter).sample(lines, len(lines))]))
    return [upload("../../ours.csv", texts[0]), upload("名簿.csv", texts[1])]


def test_files_are_corrected_trained_reviewed_and_learned_from_across_restarts(page, name, named, home):
    with command("--port", "0") as bench:
        port = bench.root.rpartition(":")[2]
        bench.sign_in(page)
        page.locator("[type=file]").set_input_files(two_lists())
        expect(page.get_by_role("heading", name="The graph 名簿")).to_be_visible()
        expect(page.get_by_text("ours.csv holds records; id from id; name from title")).to_be_visible()
        for graph in ("ours", "名簿"):
            page.get_by_label(f"The column who of {graph}").select_option("name")
            page.get_by_label(f"The column title of {graph}").select_option("ignore")
        page.get_by_label("Dataset").fill(name)
        activate(page, "Apply")
        for text in (SCRIPT[:20], ARABIC, JAPANESE):
            expect(page.locator("td.derived", has_text=text)).to_have_count(2)

        page.get_by_role("button", name="Train").click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Nothing is lost")).to_be_visible()

    with command("--port", port) as bench:
        bench.dataset = name
        page.goto(bench.root)
        activate(page, "Loading and training")
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        job = page.url
        page.goto(bench.root)
        page.goto(job)
        settle(page)
        activate(page, "See what was found")
        expect(page.get_by_role("heading", level=1)).to_have_text("80 records describe 40 different things")
        expect(page.get_by_role("row", name="ours born 名簿 born")).to_contain_text("strongly for")
        assert kgalign.rules(name)["rule"].tolist() == ["ignore", "ignore"]
        expect(page.get_by_role("link", name="change how the files are read")).to_be_visible()

        activate(page, "Review$")
        rejected = shown_pair(page)
        press(page, "r")
        following = shown_pair(page)
        page.get_by_label("Comment").fill("typed before the restart")

    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("The workbench is not answering")).to_be_visible()
    with command("--port", port):
        page.get_by_role("button", name="Accept").click()
        expect(page.get_by_role("link", name="Decided (2)")).to_be_visible()
        with kgalign.review(name) as review:
            stored = review.decisions()[["id", "other_id", "decision", "comment"]].to_numpy().tolist()
        assert stored == [[*rejected, "reject", ""], [*following, "accept", "typed before the restart"]]

        activate(page, "Learn from 2 new decisions")
        activate(page, "See what changed")
        expect(page.get_by_text("0 links gained and 1 lost")).to_be_visible()
        expect(page.locator(".rows").first).to_contain_text("rejected", ignore_case=True)

        bench.visit(page, "/take-away")
        page.get_by_text("Delete this dataset").click()
        page.get_by_label("Type its name").fill(name)
        activate(page, "Delete$")
        expect(page.get_by_text("The dataset is deleted")).to_be_visible()
        assert name not in kgalign.datasets()[0].to_numpy()
        assert not list((home / "kgalign-workbench" / "uploads").iterdir())


def test_labels_known_links_and_files_that_cannot_be_read(page, serving, server, cypher, name, tmp_path):
    label = f"<b>{name}"
    cypher(
        "UNWIND $names AS name CREATE (:$($label) {code: 'c' + size(name), name: name})",
        names=[ARABIC, JAPANESE],
        label=label,
    )
    try:
        with serving(server) as bench:
            bench.sign_in(page)
            page.get_by_label(label).check()
            activate(page, "Use these labels")
            expect(page.locator("td.derived", has_text=JAPANESE)).to_be_visible()

            files = [
                upload("old.csv", "id,name\n1,Société Générale\n2,Crédit Agricole", "cp1252"),
                upload("l.csv", "id,other_id\nc5,1"),
            ]
            page.locator("[type=file]").set_input_files(files)
            error = page.locator(".notice.failed").first
            expect(error).to_contain_text("old.csv, line 2")
            expect(error).to_contain_text("“Encoding”")
            assert str(tmp_path) not in page.content()
            page.locator("[name=encoding-1]").select_option("cp1252")
            page.locator("[name=links-2]").select_option("0,1")
            activate(page, "Apply")
            expect(page.locator("td.derived", has_text="Société Générale")).to_be_visible()
            expect(page.get_by_role("heading", name="The graph")).to_have_count(2)

            no_id = upload("no id.csv", "name,city\nZoë,Köln\nZoë,Köln\nRené,Köln")
            page.locator("[type=file]").set_input_files(no_id)
            expect(page.locator("td.derived", has_text="Zoë")).to_have_count(2)
            expect(page.locator("td.derived", has_text="Société Générale")).to_be_visible()

            page.locator("[type=file]").set_input_files(upload("big.csv", "x" * 3 * 10**6))
            expect(page.get_by_text("over the limit of 2 MB")).to_be_visible()
            activate(page, "Discard")
            assert not list((tmp_path / "workbench" / "uploads").iterdir())
    finally:
        cypher("MATCH (n:$($label)) DELETE n", label=label)
