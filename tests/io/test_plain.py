import re
import unicodedata

import pytest
from helpers import TINY, links_of, read, tsv, write_files

from kgalign import KgalignError
from kgalign.io.assemble import assemble
from kgalign.io.sources.graphs import Sources, read_sources


def lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def rows_reversed(text):
    header, *rows = text.splitlines(keepends=True)
    return header + "".join(rows[::-1])


SPELLINGS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace("\t", ";"),
    "commas and spaces": lambda text: text.replace("\t", ", "),
    "blank rows": lambda text: text.replace("\n", "\n\n\t\t\n"),
    "title": lambda text: "Exported today, by id\n\n" + text,
    "header in capitals": lambda text: re.sub(r".*", lambda match: match[0].upper(), text, count=1),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "repeated rows": lambda text: text + text.partition("\n")[2],
    "repeated header": lambda text: text if text.startswith("en") else text + text,
    "no last line end": str.rstrip,
    "rows reversed": rows_reversed,
    "columns reversed": lines(lambda line: "\t".join(line.split("\t")[::-1])),
    "a further column": lines(lambda line: line + "\tnote"),
    "all quoted": lines(lambda line: "\t".join(f'"{cell}"' for cell in line.split("\t"))),
}


def test_the_plain_folder_is_read_whole(tmp_path):
    dataset = read(write_files(tmp_path, TINY))
    ids, relations = dataset.entities["id"].to_numpy(), dataset.relations["id"].to_numpy()
    assert dataset.entities["name"].tolist() == ["", "France", "Lyon", "Paris", "Lutèce", "France"]
    assert dataset.relations["name"].tolist() == ["capital of", "", ""]
    facts = [(ids[s], relations[r], ids[o]) for s, r, o in dataset.facts]
    assert facts == [("lyon", "in", "france"), ("paris", "capital", "france"), ("1", "r", "2")]
    assert ids[dataset.links].tolist() == [["france", "2"], ["paris", "1"]]
    assert relations[dataset.relation_links].tolist() == [["capital", "r"]]
    assert dataset.attributes.to_numpy().tolist() == [[3, "code", "007"], [3, "founded", "52 BC"]]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_saved_another_way_gives_the_same_dataset(tmp_path, spelling):
    changed = {name: SPELLINGS[spelling](text) for name, text in TINY.items()}
    assert changed != TINY
    clean, other = write_files(tmp_path / "clean", TINY), write_files(tmp_path / "other", changed)
    assert read(other).fingerprint() == read(clean).fingerprint()


def test_ids_stay_text_and_belong_to_their_graph(tmp_path):
    ids = ["NA", "null", "nan", "007", "7", "1.0", "1", "a%20b", '"', "`$x'"]
    facts = tsv("subject relation object", [(key, "r", key) for key in ids])
    dataset = read(write_files(tmp_path, {"a/facts.tsv": facts, "b/facts.tsv": facts}))
    assert dataset.entities["id"].tolist() == 2 * sorted(ids)
    assert not len(dataset.links)


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ('12" single', '12" single'),
        ('"Heroes', '"Heroes'),
        ('"Heroes"', '"Heroes"'),
        ('"""Heroes"""', '"Heroes"'),
        ('"Paris, Texas"', "Paris, Texas"),
        ('"two\nlines"', "two lines"),
        ('"A", or "B"', '"A", or "B"'),
    ],
)
def test_only_a_spreadsheets_quotes_are_taken_off(tmp_path, cell, name):
    dataset = read(write_files(tmp_path, TINY | {"fr/entities.tsv": f"id\tname\n1\t{cell}\n2\tFrance\n"}))
    assert dataset.entities["name"].tolist()[-2:] == [name, "France"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (
            "fr/facts.tsv",
            "subject\trelation\tobject\n\n1\tr\n",
            "line 3: 2 columns, expected subject, relation, object",
        ),
        ("fr/facts.tsv", "subject\trelation\tobject\n1\tr\t2\t3\n", "line 2: 4 columns"),
        ("fr/facts.tsv", "subject\trelation\tobject\n1\t\t2\n", "line 2: nothing in the column relation"),
        ("fr/facts.tsv", "1\tr\t2\n", "line 1: no header row"),
        ("fr/facts.tsv", "", "the file is empty"),
        ("fr/facts.tsv", 'subject,relation,object\n1,r,2\n"1,r,2\n1,r,1\n', "line 3: a quoted cell is not closed"),
        ("fr/facts.tsv", 'subject,relation,object\n"1\n",r,"2\n3"\n', "line 2: the object holds a tab or a line break"),
        ("fr/entities.tsv", "id\tname\n1\tA\n1\tB\n", "line 3: the id '1' has another name on line 2"),
        ("fr/entities.tsv", 'id\tname\n1\t"A\nB"\n2\t"C\n3\t12"\tD\n', "line 5: 3 columns"),
        ("fr/entities.tsv", "id\tname\tName\n", "line 1: two columns are named name"),
        ("fr/entities.tsv", "id\tname\n1\tLutèce\n".encode("cp1252"), "line 2: not utf-8 text; .*--encoding"),
        ("fr/entities.tsv", "id\tname\n".encode("utf-16-le"), "line 1: .*--encoding"),
        ("fr/facts.csv", "subject,relation,object\n", "holds the facts too"),
        ("links/en-fr.tsv", "en\tfr\nparis\t1\nnice\t2\n", "line 3: en has no entity with the id 'nice'"),
        ("links/en-de.tsv", "en\tde\nparis\t1\n", "line 1: .*names the columns en, fr"),
        ("relation-links/en-fr.tsv", "en\tfr\nin\tx\n", "line 2: fr has no relation with the id 'x'"),
        ("de/facts.tsv", "subject\trelation\tobject\n", "no facts"),
    ],
)
def test_bad_input_is_named_by_file_line_and_cause(tmp_path, file, content, message):
    with pytest.raises(KgalignError, match=message) as error:
        read(write_files(tmp_path, TINY | {file: content}))
    assert str((tmp_path / file).with_suffix("")) in str(error.value)


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ("en\tfr\nparis\t1\nlyon\t1\n", {("lyon", "1"), ("paris", "1")}),
        ("en\tEN\nparis\tparis\nlyon\tparis\n", {("lyon", "paris")}),
    ],
)
def test_links_that_make_duplicates_are_taken_with_a_warning(tmp_path, caplog, links, expected):
    dataset = read(write_files(tmp_path, TINY | {"links/en-fr.tsv": links}))
    assert links_of(dataset) == expected
    assert "line 3: with this link, 'lyon' and 'paris' of en are the same. Known duplicates in all: 1" in caplog.text


