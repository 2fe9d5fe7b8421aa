"""A loaded model says which entity a record is, or that it is none."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from records import SETTINGS, RandomRecords

import kgalign
from kgalign import KgalignError

MADE = RandomRecords(seed=5)
PEOPLE = MADE.people("p", 150)
THEIRS = [{heading.upper(): cell for heading, cell in record.items()} for record in MADE.copies(PEOPLE[:120])]
NAMESAKE = MADE.person("namesake") | {"name": PEOPLE[0]["name"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    saved = tmp_path_factory.mktemp("lookups") / "saved"
    kgalign.resolve({"ours": [*PEOPLE, NAMESAKE], "theirs": THEIRS[:100]}, settings=SETTINGS).save(saved)
    return saved


@pytest.fixture(scope="module")
def model(folder):
    return kgalign.load(folder)


def matched(answers, graph):
    found = answers[answers["match"] & (answers["other_graph"] == graph)]
    return dict(zip(found["id"], found["other_id"], strict=True))


def test_new_records_are_found_in_the_other_graph_with_evidence(model):
    answers = model.match(pd.DataFrame(THEIRS[100:]), graph="theirs", top=3)
    assert list(answers)[:3] == ["id", "other_graph", "other_id"]
    assert matched(answers, "ours") == {record["ID"]: record["ID"] for record in THEIRS[100:]}
    assert not matched(answers, "theirs")
    assert answers["evidence"][answers["match"]].str.contains(r"values \+\d").all()


def test_a_known_entity_is_found_in_both_graphs_though_its_partner_is_taken(model):
    key = THEIRS[0]["ID"]
    answers = model.match(THEIRS[0] | {"ID": "asked"}, graph="theirs")
    assert answers[["other_graph", "other_id", "cluster", "match"]].to_numpy().tolist() == [
        ["ours", key, f"ours:{key}", True],
        ["theirs", key, f"ours:{key}", True],
    ]


def test_strangers_and_twins_have_no_match(model):
    twins = [
        own | {"id": f"t{n}", "name": f"Zebulon {own['name'].split()[1]}", "passport": f"K7654{n:04}"}
        for n, own in enumerate(PEOPLE[20:60])
        if any(other.get("PASSPORT") == own["passport"] for other in THEIRS)
    ]
    answers = model.match([*MADE.people("s", 30), *twins, {"id": "empty"}], "ours")
    assert answers["id"].nunique() == 31 + len(twins) > 60
    assert not answers["match"].any()
    last = answers.iloc[-1]
    assert (last["id"], pd.isna(last["other_id"]), last["confidence"]) == ("empty", True, 0)


def test_some_fields_are_enough_and_a_shared_name_alone_is_not(model):
    person = PEOPLE[130]
    for fields in (["name"], ["passport", "born"], ["name", "town"]):
        assert matched(model.match({field: person[field] for field in fields}, "ours"), "ours") == {"0": "p130"}
    by_name = model.match({"name": NAMESAKE["name"]}, "ours").query("other_graph == 'ours'")
    assert set(by_name["other_id"]) == {"p0", "namesake"}
    assert not by_name["match"].any()
    assert matched(model.match(NAMESAKE, "ours"), "ours") == {"namesake": "namesake"}


def test_a_name_alone_favours_neither_of_two_namesakes(model):
    answers = model.match({"name": NAMESAKE["name"]}, "ours", top=4).query("other_graph == 'ours'")
    confidences = answers.set_index("other_id")["confidence"]
    assert confidences["namesake"] == confidences[PEOPLE[0]["id"]] <= 0.5


def test_a_record_gets_the_same_answer_alone_in_a_batch_and_from_threads(model):
    records = [*THEIRS[95:105], THEIRS[104], THEIRS[104]]
    with ThreadPoolExecutor(4) as pool:
        alone = pd.concat(pool.map(lambda record: model.match(record, "theirs"), records), ignore_index=True)
    pd.testing.assert_frame_equal(model.match(records, "theirs"), alone, atol=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([{"name": "x"}],), "graph must be one of ours, theirs"),
        (([{"name": "x"}], "ours", 0), "top must be"),
        (([{"colour": "x"}], "ours"), "shares no column with ours"),
        ((7, "ours"), "int"),
    ],
)
def test_a_bad_question_is_refused(model, arguments, message):
    with pytest.raises(KgalignError, match=message):
        model.match(*arguments)


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    with pytest.raises(KgalignError, match="holds no run"):
        kgalign.load(tmp_path)
