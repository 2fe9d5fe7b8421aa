"""Tables and graphs in memory give the dataset that their files would."""

import datetime

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kgalign
from kgalign import KgalignError
from kgalign.api.given_data import dataset_of
from kgalign.io.sources.given import links_of, sources_of
from kgalign.io.sources.graphs import read_sources
from kgalign.io.tables.frames import ROW_NUMBER, table_of_frame

FIRMS = pd.DataFrame({"id": [1, 2, 3], "name": ["Acme", "Bolt", "Cobalt"], "city": ["Rome", None, "Oslo"]})
TYPED = FIRMS.assign(
    id=[1.0, 2.0, 3.0],
    staff=pd.array([5, None, 7], "Int64"),
    share=[0.5, np.nan, 2.0],
    listed=[True, False, True],
    sector=pd.Categorical(["steel", None, "steel"]),
    founded=pd.to_datetime(["1999-01-02", None, "2001-03-04"]),
    audited=[datetime.date(2020, 1, 2), None, datetime.date(2021, 1, 2)],
    tags=[["a", "b"], [], None],
    address=[{"zip": "001"}, None, {"zip": "002"}],
    vector=list(np.ones((3, 40))),
)


def read(graphs, links=None):
    return dataset_of(read_sources(sources_of(graphs, {}, None), links_of(links), "utf-8"), kgalign.Split())


def assert_same(dataset, other):
    for table in ("entities", "relations", "attributes"):
        pd.testing.assert_frame_equal(getattr(dataset, table), getattr(other, table))
    assert dataset.facts.tolist() == other.facts.tolist()
    assert dataset.links.tolist() == other.links.tolist()
    assert dataset.headings == other.headings
    for table, own in vars(dataset.details).items():
        pd.testing.assert_frame_equal(own, getattr(other.details, table))


@pytest.mark.parametrize(
    "frame",
    [TYPED, TYPED.set_index("id"), TYPED.set_index(["city", "id"]), FIRMS.drop(columns="id").set_axis(list("xyz"))],
)
def test_a_frame_is_read_as_its_parquet_file(tmp_path, frame):
    frame.to_parquet(tmp_path / "a.parquet")
    assert_same(read({"a": frame}), read({"a": tmp_path / "a.parquet"}))


@pytest.mark.parametrize(
    "convert",
    [
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_every_kind_of_frame_gives_the_same_dataset(convert):
    assert_same(read({"a": convert(TYPED)}), read({"a": TYPED}))


def test_mixed_values_and_odd_labels_are_read_as_in_a_csv_file(tmp_path):
    rows = [["x", "Acme", 7, "A", "AC"], [2, "Bolt", "n/b", pd.NA, "BO"], [3, "Cobalt", pd.NaT, "C", None]]
    frame = pd.DataFrame(rows, columns=["id", "name", 2020, "alias", "alias"])
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert_same(read({"a": frame}), read({"a": tmp_path / "a.csv"}))
    assert table_of_frame(pd.concat({"firm": FIRMS}, axis=1), "a").columns == ["firm.id", "firm.name", "firm.city"]


def test_related_frames_are_read_as_a_folder(tmp_path):
    people = pd.DataFrame({"id": [1, 2, 3], "name": ["Ann", "Bo", "Cy"], "firm_id": [2, None, 1]})
    tables = {"people": people, "firms": FIRMS}
    for name, frame in tables.items():
        frame.to_parquet(tmp_path / f"{name}.parquet")
    dataset = read({"a": tables})
    assert len(dataset.facts) == 2
    assert_same(dataset, read({"a": tmp_path}))
    assert_same(dataset, read({"a": [{"people": people}, tmp_path / "firms.parquet"]}))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_networkx_graph_is_read_as_its_graphml_file(tmp_path, kind):
    graph = kind()
    graph.add_nodes_from([(1, {"name": "Ann", "age": 40}), ("b", {"name": "Bolt"}), ((0, 1), {})])
    graph.add_edges_from([(1, "b", {"type": "owns", "share": 0.5}), (1, "b", {"type": "runs"}), ("b", (0, 1), {})])
    nx.write_graphml(graph, tmp_path / "a.graphml")
    assert_same(read({"a": graph}), read({"a": tmp_path / "a.graphml"}))


def test_a_frame_with_no_id_is_known_by_its_row_numbers_and_keeps_equal_rows():
    frame = pd.DataFrame({"name": ["Ann", "Ann", "Ann", None], "city": ["Rome", "Oslo", "Rome", None]}, [7, 5, 9, 2])
    dataset = read({"a": frame, "b": frame.set_axis([0] * 4), "c": frame[:3].rename_axis("id")})
    assert dataset.entities.groupby("graph")["id"].sum().tolist() == ["579", "012", "579"]
    assert [own.ids for own in dataset.headings.values()] == [[ROW_NUMBER], [ROW_NUMBER], ["id"]]
    assert set(dataset.attributes["attribute"]) == {"city"}


@pytest.mark.parametrize(
    "links",
    [
        [(1, 2), (3, 3)],
        pd.DataFrame({"b": [2.0, 3.0, None], "a": [1, 3, 2]}),
        pl.DataFrame({"a": [1, 3, 2], "b": [2, 3, 1], "match": [True, True, False], "note": ["x", "y", "z"]}),
    ],
)
def test_links_may_be_a_frame_or_pairs(links):
    assert read({"a": FIRMS, "b": FIRMS}, {("a", "b"): links}).links.tolist() == [[0, 4], [2, 5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graphs": {"a": FIRMS.assign(id=[1, None, 3])}}, r"a, row 2 \(counted from 1\): nothing in the column id"),
        ({"graphs": {"a": {"firms": FIRMS[:0]}}}, "a/firms: has no rows"),
        ({"graphs": {"a": pd.DataFrame()}}, "a: has no rows"),
        ({"graphs": {"a": nx.Graph()}}, "a: its graph has no nodes"),
        ({"graphs": {"a": nx.Graph([(1, "1")])}}, "would have the same id"),
        ({"graphs": {"a": FIRMS["name"]}}, "a: expected a path.* Series"),
        ({"graphs": {"a": pl.Series([1])}}, "a: expected a path.* Series"),
        ({"graphs": {"a": pl.LazyFrame({"x": [1]}).select("y")}}, "cannot be collected"),
        ({"graphs": {"a": None}}, "and not None"),
        ({"graphs": {"a": [FIRMS, 7]}}, "a 2: expected a path"),
        ({"graphs": {"a": {"name": ["Ann"]}}}, "give columns as a DataFrame"),
        ({"graphs": FIRMS}, "graphs must be a dictionary"),
        ({"path": FIRMS}, "path must be a string or a path"),
        ({"graphs": {1: FIRMS}}, "the key 1 must be a string"),
        ({"graphs": {"a": FIRMS}, "columns": {"a": {"id": "id"}}}, "must be a kgalign.Columns"),
        ({"graphs": {"a": FIRMS}, "links": FIRMS}, "links must be a dictionary"),
        ({"graphs": {"a": FIRMS}, "links": {("a", "a"): [(1, 2), (2, 9)]}}, "links of a and a, row 2"),
    ],
)
def test_bad_frames_and_wrong_types_are_refused(arguments, message):
    with pytest.raises(KgalignError, match=message):
        kgalign.ingest(name="x", dry_run=True, **arguments)