def test_a_graph_without_its_facts_is_not_passed_over(tmp_path):
    with pytest.raises(KgalignError, match=r"de: has entities\.tsv but no facts\.tsv"):
        read(write_files(tmp_path, TINY | {"de/entities.tsv": "id\tname\n"}))


def test_a_folder_with_no_graph_is_an_error(tmp_path):
    with pytest.raises(KgalignError, match="no graph here"):
        read(tmp_path)


def test_another_encoding_can_be_named(tmp_path):
    other = write_files(tmp_path / "other", {name: text.encode("utf-16") for name, text in TINY.items()})
    assert read(other, "utf-16").fingerprint() == read(write_files(tmp_path / "clean", TINY)).fingerprint()


def test_single_files_make_a_dataset(tmp_path):
    write_files(tmp_path, TINY)
    graphs = {graph: Sources([tmp_path / graph / "facts.tsv"]) for graph in ("en", "fr")}
    links = tmp_path / "links/en-fr.tsv"
    dataset = assemble(read_sources(graphs, {("fr", "en"): links}, "utf-8"))
    assert dataset.entities["id"].to_numpy()[dataset.links].tolist() == [["france", "2"], ["paris", "1"]]
    with pytest.raises(KgalignError, match="not two of the graphs"):
        read_sources(graphs, {("fr", "de"): links}, "utf-8")


def test_the_header_and_not_the_files_name_says_whose_links_they_are(tmp_path):
    facts = "subject\trelation\tobject\n1\tr\t2\n"
    files = {"1/facts.tsv": facts, "2/facts.tsv": facts, "links/known.tsv": "2\t1\n2\t1\n"}
    assert read(write_files(tmp_path, files)).links.tolist() == [[0, 3]]


def test_a_file_that_is_not_read_is_named(tmp_path, caplog):
    read(write_files(tmp_path, TINY | {"links.tsv": "", "fr/entity.tsv": "", "fr/.DS_Store": ""}))
    assert {record.args[0].name for record in caplog.records} == {"entity.tsv", "links.tsv"}


def test_further_columns_of_the_entities_are_read_for_one_graph_and_else_named(tmp_path, caplog):
    entities = tsv("id name colour", [("a", "Ash", "grey"), ("b", "Beech", "green")])
    facts = tsv("subject relation object", [("a", "near", "b")])
    write_files(tmp_path, {"en/facts.tsv": facts, "en/entities.tsv": entities})
    data = assemble(read_sources({"en": Sources([tmp_path / "en"])}, {}, "utf-8"))
    assert sorted(data.attributes["value"]) == ["green", "grey"]
    assert read(tmp_path).attributes.empty
    assert "Not reading the columns colour of" in caplog.text


def test_the_column_that_merge_adds_to_the_entities_gets_no_warning(tmp_path, caplog):
    entities = tsv("id name graphs", [("a", "Ash", "en"), ("b", "Beech", "en")])
    facts = tsv("subject relation object", [("a", "near", "b")])
    assert len(read(write_files(tmp_path, {"en/facts.tsv": facts, "en/entities.tsv": entities})).entities) == 2
    assert not caplog.records
