"""Everything that reads a run takes clusters. The run's duplicates are set by hand, so that each figure is known."""

import uuid
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, overlaps_by_sets, read, tsv, write_files
from shops import NAMES, SIZE, a, b, shops
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.data.clusters import extended_clusters
from kgalign.graphdb import catalogue
from kgalign.graphdb.statements import statement
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.results.rankers import Rankers
from kgalign.reviews.explain_links import CLUSTER, PATH
from kgalign.store.export import read_export
from kgalign.store.run import load_run, runs_folder

MAKER = a(SIZE + 6)
# The product 6 is a chain a6 - d1 - d2 - d3 in a, and b6 - e1 in b. Its maker has the duplicate m.
DUPLICATES = {
    ("a6", "d1"): 0.95,
    ("d1", "d2"): 0.8,
    ("d2", "d3"): 0.9,
    ("b6", "e1"): 0.9,
    (MAKER, "m"): 0.97,
    ("a8", "a9"): 0.3,
}
PRODUCT = {"a6", "d1", "d2", "d3", "b6", "e1"}
CROSS = 0.99
SUFFIXES = {"tsv": "tsv", "parquet": "parquet", "sssom": "sssom.tsv", "ttl": "ttl"}


def files_with_duplicates():
    files = shops()
    files["a/entities.tsv"] += "d1\tFirst copy\nd2\tSecond copy\nd3\tThird copy\nm\tThe maker again\n"
    files["a/facts.tsv"] += f"d1\tbuilt by\tm\nd2\tlike\ta30\nd2\tmade by\tm\nd3\tmade by\t{a(SIZE)}\n"
    files["b/entities.tsv"] += "e1\tAnother copy\n"
    return files


def duplicate_tensors(kind, table, confidences):
    rows = pd.Series(table.index, table["id"])
    pairs = np.array([rows[list(pair)] for pair in confidences])
    values = np.array(list(confidences.values()))
    representatives = np.arange(len(table))
    for x, y in pairs[values >= 0.5]:
        representatives[y] = representatives[x]
    x, y = np.sort(pairs).T
    return Duplicates(representatives=representatives, x=x, y=y, confidences=values).to_tensors(kind)


@pytest.fixture(scope="module")
def prepared(server, tmp_path_factory):
    """The folder of the files, and a run on them whose duplicates are DUPLICATES."""
    folder = write_files(tmp_path_factory.mktemp("duplicates"), files_with_duplicates())
    name = f"test-{uuid.uuid4().hex[:8]}"
    kgalign.ingest(folder, name=name, server=server)
    run = load_run(kgalign.train(name, QUICK, server=server).folder)
    kgalign.drop(name, server=server)
    tensors = run.tensors | duplicate_tensors("entity", run.entities, DUPLICATES)
    tensors |= duplicate_tensors("relation", run.relations, {("made by", "built by"): 0.9})
    rows = pd.Series(run.entities.index, run.entities["id"])
    tensors["entity_links"] = np.array([rows[[a(n), b(n)]] for n in range(len(NAMES))])
    tensors["entity_confidences"] = np.full(len(NAMES), CROSS, np.float32)
    return folder, replace(run, tensors=tensors, matcher={})


@pytest.fixture
def dataset(prepared, name, named, database):
    folder, run = prepared
    kgalign.ingest(folder, name=name)
    run.save(runs_folder(catalogue.require(database, name).source) / run.manifest.id)
    kgalign.writeback(name, min_confidence=0.5)
    return name


def exported(name, tmp_path, **options):
    path = tmp_path / uuid.uuid4().hex
    kgalign.export_links(name, path, "parquet", **options)
    return pd.read_parquet(path)


def groups(links):
    """Return the clusters of some links between ids, less those of two members that are not of the PRODUCT."""
    numbers, ids = pd.factorize(np.array(links, object).ravel())
    labels = extended_clusters(np.arange(len(ids)), numbers.reshape(-1, 2))
    found = [set(ids[labels == label]) for label in set(labels)]
    return sorted(sorted(group) for group in found if group & PRODUCT)


