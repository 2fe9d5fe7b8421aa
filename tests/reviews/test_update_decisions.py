"""What an update does to decisions: a rejection holds under its ids, and an acceptance only for its entities."""

import uuid

import pandas as pd
import pytest
from helpers import tsv, write_files

import kgalign
from kgalign.data.changes import IDS, NAMED, VALUES, Changes
from kgalign.graphdb import catalogue, decisions, following
from kgalign.graphdb.database import connect
from kgalign.graphdb.reading import table_of
from kgalign.reviews.corrections import Edit, Version
from kgalign.reviews.traits import VALUE_BITS

DICK = {"born": "1960-05-01", "town": "Sal", "phone": "55"}
OTHER = {"born": "1999-12-24", "town": "Ull", "phone": "77"}
PEOPLE = {
    "1": ("Dick", DICK),
    "2": ("Jon Smiht", {}),
    "3": ("Ada Kest", {"town": "Sal"}),
    "4": ("Bill", {}),
    "5": ("Nora", {}),
}


def changes(entities=None, deleted=()):
    rows = [(key, *entity) for key, entity in (entities or {}).items()]
    values = [(row, *pair) for row, (_, _, own) in enumerate(rows) for pair in own.items()]
    return Changes(
        table_of([("a", key, name) for key, name, _ in rows], NAMED),
        table_of(values, VALUES),
        table_of([("a", key) for key in deleted], IDS),
    )


