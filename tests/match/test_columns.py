"""What a column holds is found from its values: counters, keys, placeholders, categories and names."""

import pandas as pd
import pytest
from records import RandomRecords, changes_of, dataset_of, learned, learned_fields, links, matches, train_on

from benchmarks.withholding import updated
from kgalign.data.parameters.values import ValueParameters
from kgalign.data.rules.rule import Column, Rule
from kgalign.match.values.counters import serial_fields


def numbered(records, heading):
    return [record | {heading: str(number)} for number, record in enumerate(records, 1)]


def only(records, *headings):
    return [{heading: record[heading] for heading in ("id", *headings) if heading in record} for record in records]


@pytest.mark.parametrize(
    ("starts", "is_series"),
    [(["inv", "crn", "ord"], True), (["customer "], True), (["mill road ", "high street ", "bergweg "], False)],
)
def test_numbers_after_codes_are_a_series_and_those_after_several_streets_are_not(starts, is_series):
    literals = pd.DataFrame({"field": 0, "words": [f"{start}{n}" for start in starts for n in range(1, 40)]})
    assert bool(serial_fields(literals, ValueParameters())) == is_series


def test_a_counter_is_left_out_and_a_consecutive_key_is_used():
    """Ten people have no cell in b but the two numbers, and only the key can tell who they are."""
    made = RandomRecords()
    people = numbered(made.people("p", 120), "member")
    theirs = [*made.copies(people[10:]), *only(people[:10], "member")]
    run = train_on(dataset_of(a=numbered(made.copies(people), "line"), b=numbered(theirs, "line")))
    assert learned(run)["counters"] == [{"graph": graph, "field": "line"} for graph in "ab"]
    assert ("line", "line") not in learned_fields(run)
    assert learned_fields(run)["member", "member"]["if_equal"] > 2
    assert matches(people[10:]) <= links(run) <= matches(people)
    assert len(links(run) & matches(people[:10])) >= 8


def test_a_placeholder_neither_links_strangers_nor_parts_a_match():
    made = RandomRecords()
    same = made.people("same", 100)
    unknown = {"name": "John Doe", "born": "1900-01-01", "passport": "K00000000"}
    ours = [person | unknown for person in made.people("ours", 12)]
    theirs = [made.person(person["id"] + "*") | unknown | {"town": person["town"]} for person in ours]
    gaps = [person | {"born": unknown["born"], "passport": unknown["passport"]} for person in same[:10]]
    run = train_on(dataset_of(a=same + ours, b=[*gaps, *made.copies(same[10:]), *theirs]))
    assert links(run) == matches(same)


def test_categories_that_the_graphs_call_differently_tell_namesakes_apart():
    """Each of the first ten names is that of two people, who differ only in their trade."""
    made = RandomRecords()
    trades = {"baker": "bakery", "nurse": "nursing", "smith": "metalwork", "pilot": "aviation"}
    people = only(made.people("p", 120), "name", "born")
    people += [person | {"id": person["id"] + "*"} for person in people[:10]]
    ours = [person | {"trade": list(trades)[(number + number // 120) % 4]} for number, person in enumerate(people)]
    theirs = [person | {"trade": trades[person["trade"]]} for person in ours]
    assert links(train_on(dataset_of(a=ours, b=theirs))) == matches(people)


def test_a_stated_correspondence_replaces_the_one_that_the_values_suggest():
    made = RandomRecords()
    people = only(made.people("p", 60), "name", "town")
    theirs = [person | {"office": made.rng.choice([person["town"], *made.towns[:1]])} for person in people]
    dataset = dataset_of(a=people, b=theirs)
    rule = Rule(kind="correspond", columns=(Column(graph="a", heading="town"), Column(graph="b", heading="office")))
    assert next(iter(learned_fields(train_on(dataset)))) == ("town", "town")
    assert list(learned_fields(train_on(dataset, rules=(rule,)))) == [("town", "office")]


@pytest.fixture(scope="module")
def unheaded():
    """People of whom b has the names under a heading that says nothing, and a run that saw only 100 of them in b."""
    made = RandomRecords()
    people = made.people("p", 110)
    theirs = [{"id": own["id"], "c1": own["street"], "c2": own["name"], "c3": own["town"]} for own in people]
    return theirs, train_on(dataset_of(a=only(people, "name"), b=theirs[:100]))


def test_a_nameless_table_s_name_column_is_found_and_stays_a_value_in_the_run(unheaded):
    theirs, run = unheaded
    assert learned(run)["name_columns"] == {"b": "c2"}
    assert links(run) == matches(theirs[:100])
    assert (run.attributes["attribute"] == "c2").sum() == 100


def test_new_rows_of_a_nameless_table_are_matched_by_that_column(unheaded):
    theirs, run = unheaded
    assert links(updated(run, changes_of(b=theirs[100:]))) == matches(theirs)
