"""Records to look up are named and cleaned as an ingest would store them."""

import pandas as pd
import pytest
from update_sources import by_ids, dataset_from, rows

from kgalign import KgalignError
from kgalign.data.vocabulary import TYPE
from kgalign.io.lookups import read_records

PEOPLE = (
    "id,first_name,last_name,aliases,type,city,company_id\n"
    "1,Ada,Byron,AAL; Countess,poet,NULL,1\n2,,Turing,,,Leeds,2.0\n3,Bo,Ek  Berg,,,Oslo,n/a\n"
)


@pytest.fixture
def dataset(file):
    return dataset_from({"g": [file("people.csv", PEOPLE), file("companies.csv", "id,name,vat\n1,Acme,x\n2,Bolt,y\n")]})


def test_the_rows_of_an_ingested_table_read_as_they_are_stored(dataset, file):
    records = read_records(file("new.csv", PEOPLE), "g", dataset.headings["g"])
    held = by_ids(dataset)
    assert records.ids == ["1", "2", "3"]
    for number, own in enumerate(records.ids):
        values = {row[1:] for row in rows(records.attributes) if row[0] == number}
        assert (records.names[number], values) == held["entities"]["g", f"people:{own}"]
    assert {("g", f"people:{number + 1}", *rest) for number, *rest in rows(records.facts)} == held["facts"]


def test_any_subset_of_the_columns_will_do(dataset, file):
    headings = dataset.headings["g"]
    one = read_records({"Last Name": "Byron"}, "g", headings)
    assert (one.ids, one.names) == (["0"], ["Byron"])
    assert rows(one.attributes) == {(0, "last_name", "Byron"), (0, TYPE, "people")}
    assert read_records(file("one.csv", "city\nOslo\n"), "g", headings).names == [""]
    assert read_records(file("two.csv", 'name\n"Ek, Bo"\n"Ada"\nCy\n'), "g", headings).names == ["Ek, Bo", "Ada", "Cy"]
    assert read_records([{"name": "Ada B", "city": "Oslo", "last_name": "B"}], "g", headings).names == ["Ada B"]


def test_a_bare_name_gets_no_type_where_several_kinds_of_entity_could_have_it(dataset):
    records = read_records({"name": "Ada Byron"}, "g", dataset.headings["g"])
    assert (records.names, len(records.attributes)) == (["Ada Byron"], 0)


def test_each_row_is_a_record_under_its_id_or_its_index(dataset):
    headings = dataset.headings["g"]
    frame = pd.DataFrame({"city": ["Oslo", "Oslo", None]}, index=[7, 3, 5])
    assert read_records(frame, "g", headings).ids == ["7", "3", "5"]
    assert read_records(frame.set_axis(["a", "a", "b"]), "g", headings).ids == ["a", "a", "b"]
    assert read_records(frame.assign(ID=1), "g", headings).ids == ["1", "1", "1"]
    assert len(read_records([], "g", headings)) == len(read_records(frame[:0], "g", headings)) == 0


def test_columns_name_the_predicates_of_rdf_by_their_ends(file):
    graph = file("g.ttl", '@prefix : <http://a.org/> . :x <http://schema.org/name> "X"; :birthDate "1815" .')
    records = read_records({"name": "Y", "birth_date": 1816}, "g", dataset_from({"g": graph}).headings["g"])
    assert (records.names, rows(records.attributes)) == (["Y"], {(0, "http://a.org/birthDate", "1816")})


@pytest.mark.parametrize(
    ("source", "message"), [({"sku": "x"}, "shares no column with g"), (3, "expected a DataFrame")]
)
def test_what_is_no_record_of_the_graph_is_refused(dataset, source, message):
    with pytest.raises(KgalignError, match=message):
        read_records(source, "g", dataset.headings["g"])
