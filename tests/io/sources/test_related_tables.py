"""Several tables of one graph, as a database exports them."""

import pytest
from helpers import edge_properties_of, facts_of, names_of, types_of, values_of, write_files
from registers import read_graphs

from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import OTHER_NAME

COMPANIES = "id,name,code\n1,Lumo,LU\n2,Oxa,OX\n3,Tarn,TA\n"
PEOPLE = "id,name,{}\n1,Ann Voll,{}\n2,Bo Irk,{}\n3,Cy Lund,{}\n4,Di Moe,{}\n"
STAFF = PEOPLE.format("age", 3, 1, 2, 2)


@pytest.fixture
def export(tmp_path):
    def read(tables, **said):
        files = {f"{name}.csv": text for name, text in ({"companies": COMPANIES, "people": STAFF} | tables).items()}
        return read_graphs(write_files(tmp_path / "export", files), **said)

    return read


def test_each_table_has_its_own_ids_and_its_name_as_a_type(export):
    dataset = export({})
    assert (names_of(dataset)["companies:1"], names_of(dataset)["people:1"]) == ("Lumo", "Ann Voll")
    assert types_of(dataset) == {(key, key.partition(":")[0]) for key in names_of(dataset)}
    assert (len(dataset.entities), facts_of(dataset)) == (7, set())


@pytest.mark.parametrize(
    "column",
    [
        ("company_id", 2, 2, 1, ""),
        ("CompanyID", "2.0", "2.0", "1.0", ""),
        ("company", 2, 2, 1, "NULL"),
        ("company_code", "OX", "OX", "LU", ""),
        ("employer_id", 2, 2, 1, 0),
    ],
)
def test_a_foreign_key_is_found(export, column):
    dataset = export({"people": PEOPLE.format(*column)})
    assert facts_of(dataset) == {(f"people:{s}", column[0], f"companies:{o}") for s, o in ((1, 2), (2, 2), (3, 1))}
    assert (len(dataset.entities), {attribute for _, attribute, _ in values_of(dataset)} & {column[0]}) == (7, set())


def test_a_foreign_key_may_point_into_its_own_table_or_to_no_row(export):
    dataset = export({"people": PEOPLE.format("manager_id", "", 1, 1, 9)})
    assert facts_of(dataset) == {(f"people:{s}", "manager_id", f"people:{o}") for s, o in ((2, 1), (3, 1), (4, 9))}


def test_an_option_states_or_denies_a_foreign_key(export):
    stated = export({}, foreign_keys={"people.age": "companies"})
    assert ("people:1", "age", "companies:3") in facts_of(stated)
    denied = export({"people": PEOPLE.format("company_id", 1, 1, 2, 2)}, foreign_keys={"company_id": ""})
    assert facts_of(denied) == set()
    with pytest.raises(KgalignError, match="names 'firms', and the tables of entities are: companies, people"):
        export({}, foreign_keys={"age": "firms"})


def test_a_table_of_two_foreign_keys_holds_edges(export):
    dataset = export({"person_company": "person_id,company_id,since\n1,2,2009\n4,2,2016\n"})
    assert facts_of(dataset) == {(f"people:{s}", "person_company", "companies:2") for s in (1, 4)}
    assert edge_properties_of(dataset) == {
        (f"people:{s}", "companies:2", 0, "since", year) for s, year in ((1, "2009"), (4, "2016"))
    }
    assert len(dataset.entities) == 7


def test_a_table_of_one_foreign_key_describes_those_entities(export):
    dataset = export(
        {"phones": "person_id,phone,type\n1,555,home\n1,556,work\n", "aliases": "company_id,name\n2,OX AB\n"}
    )
    assert values_of(dataset) >= {("people:1", "phone", "555"), ("people:1", "phone", "556")}
    assert (names_of(dataset)["companies:2"], len(dataset.entities)) == ("Oxa", 7)
    assert ("companies:2", OTHER_NAME, "OX AB") in values_of(dataset)
    assert {kind for _, kind in types_of(dataset)} == {"companies", "people"}


