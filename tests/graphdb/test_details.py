"""What the fingerprint ignores: the properties of edges, the types of values, and the order of the graphs."""

from dataclasses import replace

import pandas as pd
import pytest
from helpers import QUICK, TINY, read, write_files

import kgalign
from kgalign import KgalignError
from kgalign.data.dataset import FACT_PROPERTIES, VALUE_TYPES, Details, HeldOut
from kgalign.graphdb import catalogue, reading, switch
from kgalign.graphdb.ingest import store_dataset

PREDICTED = (
    "MATCH ({dataset: $name})-[p:PREDICTED_SAME_AS|PREDICTED_FACT]->() RETURN elementId(p) ORDER BY elementId(p)"
)


def details(properties, types):
    tables = ((properties, FACT_PROPERTIES), (types, VALUE_TYPES))
    return Details(*(pd.DataFrame(sorted(rows), columns=list(columns)).astype(columns) for rows, columns in tables))


@pytest.fixture
def dataset(tmp_path):
    """TINY, with properties on a fact that has two edges, and on one that is held out."""
    tiny = read(write_files(tmp_path, TINY))
    held, _, double = tiny.facts.tolist()
    properties = [(*double, 0, "since", "1958"), (*double, 0, "é'`", ""), (*double, 1, "since", "987")]
    properties.append((*held, 0, "weight", "0.5"))
    types = [("en", "entity", "founded", "date"), ("fr", "fact", "since", "number")]
    held_out = HeldOut(test_facts=tiny.facts[:1])
    return replace(
        tiny, facts=tiny.facts[1:], held_out=held_out, details=details(properties, types), order=("fr", "en")
    )


def assert_stored(database, name, expected):
    found = reading.details(database, catalogue.require(database, name))
    pd.testing.assert_frame_equal(found.fact_properties, expected.fact_properties)
    pd.testing.assert_frame_equal(found.value_types, expected.value_types)


def test_details_read_back_and_lie_on_the_edges(database, cypher, name, dataset):
    assert store_dataset(database, name, dataset, False)
    assert_stored(database, name, dataset.details)
    lists = "MATCH ({dataset: $name, graph: 'fr'})-[f:FACT]->() RETURN f.attributes, f.values, f.edges"
    assert cypher(lists, name=name) == [(["since", "é'`", "since"], ["1958", "", "987"], [0, 0, 1])]
    shuffled = Details(dataset.details.fact_properties[::-1], dataset.details.value_types[::-1])
    assert not store_dataset(database, name, replace(dataset, details=shuffled), True)


@pytest.mark.parametrize("room", [switch.ONE_TRANSACTION, -1])
def test_another_order_or_other_details_need_replace_and_keep_the_results(
    database, cypher, name, dataset, monkeypatch, room
):
    monkeypatch.setattr(switch, "ONE_TRANSACTION", room)
    dataset = replace(dataset, links=dataset.links[:1], relation_links=dataset.relation_links[:0])
    store_dataset(database, name, dataset, False)
    kgalign.train(name, QUICK, server=database.server)
    kgalign.writeback(name, facts=2, min_confidence=0, server=database.server)
    predicted = cypher(PREDICTED, name=name)
    fewer = replace(dataset.details, fact_properties=dataset.details.fact_properties[:1])
    for change, difference in (
        ({"order": ("en", "fr")}, "its graphs in the order fr, en, not en, fr"),
        ({"details": fewer}, "other properties of edges"),
        ({"details": Details()}, "other types of values"),
    ):
        dataset = replace(dataset, **change)
        with pytest.raises(KgalignError, match=f"holds this data with {difference}; use --replace"):
            store_dataset(database, name, dataset, False)
        assert store_dataset(database, name, dataset, True)
        assert not store_dataset(database, name, dataset, False)
        assert_stored(database, name, dataset.details)
    assert catalogue.require(database, name).graphs == ["en", "fr"]
    colours = "MATCH (e:KgaEntity {dataset: $name}) RETURN DISTINCT e.graph, e:KgaGraph1, e:KgaGraph2 ORDER BY e.graph"
    assert cypher(colours, name=name) == [("en", True, False), ("fr", False, True)]
    assert cypher(PREDICTED, name=name) == predicted != []
    assert kgalign.writeback(name, server=database.server).run


def test_a_dataset_that_was_stored_without_details_gains_them_only_by_replace(database, cypher, name, dataset):
    store_dataset(database, name, replace(dataset, details=Details()), False)
    cypher("MATCH (d:KgaDataset {dataset: $name}) REMOVE d.details, d.value_types, d.version", name=name)
    assert not store_dataset(database, name, dataset, False)
    assert not store_dataset(database, name, replace(dataset, details=Details()), True)
    assert_stored(database, name, Details())
    assert store_dataset(database, name, dataset, True)
    assert_stored(database, name, dataset.details)
