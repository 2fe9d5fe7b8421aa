from dataclasses import replace
from datetime import UTC, date, datetime

import pandas as pd
import pytest
from merging import id_of, merged, node_of, sources_of
from registers import read_graphs

from kgalign import KgalignError
from kgalign.data.merged import no_history
from kgalign.data.rules.rule import Column, Rule
from kgalign.data.vocabulary import TYPE
from kgalign.io.merged.neo4j_admin import save_for_import
from kgalign.io.merged.tables import save_tables
from kgalign.results.merge.ids import check_same_data

FIRMS = {
    "b/firms.csv": """id,name,type,city,staff,founded,sales,updated,phone
1,IBM,Company,Armonk,TBD,16/06/1911,"1.234,5",2020-01-01T10:00:00Z,unknown
2,I.B.M.,Company,New York,300,16/06/1911,"2,5",2024-03-01T10:00:00,N/A
3,International Business Machines,Company,New York,300,,,2021-01-01T10:00:00Z,
4,Lumo,Company,N/A,99999,30/01/2001,,,
""",
    "a/firms.csv": """id,name,type,City,Staff,founded,updated
x,IBM Corp,companies,Endicott,280,1911-06-16,2022-01-01
y,Unknown,companies,Oslo,,,
z,Kiel AG,companies,Kiel,7,,
""",
}
LINKS = [("b:1", "b:2"), ("b:2", "b:3"), ("b:3", "a:x"), ("b:4", "a:y")]


@pytest.fixture(scope="module")
def firms(tmp_path_factory):
    return sources_of(tmp_path_factory.mktemp("firms"), FIRMS)


def test_a_cluster_of_any_size_is_one_node_with_typed_values_and_their_sources(firms):
    result = merged(firms, LINKS)
    assert result.graph.nodes["labels"].tolist() == [["Company"]] * 3
    ibm = node_of(result, "a:x")
    assert {key: value for key, value in ibm.items() if not key.startswith("kga_")} == {
        "name": "I.B.M.",
        "aliases": ["IBM", "International Business Machines", "IBM Corp"],
        "type": "Company",
        "city": "New York",
        "staff": 300,
        "founded": date(1911, 6, 16),
        "sales": 2.5,
        "updated": datetime(2024, 3, 1, 10, tzinfo=UTC),
    }
    assert ibm["kga_sources"] == ["b:1", "b:2", "b:3", "a:x"]
    provenance = zip(ibm["kga_keys"], ibm["kga_values"], ibm["kga_rows"], ibm["kga_chosen"], strict=True)
    assert {row[1:] for row in provenance if row[0] == "staff"} == {
        ("300", "b:2", True),
        ("300", "b:3", True),
        ("280", "a:x", False),
        ("TBD", "b:1", False),
    }
    lumo = node_of(result, "b:4")
    assert (lumo["city"], lumo["staff"], "aliases" in lumo) == ("Oslo", 99999, False)


def test_conflicts_are_found_inside_a_graph_too_and_placeholders_are_none(firms):
    conflicts = merged(firms, LINKS).conflicts.query("other_property in ['city', 'staff', 'founded', 'phone']")
    assert conflicts[["member", "value", "other_member", "other_value"]].to_numpy().tolist() == [
        ["2", "New York", "1", "Armonk"],
        ["x", "Endicott", "2", "New York"],
        ["x", "280", "2", "300"],
    ]


@pytest.mark.parametrize(
    ("choose", "city"),
    [
        ({"city": "graph:a"}, "Endicott"),
        ({"*": "graph:a", "CITY": "commonest"}, "New York"),
        ({"city": "newest"}, "New York"),
        ({"city": "newest:founded"}, "New York"),
        ({"*": "all"}, ["New York", "Armonk", "Endicott"]),
    ],
)
def test_a_rule_chooses_the_value(firms, choose, city):
    assert node_of(merged(firms, LINKS, choose=choose), "b:1")["city"] == city


@pytest.mark.parametrize("rule", ["graph:a", "commonest"])
def test_an_address_comes_from_one_row_in_any_order_of_rows(tmp_path, rule):
    rows = ["1,Ann,9 Elm Road,Denver,CO\n", "2,Ann,4 Bay Street,Miami,FL\n", "3,Ann,4 Bay St,Miami,FL\n"]
    for step in (1, -1):
        sources = sources_of(tmp_path / str(step), {"a/p.csv": "id,name,street,city,state\n" + "".join(rows[::step])})
        ann = node_of(merged(sources, [("a:1", "a:2"), ("a:2", "a:3")], choose={"*": rule}), "a:1")
        assert (ann["street"], ann["city"], ann["state"]) == ("4 Bay Street", "Miami", "FL")


