import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgalign.reviews.tracing import End, traced
from kgalign.reviews.traits import Contents, traits_of

COLUMNS = "name born town phone"
ADA, NORA = "Ada 1971 Aver 11", "Nora 1990 Hes 22"
EMIL, FATHER, NAMESAKE = "Emil 1984 Dun 33", "Emil 1952 Dun 33", "Emil 2001 Ott 44"

TWIN, DICK, RICHARD = "Emma 1984 Dun 33", "Dick 1960 Sal 55", "Richard 1960 Sal 55"


def table(rows, columns=COLUMNS, facts=()):
    """Rows of words, numbered from 0. A hyphen is an empty cell."""
    cells = pd.DataFrame([row.split() for row in rows], columns=columns.split(), dtype="str").replace("-", "")
    entities = pd.DataFrame({"graph": "a", "id": cells.index.astype("str"), "name": cells.get("name", "")})
    values = cells.drop(columns="name", errors="ignore").melt(var_name="attribute", ignore_index=False)
    values = values[values["value"] != ""].astype("str").reset_index(names="entity")
    triples = np.array([(s, 0, o) for s, o in facts], np.int64).reshape(-1, 3)
    return Contents(entities, pd.DataFrame({"id": ["knows"]}), triples, values)


def follow(end, *versions, decision="accept"):
    """Return the id that a decision's entity has in the last version, or None if it is lost."""
    if isinstance(end, int):
        end = End("a", str(end), versions[0].entities["name"][end], "", ())
    decisions = pd.DataFrame([[*end, *end]], columns=[*End._fields, *(f"other_{name}" for name in End._fields)])
    decisions["decision"] = decision
    for number in range(1, len(versions)):
        decisions = traced(decisions, versions[number - 1], versions[number])
    return None if decisions["lost"][0] else int(decisions["id"][0])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param([ADA, EMIL], [ADA, "Emil 1984 Dun 99"], 1, id="an edited phone"),
        pytest.param([ADA, EMIL], [ADA, "Emil 1984 Ull 99"], 1, id="a new town and phone"),
        pytest.param([ADA, EMIL, FATHER], [ADA, "Emil 1984 Dun 99", FATHER], 1, id="an edit beside a near namesake"),
        pytest.param([ADA, EMIL], [ADA, NAMESAKE, EMIL], 2, id="a namesake is inserted"),
        pytest.param([ADA, EMIL], [ADA, FATHER, EMIL], 2, id="a near namesake is inserted"),
        pytest.param([ADA, EMIL], [NORA, ADA, "Emil 1984 Dun 99"], 2, id="moved and edited"),
        pytest.param([ADA, EMIL, FATHER], [ADA, FATHER], None, id="a near namesake moves up"),
        pytest.param([ADA, EMIL], [ADA, NAMESAKE], None, id="a new namesake takes its place"),
        pytest.param([ADA, EMIL], [ADA, "Emil - - -"], None, id="a namesake with no values takes its place"),
        pytest.param([ADA, EMIL], ["Emil 2001 Dun 44", ADA], None, id="a namesake of its town comes elsewhere"),
        pytest.param([ADA, EMIL, TWIN], [ADA, TWIN], None, id="a twin moves up"),
        pytest.param([ADA, DICK], [ADA, RICHARD], 1, id="a corrected name"),
        pytest.param([ADA, DICK], [NORA, ADA, RICHARD], 2, id="a corrected name under another id"),
        pytest.param([ADA, DICK, RICHARD], [ADA, RICHARD, RICHARD], 1, id="a name corrected to its duplicate's"),
        pytest.param([ADA, "Richrad - - -"], [ADA, "Richard - - -"], 1, id="a typo in a name alone"),
        pytest.param([ADA, "Model12 - - -"], [ADA, "Model13 - - -"], None, id="another number in a name alone"),
        pytest.param([ADA, "Dick - Aver -"], [ADA, "Rosa - Aver -"], None, id="another name with a shared value"),
        pytest.param([ADA, DICK], [ADA, "Rosa 1999 Sal 66"], None, id="another of its town takes its place"),
        pytest.param([ADA, EMIL], [ADA, EMIL, EMIL], 1, id="a copy is added"),
        pytest.param([ADA, EMIL], [ADA, NORA, EMIL, EMIL], None, id="it could be either copy"),
        pytest.param([ADA, "Emil - Dun -"], [ADA, FATHER, "Emil - Dun -"], 2, id="a namesake with more values"),
        pytest.param([ADA, "Emil - - -"], [ADA, NORA, "Emil - - -"], 2, id="a unique name alone"),
        pytest.param(["Emil - - -"] * 2, [*["Emil - - -"] * 2, ADA], 1, id="bare namesakes keep their ids"),
        pytest.param(["Emil - - -"] * 2, [ADA, *["Emil - - -"] * 2], None, id="bare namesakes shift"),
    ],
)
def test_a_row_is_found_again_only_on_evidence(before, after, expected):
    assert follow(1, table(before), table(after)) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (["1971 Aver 11", "1984 Dun 99"], 1),
        (["1971 Aver 11", "2001 Ott 44", "1984 Dun 33"], 2),
        (["1971 Aver 11", "2001 Ott 44"], None),
        (["1971 Aver 11", "2001 Dun 44"], None),
    ],
)
def test_a_nameless_row_is_known_by_its_values(after, expected):
    columns = "born town phone"
    assert follow(1, table(["1971 Aver 11", "1984 Dun 33"], columns), table(after, columns)) == expected


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        pytest.param([[ADA, DICK], [NORA, ADA, RICHARD]], 2, id="renamed under another id"),
        pytest.param([[ADA, "Dick - - -"], [ADA, "Richard - - -"]], 1, id="a name alone is corrected"),
        pytest.param([[ADA, DICK], [ADA, "Richard 1961 Ull 77"]], 1, id="all is changed under a stable id"),
        pytest.param([[ADA, DICK], [ADA], [ADA, "Richard 1961 Ull 77"]], 1, id="a stable id comes back"),
        pytest.param([[ADA, DICK, NORA], [ADA, NORA]], None, id="the next row moves up"),
        pytest.param([[ADA, DICK, NORA], [ADA, NORA], [ADA, NORA, EMIL]], None, id="the next row stays there"),
        pytest.param([[ADA, DICK, NORA], [NORA, EMIL, ADA]], None, id="a new row among shuffled ones"),
    ],
)
def test_a_rejection_holds_under_its_id_unless_ids_are_row_numbers(versions, expected):
    assert follow(1, *map(table, versions), decision="reject") == expected