@pytest.fixture(scope="module")
def people(server, tmp_path_factory):
    """A connection to a dataset, and its header. Each of a:1 to a:4 is accepted with one of b and rejected with b:x."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    values = [(key, *pair) for key, (_, own) in PEOPLE.items() for pair in own.items()]
    files = {
        "a/entities.tsv": tsv("id name", [(key, name) for key, (name, _) in PEOPLE.items()]),
        "a/attributes.tsv": tsv("id attribute value", values),
        "a/facts.tsv": tsv("subject relation object", [("4", "knows", "5"), ("3", "knows", "4")]),
        "b/facts.tsv": tsv("subject relation object", [(key, "knows", "x") for key in "1234"]),
    }
    kgalign.ingest(write_files(tmp_path_factory.mktemp("people"), files), name=name, server=server)
    with kgalign.review(name, server=server) as review:
        for key in "1234":
            review.decide(f"a:{key}", f"b:{key}", "accept")
            review.decide(f"a:{key}", "b:x", "reject")
    with connect(server) as database:
        yield database, catalogue.require(database, name)
    kgalign.drop(name, server=server)


def after(people, update, key):
    """Return the acceptance and the rejection about one entity of a, as they are after the update."""
    database, header = people
    moved = following.moved(decisions.read(database, header.name), following.trace_changes(database, header, update))
    return moved[moved["id"] == key].set_index("decision")


@pytest.mark.parametrize(
    ("key", "name", "values", "stays"),
    [
        pytest.param("1", "Richard", DICK, True, id="a corrected name"),
        pytest.param("1", "Dick", DICK | {"town": "Ull", "phone": "77"}, True, id="a new address and phone"),
        pytest.param("2", "Jon Smith", {}, True, id="a typo in a name alone"),
        pytest.param("3", "Ada Kest", {"town": "Ull"}, True, id="its only value changes"),
        pytest.param("3", "Adelaide Kest", {"town": "Sal"}, True, id="a surname and a common value are kept"),
        pytest.param("4", "William", {}, True, id="its facts are kept"),
        pytest.param("1", "Rosa", OTHER, False, id="another person"),
        pytest.param("1", "Dick", OTHER, False, id="a namesake"),
        pytest.param("1", "Rosa", OTHER | {"town": "Sal"}, False, id="another person of its town"),
        pytest.param("2", "Rosa Pell", {}, False, id="another name alone"),
        pytest.param("3", "Rosa Pell", {"town": "Sal"}, False, id="only a common value is kept"),
    ],
)
def test_a_rejection_holds_through_any_change_and_an_acceptance_through_a_correction(people, key, name, values, stays):
    decided = after(people, changes({key: (name, values)}), key)
    assert decided.loc["reject", ["name", "lost"]].tolist() == [name, ""]
    assert decided.loc["accept", "name"] == (name if stays else PEOPLE[key][0])
    assert (decided.loc["accept", "lost"] == "") == stays


def test_a_type_or_a_near_name_does_not_revive_an_acceptance_for_a_reused_id(name, server):
    def person(name, born):
        return {"a": [{"id": "1", "name": name, "born": born, "type": "Person", "country": "ES"}]}

    others = [{"id": key, "name": "Ada", "born": "1920", "type": "Person", "country": "NO"} for key in "23"]
    first = person("Maria Lopez", "1950")
    kgalign.ingest(name=name, graphs={"a": first["a"] + others, "b": others}, server=server)
    with kgalign.review(name, server=server) as review:
        review.decide("a:1", "b:2", "accept")
    kgalign.update(name, delete={"a": ["1"]}, server=server)
    assert len(kgalign.update(name, person("Mario Lopez", "1991"), server=server).suspended) == 1
    assert len(kgalign.update(name, first, server=server).suspended) == 0


def test_an_acceptance_does_not_stay_with_a_number_that_its_row_has_left(people):
    father = ("Dick", DICK | {"born": "1931-02-03"})
    assert after(people, changes({"1": father, "6": PEOPLE["1"]}), "1").loc["accept", "lost"] != ""


def test_a_deleted_entitys_acceptance_waits_for_it_while_its_id_is_reused(name, server):
    def update(*people, delete=None):
        rows = pd.DataFrame([{"id": "1", "name": own_name} | values for own_name, values in people])
        kgalign.update(name, {"a": rows} if people else None, delete=delete, server=server)
        with kgalign.review(name, server=server) as review:
            return review.decisions()["suspended"].tolist()

    a = pd.DataFrame([{"id": "1", "name": "Dick"} | DICK, {"id": "2", "name": "Ada"}])
    b = pd.DataFrame({"id": ["x", "y"], "name": ["Richard", "Dick"]})
    kgalign.ingest(name=name, graphs={"a": a, "b": b}, server=server)
    with kgalign.review(name, server=server) as review:
        review.decide("a:1", "b:x", "accept")
        review.decide("a:1", "b:y", "reject")
    assert update(("Richard", DICK)) == ["", ""]
    assert update(delete={"a": pd.DataFrame({"id": ["1"]})}) == ["there is no a:1"] * 2
    assert update(("Richard", OTHER)) == ["a:1 now has other values or facts, and may be another entity", ""]
    assert update(("Richard", DICK)) == ["", ""]


def test_an_entity_without_values_is_known_again_by_its_facts(name, server):
    def update(**sources):
        kgalign.update(name, server=server, **sources)
        with kgalign.review(name, server=server) as review:
            return review.decisions()["suspended"].iat[0] == ""

    def facts(*objects):
        return pd.DataFrame({"subject": "Bill", "relation": "knows", "object": objects})

    kgalign.ingest(name=name, graphs={"a": facts("Ada", "Nora"), "b": facts("Ada")}, server=server)
    with kgalign.review(name, server=server) as review:
        review.decide("a:Bill", "b:Bill", "accept")
    for objects, is_back in ((["Rosa"], False), (["Ada", "Nora"], True)):
        assert not update(delete={"a": pd.DataFrame({"id": ["Bill"]})})
        assert update(graphs={"a": facts(*objects)}) == is_back


def test_an_update_of_other_entities_changes_no_decision(people):
    database, header = people
    moves = following.trace_changes(database, header, changes({"6": ("Rosa", OTHER)}, deleted="5"))
    stored = decisions.read(database, header.name)
    assert moves.empty
    pd.testing.assert_frame_equal(following.moved(stored, moves), stored)


@pytest.mark.parametrize(
    ("name", "stays"),
    [("Lumo X193 red kettle", True), ("Lumo X194 kettle", False), ("Orbis sofa", False)],
)
def test_a_products_maker_and_price_do_not_keep_an_acceptance_on_another_product(name, stays):
    traits = frozenset({1 << VALUE_BITS, 2 << VALUE_BITS})
    edit = Edit(Version("Lumo X193 kettle", traits), Version(name, traits))
    assert edit.is_correction(lambda traits, words: 0) == stays
