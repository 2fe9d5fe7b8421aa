"""With no labels, a graph's duplicates become clusters, and its look-alikes do not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import training_graph
from records import SETTINGS, RandomRecords, dataset_of, learned, links, matches, train_on

from kgalign.data.dataset import NO_PAIRS, Dataset, rows_by_id
from kgalign.data.order import in_content_order
from kgalign.data.rules.rule import Column, Rule
from kgalign.data.vocabulary import TYPE
from kgalign.match.adjacency import Adjacency
from kgalign.match.duplicates.finding import find_duplicates
from kgalign.match.duplicates.name_levels import LEVELS, NameLevels
from kgalign.match.entities import Entities
from kgalign.training import methods


def entities_of(graph, **settings):
    graph = in_content_order(graph)
    return Entities(graph, Adjacency.of(graph), SETTINGS.model_copy(update=settings), torch.device("cpu"))


def clusters_of(ids, representatives):
    return {frozenset(own) for _, own in ids.groupby(representatives) if len(own) > 1}


def clusters(dataset, settings=None, **changes):
    """Return the ids of each cluster of two or more. The `changes` are fields of the training graph."""
    entities = entities_of(replace(training_graph(dataset), **changes), **settings or {})
    return clusters_of(entities.graph.entities["id"], find_duplicates(entities).duplicates.representatives)


def entered_again(made, records, mark):
    return [record | {"id": f"{record['id']}/{mark}"} for record in made.copies(records)]


def true_clusters(records):
    ids = pd.Series([record["id"] for record in records])
    return clusters_of(ids, ids.str.split("/").str[0])


@pytest.fixture(scope="module")
def register():
    """People of whom some were entered two, three or nine times, with twins and namesakes among them."""
    made = RandomRecords()
    people = made.people("p", 120)
    twins = [
        made.person(f"twin{number}")
        | {heading: person[heading] for heading in ("born", "street", "town")}
        | {"name": f"{made.words(1)[0]} {person['name'].split()[1]}"}
        for number, person in enumerate(people[:8])
    ]
    namesakes = [
        made.person(f"namesake{number}") | {"name": person["name"]} for number, person in enumerate(people[8:16])
    ]
    records = [*people, *twins, *namesakes, *entered_again(made, people[:50] + twins[:4], 1)]
    records += entered_again(made, people[:20], 2)
    for mark in range(3, 9):
        records += entered_again(made, people[16:30], mark)
    return records


def test_one_table_is_clustered_with_a_link_less_than_each_cluster_has_members(register):
    run = train_on(dataset_of(a=register))
    expected = true_clusters(register)
    assert clusters_of(run.entities["id"], run.tensors["entity_representatives"]) == expected
    link_count = sum(len(cluster) - 1 for cluster in expected)
    assert (run.tensors["entity_duplicate_confidences"] >= 0.5).sum() == learned(run)["links"] == link_count
    (found,) = learned(run)["duplicates"]
    assert (found["graph"], found["clusters"], found["largest"]) == ("a", len(expected), 9)
    set_aside = run.evidence["lookalikes"].query("`set aside`")
    ends = run.entities["id"].to_numpy()[set_aside[["x", "y"]]]
    assert {key.split("/")[0] for key in ends.ravel()} >= {f"twin{number}" for number in range(4, 8)}


def test_a_record_that_fits_two_twins_joins_neither_for_sure_and_does_not_chain_them(register):
    first = register[0]
    vague = {"id": "vague", "name": first["name"].split()[1], "street": first["street"], "born": first["born"]}
    found = clusters(dataset_of(a=[*register, vague]))
    assert {cluster - {"vague"} for cluster in found} == true_clusters(register)


def test_a_record_that_was_entered_very_often_is_one_cluster_and_no_placeholder():
    made = RandomRecords()
    people = made.people("p", 80)
    records = people + [people[0] | {"id": f"p0/{number}", "uuid": f"u{made.rng.random()}"} for number in range(1100)]
    assert clusters(dataset_of(a=records)) == true_clusters(records)


def test_rows_with_nothing_to_compare_have_no_duplicates():
    assert clusters(dataset_of(a=[{"id": "1", "colour": "red"}, {"id": "2", "size": "big"}])) == set()


def test_a_rule_holds_between_a_duplicate_and_its_clusters_known_partner(register):
    records = [record | {"vat": "DE1"} if record["id"] == "p40/1" else record for record in register]
    dataset = dataset_of(a=records, b=[{"id": "theirs", "name": "Any", "vat": "FR9"}])
    entities = training_graph(dataset).entities
    known = entities["canon"].mask(entities["id"] == "theirs", entities["canon"][entities["id"] == "p40"].item())
    rule = Rule(kind="never-differ", columns=tuple(Column(graph=graph, heading="vat") for graph in "ab"))
    found = clusters(dataset, entities=entities.assign(canon=known), rules=(rule,))
    assert found == true_clusters(register) - {frozenset({"p40", "p40/1"})}


def test_a_clean_table_of_variants_has_no_duplicates():
    made = RandomRecords()
    products = [
        {"id": f"{number}-{size}-{colour}", "name": f"{brand} Phone {size} GB", "colour": colour, "maker": brand}
        for number, brand in enumerate(made.words(25))
        for size in (64, 128, 256)
        for colour in ("black", "white")
    ]
    assert clusters(dataset_of(a=products)) == set()


def test_one_customers_orders_are_no_duplicates_but_an_order_that_was_entered_twice_is():
    made = RandomRecords()
    orders = [
        person | {"id": f"{person['id']}-{month}", "ordered": f"2024-0{month}-{10 + number % 15}"}
        for number, person in enumerate(made.people("p", 40))
        for month in range(1, 5)
    ]
    orders.append(orders[0] | {"id": orders[0]["id"] + "/1"})
    assert clusters(dataset_of(a=orders)) == true_clusters(orders)


def test_a_date_of_entry_and_a_random_row_id_do_not_keep_duplicates_apart(register):
    made = RandomRecords(1)
    dated = [
        record | {"signup_date": made.day(2010, 2020).isoformat(), "uuid": f"{made.rng.getrandbits(64):x}"}
        for record in register
    ]
    assert clusters(dataset_of(a=dated)) == true_clusters(register)


def test_rejections_and_rules_keep_duplicates_apart_and_known_links_join_any(register):
    dataset = dataset_of(a=[record | {"branch": record["id"] if "p41" in record["id"] else "x"} for record in register])
    graph = training_graph(dataset)
    rows = rows_by_id(graph.entities, pd.DataFrame({"graph": "a", "id": ["p40", "p40/1", "p100", "p101"]}))
    known = graph.entities["canon"].to_numpy().copy()
    known[rows[3]] = known[rows[2]]
    rule = Rule(kind="never-differ", columns=(Column(graph="a", heading="branch"),))
    found = clusters(dataset, entities=graph.entities.assign(canon=known), rejected=rows[None, :2], rules=(rule,))
    apart = {frozenset({key, f"{key}/1"}) for key in ("p40", "p41")}
    assert found == true_clusters(register) - apart | {frozenset({"p100", "p101"})}


def test_each_cluster_is_linked_to_its_partner_in_another_graph_by_one_member(register):
    made = RandomRecords(1)
    theirs = made.copies(register[:60])
    # These fit a person and their namesake equally, which must not make those two one.
    theirs = [{"id": own["id"], "name": own["name"]} if own["id"] in ("p8", "p9") else own for own in theirs]
    run = train_on(dataset_of(a=register, b=theirs))
    assert clusters_of(run.entities["id"], run.tensors["entity_representatives"]) == true_clusters(register)
    found = sorted((ours.split("/")[0], other) for ours, other in links(run) if other not in ("p8", "p9"))
    assert found == sorted(matches(theirs) - {("p8", "p8"), ("p9", "p9")})


def test_beside_another_graph_a_few_duplicates_need_a_confirmation_or_the_users_word():
    made = RandomRecords()
    people = made.people("p", 100)
    bare = {heading: people[1][heading] for heading in ("name", "street", "town")}
    dataset = dataset_of(a=[*people, people[0] | {"id": "p0/1"}, bare | {"id": "p1/1"}], b=made.people("b", 20))
    confirmed, unconfirmed = frozenset({"p0", "p0/1"}), frozenset({"p1", "p1/1"})
    assert clusters(dataset) == {confirmed}
    assert clusters(dataset, {"duplicates": ("a",)}) == {confirmed, unconfirmed}
    assert clusters(dataset, {"unique": ("a",)}) == set()


def test_a_graph_that_repeats_its_addresses_may_still_hold_each_firm_once():
    made = RandomRecords()
    firms = [{"id": f"f{number}", "name": " ".join(made.words(2)), TYPE: "Firm"} for number in range(40)]
    firms = [firm | {"town": made.rng.choice(made.towns)} for firm in firms]
    places = [{key: own[key] for key in ("id", "street", "town")} | {TYPE: "Place"} for own in made.people("place", 40)]
    places += [place | {"id": place["id"] + "/1"} for place in places]
    dataset = dataset_of(a=[*firms, firms[0] | {"id": "f0/1"}, *places], b=made.people("b", 20))
    assert clusters(dataset) == true_clusters(places)
    assert clusters(dataset, {"duplicates": ("a",)}) == true_clusters(places) | {frozenset({"f0", "f0/1"})}


def test_two_records_with_nothing_in_common_are_one_if_they_match_one_record_of_another_graph():
    made = RandomRecords()
    people = made.people("p", 80)
    halves = [
        {"id": f"{person['id']}/{number}"} | {heading: person[heading] for heading in headings}
        for person in people[:6]
        for number, headings in enumerate([("name", "born"), ("passport", "street", "town")])
    ]
    graph = training_graph(dataset_of(a=[*halves, *people[6:]], b=made.copies(people)))
    run = methods.train(graph, None, SETTINGS.model_copy(update={"duplicates": ("a",)}))
    assert clusters_of(run.entities["id"], run.tensors["entity_representatives"]) == true_clusters(halves)
    assert sorted((ours.split("/")[0], other) for ours, other in links(run)) == sorted(matches(people))


def graph_of(names, facts):
    entities = pd.DataFrame({"graph": "a", "id": names, "name": names}, dtype="str")
    relations = pd.DataFrame({"graph": "a", "id": sorted({relation for _, relation, _ in facts})}, dtype="str")
    row, relation_row = pd.Index(names).get_loc, pd.Index(relations["id"]).get_loc
    triples = np.array([[row(s), relation_row(r), row(o)] for s, r, o in facts], np.int64).reshape(-1, 3)
    attributes = dataset_of(a=[{"id": "x"}]).attributes
    return Dataset(entities, relations.assign(name=relations["id"]), triples, attributes, NO_PAIRS, NO_PAIRS)


def test_mentions_are_one_by_their_names_and_facts_but_not_by_either_alone():
    made = RandomRecords()
    towns, bosses, firms = made.words(40), made.words(40), [f"{word} Trading" for word in made.words(40)]
    again = [f"{firm} Ltd" for firm in firms[:20]]
    facts = [(firm, "based in", town) for own in (firms, again) for firm, town in zip(own, towns, strict=False)]
    facts += [(boss, "leads", firm) for boss, firm in zip(bosses, firms, strict=True)]
    ibm = ["IBM", "I.B.M.", "International Business Machines"]
    facts += [(name, "based in", "Armonk") for name in ibm] + [("Krishna", "leads", name) for name in ibm]
    facts += [("Apple", "based in", "Cupertino"), ("Apple Records", "signed", "Badfinger")]
    facts += [(town, "borders", other) for town in ("Minneapolis", "Bloomington") for other in ("Edina", "Richfield")]
    names = sorted({name for subject, _, target in facts for name in (subject, target)})
    assert clusters(graph_of(names, facts)) == {frozenset(ibm), *map(frozenset, zip(firms, again, strict=False))}


def test_names_differ_at_the_level_that_a_person_would_name():
    cases = [
        ("The Beatles", "beatles", "equal"),
        ("Red Hat, Inc.", "Red Hat", "legal form"),
        ("Mr J. Okafor", "Mrs J. Okafor", "replaced word"),
        ("Siemens AG", "Siemens Ltd", "replaced word"),
        ("Acme Ltd", "Acme Limited", "legal form"),
        ("iPhone SE", "iPhone", "first words"),
        ("Flat 1 12", "Flat 11 2", "replaced word"),
        ("Price, Vincent", "Vincent Price", "reordered"),
        ("Magdeburg", "Magdbeurg", "misspelled"),
        ("Iran", "Iraq", "respelled"),
        ("Neoliberal", "Neoliberalist", "respelled"),
        ("D. Warren", "Diane Warren", "initials"),
        ("Jerome H. Powell", "Jerome Powell", "initials"),
        ("Mr. Bezos", "Jeff Bezos", "last words"),
        ("Plan B", "Plan", "added number"),
        ("N.Y.M.", "New York Mets", "acronym"),
        ("Zodiac (2007 film)", "Zodiac", "qualified"),
        ("Jon Voight", "Voight", "last words"),
        ("Ford", "Ford Motor Company", "first words"),
        ("Erie County, Ohio", "Ohio", "added word"),
        ("Rocky II", "Rocky", "added number"),
        ("Anna Weber", "Vera Weber", "replaced word"),
        ("Lisbon", "Ottawa", "unrelated"),
    ]
    graph = training_graph(graph_of([name for *names, _ in cases for name in names], []))
    entities = Entities(graph, Adjacency.of(graph), SETTINGS, torch.device("cpu"))
    rows = 2 * np.arange(len(cases))
    assert [LEVELS[level] for level in NameLevels(entities).compare(rows, rows + 1).level] == [own[2] for own in cases]
