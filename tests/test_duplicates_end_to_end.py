"""From tables with duplicates to reviewed clusters, through a real training."""

import pandas as pd
import pytest
from helpers import tsv, write_files
from records import SETTINGS, RandomRecords
from terminal import succeeds

import kgalign
from kgalign.reviews.explain_links import CLUSTER, WEIGHTS


@pytest.mark.parametrize("graphs", ["a", "ab"])
def test_duplicates_are_found_written_explained_and_a_split_outlasts_training(name, named, tmp_path, graphs):
    made = RandomRecords()
    people = made.people("p", 80)
    again = [
        record | {"id": f"{record['id']}/{mark}"}
        for mark, count in enumerate((30, 10, 10))
        for record in made.copies(people[:count])
    ]
    tables = {"a": people + again, "b": made.copies(people)}
    for graph in graphs:
        pd.DataFrame(tables[graph]).to_csv(tmp_path / f"{graph}.csv", index=False)
    kgalign.ingest(name=name, graphs={graph: tmp_path / f"{graph}.csv" for graph in graphs})
    truth = pd.Series([f"{graph}:{record['id']}" for graph in graphs for record in tables[graph]])
    expected = {frozenset(own) for _, own in truth.groupby(truth.str.extract(r"(p\d+)")[0]) if len(own) > 1}

    def train_and_list_clusters():
        kgalign.train(name, SETTINGS)
        kgalign.writeback(name)
        return set(map(frozenset, kgalign.query("clusters", {"dataset": name})["members"]))

    assert train_and_list_clusters() == expected
    # Each duplicate costs a link of its tree, and each entity of a one more to its partner in b.
    assert kgalign.export_links(name, tmp_path / "links.tsv") == len(again) + (len(graphs) - 1) * len(tables["a"])
    explanations = kgalign.explain(name, "a:p3/1")
    assert all(CLUSTER in found.sections and found.confidence > 0.5 for found in explanations)
    assert any({WEIGHTS, "Values that count in favour"} <= found.sections.keys() for found in explanations)
    queries = write_files(tmp_path, {"q.tsv": tsv("task graph id argument", [("entity", "a", "p3", "a")])}) / "q.tsv"
    assert set(kgalign.predict(name, queries, top=3)["candidate"]) == {"p3/0", "p3/1", "p3/2"}
    succeeds(f"review {name} --output {tmp_path}/cases.csv")
    succeeds(f"report {name} --output {tmp_path}/report.html")

    succeeds(f"review {name} --split a:p3")
    assert train_and_list_clusters() == {cluster - {"a:p3"} for cluster in expected}
