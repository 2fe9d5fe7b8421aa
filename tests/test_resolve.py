"""`resolve` gives in memory what the commands give through Neo4j."""

import subprocess
import sys

import pandas as pd
import pytest
from helpers import overlaps_by_sets, read, twins, write_files
from pandas.testing import assert_frame_equal
from shops import AWKWARD, CODES, KNOWN, MAKERS, NAMES, SIZE

import kgalign
from kgalign import KgalignError
from kgalign.data.source import Source
from kgalign.data.training_graph import training_graph_of
from kgalign.store.run import load_run

SETTINGS = kgalign.Settings(text_model="ngrams", dimensions=8, max_epochs=2)
RULES = kgalign.Rules(correspond={"ours": "code", "theirs": "sku"}, ignore=["ours=shelf"])


def shop(prefix, code):
    ids = [f"{prefix}{n}" for n in range(len(NAMES))]
    things = pd.DataFrame({"id": ids, "name": NAMES, code: CODES, "shelf": [n % 7 for n in range(len(NAMES))]})
    edges = [(ids[n], "made by", ids[SIZE + n % MAKERS], 2000 + n) for n in range(SIZE)]
    return {"things": things, "edges": pd.DataFrame(edges, columns=["source", "relation", "target", "since"])}


GRAPHS = {"theirs": shop("t", "sku"), "ours": shop("o", "code")}
GRAPHS["ours"]["things"].loc[len(NAMES)] = ["o-alone", NAMES[9].upper(), "zz1", 1]
GRAPHS["ours"]["things"].loc[len(NAMES) + 1] = ["o-namesake", NAMES[8], "zz2", 2]
LINKS = {("theirs", "ours"): [(f"t{n}", f"o{n}") for n in KNOWN]}


@pytest.fixture(scope="module")
def resolution():
    return kgalign.resolve(GRAPHS, links=LINKS, rules=RULES, settings=SETTINGS)


def assert_same_merge(merged, other):
    for name, table in merged.files().items():
        assert_frame_equal(table, other.files()[name])


def test_it_gives_what_ingest_and_train_give(resolution, name, server, tmp_path):
    kgalign.ingest(name=name, graphs=GRAPHS, links=LINKS, rules=RULES, server=server)
    trained = kgalign.train(name, SETTINGS, server=server)
    assert trained.id in repr(trained) and trained.id in trained._repr_html_()
    kgalign.export_links(name, tmp_path / "links.parquet", "parquet", server=server)
    assert set(resolution.links["status"]) == {"known", "predicted"}
    assert_frame_equal(resolution.links, pd.read_parquet(tmp_path / "links.parquet"))
    assert_frame_equal(resolution.links, kgalign.links(name, server=server))
    options = {"pair": ("ours", "theirs"), "relations": True, "min_confidence": 0.1}
    assert_frame_equal(resolution.select_links(**options), kgalign.links(name, server=server, **options))
    choose = {"name": "graph:ours"}
    merged = kgalign.merge(name, tmp_path / "merged", choose=choose, server=server)
    assert_same_merge(resolution.merge(choose=choose), merged)
    for named in (["o7"], ["o41", "t41"], ["o7", "made by", "o60"]):
        assert [why._repr_html_() for why in resolution.explain(*named)] == [
            why._repr_html_() for why in kgalign.explain(name, *named, server=server)
        ]


def test_the_overlaps_are_those_of_the_paper(tmp_path):
    dataset = read(write_files(tmp_path, twins()))
    graph = training_graph_of(dataset, Source(name="x", uid="0", fingerprint=""))
    assert len(graph.overlaps)
    assert_frame_equal(graph.overlaps, overlaps_by_sets(dataset))


def test_every_entity_is_in_the_cluster_that_its_links_name(resolution):
    clusters = resolution.clusters.set_index("id")["cluster"]
    links = resolution.links
    assert len(clusters) == 2 * len(NAMES) + 2
    assert clusters[links["id"]].tolist() == clusters[links["other_id"]].tolist() == links["cluster"].tolist()
    assert clusters["o-alone"] == "ours:o-alone"
    assert clusters.nunique() == len(resolution.merged.entities)
    assert ("code", "sku") in zip(resolution.fields["field"], resolution.fields["other_field"], strict=True)


def test_a_saved_resolution_opens_whole_and_goes_into_neo4j(resolution, name, server, cypher, tmp_path):
    resolution.save(tmp_path / "saved")
    assert load_run(tmp_path / "saved", with_matcher=True).matcher
    opened = kgalign.load(tmp_path / "saved")
    record = pd.DataFrame({"name": [NAMES[20]], "sku": [CODES[20]]})
    found = resolution.match(record, graph="theirs")
    assert found.loc[0, ["other_name", "match"]].tolist() == [NAMES[20], True]
    assert_frame_equal(opened.match(record, graph="theirs"), found)
    assert_frame_equal(opened.sources, resolution.sources)
    assert_same_merge(opened.merged, resolution.merged)

    kgalign.ingest(name=name, graphs={"other": GRAPHS["ours"]}, server=server)
    with pytest.raises(KgalignError, match="holds other data"):
        opened.to_neo4j(name, server=server)
    written = opened.to_neo4j(name, server=server, replace=True)
    edges = cypher("MATCH (:KgaEntity {dataset: $name})-[e:PREDICTED_SAME_AS]->() RETURN count(e)", name=name)
    assert edges == [(written.entity_links,)] == [((resolution.links["status"] == "predicted").sum(),)]
    assert_frame_equal(kgalign.links(name, server=server), resolution.links)
    assert len(kgalign.rules(name, server=server)) == 2
    assert not kgalign.ingest(name=name, graphs=GRAPHS, links=LINKS, server=server).changed


