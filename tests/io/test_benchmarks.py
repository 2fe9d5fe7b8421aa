import pytest
from helpers import read, write_files

from kgalign import KgalignError, Split
from kgalign.data.splits import hold_out

R = "http://example.org/resource/"
DBP5L = {
    "entity/el.tsv": f"{R}AC/DC\r\n{R}Caf%C3%A9_noir\r\n{R}AC/DC\r\n",
    "entity/en.tsv": f"{R}One\r\n{R}Two\r\n",
    "entity/de.tsv": f"{R}Ohne_Fakten\r\n",
    "relations.txt": "".join(f"http://example.org/property/{name}\r\n" for name in ("genre", "unused", "label")),
    "kg/el-train.tsv": "0\t0\t1\r\n",
    "kg/el-val.tsv": "1\t0\t2\r\n",
    "kg/el-test.tsv": "2\t2\t0\r\n",
    "kg/en-train.tsv": "0\t0\t1\r\n",
    "kg/en-val.tsv": "",
    "kg/en-test.tsv": "",
    "seed_alignlinks/en-el.tsv": "0.0\t2.0\r\n0.0\t2.0\r\n",
}


def test_dbp5l_ids_are_line_numbers_and_each_graph_has_its_own_relations(tmp_path):
    dataset = read(write_files(tmp_path, DBP5L))
    assert dataset.entities["name"].tolist() == ["AC/DC", "Café noir", "AC/DC", "One", "Two"]
    assert dataset.relations.to_numpy().tolist() == [["el", "0", "genre"], ["el", "2", "label"], ["en", "0", "genre"]]
    assert (dataset.links.tolist(), dataset.relation_links.tolist()) == ([[2, 3]], [[0, 2]])
    assert dataset.facts.tolist() == [[0, 0, 1], [3, 2, 4]]
    assert dataset.held_out.validation_facts.tolist() == [[1, 0, 2]]
    assert dataset.held_out.test_facts.tolist() == [[2, 1, 0]]


def test_a_benchmarks_fact_with_an_unlisted_id_is_an_error(tmp_path):
    with pytest.raises(KgalignError, match=r"en-test\.tsv, line 1: en has no entity with the id '9'"):
        read(write_files(tmp_path, DBP5L | {"kg/en-test.tsv": "0\t0\t9\n"}))


def test_dbp15k_reveals_30_percent_of_both_its_files_of_links_and_no_relation_link(tmp_path):
    files = {"ref_r_ids": "0\t1\tthird column\n"}
    for side, start in ((1, 0), (2, 100)):
        files[f"ent_ids_{side}"] = "".join(f"{start + n}\t{R}E_{n}\n" for n in range(10))
        files[f"rel_ids_{side}"] = f"{side - 1}\thttp://example.org/property/p\n"
        files[f"triples_{side}"] = f"{start}\t{side - 1}\t{start + 1}\n"
    files["ref_ent_ids"] = "".join(f"{n}\t{100 + n}\n" for n in range(8))
    files["sup_ent_ids"] = "8\t108\n9\t109\n"
    dataset = hold_out(read(write_files(tmp_path, files)), Split())
    assert dataset.entities.iloc[10].tolist() == ["right", "100", "E 0"]
    assert (len(dataset.links), len(dataset.held_out.links)) == (3, 7)
    assert (len(dataset.relation_links), len(dataset.held_out.relation_links)) == (0, 1)


def test_openea_takes_entities_from_its_facts_and_links(tmp_path):
    files = {
        "rel_triples_1": f"{R}A_b\thttp://example.org/ontology/in\t{R}C\n",
        "rel_triples_2": "A_b\tisIn\tC\n",
        "ent_links": f"{R}A_b\tA_b\n{R}D\tD\n",
    }
    dataset = read(write_files(tmp_path, files))
    assert dataset.entities["name"].tolist() == 2 * ["A b", "C", "D"]
    assert (dataset.relations["name"].tolist(), dataset.links.tolist()) == (["in", "isIn"], [[0, 3], [2, 5]])
