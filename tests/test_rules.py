"""Stating what one knows about columns, from the options to the links and their explanations."""

import re

import pandas as pd
import pytest
import torch
from helpers import write_files
from records import changes_of, links
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from benchmarks.withholding import updated
from kgalign import KgalignError, Rules
from kgalign.data.rules.changes import with_stated
from kgalign.data.rules.headings import Headings
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.vocabulary import RDFS, TYPE
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.store.export import read_export
from kgalign.store.run import load_run

OURS = """id,name,vat,born,notes
a1,Acme Tools,DE 811,25/02/1973,red
a2,Maria Schmidt,,01/03/1980,green
a3,Bluebell Bakery,FR 204,14/07/1990,blue
a4,Harbour Marine,GB 377,30/11/2001,pink
a5,Nordic Timber,,19/05/1964,grey
"""
THEIRS = """ref_id,title,Tax No,birth,notes
b1,Zenith Holdings,de-811,1973-02-25,teal
b2,Maria Schmidt,,1980-03-02,green
b3,Bluebell Bakery,FR 204,1990-07-14,blue
b4,Harbour Marine,,2001-11-30,pink
b5,Nordic Timber,SE 950,1964-05-19,grey
"""
SETTINGS = kgalign.Settings(text_model="ngrams", dimensions=4, device="cpu")
ATTRIBUTES = {
    "a": ["email", "first", "last", "type", TYPE, "price, net", "town"],
    "b": ["E-Mail", "city", "http://x.org/ns#price", "http://x.org/ns#code", "http://y.org/code"],
    "c": ["Email"],
}
LOOKUP = ColumnLookup.of(
    ATTRIBUTES,
    pd.DataFrame([(graph, own) for graph in ATTRIBUTES for own in ATTRIBUTES[graph]], columns=["graph", "attribute"]),
    pd.DataFrame({"graph": ["a"], "id": ["employer"]}),
    {
        "a": Headings(ids=["sku_id"], names=["first + last"], further_names=["alias"], types=["type"]),
        "b": Headings(names=[f"{RDFS}label"]),
        "c": Headings(ids=["person_id", "firm_id"], names=["title"]),
    },
)


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("EMAIL", "a=email attribute, c=Email attribute"),
        ("town, city", "a=town attribute, b=city attribute"),
        ("B=Price,a=price, net", "a=price, net attribute, b=http://x.org/ns#price attribute"),
        ({"c": "title", "b": "rdfs:label"}, f"b={RDFS}label name, c=title name"),
        ("a:sku_id,c:id", "a=sku_id id, c=id id"),
    ],
)
def test_columns_are_found_as_users_name_them(named, expected):
    (rule,) = with_stated((), Rules(key=named), LOOKUP)
    assert ", ".join(f"{column} {column.role}" for column in rule.columns) == expected


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"key": "a=emial,c=email"}, "a has no column 'emial'; the nearest are a=email$"),
        ({"key": "a=email,d=email"}, "there is no graph 'd'; the graphs are a, b, c"),
        ({"key": "a=email"}, "needs a column of another graph.*c=Email, b=E-Mail"),
        ({"key": "a=email,a=town"}, "two columns of one graph"),
        ({"key": "a=sku_id,c=person_id"}, "only some of the ids"),
        ({"ignore": "code"}, "could be b=http://x.org/ns#code or b=http://y.org/code"),
        ({"ignore": "employer"}, "it is a relation"),
        ({"ignore": "alias"}, "only some of the names"),
        ({"ignore": "first"}, "a part of the names"),
        ({"correspond": "id"}, "ids, which are no evidence"),
        ({"key": "email", "ignore": "c=email"}, "`key a=email,c=Email` and `ignore c=Email` contradict"),
        ({"key": "a=email,b=e-mail", "correspond": "a=email,b=city"}, "compared with only one column of b"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused(stated, message):
    with pytest.raises(KgalignError, match=message):
        with_stated((), Rules(**stated), LOOKUP)


def test_ignoring_a_column_ignores_the_copies_of_its_values():
    types, names = with_stated((), Rules(ignore=["a=type", "a=name"]), LOOKUP)
    assert [column.heading for column in types.columns] == ["type", TYPE]
    assert [column.heading for column in names.columns] == ["first + last", "first", "last"]


def test_rules_are_remembered_heeded_explained_carried_and_taken_back(name, named, tmp_path):
    write_files(tmp_path, {"ours.csv": OURS, "theirs.csv": THEIRS})
    ingest = f"ingest --name {name} --graph a={tmp_path}/ours.csv --graph b={tmp_path}/theirs.csv"
    succeeds(f"{ingest} --ignore notes")
    succeeds(f"rules {name} --never-differ born,birth --correspond name")
    assert "contradict" in command(f"train {name} --key notes").stderr
    printed = succeeds(f"train {name} --key 'a=vat,b=tax no' --text-model ngrams --set dimensions=4").stdout
    assert re.search(r"a:born\s+b:birth\s+date\s+\d+%\s+\+\d\.\d\s+-\d\.\d", printed)
    assert "Found 4 new links." in printed

    kgalign.export_links(name, tmp_path / "links", "parquet", min_confidence=0)
    exported = pd.read_parquet(tmp_path / "links").set_index(["id", "other_id"])
    assert sorted(exported.index) == [("a1", "b1"), ("a3", "b3"), ("a4", "b4"), ("a5", "b5")]
    assert exported.loc[("a1", "b1"), "confidence"] > 0.999
    assert exported.loc[("a1", "b1"), "evidence"].startswith("equal key")
    assert "The rule `key a=vat,b=Tax No` links them." in kgalign.explain(name, "a1")[0].verdict
    (apart,) = kgalign.explain(name, "a2", "b2")
    assert "The rule `never-differ a=born,b=birth` keeps them apart." in apart.verdict
    shown = apart.sections["Rules that you stated"].to_numpy().tolist()
    assert ["never-differ a=born,b=birth", "01/03/1980", "1980-03-02", "they differ"] in shown
    with kgalign.review(name) as review:
        review.decide("a2", "b2", "accept")
        assert kgalign.explain(name, "a2", "b2")[0].confidence == 1
        review.forget("a2", "b2")
    assert "notes" in set(kgalign.merge(name, tmp_path / "merged").attributes["attribute"])

    kgalign.export(name, tmp_path / "export")
    graph = read_export(tmp_path / "export")
    entities = Entities(graph, Adjacency.of(graph), SETTINGS, torch.device("cpu"))
    pairs = [((0, "born"), (1, "birth")), ((0, None), (1, None)), ((0, "vat"), (1, "Tax No"))]
    assert entities.stated_correspondences == pairs
    run = load_run(kgalign.train(tmp_path / "export", SETTINGS, output=tmp_path / "run").folder, with_matcher=True)
    assert "notes" not in set(run.attributes["attribute"])
    late = [
        {"id": "a6", "name": "Quite Unlike", "vat": "SE950"},
        {"id": "a7", "name": "Maria Schmidt", "born": "03/03/1980"},
    ]
    found = kgalign.load(tmp_path / "run").match(late, "a").query("other_graph == 'b'")
    assert found[["id", "other_id", "match"]].to_numpy().tolist() == [["a6", "b5", True]]
    after = {pair for pair in links(updated(run, changes_of(a=late)), threshold=0.001) if pair[0] in ("a6", "a7")}
    assert after == {("a6", "b5")}

    write_files(tmp_path, {"theirs.csv": THEIRS.replace("birth", "founded")})
    assert "b no longer has the column 'birth'" in succeeds(f"{ingest} --replace").stderr
    assert kgalign.rules(name)["gone"].tolist() == ["", "", "b=birth", "", ""]
    assert kgalign.rules(name, forget=["birth", "notes"])["rule"].tolist() == ["correspond", "key"]
    assert "no rule about a=born" in command(f"rules {name} --forget born").stderr
    assert "has no rules" in succeeds(f"rules {name} --forget-all").stdout