def test_named_rows_with_only_a_foreign_key_are_entities_of_their_own(export):
    dataset = export({"contacts": "company_id,name\n1,Ed Roe\n2,Flo Ash\n"})
    assert facts_of(dataset) == {
        ("contacts:Ed Roe", "company_id", "companies:1"),
        ("contacts:Flo Ash", "company_id", "companies:2"),
    }


def test_an_edges_end_that_two_tables_could_hold_needs_the_option(export):
    owns = {"owns": "source,target\n4,1\n1,2\n"}
    with pytest.raises(KgalignError, match=r"line 2: the target '1' is an id in companies and people; .*--foreign-key"):
        export(owns)
    dataset = export(owns, foreign_keys={"owns.target": "companies"})
    assert facts_of(dataset) == {("people:4", "owns", "companies:1"), ("people:1", "owns", "companies:2")}


def test_edges_may_name_their_ends(export):
    assert facts_of(export({"owns": "source,target\nAnn Voll,Oxa\n"})) == {("people:1", "owns", "companies:2")}


def test_the_parts_of_one_table_stay_one(file):
    whole = read_graphs(file("all.csv", "id,name\n1,Ann\n2,Bo\n3,Cy\n")).fingerprint()
    first = file("list-1.csv", "id,name\n1,Ann\n2,Bo\n")
    for rest in ("3,Cy\n", "2,Bo\n3,Cy\n"):
        assert read_graphs([first, file("list-2.csv", f"id,name\n{rest}")]).fingerprint() == whole
    assert len(read_graphs([first, file("list-2.csv", "id,name\n1,Cy\n")]).entities) == 3


def test_ids_that_no_two_tables_share_stay_as_they_are(file):
    dataset = read_graphs(
        [file("lands.csv", "code,name\nBE,Belgium\n"), file("towns.csv", "id,name,in\nt1,Ghent,BE\n")]
    )
    assert (facts_of(dataset), types_of(dataset)) == ({("t1", "in", "BE")}, {("BE", "lands"), ("t1", "towns")})


def test_a_link_by_an_id_without_its_table_gets_the_ids_that_it_could_mean(tmp_path, file):
    folder = write_files(tmp_path / "export", {"companies.csv": COMPANIES, "people.csv": STAFF})
    with pytest.raises(KgalignError, match="no entity with the id '4'; it has 'people:4'"):
        read_graphs(folder, file("b.csv", "id,name\nx,Di\n"), links=file("l.csv", "a,b\n4,x\n"))


def test_small_numbers_alone_make_no_foreign_key(export):
    assert facts_of(export({"people": PEOPLE.format("status_id", 1, 2, 3, 1)})) == set()


def test_a_code_that_no_row_has_is_not_taken_for_an_id(export):
    dataset = export({"people": PEOPLE.format("company_code", "OX", "OX", "LU", 3)})
    assert ("people:4", "company_code", "companies:code=3") in facts_of(dataset)


def test_a_tables_own_id_may_repeat_beside_two_foreign_keys(export):
    dataset = export({"orders": "order_id,company_id,person_id\n1,2,4\n1,3,4\n"})
    assert {subject for subject, _, _ in facts_of(dataset)} == {"orders:1"}


def test_a_join_table_with_an_empty_key_still_holds_edges(export):
    dataset = export({"jobs": "person_id,company_id,pay\n1,2,10\n1,3,20\n2,,30\n"})
    assert facts_of(dataset) == {("people:1", "jobs", f"companies:{n}") for n in (2, 3)}


def test_an_edge_called_label_is_a_fact_where_it_leads_to_an_entity(file):
    nodes, edges = file("n.csv", "id,name\np,Ann\nc,Lumo\n"), file("e.csv", "source,target,type\np,c,label\nc,p,pays\n")
    assert facts_of(read_graphs([nodes, edges])) == {("p", "label", "c"), ("c", "pays", "p")}
