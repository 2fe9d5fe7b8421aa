"""What is missing about an entity, and why: from the command, in memory, and after an update."""

import json

import pandas as pd
import pytest
from terminal import kgalign as command
from terminal import succeeds

import kgalign

SETTINGS = kgalign.Settings(text_model="ngrams", dimensions=16, max_epochs=8)
FACT = ["subject", "relation", "object"]
PEOPLE = 300


@pytest.fixture(scope="module")
def firm():
    """Each person works in their team's department and lives in their postcode's city. Every seventh lacks both."""
    facts = [(f"t{n}", "part of", f"d{n % 6}") for n in range(30)]
    facts += [(f"p{n}", "member of", f"t{n % 30}") for n in range(PEOPLE)]
    facts += [(f"p{n}", "works in", f"d{n % 6}") for n in range(PEOPLE) if n % 7]
    facts += [(f"p{n}", "lives in", f"c{n // 8 % 19}") for n in range(PEOPLE) if n % 7]
    nodes = [(f"p{n}", "Ada <b>Lovelace" if n == 7 else "", f"AB{n // 8} 1XY") for n in range(PEOPLE)]
    sources = [pd.DataFrame(nodes, columns=["id", "name", "postcode"]), pd.DataFrame(facts, columns=FACT)]
    return kgalign.resolve({"firm": sources}, settings=SETTINGS.model_copy(update={"unique": ("firm",)}))


@pytest.fixture
def stored(firm, name, named):
    firm.to_neo4j(name)
    return name


def test_each_missing_fact_comes_with_its_rule_how_often_that_holds_and_its_path(firm):
    facts = firm.missing("ada <b>lovelace", min_confidence=0.5).set_index("relation")
    assert facts["object"].to_dict() == {"works in": "d1", "lives in": "c0"}
    rule, grounds = facts.loc["works in", "reason"].split(" Here: ")
    assert rule.startswith("The path “member of” → “part of” ends where “works in” does in ")
    support, _, cases = rule.split()[-5:-2]
    assert support == cases
    assert "Ada <b>Lovelace" in grounds and "t7" in grounds
    assert "AB0 1XY" in facts.loc["lives in", "reason"]


def test_nothing_is_missing_about_an_entity_that_has_it_all(firm):
    assert firm.missing("p8", min_confidence=0.3).empty


def test_an_entity_may_be_the_object_of_what_is_missing_with_the_same_confidence(firm):
    towards = firm.missing("d1", min_confidence=0.5)
    assert set(towards["subject"]) == {f"p{n}" for n in range(7, PEOPLE, 42)}
    about = firm.missing("p7").set_index("object")["confidence"]
    assert towards.set_index("subject")["confidence"]["p7"] == about["d1"]


@pytest.mark.parametrize(
    ("entity", "options", "message"),
    [("nobody", {}, "nobody"), ("p7", {"top": 0}, "top must be"), ("p7", {"min_confidence": 2.0}, "between 0 and 1")],
)
def test_a_bad_question_is_refused(firm, entity, options, message):
    with pytest.raises(kgalign.KgalignError, match=message):
        firm.missing(entity, **options)


def test_the_command_the_written_edge_and_explain_give_one_reason(firm, stored, cypher):
    expected = firm.missing("p7")
    assert json.loads(succeeds(f"missing {stored} 'Ada <b>Lovelace' --json").stdout) == expected.to_dict("records")
    reason = expected.set_index("relation")["reason"]["works in"]
    assert reason in succeeds(f"missing {stored} p7").stdout
    assert "Nothing was found" in succeeds(f"missing {stored} p8 --min-confidence 0.9").stdout
    assert command(f"missing {stored} nobody").exit_code == 1

    written = cypher(
        "MATCH (s {dataset: $name})-[f:PREDICTED_FACT]->(o) RETURN s.id, f.name, o.id, f.evidence", name=stored
    )
    assert ("p7", "works in", "d1", reason) in written
    for relation in ("works in", "lives in"):
        *fact, evidence = next(row for row in written if row[1] == relation)
        assert kgalign.explain(stored, *fact)[0].reasons[0] == evidence


def test_an_entity_that_an_update_adds_gets_predictions_from_its_facts_and_values(stored):
    person = pd.DataFrame({"id": ["new"], "name": ["Grace Hopper"], "postcode": ["AB2 1XY"]})
    kgalign.update(stored, {"firm": [person, pd.DataFrame([("new", "member of", "t4")], columns=FACT)]})
    facts = kgalign.missing(stored, "Grace Hopper", min_confidence=0.5)
    assert facts.set_index("relation")["object"].to_dict() == {"works in": "d4", "lives in": "c2"}


def test_the_best_fact_does_not_depend_on_how_many_are_asked_for(firm):
    for entity in ("d1", "c0", "t3"):
        assert firm.missing(entity, top=1, min_confidence=0).equals(firm.missing(entity, min_confidence=0).head(1))


def test_a_rule_is_counted_on_all_stated_facts(firm):
    stated = sum(n % 7 > 0 for n in range(PEOPLE))
    assert f"in {stated} of {stated} cases" in firm.missing("p7").set_index("relation")["reason"]["works in"]


def test_a_table_with_no_facts_says_so():
    table = kgalign.resolve({"people": pd.DataFrame({"id": ["a", "b"], "name": ["Ada", "Bo"]})}, settings=SETTINGS)
    with pytest.raises(kgalign.KgalignError, match="has none to learn from"):
        table.missing("Ada")


def test_a_graph_of_nothing_but_loops_trains():
    loops = pd.DataFrame([(f"e{n}", "is", f"e{n}") for n in range(12)], columns=FACT)
    result = kgalign.resolve({"loops": loops}, settings=SETTINGS)
    assert result.missing("e0", min_confidence=0.5).empty
    assert result.learned == {}
