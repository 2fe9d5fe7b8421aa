"""Walks, rules over paths, traits and appetite, each against a plain count."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgalign.complete.lacking_edges import LackingEdges
from kgalign.complete.nearness import Nearness
from kgalign.complete.path_graph import NO_STEP, PathGraph, cells_of
from kgalign.complete.path_mining import mine_path_rules
from kgalign.complete.path_rules import PathRules
from kgalign.complete.traits import NO_TRAIT, Traits
from kgalign.complete.walks import Walker
from kgalign.data.parameters.completion import NearnessParameters, PathParameters, TraitParameters
from kgalign.store.run import PATH_ROLES

NODES, RELATIONS = 7, 2
FACTS = st.lists(st.tuples(*(st.integers(0, size - 1) for size in (NODES, RELATIONS, NODES))), min_size=1, max_size=25)


def edges_of(facts):
    return {edge for s, r, o in facts if s != o for edge in ((s, 2 * r, o), (o, 2 * r + 1, s))}


def paths_by_sets(edges, start, roles):
    paths = [(start,)]
    for wanted in roles:
        paths = [(*path, y) for path in paths for x, role, y in edges if (x, role) == (path[-1], wanted)]
    return {path for path in paths if len(set(path)) == len(path)}


def path_graph(facts, values=(), relation_clusters=None):
    facts = np.array(facts)
    attributes = pd.DataFrame(values, columns=["entity", "attribute", "value"])
    relations = np.arange(facts[:, 1].max() + 1) if relation_clusters is None else np.array(relation_clusters)
    return PathGraph(facts, np.arange(facts[:, ::2].max() + 1), relations, cells_of(attributes, None))


def mined(graph):
    return mine_path_rules(graph, PathParameters(), np.random.default_rng(0))


@given(FACTS, st.lists(st.integers(0, 2 * RELATIONS - 1), min_size=2, max_size=3))
def test_a_walk_finds_every_path_that_repeats_no_node(facts, roles):
    paths = Walker(np.array(facts), NODES, 2 * RELATIONS).follow(np.arange(NODES), np.tile(roles, (NODES, 1)), 1000)
    expected = [path for start in range(NODES) for path in paths_by_sets(edges_of(facts), start, roles)]
    assert Counter(map(tuple, np.column_stack(paths.stops).tolist())) == Counter(expected)


def test_a_walk_gives_up_at_a_hub():
    walker = Walker(np.array([(spoke, 0, 0) for spoke in range(1, 51)]), 51, 2)
    there_and_back = np.array([1]), np.array([[0, 1]])
    assert len(walker.follow(*there_and_back, max_branching=50).walks) == 49
    assert len(walker.follow(*there_and_back, max_branching=49).walks) == 0


def test_a_rules_support_and_cases_are_what_a_plain_count_gives():
    facts = np.random.default_rng(0).integers((12, 2, 12), size=(50, 3)).tolist()
    edges = edges_of(facts)
    rules = mined(path_graph(facts))
    assert set(rules[PATH_ROLES[-1]] == NO_STEP) == {True, False}
    for head, *body, support, cases in rules[[*PATH_ROLES, "support", "cases"]].itertuples(index=False):
        starts = {x for x, role, _ in edges if role == head}
        steps = [role for role in body if role != NO_STEP]
        predicted = {(x, head, path[-1]) for x in starts for path in paths_by_sets(edges, x, steps)}
        assert (support, cases) == (len(predicted & edges), len(predicted))


def test_a_rule_of_three_steps_predicts_the_fact_that_is_missing_and_shows_its_path():
    chains = [(4 * n + step, step, 4 * n + step + 1) for n in range(20) for step in range(3)]
    graph = path_graph(chains + [(4 * n, 3, 4 * n + 3) for n in range(1, 20)])
    rules = PathRules(graph, mined(graph), PathParameters())
    assert rules.fire(np.array([0]), np.array([6])).ends.tolist() == [3]
    (grounding,) = rules.groundings(0, 6, 3)
    assert (grounding.roles, grounding.stops) == ([0, 2, 4], [0, 1, 2, 3])
    assert rules.counts(grounding.rule) == (19, 19)


def test_a_path_leads_through_a_shared_value_in_any_letter_case_but_not_through_a_placeholder():
    facts = [(n, 0, 30 + n // 3) for n in range(1, 30)]
    postcodes = [(n, "postcode", f"ab{n // 3}" if n else "AB0 ") for n in range(30)]
    graph = path_graph(facts, [*postcodes, *((n, "fax", "n/a") for n in range(30))])
    assert graph.columns == ["postcode"]
    rules = PathRules(graph, mined(graph), PathParameters())
    assert rules.fire(np.array([0]), np.array([0])).ends.tolist() == [30]


def test_a_rule_that_applies_to_few_is_counted_on_those():
    size = 20_000
    few = range(1, size, 20)
    facts = [(n, 0, size + n // 2) for n in range(size)]
    facts += [fact for n in few for fact in ((n, 1, 2 * size + n), (2 * size + n, 2, size + n // 2))]
    graph = path_graph(facts)
    rules = PathRules(graph, mined(graph), PathParameters())
    (grounding,) = [found for found in rules.groundings(1, 0, size) if found.roles == [2, 4]]
    assert rules.counts(grounding.rule) == (len(few), len(few))


def test_a_value_is_held_in_its_own_column_alone():
    graph = path_graph([(0, 0, 1)], [(0, "born in", "Paris"), (1, "lives in", "Paris")])
    held = [[graph.has_value(entity, column, graph.first_value) for column in (0, 1)] for entity in (0, 1)]
    assert held == [[True, False], [False, True]]


def test_stored_rules_outlast_a_merging_of_relations():
    facts = [(3 * n + x, r, 3 * n + y) for n in range(10) for x, r, y in ((0, 1, 1), (1, 2, 2), (0, 3, 2))]
    table = mined(path_graph(facts))
    rules = PathRules(path_graph(facts, relation_clusters=[0, 0, 1, 2]), table, PathParameters())
    (grounding,) = rules.groundings(0, 4, 2)
    assert (grounding.roles, rules.counts(grounding.rule)) == ([0, 2], (10, 10))


def test_a_rule_between_traits_counts_only_the_holders_that_have_some_answer():
    nurse, ward, office = 20, 21, 22
    facts = [(n, 0, nurse) for n in range(12)] + [(n, 1, ward if n < 8 else office) for n in range(10)]
    traits = Traits(Walker(np.array(facts), 23, 4), TraitParameters())
    body, head, rare = traits.of_edges(np.array([0, 2, 2]), np.array([nurse, ward, office]))
    assert rare == NO_TRAIT
    assert np.ravel(traits.counts(np.array([body]), np.array([head]))).tolist() == [8, 10]


def test_weight_spreads_along_a_chain_and_stops_at_a_hub():
    chain = [(n, 0, n + 1) for n in range(4)]
    hub = [(4, 0, spoke) for spoke in range(5, 20)]
    nearness = Nearness(Walker(np.array(chain + hub), 20, 2), NearnessParameters(max_degree=10))
    (weights,) = nearness.total(nearness.spread(np.array([0]))).toarray()
    assert weights[1] > weights[3] > 0
    assert weights[4] > 0 == weights[5:].max()


def test_an_orphan_lacks_a_parent_and_one_with_a_parent_does_not():
    walker = Walker(np.array([(child, 0, child // 4) for child in range(1, 200)]), 201, 2)
    orphan, child = LackingEdges(walker).of(np.array([200, 7]), np.array([0, 0]))
    assert orphan > 10
    assert child == pytest.approx(0, abs=0.05)
