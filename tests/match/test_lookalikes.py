"""With no labels, records that only look alike stay apart, and those that have changed are still linked."""

import pytest
from records import RandomRecords, confidences, dataset_of, learned, links, matches, train_on

from kgalign.data.rules.rule import Column, Rule


@pytest.fixture(scope="module")
def registers():
    """Two registers of people. An id begins with the kind of case, and a look-alike's ends in an asterisk."""
    made = RandomRecords()
    same = made.people("same", 100)
    moved = made.people("moved", 10)
    twins = made.people("twin", 8)
    namesakes = made.people("namesake", 8)

    def changed(person, *headings, suffix=""):
        other = made.person("")
        return person | {heading: other[heading] for heading in headings} | {"id": person["id"] + suffix}

    def twin_of(person):
        name = f"{made.words(1)[0]} {person['name'].split()[1]}"
        return changed(person, "passport", suffix="*") | {"name": name}

    theirs = [
        *made.copies(same),
        *(changed(person, "street", "town") for person in moved),
        *map(twin_of, twins),
        *(changed(person, "born", "street", "town", "passport", suffix="*") for person in namesakes),
        *made.people("theirs", 20),
    ]
    dataset = dataset_of(a=[*same, *moved, *twins, *namesakes, *made.people("ours", 20)], b=theirs)
    return dataset, train_on(dataset)


def of_kind(pairs, kind):
    return {pair for pair in pairs if pair[0].startswith(kind)}


@pytest.mark.parametrize(("kind", "count"), [("same", 100), ("moved", 10), ("twin", 0), ("namesake", 0), ("ours", 0)])
def test_people_are_linked_after_a_move_but_not_to_a_twin_or_a_namesake(registers, kind, count):
    _, run = registers
    assert of_kind(links(run), kind) == {(f"{kind}{number}",) * 2 for number in range(count)}


def test_the_run_says_what_it_linked_and_why_it_set_the_twins_aside(registers):
    _, run = registers
    set_aside = run.evidence["lookalikes"].query("`set aside`")
    reasons = dict(zip(run.entities["id"].take(set_aside["x"]).str.rstrip("*"), set_aside["reason"], strict=True))
    assert all("passport" in reasons[f"twin{number}"] for number in range(8))
    assert (learned(run)["links"], learned(run)["lookalikes"]) == (len(links(run)), len(set_aside))
    assert learned(run)["expected_wrong"] < 2


def test_two_seeds_agree(registers):
    dataset, run = registers
    other = train_on(dataset, seed=1)
    for threshold in (0.5, 0.9):
        assert links(other, threshold=threshold) == links(run, threshold=threshold)


def test_a_stated_key_overrides_the_check(registers):
    dataset, _ = registers
    key = Rule(kind="key", columns=tuple(Column(graph=graph, heading="born") for graph in "ab"))
    found = confidences(train_on(dataset, rules=(key,)))
    assert min(found[f"twin{number}", f"twin{number}*"] for number in range(8)) > 0.99


def test_a_remark_among_codes_is_no_other_code():
    made = RandomRecords()
    same = made.people("same", 80)
    theirs = [same[0] | {"passport": "none of these"}, *same[1:]]
    assert links(train_on(dataset_of(a=same, b=theirs))) == matches(same)


def test_relatives_are_not_linked_by_the_telephone_that_they_share():
    made = RandomRecords()

    def resident(key):
        person = made.person(key)
        phone = f"+44 20 7{made.rng.randrange(10**6, 10**7)}"
        return {heading: person[heading] for heading in ("id", "name", "street", "town")} | {"phone": phone}

    same = [resident(f"same{number}") for number in range(100)]
    ours = [resident(f"ours{number}") for number in range(15)]
    relatives = [own | {"id": f"{own['id']}*", "name": f"{made.words(1)[0]} {own['name'].split()[1]}"} for own in ours]
    assert links(train_on(dataset_of(a=[*same, *ours], b=[*same, *relatives]))) == matches(same)


def test_registers_with_nobody_in_common_get_no_links():
    made = RandomRecords()
    run = train_on(dataset_of(a=made.people("ours", 120), b=made.people("theirs", 120)))
    assert not links(run)
    assert learned(run)["links"] == 0


def test_products_are_linked_however_a_number_is_written_but_not_to_a_variant_by_number():
    made = RandomRecords()
    brands = made.words(8)
    ours = []
    theirs = []
    for number, model in enumerate(made.words(120)):
        title = f"{made.rng.choice(brands)} {model} {made.rng.choice(['Phone', 'Tablet', 'Drive'])}"
        size = made.rng.choice([16, 32, 64, 128])
        ours.append({"id": str(number), "name": f"{title} {size} GB"})
        is_variant = number >= 100
        other = {"id": f"{number}*", "name": f"{title} {2 * size}GB"}
        theirs.append(other if is_variant else {"id": str(number), "name": f"{title.upper()} ({size}GB)"})
    assert links(train_on(dataset_of(a=ours, b=theirs))) == matches(ours[:100])


def test_a_model_number_is_no_key_where_variants_share_theirs():
    made = RandomRecords()
    ours = []
    theirs = []
    for number, brand in enumerate(made.words(60)):
        sizes = [250] if number < 10 else [250, 500, 750]
        for size in sizes:
            ours.append({"id": f"{number}-{size}", "name": f"{brand} Flask K{300 + number} {size} ml", "brand": brand})
            other = ours[-1] | {"id": f"{number}*", "name": f"{brand} Flask K{300 + number} 900 ml"}
            theirs.append(other if number < 3 else ours[-1])
    assert links(train_on(dataset_of(a=ours, b=theirs))) == matches(ours[3:])


@pytest.mark.parametrize("name", ["Unknown Unknown", "unbekannt"])
def test_one_name_that_says_unknown_links_nothing(name):
    made = RandomRecords()
    same = made.people("same", 100)
    unknown = {"id": "unknown", "name": name, "town": same[0]["town"]}
    assert links(train_on(dataset_of(a=[*same, unknown], b=[*same, unknown]))) == matches(same)


def test_a_renamed_firm_is_linked_by_its_registration_number():
    made = RandomRecords()

    def name():
        return f"{' '.join(made.words(2))} {made.rng.choice(['Ltd', 'GmbH', 'Inc'])}"

    firms = [
        {"id": person["id"], "name": name(), "town": person["town"], "registration": person["passport"]}
        for person in made.people("firm", 140)
    ]
    renamed = [firm | {"name": name()} for firm in firms[:8]]
    run = train_on(dataset_of(a=firms[:120], b=[*renamed, *made.copies(firms[8:100] + firms[120:])]))
    assert links(run) == matches(firms[:100])


def test_twins_stay_apart_in_each_pair_of_three_graphs_with_the_same_headings():
    made = RandomRecords()
    same = made.people("same", 70)
    twins = made.people("twin", 5)

    def register(graph):
        own_twins = [
            twin
            | {"id": twin["id"] + graph, "name": f"{made.words(1)[0]} {twin['name'].split()[1]}"}
            | {"passport": made.person("")["passport"]}
            for twin in twins
        ]
        return [*made.copies(same), *own_twins, *made.people(graph, 10)]

    run = train_on(dataset_of(**{graph: register(graph) for graph in "abc"}))
    for graphs in ("ab", "ac", "bc"):
        assert links(run, *graphs) == matches(same)
    passports = [own["graph"] + own["other_graph"] for own in learned(run)["fields"] if own["field"] == "passport"]
    assert sorted(passports) == ["ab", "ac", "bc"]
