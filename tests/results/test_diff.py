"""The links gained and lost between two runs, and their reasons."""

import time

import numpy as np
import pandas as pd
import pytest
from helpers import write_files
from records import SETTINGS, RandomRecords
from terminal import kgalign as command
from terminal import succeeds

import kgalign
from kgalign.data.changes import VALUES
from kgalign.data.clusters import connected_clusters
from kgalign.data.rules.rule import Column, Rule
from kgalign.data.source import Source
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.results.diff import compare
from kgalign.results.diff.training import without_figures
from kgalign.reviews.decisions import COLUMNS
from kgalign.store.run import Lineage, Manifest, Run

ALL = "a1 a2 a3 b1 b2 b3"


def run_of(ids, links, known=(), values=(), facts=(), **manifest):
    """Make a run by hand. An id begins with its graph, and `links` has the confidence of each pair, such as "a1 b1"."""
    ids = ids.split()

    def rows(pairs):
        return np.array([sorted(map(ids.index, pair.split())) for pair in pairs], np.int64).reshape(-1, 2)

    entities = pd.DataFrame({"graph": [key[0] for key in ids], "id": ids, "name": [key.upper() for key in ids]})
    entities["canon"] = connected_clusters(len(ids), rows(known))
    inside = {pair: confidence for pair, confidence in links.items() if pair[0] == pair[3]}
    across = {pair: confidence for pair, confidence in links.items() if pair not in inside}
    duplicates = Duplicates(
        representatives=connected_clusters(len(ids), rows(inside)),
        x=rows(inside)[:, 0],
        y=rows(inside)[:, 1],
        confidences=np.float32(list(inside.values())),
    )
    tensors = {"entity_links": rows(across), "entity_confidences": np.float32(list(across.values()))}
    tensors |= duplicates.to_tensors("entity") | {"spaces": np.zeros(entities["graph"].nunique(), np.int64)}
    attributes = pd.DataFrame([(ids.index(key), *rest) for key, *rest in values], columns=list(VALUES)).astype(VALUES)
    source = Source(name="any", uid="0", fingerprint=str((sorted(ids), known, values, facts)))
    relations = pd.DataFrame({"graph": ["a"], "id": "knows", "name": "", "canon": 0})
    manifest = Manifest(**{"source": source, "settings": SETTINGS, "figures": {}} | manifest)
    evidence = {"entity": pd.DataFrame(rows(links), columns=["x", "y"]).assign(names=np.array([*links.values()]) * 10)}
    return Run(manifest, entities, relations, np.insert(rows(facts), 1, 0, 1), tensors, None, evidence, attributes)


def decisions(*lines, **columns):
    words = [line.split() for line in lines]
    rows = [[x[0], x, x.upper(), y[0], y, y.upper(), decision, "Ana", "today"] for decision, x, y in words]
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str").assign(**columns)


def reasons(old, new, decided=None):
    links = compare(old, new, decisions() if decided is None else decided).links
    return {f"{link.change} {link.id} {link.other_id}": link.reason for link in links.itertuples()}


def test_runs_with_other_rows_are_compared_by_id():
    old = run_of(ALL, {"a1 b1": 0.9, "a2 b2": 0.8})
    found = compare(old, run_of("b4 b3 b1 a3 a2 a1", {"a1 b1": 0.6, "a3 b4": 0.75}), decisions())
    assert found.links.fillna(-1).to_numpy().tolist() == [
        ["gained", "a", "a3", "A3", "b", "b4", "B4", -1, 0.75, "b:b4 was added"],
        ["lost", "a", "a2", "A2", "b", "b2", "B2", 0.8, -1, "b:b2 was deleted"],
    ]
    assert found.clusters.to_numpy().tolist() == [
        ["grown", "a:a3", 2, "a:a3 | b:b4", "b:b4 was added"],
        ["shrunk", "a:a2", 2, "a:a2 | b:b2", "b:b2 was deleted"],
    ]
    assert "b:b4 was added" in found._repr_html_()


def test_another_tree_over_the_same_cluster_is_no_change():
    found = compare(run_of(ALL, {"a1 a2": 0.9, "a2 a3": 0.9}), run_of(ALL, {"a1 a3": 0.9, "a2 a3": 0.9}), decisions())
    assert found.links.empty and found.clusters.empty


def test_a_cluster_splits_where_the_member_that_joined_it_is_deleted():
    old = run_of("a1 a2 a3 a4", {"a1 a2": 0.9, "a2 a3": 0.9, "a3 a4": 0.9})
    new = run_of("a1 a3 a4", {"a3 a4": 0.9})
    split, joined = (compare(*runs, decisions()).clusters.to_numpy().tolist() for runs in ((old, new), (new, old)))
    assert split == [["split", "a:a1", 4, "a:a1 | a:a2 | a:a3, a:a4", "a:a2 was deleted"]]
    assert joined == [["joined", "a:a1", 4, "a:a1 | a:a2 | a:a3, a:a4", "a:a2 was added"]]