@pytest.fixture
def clusters(dataset, cypher, tmp_path):
    """Return the clusters of the PRODUCT's rows, which must be the same in an export, the edges and the property."""

    def clusters():
        links = exported(dataset, tmp_path)
        found = groups(links[["id", "other_id"]])
        edges = "MATCH (x:KgaEntity {dataset: $name})-[:SAME_AS|PREDICTED_SAME_AS]->(y) RETURN x.id, y.id"
        assert groups(cypher(edges, name=dataset)) == found
        named = "MATCH (x:KgaEntity {dataset: $name}) WHERE x.cluster IS NOT NULL RETURN x.id, x.cluster"
        ends = pd.concat([links.set_index(end)["cluster"] for end in ("id", "other_id")])
        assert dict(cypher(named, name=dataset)) == ends.to_dict()
        return [" ".join(group) for group in found]

    return clusters


def test_exports_and_the_report_hold_the_clusters_and_links_read_back(dataset, prepared, tmp_path):
    links = exported(dataset, tmp_path)
    product = links[links["cluster"] == "a:a6"].set_index(["id", "other_id"])["confidence"]
    expected = {pair: confidence for pair, confidence in DUPLICATES.items() if PRODUCT.issuperset(pair)}
    paths = {("a6", "b6"): 1, ("d1", "b6"): 0.95, ("d2", "b6"): 0.76, ("d3", "b6"): 0.684, ("a6", "e1"): 0.9}
    assert product.to_dict() == pytest.approx(expected | {pair: CROSS * path for pair, path in paths.items()}, abs=1e-5)
    sure = exported(dataset, tmp_path, min_confidence=0.85)
    assert groups(sure[["id", "other_id"]]) == [["a6", "b6", "d1", "e1"], ["d2", "d3"]]
    assert exported(dataset, tmp_path, pair=("b", "b"))[["id", "other_id"]].to_numpy().tolist() == [["b6", "e1"]]
    assert set(exported(dataset, tmp_path, pair=("b", "a"))["graph"]) == {"b"}
    assert ["built by", "made by"] in exported(dataset, tmp_path, relations=True)[
        ["id", "other_id"]
    ].to_numpy().tolist()

    graphs = {graph: prepared[0] / graph for graph in "ab"}

    def known_links(pair, path):
        options = {"links_min_confidence": 0.5, "dry_run": True}
        return kgalign.ingest(name="again", graphs=graphs, links={pair: path}, **options).known_links

    for kind, suffix in SUFFIXES.items():
        kgalign.export_links(dataset, tmp_path / f"links.{suffix}", kind)
        assert known_links(("a", "b"), tmp_path / f"links.{suffix}") == len(links)
    succeeds(f"export {dataset} --format oaei --pair a,a --output {tmp_path}/inside.rdf")
    assert known_links(("a", "a"), tmp_path / "inside.rdf") == known_links(("a", "a"), tmp_path / "links.tsv") == 4

    # Another tree of the same cluster is as right, and the one pair that it lacks costs one of seven.
    star = "d3,a6\nd3,d1\nd2,d3\n"
    write_files(tmp_path, {"star.csv": f"left,right\n{star}", "a.csv": f"a,a\n{star}"})
    found = kgalign.evaluate_links(tmp_path / "inside.rdf", tmp_path / "a.csv")
    assert (found["predicted"], found["reference"], found["right"]) == (7, 6, 6)
    assert known_links(("a", "a"), tmp_path / "star.csv") == known_links(("a", "a"), tmp_path / "a.csv") == 3

    kgalign.report(dataset, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text("utf-8")
    assert "<td>inside a</td><td>0</td><td>0</td><td>4</td>" in text
    assert "<td>6</td><td>" + NAMES[6] in text


def test_queries_predictions_and_explanations_see_whole_clusters(dataset, cypher, database, tmp_path):
    def query(name, **parameters):
        return kgalign.query(name, {"dataset": dataset} | parameters)

    assert set(query("matches", entity="d3")["other_id"]) == PRODUCT - {"d3"}
    assert query("clusters").loc[0, ["cluster", "size", "duplicates"]].tolist() == ["a:a6", 6, 4]
    assert query("summary")[["graph", "other_graph", "predicted"]].to_numpy().tolist()[0] == ["a", "a", 4]
    assert query("unmatched", graph="a").empty
    assert query("gained_facts", graph="b").query("subject_id == 'b6'")["object_id"].tolist() == [b(SIZE), b(30)]
    conflicts = query("conflicts")
    own = conflicts[conflicts["id"].isin(PRODUCT) & (conflicts["relation"] == "made by")]
    assert len(own)
    assert own[["object_id", "other_object_id"]].isin([a(SIZE), b(SIZE)]).any(axis=1).all()
    # A search that listed every path would never end in a large cluster.
    for name in ("matches", "neighbourhood", "unmatched", "gained_facts", "conflicts"):
        text = "EXPLAIN " + statement(f"explore/{name}")
        plan = database._driver.execute_query(text, dataset=dataset, entity="", graph="").summary.plan
        steps = plan["args"]["string-representation"]
        assert steps.count("Pruning,BFS") == text.count("*0..]"), steps

    asked = [("entity", "a", "d3", "a"), ("entity", "a", "d3", "b"), ("relation", "a", "built by", "b")]
    asked += [("object", "a", key, "like") for key in ("a6", "d3")]
    queries = write_files(tmp_path, {"q.tsv": tsv("task graph id argument", asked)}) / "q.tsv"
    answers = kgalign.predict(dataset, queries, top=1000).groupby(["task", "id", "argument"], sort=False, observed=True)
    inside, across, relations, of_a6, of_d3 = (own.set_index("candidate")["confidence"] for _, own in answers)
    assert inside[inside >= 0.5].to_dict() == pytest.approx({"d2": 0.9, "d1": 0.72, "a6": 0.684})
    assert across[across >= 0.5].index.tolist() == ["b6", "e1"]
    assert "d3" not in inside
    assert relations.index[0] == "maker"
    assert of_a6.equals(of_d3)
    assert not {"a30", a(45), "d1", "m"} & set(of_a6.index)

    kgalign.writeback(dataset, facts=10**4, min_confidence=0)
    facts = cypher("MATCH (s {dataset: $name})-[p:PREDICTED_FACT]->(o) RETURN s.id, p.name, o.id", name=dataset)
    assert ("b6", "similar") in {fact[:2] for fact in facts}
    assert not {"d1", "d2", "d3", "e1", "m", "built by"} & {part for fact in facts for part in fact}
    assert not {("a6", "like", "a30"), ("a6", "made by", a(SIZE))} & set(facts)

    (found,) = kgalign.explain(dataset, "d3", "e1")
    assert found.sections[PATH]["confidence"].tolist() == pytest.approx([0.9, 0.8, 0.95, CROSS, 0.9])
    assert found.confidence == pytest.approx(across["e1"])
    assert len(found.sections[CLUSTER]) == 4
    (found,) = kgalign.explain(dataset, "d1", "Second copy")
    assert found.verdict.startswith("Predicted, with the confidence 0.80.")
    assert found.sections["Matching neighbours"].columns.tolist() == ["a:d1", "a:d2", "their link"]
    assert succeeds(f"explain {dataset} d3 --json").stdout.count('"claim"') == 5
    assert "in other words: Second copy, like: " in kgalign.explain(dataset, "d3", "like", "a30")[0].verdict
    assert kgalign.explain(dataset, "built by", "made by")[0].confidence == pytest.approx(0.9)


def test_a_fact_of_any_duplicate_supports_the_same_fact_in_another_graph(prepared):
    _, run = prepared
    row = pd.Series(run.entities.index, run.entities["id"])
    role = 2 * run.relations["id"].tolist().index("similar")
    support = Rankers(run).facts.shortlister.rules.support(row[["b6"]].to_numpy(), np.array([role]), graph=1)
    assert support["stated elsewhere"][0, row["b30"]] > 0.5


def test_decisions_cut_and_join_clusters_at_once_and_can_be_taken_back(dataset, clusters, tmp_path):
    whole = ["a6 b6 d1 d2 d3 e1"]
    assert clusters() == whole
    with kgalign.review(dataset) as review:
        cases = review.cases().query("graph == other_graph")
        assert {frozenset(pair) for pair in cases[["id", "other_id"]].to_numpy()} == set(map(frozenset, DUPLICATES))
        for pair, decision, expected in (
            (("d3", "e1"), "reject", ["a6 b6 d1 e1", "d2 d3"]),
            (("a6", "d1"), "reject", ["a6 b6 e1", "d1 d2 d3"]),
            (("e1", "b8"), "accept", ["a6 b6 d1 d2 d3", "a8 b8 e1"]),
            (("d3", "b8"), "accept", ["a6 b6 d1 e1", "b8 d2 d3"]),
        ):
            review.decide(*pair, decision)
            assert clusters() == expected
            review.forget(*pair)
        assert clusters() == whole

        assert review.split("a6") == 5
        assert clusters() == ["b6 d1 d2 d3 e1"]
        kgalign.writeback(dataset, facts=0)
        assert clusters() == ["b6 d1 d2 d3 e1"]
        assert review.decisions()["split"].tolist() == [True] * 5
    assert "is in no cluster" in command(f"review {dataset} --split a6").stderr
    succeeds(f"review {dataset} --rejoin a6")
    kgalign.writeback(dataset, facts=0)
    assert "has not been split off" in command(f"review {dataset} --rejoin a6").stderr
    for option in ("--split a6", "--rejoin a6", "--accept a6 b6", "--reject a6 b6", "--forget a6 b6"):
        assert "only once" in command(f"review {dataset} {option} {option}").stderr
    assert "The others stay one cluster" in succeeds(f"review {dataset} --split d1").stdout
    succeeds(f"review {dataset} --rejoin d1")
    shown = succeeds(f"review {dataset} --limit 2", input="1\n2\nu\nu\n2\nu\nq\n").stdout
    assert shown.count("Case 2 of 2") == 3

    rows = [("split", "a", "d1", "", ""), ("split other", "a", "a6", "a", "d2"), ("accept", "a", "d1", "a", "d2")]
    sheet = write_files(tmp_path, {"s.tsv": tsv("decision graph id other_graph other_id", rows)}) / "s.tsv"
    assert "line 4: cannot accept this link" in command(f"review {dataset} --apply {sheet}").stderr
    write_files(tmp_path, {"s.tsv": tsv("decision graph id other_graph other_id", rows[:2])})
    assert "with 2 split off. Stored 10 new" in succeeds(f"review {dataset} --apply {sheet}").stdout
    assert "Stored 0 new" in succeeds(f"review {dataset} --apply {sheet}").stdout
    assert clusters() == ["a6 b6 d3 e1"]


def test_known_duplicates_keep_the_overlaps_the_papers_methods_and_a_replace_right(name, named, cypher, tmp_path):
    files = files_with_duplicates()
    files["links/a-b.tsv"] += f"a6\tb6\nd2\tb6\n{MAKER}\t{b(SIZE + 6)}\n"
    files["links/a-a.tsv"] = f"a\ta\nm\t{MAKER}\n"
    folder = write_files(tmp_path / "files", files)
    kgalign.ingest(folder, name=name)
    kgalign.export(name, tmp_path / "ingested")
    pd.testing.assert_frame_equal(read_export(tmp_path / "ingested").overlaps, overlaps_by_sets(read(folder)))

    with kgalign.review(name) as review:
        review.decide("d1", "d2", "accept")
        review.decide("d3", "d1", "accept")
        assert review.split("d2") == 4
    files["a/entities.tsv"] += "A0\tNew\n"
    kgalign.ingest(write_files(folder, files), name=name, replace=True)
    found = kgalign.query("matches", {"dataset": name, "entity": "d3"})
    assert found["other_id"].tolist() == ["a6", "d1", "b6"]
    kgalign.export(name, tmp_path / "reviewed")
    files["links/a-b.tsv"] = files["links/a-b.tsv"].replace("d2\tb6\n", "d1\tb6\nd3\tb6\n")
    expected = overlaps_by_sets(read(write_files(folder, files)))
    pd.testing.assert_frame_equal(read_export(tmp_path / "reviewed").overlaps.drop(columns="ingested"), expected)

    for method in ("joint", "soft", "jeans"):
        kgalign.train(name, QUICK.model_copy(update={"method": method}))
        links = exported(name, tmp_path)
        (cluster,) = [group for group in groups(links[["id", "other_id"]]) if "a6" in group]
        assert {"a6", "b6", "d1", "d3"} <= set(cluster)
        assert "d2" not in cluster
    kgalign.writeback(name)
    assert kgalign.explain(name, "d3", "a6")[0].verdict.startswith("Follows from accepted links.")
    with kgalign.review(name) as review:
        review.rejoin("d2")
        assert review.decisions()["suspended"].tolist() == ["", ""]
