"""Which rows of a links file become known links, and which way round."""

import pytest
from helpers import TINY, links_of, read, write_files
from registers import read_graphs

from kgalign.core.errors import KgalignError

TRUE = {("1", "2"), ("2", "3")}
SSSOM = "subject_id\tpredicate_id\tobject_id\tconfidence\n"
CELL = '<Cell><entity1 r:resource="{}"/><entity2 r:resource="{}"/><measure>{}</measure></Cell>'
# Each file has the two true links, and a row for 4 and 4 that is rejected or uncertain.
REJECTED = {
    "label.csv": "a,b,label\n1,2,1\n2,3,1\n4,4,0\n",
    "other tool.csv": "_id,ltable_id,rtable_id,gold\n0,1,2,TRUE\n1,2,3,TRUE\n2,4,4,FALSE\n",
    "own heading.csv": "a;b;geprüft\n1;2;ja\n2;3;ja\n4;4;nein\n",
    "contrary.csv": "a,b,rejected\n1,2,\n2,3,no\n4,4,x\n",
    "bare.csv": "1,2,yes\n2,3,yes\n4,4,no\n",
    "both.csv": "a,b,match\n1,2,y\n4,4,y\n2,3,y\n4,4,n\n",
    "review.csv": "Decision,graph,id,other_graph,other_id,confidence\n"
    "Accept,a,1,b,2,0.3\nyes,b,3,a,2,0.5\nreject,a,4,b,4,1\n",
}
UNCERTAIN = {
    "undecided.csv": "a,b,decision,score\n1,2,accept,0.6\n2,3,accept,0.6\n4,4,,0.99\n",
    "score.csv": "a;b;score\n1;2;0,99\n2;3;\n4;4;0,6\n",
    "percent.csv": "a,b,similarity\n1,2,100\n2,3,97\n4,4,60\n",
    "bare.tsv": "1\t2\t0.95\n2\t3\t1\n4\t4\t0.6\n",
    "own.tsv": "graph\tid\tother_graph\tother_id\tstatus\tconfidence\na\t1\tb\t2\tknown\t1\na\t2\tb\t3\taccepted\t1\n"
    "a\t4\tb\t4\tpredicted\t0.9999\n",
    "map.sssom.tsv": f'{SSSOM}1\tskos:exactMatch\t2\n"2"\t"skos:exactMatch"\t"3"\t0.97\n4\tskos:exactMatch\t4\t0.6\n',
    "cells.rdf": '<r:RDF xmlns:r="urn:r">'
    + "".join(CELL.format(*c) for c in ((1, 2, 1.0), (2, 3, 0.95), (4, 4, 0.6)))
    + "</r:RDF>",
    "lines.jsonl": '{"a": 1, "b": 2, "score": 1}\n{"a": 2, "b": 3, "score": 0.9}\n{"a": 4, "b": 4, "score": 0.6}\n',
}


@pytest.fixture
def linked(file):
    """The links that a file gives between two tables that both count from 1."""
    ours = file("crm.csv", "id,name\n1,Ann\n2,Bo\n3,Cy\n4,Di\n5,Ed\n")
    theirs = file("erp.csv", "id,name\n1,Cy\n2,Ann\n3,Bo\n4,Flo\n")
    return lambda name, content, **options: links_of(read_graphs(ours, theirs, links=file(name, content), **options))


@pytest.mark.parametrize("name", REJECTED)
def test_a_rejected_row_is_never_a_link(linked, name):
    assert linked(name, REJECTED[name]) == linked(name, REJECTED[name], min_confidence=0) == TRUE


@pytest.mark.parametrize("name", UNCERTAIN)
def test_an_uncertain_row_is_a_link_only_on_request(linked, name):
    assert linked(name, UNCERTAIN[name]) == TRUE
    assert linked(name, UNCERTAIN[name], min_confidence=0.5) == TRUE | {("4", "4")}


@pytest.mark.parametrize(
    "content",
    [
        "b_id,a_id\n2,1\n3,2\n",
        "ID (B),ID (A)\n2,1\n3,2\n",
        "erp_id,crm_id\n2,1\n3,2\n",
        "right,left\n2,1\n3,2\n",
        "b_name,b_id,a_name,a_id,label\nAnn,2,Ann,1,Ann\nBo,3,Bo,2,Bo\n",
    ],
)
def test_the_header_says_whose_ids_a_column_holds(linked, content):
    assert linked("links.csv", content) == TRUE


def test_columns_that_only_the_names_show_to_be_swapped_are_refused(linked):
    with pytest.raises(KgalignError, match=r"names agree only if .* --links b,a=FILE"):
        linked("links.csv", "new,old\n2,1\n3,2\n1,3\n")


def test_a_confidence_that_is_no_number_is_refused(linked):
    with pytest.raises(KgalignError, match="line 3: the confidence 'low' is no number"):
        linked("links.csv", "a,b,confidence\n1,2,1\n4,4,low\n")


def test_the_plain_folders_links_are_judged_alike(tmp_path):
    files = TINY | {"links/en-fr.tsv": "en\tfr\tlabel\nparis\t1\t1\nlyon\t2\t0\n"}
    assert links_of(read(write_files(tmp_path, files))) == {("paris", "1")}