def test_changed_values_and_facts_are_named():
    old = run_of(ALL, {"a1 b1": 0.9}, values=[("a1", "town", "Dun"), ("a1", "born", "1984"), ("b1", "fax", "1")])
    new = run_of(ALL, {"a1 b1": 0.2}, values=[("a1", "town", "Sal"), ("a1", "born", "1984")], facts=["a1 a2"])
    assert reasons(old, new) == {
        "lost a1 b1": "a:a1 changed: town from 'Dun' to 'Sal', knows from nothing to 'A2'; "
        "b:b1 changed: fax from '1' to nothing"
    }


def test_a_better_partner_a_deleted_rival_and_a_changed_member_are_named():
    old = run_of("a1 b1", {"a1 b1": 0.9})
    new = run_of("a1 b1 b2", {"a1 b1": 0.2, "a1 b2": 0.8})
    assert reasons(old, new)["lost a1 b1"] == "b:b2 took the place of b:b1 as the partner of a:a1"
    assert reasons(new, old)["gained a1 b1"] == "in its former cluster, b:b2 was deleted"
    tied = run_of("a1 b1 b2", {"a1 b1": 0.45, "a1 b2": 0.45})
    assert reasons(old, tied) == {"lost a1 b1": "the rival candidate b:b2 was added"}


def test_decisions_and_known_links_are_named():
    run = run_of(ALL, {"a1 b1": 0.9, "a2 b2": 0.9})
    assert reasons(run, run, decisions("reject b1 a1", "accept a2 b3")) == {
        "gained a2 b3": "Ana accepted a:a2 = b:b3",
        "lost a1 b1": "Ana rejected b:b1 = a:a1",
        "lost a2 b2": "b:b3 took the place of b:b2 as the partner of a:a2",
    }
    assert reasons(run, run, decisions("reject b1 a1", split="mark")) == {"lost a1 b1": "Ana split b:b1 off"}
    plain, known = run_of(ALL, {}), run_of(ALL, {}, known=["a1 b1"])
    assert reasons(plain, known) == {"gained a1 b1": "it is a known link"}
    assert reasons(known, plain) == {"lost a1 b1": "it is no longer a known link"}
    successor = reasons(known, run_of(ALL, {"a1 b2": 0.9}))["gained a1 b2"]
    assert successor == "the known link a:a1 = b:b1 no longer holds"


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ({}, "the new training weighs the evidence otherwise"),
        ({"settings": SETTINGS.model_copy(update={"seed": 1})}, "the setting seed went from 0 to 1"),
        (
            {"rules": [Rule(kind="ignore", columns=[Column(graph="a", heading="fax")])]},
            "the rule 'ignore a=fax' was added",
        ),
        ({"lineage": Lineage(trained="old", previous="old", updates=1)}, "changes to other entities bear on it"),
    ],
)
def test_any_other_change_comes_with_the_evidence_before_and_after(manifest, cause):
    found = reasons(run_of(ALL, {"a1 b1": 0.4}, id="old"), run_of(ALL, {"a1 b1": 0.7}, **manifest))
    assert found == {"gained a1 b1": f"{cause}: 0.40 (names +4.0) before, 0.70 (names +7.0) now"}
    assert without_figures(found["gained a1 b1"]) == cause


def test_the_command_compares_trainings_on_different_data(name, named, tmp_path):
    def train(a, b):
        files = {f"{graph}.csv": pd.DataFrame(rows).to_csv(index=False) for graph, rows in (("a", a), ("b", b))}
        write_files(tmp_path, files)
        kgalign.ingest(name=name, graphs={graph: tmp_path / f"{graph}.csv" for graph in "ab"}, replace=True)
        return kgalign.train(name, SETTINGS).id

    records = RandomRecords()
    people = records.people("p", 40)
    first = train(people, people[:-1])
    assert "has no run before" in command(f"diff {name}").stderr
    second = train(people, [records.person("p0"), *people[1:]])
    succeeds(f"review {name} --reject a:p1 b:p1 --by Ana")

    printed = succeeds(f"diff {name} --output {tmp_path}/diff.tsv").stdout
    assert f"From the run {first} to {second}:\n1 link gained, 2 lost" in printed
    links = pd.read_csv(tmp_path / "diff.tsv", sep="\t").set_index("id")["reason"]
    assert links["p0"].startswith(f"b:p0 changed: name from '{people[0]['name']}' to ")
    assert links[["p1", "p39"]].tolist() == ["Ana rejected a:p1 = b:p1", "b:p39 was added"]
    assert len(pd.read_csv(tmp_path / "diff-clusters.tsv", sep="\t")) == 3
    assert "will not overwrite" in command(f"diff {name} --output {tmp_path}/diff.tsv").stderr
    assert kgalign.diff(name, second).links["id"].tolist() == ["p1"]
    assert kgalign.diff(name, second, first).links["id"].tolist() == ["p0", "p39"]

    kgalign.update(name, delete={"b": pd.DataFrame({"id": ["p2"]})})
    updated = kgalign.diff(name)
    assert (updated.old, updated.links["reason"].tolist()) == (second, ["Ana rejected a:p1 = b:p1", "b:p2 was deleted"])

    succeeds(f"review {name} --accept a:p3 b:p3")
    time.sleep(1)  # The time of a decision is read to the second.
    for deleted in ("p4", "p5"):
        kgalign.update(name, delete={"b": [deleted]})
    assert kgalign.diff(name).links["reason"].tolist() == ["b:p5 was deleted"]