def test_columns_may_come_and_go():
    wider = table([f"{row} {row[-2:]}@mail" for row in (ADA, EMIL, NAMESAKE)], COLUMNS + " email")
    narrower = table([row[:-3] for row in (ADA, NAMESAKE, EMIL)], "name born town")
    assert follow(1, table([ADA, EMIL, NAMESAKE]), wider) == 1
    assert follow(1, wider, narrower) == 2
    assert follow(1, table(["1971 Aver 11", "1984 Dun 33"], "born town phone"), table([ADA, EMIL])) == 1


def test_namesakes_under_renamed_columns_are_not_guessed_at():
    assert follow(1, table([ADA, EMIL, NAMESAKE]), table([ADA, NAMESAKE, EMIL], "name year city tel")) is None


def test_values_that_most_rows_have_are_no_evidence():
    columns = "name born town country status kind"
    others = [f"P{n} {1900 + n} T{n} UK active person" for n in range(20)]
    before, after = (table([f"{row[:-3]} UK active person", *others], columns) for row in (EMIL, NAMESAKE))
    assert follow(0, before, after) is None


def test_a_row_that_moved_and_was_edited_is_known_by_values_that_are_rare_together():
    others = [f"P{n} {1984 if n == 0 else n} {'Dun' if n == 1 else n} {n}" for n in range(20)]
    assert follow(0, table([EMIL, *others]), table([*others, "Emil 1984 Dun 99"])) == 20


def test_an_entity_with_nothing_but_facts_keeps_its_id_only_with_its_neighbours():
    before = table(["-"] * 5, "name", [(0, 1), (0, 2), (3, 4)])
    assert follow(0, before, table(["-"] * 5, "name", [(0, 1), (0, 2), (0, 3)])) == 0
    assert follow(0, before, table(["-"] * 5, "name", [(3, 1), (3, 2), (0, 4)])) is None


def test_an_entity_that_was_gone_before_its_traits_were_kept_needs_a_unique_name():
    emil = End("a", "1", "Emil", "", ())
    assert follow(emil, table([ADA]), table([ADA, EMIL])) == 1
    assert follow(emil, table([ADA]), table([ADA, NAMESAKE, EMIL]), table([ADA, NAMESAKE, EMIL, NORA])) is None
    assert follow(emil._replace(name=""), table([ADA]), table([ADA, "- 2001 Ott 44"])) is None


def test_the_digests_that_decisions_store_never_change():
    assert sorted(traits_of(table(["Ada 1971"], "name born", [(0, 0)]))["trait"]) == [
        612776169276,
        6818001847870967612,
        7492510450069688124,
        8870136424307220902,
    ]


ROWS = st.tuples(*(st.sampled_from(values) for values in (["Emil", "Ada", "-"], "12", "xy", "pq"))).map(" ".join)


@given(st.lists(ROWS, min_size=2, max_size=10, unique=True), st.data())
def test_shuffling_and_deleting_rows_never_moves_a_decision_to_another(rows, data):
    second = data.draw(st.permutations(rows))[: data.draw(st.integers(1, len(rows)))]
    third = data.draw(st.permutations(second))
    expected = third.index(rows[0]) if rows[0] in third else None
    assert follow(0, table(rows), table(second), table(third)) in (expected, None)
    if len(second) == len(rows):
        assert follow(0, table(rows), table(second), table(third)) == expected
