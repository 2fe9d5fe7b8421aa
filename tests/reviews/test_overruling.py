"""A rejection overrules a known link."""

import pandas as pd
import pytest
from helpers import QUICK, overlaps_by_sets, read, tsv, write_files
from reviews.test_review import EDGES, decide, decisions, partners
from shops import KNOWN, SIZE, a, b, shops
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.store.export import read_export
from kgalign.store.run import load_run

WRONG = SIZE  # a maker, so that its link bears on the overlaps
CANON = "MATCH (e:KgaEntity {dataset: $name}) RETURN e.key, e.canon, e.ingested_canon ORDER BY e.key"


def exported(name, path):
    kgalign.export_links(name, path)
    links = pd.read_csv(path, sep="\t", dtype=str)
    return links.loc[links["id"] == a(WRONG), ["other_id", "status"]].to_numpy().tolist()


def are_merged(name, path):
    crosswalk = kgalign.merge(name, path).crosswalk.set_index("id")["class"]
    return crosswalk[a(WRONG)] == crosswalk[b(WRONG)]


def test_the_two_are_apart_at_once_and_until_the_rejection_is_forgotten(shop, cypher, tmp_path):
    canon = cypher(CANON, name=shop)
    succeeds(f"review {shop} --reject {a(WRONG)} {b(WRONG)} --by Ana")
    kgalign.writeback(shop)
    assert cypher(EDGES, name=shop, id=a(WRONG)) == [("OVERRULED_SAME_AS", b(WRONG)), ("REJECTED_SAME_AS", b(WRONG))]
    assert len({row[1] for row in cypher(CANON, name=shop)}) == len({row[1] for row in canon}) + 1
    assert kgalign.query("matches", {"dataset": shop, "entity": a(WRONG)}).empty
    assert kgalign.query("summary", {"dataset": shop})["known"].tolist() == [len(KNOWN) - 1]
    assert kgalign.explain(shop, a(WRONG), b(WRONG))[0].verdict.startswith("Rejected by Ana")
    assert b(WRONG) not in partners(shop, WRONG, tmp_path)
    assert exported(shop, tmp_path / "apart.tsv") == []
    assert not are_merged(shop, tmp_path / "apart")
    kgalign.report(shop, tmp_path / "report.html")
    assert f">{len(KNOWN) - 1}<" in (tmp_path / "report.html").read_text("utf-8")

    decide(shop, WRONG, 7, "accept")
    assert exported(shop, tmp_path / "other.tsv") == [[b(7), "accepted"]]
    found = kgalign.query("matches", {"dataset": shop, "entity": a(WRONG)})
    assert found[["other_id", "status"]].to_numpy().tolist() == [[b(7), "accepted"]]

    assert "Suspended decisions: 1" in succeeds(f"review {shop} --forget {a(WRONG)} {b(WRONG)}").stderr
    assert cypher(EDGES, name=shop, id=a(WRONG)) == [("SAME_AS", b(WRONG))]
    assert cypher(CANON, name=shop) == canon
    assert exported(shop, tmp_path / "again.tsv") == [[b(WRONG), "known"]]
    assert are_merged(shop, tmp_path / "again")


@pytest.mark.parametrize("method", ["joint", "soft"])
def test_training_finds_the_right_partners_and_forgetting_restores_the_link(name, named, cypher, tmp_path, method):
    right = [(a(n), b(n)) for n in KNOWN if n != WRONG]
    files = shops() | {"links/a-b.tsv": tsv("a b", [*right, (a(WRONG), b(7))])}
    kgalign.ingest(write_files(tmp_path / "files", files), name=name)
    decide(name, WRONG, 7, "reject")
    run = load_run(kgalign.train(name, QUICK.model_copy(update={"method": method})).folder)
    assert run.entities["canon"].nunique() == run.entities["ingested"].nunique() == len(run.entities) - len(right)
    kgalign.writeback(name)
    assert exported(name, tmp_path / "apart.tsv") == [[b(WRONG), "predicted"]]

    succeeds(f"review {name} --forget {a(WRONG)} '{b(7)}'")
    decide(name, 5, 5, "accept")
    assert cypher(EDGES, name=name, id=a(WRONG)) == [("SAME_AS", b(7)), ("SUPERSEDED_SAME_AS", b(WRONG))]
    assert exported(name, tmp_path / "again.tsv") == [[b(7), "known"]]


