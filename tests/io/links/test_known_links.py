"""Which rows of a links file become known links, and which way round."""

import logging

import pytest
from helpers import TINY, links_of, read, write_files
from registers import read_graphs

from kgalign.data.errors import KgalignError

TRUE = {("1", "2"), ("2", "3")}
SSSOM = "subject_id\tpredicate_id\tobject_id\tconfidence\n"
CELL = '<Cell><entity1 r:resource="{}"/><entity2 r:resource="{}"/><measure>{}</measure></Cell>'
PREFIXES = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix sssom: <https://w3id.org/sssom/> .
"""
TURTLE = f"@prefix a: <urn:kgalign:t:a:> . @prefix b: <urn:kgalign:t:b:> .\n{PREFIXES}"
AXIOM = "[] a owl:Axiom; owl:annotatedSource {}; owl:annotatedProperty skos:exactMatch; owl:annotatedTarget {}; {} .\n"
ALIGNMENT = """<?xml version="1.0" encoding="utf-8"?>
<r:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:r="urn:r">
<Alignment>
{}
{}</Alignment></r:RDF>"""
SIX_DECIMALS = "".join(
    f"<map>{CELL.format(*cell)}</map>\n" for cell in ((1, 2, "1.000000"), (2, 3, "1.000000"), (4, 4, "0.990000"))
)
SPLINK = (
    "match_weight,match_probability,source_dataset_l,source_dataset_r,unique_id_l,unique_id_r,gamma_type,match_key\n"
)
# Each file has the two true links, and a row for 4 and 4 that is rejected or uncertain.
REJECTED = {
    "label.csv": "a,b,label\n1,2,1\n2,3,1\n4,4,0\n",
    "other tool.csv": "_id,ltable_id,rtable_id,gold\n0,1,2,TRUE\n1,2,3,TRUE\n2,4,4,FALSE\n",
    "own heading.csv": "a;b;geprüft\n1;2;ja\n2;3;ja\n4;4;nein\n",
    "contrary.csv": "a,b,rejected\n1,2,\n2,3,no\n4,4,x\n",
    "bare.csv": "1,2,yes\n2,3,yes\n4,4,no\n",
    "words.csv": "a,b,human_label,reviewer\n1,2,yes,kim\n2,3,yes,kim\n4,4,no,lee\n",
    "beside a score.csv": "a,b,same_entity,score\n1,2,yes,0.95\n2,3,yes,0.5\n4,4,no,0.97\n",
    "prediction.csv": "_id,ltable_id,rtable_id,predicted\n0,1,2,1\n1,2,3,1\n2,4,4,0\n",
    "german.csv": "a_id,a_name,b_id,Treffer\n1,Ann,2,ja\n2,Bo,3,ja\n4,Di,4,nein\n",
    "different.csv": "a,b,is_different\n1,2,0\n2,3,0\n4,4,1\n",
    "negated.csv": "a,b,no_match\n1,2,0\n2,3,0\n4,4,1\n",
    "predicate.csv": "subject,predicate,object\n1,owl:sameAs,2\n2,skos:exactMatch,3\n4,owl:differentFrom,4\n",
    "relation.csv": "a,b,relation,decision\n1,2,=,accept\n2,3,exactMatch,accept\n4,4,broadMatch,accept\n",
    "any heading.csv": "a,b,kind\n1,2,sameAs\n2,3,sameAs\n4,4,skos:closeMatch\n",
    "not.sssom.tsv": "subject_id\tpredicate_id\tobject_id\tpredicate_modifier\n1\towl:sameAs\t2\t\n"
    "2\towl:sameAs\t3\t\n4\tskos:exactMatch\t4\t\n4\tskos:exactMatch\t4\tNot\n",
    "titled.sssom.tsv": "Our mappings\nsubject_id\tpredicate_id\tobject_id\tpredicate_modifier\n1\towl:sameAs\t2\t\n"
    "2\towl:sameAs\t3\t\n4\tskos:exactMatch\t4\tNot\n",
    "typed.sssom.tsv": "Subject Id\tPredicate Id\tObject Id\tPredicate Modifier\n1\towl:sameAs\t2\tNA\n"
    "2\towl:sameAs\t3\t\n4\tskos:exactMatch\t4\tNot.\n",
    "different.ttl": f"{TURTLE} a:1 owl:sameAs b:2 . a:2 owl:sameAs b:3 . a:4 owl:sameAs b:4; owl:differentFrom b:4 .",
    "both.csv": "a,b,match\n1,2,y\n4,4,y\n2,3,y\n4,4,n\n",
    "review.csv": "Decision,graph,id,other_graph,other_id,confidence\n"
    "Accept,a,1,b,2,0.3\nyes,b,3,a,2,0.5\nreject,a,4,b,4,1\n",
}
UNCERTAIN = {
    "undecided.csv": "a,b,decision,score\n1,2,accept,0.6\n2,3,accept,0.6\n4,4,,0.99\n",
    "score.csv": "a;b;score\n1;2;0,99\n2;3;1\n4;4;0,6\n",
    "totals.csv": "a,b,score\n1,2,0.99\n2,3,1\n4,4,0.6\nTotal,,2.59\n",
    "ratio.csv": "a,b,fuzz_ratio\n1,2,98\n2,3,98\n4,4,60\n",
    "log odds.csv": "unique_id_l,unique_id_r,match_weight\n1,2,12.5\n2,3,3.3\n4,4,1\n",
    "a tool's yes.csv": "a,b,prediction,jaro_winkler\n1,2,1,0.99\n2,3,1,0.97\n4,4,1,0.6\n",
    "sameness.csv": "a,b,relation,confidence\n1,2,=,1\n2,3,=,0.97\n4,4,=,0.6\n",
    "flagged.csv": "a,b,needs_review,score\n1,2,no,1\n2,3,,1\n4,4,yes,1\n",
    "splink.csv": f"{SPLINK}8,0.99,a,b,1,2,1,0\n8,0.99,b,a,3,2,1,1\n1,0.6,a,b,4,4,0,0\n8,0.99,a,a,3,1,1,1\n",
    "splink files.csv": f"{SPLINK}8,0.99,erp,crm,2,1,1,0\n8,0.99,erp,crm,3,2,1,1\n1,0.6,erp,crm,4,4,0,0\n",
    "splink own.csv": f"{SPLINK}8,0.99,t0,t1,1,2,1,0\n8,0.99,t1,t0,3,2,1,1\n1,0.6,t0,t1,4,4,0,0\n8,1,t1,t1,3,1,1,1\n",
    # The two exports as kgalign 0.4.0 wrote them, with no mark of their maker.
    "unmarked.rdf": ALIGNMENT.format("<xml>yes</xml>\n<level>0</level>\n<type>??</type>", SIX_DECIMALS),
    "unmarked.ttl": f"{PREFIXES}<urn:kgalign:t:a:1> owl:sameAs <urn:kgalign:t:b:2> .\n"
    "<urn:kgalign:t:a:2> owl:sameAs <urn:kgalign:t:b:3> .\n<urn:kgalign:t:a:4> skos:exactMatch <urn:kgalign:t:b:4> .\n"
    + AXIOM.format("<urn:kgalign:t:a:4>", "<urn:kgalign:t:b:4>", 'sssom:confidence "0.99"^^xsd:double'),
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


def test_an_empty_file_of_json_lines_is_refused(linked):
    with pytest.raises(KgalignError, match="holds no link"):
        linked("links.jsonl", "")


def test_a_confidence_that_is_no_number_is_refused(linked):
    with pytest.raises(KgalignError, match="line 3: the confidence 'low' is no number"):
        linked("links.csv", "a,b,confidence\n1,2,1\n4,4,low\n")


@pytest.mark.parametrize(
    ("heading", "true", "false", "fix"),
    [
        ("distance", "0.02", "0.95", "add a column decision"),
        ("levenshtein", "0", "1", "add a column decision"),
        ("mismatch_score", "0.02", "0.95", "add a column decision"),
        ("stimmt", "ja", "nein", "head it decision"),
        ("given_name", "1", "0", "head it decision"),
        ("same_name", "x", "", "head it decision"),
        ("review", "no", "yes", "head it decision"),
        ("status", "kept", "dropped", "head it decision"),
        ("bm25", "31.5", "2.5", "head it confidence"),
        ("comment", "", "not the same person", "add a column decision"),
    ],
)
def test_a_column_that_may_hold_verdicts_stops_the_ingest_unless_a_known_one_does(linked, heading, true, false, fix):
    with pytest.raises(KgalignError, match=f"the column {heading} .*; {fix}.* remove it"):
        linked("links.csv", f"a,b,{heading}\n1,2,{true}\n2,3,{true}\n4,4,{false}\n")
    assert linked("links.csv", f"a,b,{heading},match\n1,2,{true},1\n2,3,{true},1\n4,4,{false},0\n") == TRUE


def test_a_score_does_not_silence_verdicts_under_an_unknown_heading(linked):
    with pytest.raises(KgalignError, match="the column same_customer looks like verdicts"):
        linked("links.csv", "a,b,same_customer,score\n1,2,1,0.95\n4,4,0,0.97\n")


@pytest.mark.parametrize(
    "content",
    [
        "a,b,status\n1,2,active\n2,3,active\n",
        "a,b,label\n1,2,Person\n2,3,Person\n",
        "a,b,month\n1,2,1\n2,3,7\n",
        "a,b,round\n1,2,0\n2,3,1\n",
        "a,b,a_size,b_size\n1,2,0,0\n2,3,1,1\n",
        ",a,b,source\n0,1,2,phone\n1,2,3,letter\n",
        "id,match\n1,2\n2,3\n",
    ],
)
def test_a_column_about_something_else_rejects_no_row(linked, content):
    assert linked("links.csv", content) == TRUE


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a,b,score\n1,2,0.99\n2,3,1\n4,4,\n", "(1 without a score)"),
        ("a,b,decision\n1,2,yes\n2,3,yes\n4,4,\n", "(1 undecided)"),
        ("a,b\n1,2\n2,3\n3,\n4,#N/A\n,4\n", "(3 without a partner)"),
        ("a,b\n1,2.0\n2,3.0\n3,\n", "(1 without a partner)"),
        (",1\n1,2\n2,3\n", "(1 without a partner)"),
        ("a,b,score\n1,2,1\n2,3,1\n4,4,0.02\n", "--links-min-confidence P takes those with a confidence of P"),
        ("x_id,y_id,gold\n1,2,1\n2,3,1\n", "a's ids from x_id and b's ids from y_id; verdicts and scores from gold"),
    ],
)
def test_the_log_says_what_was_taken_and_what_was_left_out(linked, caplog, content, said):
    with caplog.at_level(logging.INFO, "kgalign"):
        assert linked("links.csv", content) == TRUE
    assert caplog.messages[-1].endswith(said)


def test_a_score_on_an_unknown_scale_is_refused(linked):
    with pytest.raises(KgalignError, match="line 2: the score 1450 is neither out of 1 nor out of 100"):
        linked("links.csv", "a,b,score\n1,2,1450\n4,4,95\n")


@pytest.mark.parametrize("content", ["0,1\n2,2\n", ",0,1\n0,2,2\n", "0,1,2\n2,2,0.97\n1,0,0.02\n"])
def test_the_header_that_pandas_writes_is_no_link(file, content):
    table = file("people.csv", "id,name\n0,Ann\n1,Bo\n2,Cy\n")
    assert links_of(read_graphs(table, table, links=file("links.csv", content))) == {("2", "2")}


def test_a_first_row_of_unknown_ids_is_no_header(linked):
    with pytest.raises(KgalignError, match="line 1: a has no entity with the id '77'"):
        linked("links.csv", "77,78\n1,2\n")
    assert linked("links.csv", "kg1,kg2\n1,2\n2,3\n") == TRUE


def test_one_id_that_fits_only_the_other_graph_swaps_the_columns_only_if_the_names_agree(linked):
    assert linked("links.csv", "2,1\n3,2\n1,3\n4,5\n") == TRUE | {("3", "1"), ("5", "4")}
    with pytest.raises(KgalignError, match=r"all ids exist only if .* --links b,a=FILE"):
        linked("links.csv", "1,1\n2,2\n3,3\n4,5\n")


def test_other_tools_links_are_not_taken_for_kgaligns_predictions(linked):
    curated = f"{TURTLE} a:1 skos:exactMatch b:2 . a:2 skos:exactMatch b:3 ."
    curated += AXIOM.format("a:1", "b:2", '<http://purl.org/dc/terms/creator> "Ana"')
    curated += AXIOM.format("a:2", "b:3", "sssom:confidence 0.97")
    assert linked("links.ttl", curated) == TRUE
    assert linked("links.rdf", ALIGNMENT.format("<level>0</level>", SIX_DECIMALS)) == TRUE | {("4", "4")}


def test_the_plain_folders_links_may_have_verdicts_too(tmp_path):
    files = TINY | {"links/en-fr.tsv": "en\tfr\tlabel\nparis\t1\t1\nlyon\t2\t0\n"}
    assert links_of(read(write_files(tmp_path, files))) == {("paris", "1")}