def test_saving_overwrites_nothing_and_damage_is_found(resolution, tmp_path):
    resolution.save(tmp_path)
    with pytest.raises(KgalignError, match="already there"):
        resolution.save(tmp_path)
    (tmp_path / "dataset/links.parquet").write_bytes((tmp_path / "dataset/relation_links.parquet").read_bytes())
    with pytest.raises(KgalignError, match=r"links\.parquet does not match its checksum"):
        kgalign.Resolution.open(tmp_path)
    with pytest.raises(KgalignError, match="no saved resolution"):
        kgalign.Resolution.open(tmp_path / "dataset")


def test_one_frame_is_searched_for_duplicates_and_no_file_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("KGALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"name": NAMES, "code": CODES, "note": None})
    frame = pd.concat([frame, frame[10:30].assign(note="again"), frame[:1]], ignore_index=True)
    found = kgalign.resolve(frame, settings=SETTINGS).clusters
    clusters = found.set_index(found["id"].astype(int))["cluster"]
    assert frame.assign(cluster=clusters).groupby("name")["cluster"].nunique().max() == 1
    assert clusters.nunique() == len(NAMES)
    assert not list(tmp_path.iterdir())


def test_resolve_does_not_import_the_driver():
    program = "import kgalign, sys; kgalign.resolve; sys.exit('neo4j' in sys.modules or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def ask(*rows):
    return pd.DataFrame(rows, columns=["task", "graph", "id", "argument"])


def test_queries_may_be_a_frame_of_names_and_the_answers_carry_names(resolution):
    by_id = ask(
        ("entity", "ours", "o7", "theirs"), ("entity", "ours", "o9", "theirs"), ("subject", "ours", "o60", "made by")
    )
    by_name = by_id.assign(id=[NAMES[7].upper(), NAMES[9], NAMES[60]], argument=["theirs", "theirs", "Made By"])
    answers = resolution.predict(pd.concat([by_name, by_id]), top=1)
    assert_frame_equal(answers, resolution.predict(by_id, top=1))
    assert list(answers) == [*by_id, "candidate", "score", "confidence", "name", "candidate_name"]
    assert answers.loc[0, ["id", "candidate", "name", "candidate_name"]].tolist() == ["o7", "t7", NAMES[7], NAMES[7]]
    assert resolution.predict(ask(("relation", "ours", "made by", "theirs")))["name"].tolist() == ["made by"]
    with pytest.raises(KgalignError, match=r"the queries, row 1 .* more than one entity .* 'o-namesake', 'o8'"):
        resolution.predict(ask(("entity", "ours", NAMES[8], "theirs")))


def test_results_show_in_short_and_their_text_stays_text(resolution):
    ingested = kgalign.ingest(name="x", graphs={AWKWARD[1]: GRAPHS["ours"]}, dry_run=True)
    for result in (resolution, resolution.merged, *resolution.explain("o1", "t1"), ingested):
        assert len(repr(result)) < 200
        assert "<table" in result._repr_html_()
        assert "<script" not in result._repr_html_()
    assert "&lt;script&gt;" in resolution._repr_html_()


def test_options_of_the_wrong_type_are_refused():
    with pytest.raises(KgalignError, match="id: Input should be a valid string"):
        kgalign.Columns(id=3)
    with pytest.raises(KgalignError, match=r"^matching\.blocking\.nearest: "):
        kgalign.Settings(matching={"blocking": {"nearest": "many"}})


@pytest.mark.parametrize(
    ("graphs", "options", "message"),
    [
        (None, {}, "records: expected a path"),
        (pd.Series([1]), {}, "Series"),
        ({}, {}, "give each graph by its name"),
        ([pd.DataFrame(), pd.DataFrame()], {}, "give each graph by its name"),
        ({"a": "neo4j:Lead"}, {}, "uses no database"),
        (GRAPHS, {"settings": {"seed": 1}}, "settings must be a kgalign.Settings"),
        (GRAPHS, {"links": 3}, "the links of theirs and ours: expected"),
        (GRAPHS, {"columns": kgalign.Columns(id="sku")}, "ours has no column or property 'sku'"),
        (GRAPHS, {"settings": kgalign.Settings(unique="x")}, "no graph 'x'"),
    ],
)
def test_bad_arguments_are_refused(graphs, options, message):
    with pytest.raises(KgalignError, match=message):
        kgalign.resolve(graphs, **options)