@pytest.mark.parametrize("new", ["Firm", "Merged_Firm"])
def test_a_label_may_be_renamed_with_its_prefix(firms, new):
    result = merged(firms, LINKS, rename={"Merged_Company": new}, prefixes=["Merged_"])
    assert result.graph.nodes["labels"].tolist() == [["Firm"]] * 3


def test_the_newest_row_beats_the_first_graph(firms):
    assert node_of(merged(firms, [("b:1", "a:x")], choose={"*": "newest"}), "b:1")["name"] == "IBM Corp"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"choose": {"town": "all"}}, "no property 'town'; the properties are .*city"),
        ({"choose": {"city": "best"}}, "'best' is no rule"),
        ({"choose": {"city": "graph:c"}}, "no graph 'c'"),
        ({"choose": {"city": "newest:city"}}, "holds no dates"),
        ({"choose": {"name": "all"}}, "aliases"),
        ({"rename": {"Firm": "Company"}}, "no label or edge type 'Firm'"),
        ({"rename": {"Company": ""}}, "cannot be a label"),
    ],
)
def test_a_wrong_option_is_refused(firms, options, message):
    with pytest.raises(KgalignError, match=message):
        merged(firms, LINKS, **options)


def test_the_links_of_a_papers_method_never_join_two_entities_of_one_graph(tmp_path):
    result = merged(sources_of(tmp_path, FIRMS, method="union"), [("b:1", "a:x"), ("b:2", "a:x")])
    assert node_of(result, "a:x")["kga_sources"] == ["b:1", "a:x"]


def test_attributes_correspond_by_a_rule_by_the_run_or_by_agreeing_beyond_chance(tmp_path):
    rows = range(12)
    files = {
        "a/t.csv": "id,name,vat,sex,active,street,note\n"
        + "".join(f"{n},P{n},V{n}x,{'FM'[n % 2]},{n != 1},S{n},A{n}\n" for n in rows),
        "b/t.csv": "id,name,tax,gender,mailed,address,remark\n"
        + "".join(f"{n},P{n},v{n}X,{('female', 'male')[n % 2]},{n != 2},S{n} Oslo,B{n}\n" for n in rows),
    }
    learned = {"graph": "a", "other_graph": "b", "if_equal": 0.7, "if_different": -4}
    fields = [
        learned | {"field": "sex", "other_field": "gender", "equal_in_links": 0.98},
        learned | {"field": "street", "other_field": "address", "equal_in_links": 0.01},
    ]
    rule = Rule(kind="correspond", columns=(Column(graph="a", heading="note"), Column(graph="b", heading="remark")))
    result = merged(sources_of(tmp_path, files, learned=fields, rules=(rule,)), [(f"a:{n}", f"b:{n}") for n in rows])
    keys = result.properties.query("graph == 'b'").set_index("attribute")["property"].to_dict()
    assert keys == {"name": "name", "tax": "vat", "gender": "sex", "remark": "note"} | {
        "mailed": "mailed",
        "address": "address",
    }
    assert set(result.conflicts["property"]) == {"note"}


def test_edges_keep_their_properties_and_parallel_ones_stay_apart(tmp_path):
    people = "id,name\nann,Ann\nan,Ann B.\nbo,Bo\nlumo,Lumo\n"
    files = {
        "a/nodes.csv": people,
        "a/edges.csv": "source,target,type,since,sum\nann,lumo,WORKS_AT,2009,\nann,bo,PAID,,5\nan,bo,PAID,,7\n"
        "an,bo,employer,,\n",
        "b/nodes.csv": people,
        "b/edges.csv": "source,target,type,Since,role\nann,lumo,staff of,2010,boss\n",
    }
    links = [("a:ann", "a:an"), *((f"a:{id}", f"b:{id}") for id in ("ann", "bo", "lumo"))]
    facts = [("a:bo", "a:WORKS_AT", "a:lumo"), ("a:an", "a:WORKS_AT", "a:lumo"), ("a:an", "a:PAID", "a:ann")]
    relation_links = [("a:WORKS_AT", "b:staff of"), ("a:employer", "a:WORKS_AT")]
    result = merged(sources_of(tmp_path, files), links, relation_links, facts, rename={"staff of": "EMPLOYED_BY"})
    edges = result.edges
    assert sorted(edges.query("kga_type == 'PAID'")["sum"]) == [5, 7]
    (stated,) = edges.query("since == 2009").to_dict("records")
    assert (stated["kga_type"], stated["role"], stated["kga_predicted"]) == ("EMPLOYED_BY", "boss", False)
    assert stated["kga_sources"] == ["a:ann\tWORKS_AT\tlumo", "b:ann\tstaff of\tlumo"]
    predicted = edges[edges["kga_predicted"]]
    assert predicted[["kga_start", "kga_confidence"]].to_numpy().tolist() == [[id_of(result, "a:bo"), 0.9]]
    assert result.conflicts[["kind", "value", "other_value"]].to_numpy().tolist() == [["fact", "Bo", "Lumo"]]


