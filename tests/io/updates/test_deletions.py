"""What the files and lists of an update delete."""

import pandas as pd
import pytest
from update_sources import rows

from kgalign import KgalignError


@pytest.mark.parametrize(
    "text",
    [
        '"id"\n"2"\n"9"\n',
        "Withdrawn\n\nid\n2\n9\n",
        "id,city\n2.0,a\n9.0,b\n",
        "2\n9\n",
        "ID\r\n2\r\n9\r\n",
        "city,id\nLeeds,2\n,9\n",
        "id\n2.0\n9.0\n",
    ],
)
def test_ids_stand_in_a_column_and_those_that_are_gone_are_counted(changes, file, text):
    found = changes(delete={"people": file("gone.csv", text)})
    assert (rows(found.deleted), found.gone_count) == ({("people", "2")}, 1)


@pytest.mark.parametrize("given", [["2"], [2], pd.Series([2]), pd.DataFrame({"id": [2]})])
def test_ids_may_be_in_memory(changes, given):
    assert rows(changes(delete={"people": given}).deleted) == {("people", "2")}


def test_an_id_needs_its_prefix_or_a_file_named_after_its_table(changes, file):
    found = changes(delete={"firms": file("companies.csv", "id\n2\n")})
    assert rows(found.deleted) == rows(changes(delete={"firms": ["companies:2"]}).deleted) == {("firms", "companies:2")}
    noted = file("gone.csv", "id,note\ncompanies:2,closed\nstaff:2,left\n")
    assert len(changes(delete={"firms": noted}).deleted) == 2
    assert sorted(found.deleted_facts["subject"]) == ["staff:1", "staff:3"]


@pytest.mark.parametrize(
    "text", ["Oslo\troads\tHamar\n", "subject,relation,object\nOslo,roads,Hamar\n", "target,source\nHamar,Oslo\n"]
)
def test_facts_are_triples_or_rows_of_the_edge_table(changes, file, text):
    found = changes(delete={"roads": file("gone.txt", text)})
    assert rows(found.deleted_facts) == {("roads", "Oslo", "roads", "Hamar")}
    assert found.deleted.empty


def test_blank_nodes_go_with_what_refers_to_them(changes):
    found = changes(delete={"a": ["http://a.org/x"]})
    assert sorted(own[:2] for own in found.deleted["id"]) == ["_:", "_:", "ht"]
    assert len(found.deleted_facts) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"delete": {"people": [1, 2]}}, "every entity of people"),
        ({"delete": {"people": [1]}, "graphs": {"people": [{"id": 1, "age": 3}]}}, "both to be deleted and given"),
        ({"delete": {"firms": ["2"]}}, "does not say which table"),
        ({"delete": {"people": pd.DataFrame({"age": [1]})}}, "age is not the column of people's ids"),
        ({"delete": {"people": [None]}}, "expected an id"),
        ({"delete": {"people": 2}}, "expected a path, a frame or a list"),
        ({"delete": ["2"]}, "must be a dictionary"),
        ({"complete": ["people"]}, "needs the graph's whole sources"),
    ],
)
def test_a_doubtful_deletion_is_refused(changes, arguments, message):
    with pytest.raises(KgalignError, match=message):
        changes(**arguments)


def test_a_list_of_files_needs_paths(changes, file):
    gone = file("gone.csv", "2\n")
    assert rows(changes(delete={"people": [gone]}).deleted) == {("people", "2")}
    with pytest.raises(KgalignError, match="a string in a list is an id"):
        changes(delete={"people": [str(gone)]})