def test_the_overlaps_leave_out_an_overruled_link(shop, tmp_path):
    def overlaps_under(numbers):
        links = tsv("a b", [(a(n), b(n)) for n in numbers if n != WRONG])
        return overlaps_by_sets(read(write_files(tmp_path / "files", shops() | {"links/a-b.tsv": links})))

    decide(shop, WRONG, WRONG, "reject")
    kgalign.export(shop, tmp_path / "rejected")
    pd.testing.assert_frame_equal(read_export(tmp_path / "rejected").overlaps, overlaps_under(KNOWN))
    for n in (13, 24):
        decide(shop, n, n, "accept")
    kgalign.export(shop, tmp_path / "accepted")
    overlaps = read_export(tmp_path / "accepted").overlaps
    assert overlaps.pop("ingested").dropna().tolist() == overlaps_under(KNOWN)["shared"].tolist()
    pd.testing.assert_frame_equal(overlaps, overlaps_under([13, 24, *KNOWN]))


def test_the_rejection_outlasts_a_replace(shop, cypher, tmp_path):
    decide(shop, WRONG, WRONG, "reject")
    files = shops()
    files["a/entities.tsv"] += "A0\tNew\n"
    kgalign.ingest(write_files(tmp_path / "files", files), name=shop, replace=True)
    assert cypher(EDGES, name=shop, id=a(WRONG)) == [("OVERRULED_SAME_AS", b(WRONG)), ("REJECTED_SAME_AS", b(WRONG))]


def test_a_rejection_that_was_stored_as_suspended_counts(shop, cypher, tmp_path):
    cypher(
        """MATCH (x:KgaEntity {dataset: $name, id: $id})-[:SAME_AS]-(y)
        CREATE (:KgaDecision {dataset: $name, pair: 'any', number: 1, decision: 'reject', by: 'Ana', at: datetime(),
        graph: 'a', id: x.id, name: x.name, other_graph: 'b', other_id: y.id, other_name: y.name,
        suspended: 'known or accepted links make the two the same'})""",
        name=shop,
        id=a(WRONG),
    )
    assert decisions(shop)["suspended"].tolist() == [""]
    assert exported(shop, tmp_path / "links.tsv") == []
    kgalign.writeback(shop)
    assert ("SAME_AS", b(WRONG)) not in cypher(EDGES, name=shop, id=a(WRONG))


def three_graphs(name, folder, pairs):
    files = {f"{graph}/facts.tsv": tsv("subject relation object", [("1", "knows", "2")]) for graph in "abc"}
    files |= {f"links/{x}-{y}.tsv": tsv(f"{x} {y}", [("1", "1")]) for x, y in pairs}
    kgalign.ingest(write_files(folder, files), name=name)


def graphs_matching(name, graph):
    found = kgalign.query("matches", {"dataset": name, "entity": "1"})
    return found.loc[(found["graph"] == graph) & (found["status"] == "known"), "other_graph"].tolist()


def test_a_rejection_across_a_chain_is_refused_until_its_wrong_link_is_named(name, named, tmp_path):
    three_graphs(name, tmp_path, ["ab", "bc"])
    assert "the known links a:1 = b:1, b:1 = c:1 join" in command(f"review {name} --reject a:1 c:1").stderr
    assert decisions(name).empty
    succeeds(f"review {name} --reject b:1 a:1")
    assert [graphs_matching(name, graph) for graph in "abc"] == [[], ["c"], ["b"]]
    assert "a rejected link" in command(f"review {name} --accept a:1 c:1").stderr
    succeeds(f"review {name} --reject a:1 c:1")


def test_a_triangle_of_known_links_is_parted_by_two_rejections_at_once(name, named, tmp_path):
    three_graphs(name, tmp_path / "files", ["ab", "bc", "ac"])
    assert "the known links a:1 = c:1, c:1 = b:1 join" in command(f"review {name} --reject a:1 b:1").stderr
    text = tsv("decision graph id other_graph other_id", [("reject", "a", "1", graph, "1") for graph in "bc"])
    succeeds(f"review {name} --apply {write_files(tmp_path, {'both.tsv': text}) / 'both.tsv'}")
    assert [graphs_matching(name, graph) for graph in "abc"] == [[], ["c"], ["b"]]
    assert "Suspended decisions: 1" in succeeds(f"review {name} --forget a:1 c:1").stderr
    assert graphs_matching(name, "a") == ["b", "c"]