def test_ids_outlast_joins_splits_and_other_data(firms, tmp_path):
    def changes(result):
        return set(result.former_ids.itertuples(index=False, name=None))

    apart = merged(firms, [("b:2", "a:x")])
    one, two, kiel = (id_of(apart, source) for source in ("b:1", "b:2", "a:z"))
    joined = merged(firms, [("b:2", "a:x"), ("b:1", "b:2")], history=apart.graph.history)
    assert (id_of(joined, "a:x"), changes(joined)) == (one, {(two, one, "joined")})
    assert node_of(joined, "b:1")["kga_former_ids"] == [two]
    split = merged(firms, [("b:2", "a:x")], history=joined.graph.history)
    assert split.crosswalk.equals(apart.crosswalk)
    assert changes(split) == {(one, one, "split"), (one, two, "split")}

    # The row that the id was made from goes, a row with a lower id joins, and the graphs change places.
    files = {"a/firms.csv": "id,name\nw,IBM\nx,IBM Corp\n", "b/firms.csv": "id,name\n1,IBM\n"}
    later = merged(sources_of(tmp_path, files), [("a:w", "a:x")], history=apart.graph.history)
    assert (id_of(later, "a:w"), id_of(later, "b:1")) == (two, one)
    assert (kiel, "", "gone") in changes(later)
    assert later.crosswalk.equals(
        merged(sources_of(tmp_path, files), [("a:w", "a:x")], history=later.graph.history).crosswalk
    )


def test_the_files_have_a_wide_table_for_each_label_and_the_importers_format_reads_back(firms, tmp_path):
    awkward = pd.DataFrame({"entity": 0, "attribute": [TYPE, "=a (b)", "id"], "value": ["../x;y", 'say "a"\nb', "7"]})
    result = merged(replace(firms, attributes=pd.concat([firms.attributes, awkward], ignore_index=True)), LINKS)
    for kind in ("tsv", "parquet"):
        save_tables(result.files(), result.nodes, tmp_path / kind, kind)
        assert len(read_graphs(tmp_path / kind).entities) == 3
    ibm = pd.read_parquet(tmp_path / "parquet" / "nodes-Company.parquet").set_index("name").loc["I.B.M."]
    assert (ibm["staff"], ibm["founded"], len(ibm["aliases"]), ibm["id_2"]) == (300, date(1911, 6, 16), 3, "7")
    (row,) = pd.read_csv(tmp_path / "tsv" / "nodes-___x_y.tsv", sep="\t").to_dict("records")
    assert (row["'=a (b)"], row["kga_sources"]) == ('say "a"\nb', '["b:1", "b:2", "b:3", "a:x"]')

    save_for_import(result.graph, tmp_path / "admin")
    again = read_graphs(tmp_path / "admin")
    assert again.entities[["id", "name"]].equals(result.entities[["id", "name"]])
    values = again.attributes[again.attributes["entity"] == again.entities["name"].tolist().index("I.B.M.")]
    assert {"../x;y", "Company", "IBM", "1911-06-16", 'say "a"\nb'} < set(values["value"])
    assert not values["attribute"].str.startswith("kga_").any()
    assert again.details.value_types.set_index("attribute")["type"].to_dict() == {
        "founded": "date",
        "sales": "float",
        "staff": "integer",
        "updated": "datetime",
    }


def test_the_merged_graph_of_another_dataset_is_not_replaced(firms, tmp_path):
    history = merged(firms).graph.history
    others = sources_of(tmp_path, {"c/firms.csv": "id,name\n1,IBM\n"}).run.entities
    check_same_data(history, no_history(), firms.run.entities, "crm")
    check_same_data(history, history, others, "crm")
    with pytest.raises(KgalignError, match="another dataset"):
        check_same_data(history, no_history(), others, "crm")
