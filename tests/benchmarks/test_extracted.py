from itertools import combinations
from random import Random

import numpy as np
import pytest
from helpers import read

from benchmarks.extracted import variants
from benchmarks.extracted.__main__ import generate, read_answers
from benchmarks.extracted.graphs import Graph
from benchmarks.extracted.scoring import Links, fuzzy_baseline, link_figures
from benchmarks.extracted.splitting import extract
from kgalign.data.clusters import merged_facts


@pytest.fixture(scope="module")
def films():
    people = [
        f"{given} {surname}" for given in ("Robert", "Zoë", "Mary Ann") for surname in ("Phillips", "O'Neil", "Wu")
    ]
    titles = [f'The "{first}" {second} (film)' for first, second in combinations(("Long", "Dark", "Last", "Day"), 2)]
    cast = [(len(people) + title, 0, person) for title in range(len(titles)) for person in range(len(people))]
    crew = [(len(people) + title, 1, title) for title in range(len(titles))]
    return Graph(people + titles, ["starring", "director"], np.array(cast + crew))


def test_merging_the_true_clusters_gives_the_real_graph_back(films):
    extraction = extract(films, 1, Random(0))
    graph = extraction.graph
    assert len(graph.entities) > len(films.entities)
    assert len(graph.relations) > len(films.relations)
    assert set(graph.facts[:, [0, 2]].ravel()) == set(range(len(graph.entities)))
    merged = merged_facts(graph.facts, extraction.entity_clusters, extraction.relation_clusters)
    assert set(map(tuple, merged)) == set(map(tuple, films.facts))


def test_a_seed_gives_one_source_whose_order_hides_the_clusters(films, tmp_path):
    for name, seed in (("first", 0), ("again", 0), ("other", 1)):
        generate(tmp_path / name, films, None, 1, seed)
    first, again, other = (read(tmp_path / name / "source") for name in ("first", "again", "other"))
    assert first.fingerprint() == again.fingerprint() != other.fingerprint()
    answers = read_answers(tmp_path / "first", "entities")
    assert first.entities["name"].tolist() == answers["name"].tolist()
    assert not answers["cluster"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("rule", "name", "expected"),
    [
        (variants.acronyms, "The International Business Machines Corporation", ["IBM", "I.B.M."]),
        (variants.surname_alone, "Ludwig van Beethoven (composer)", ["van Beethoven"]),
        (variants.surname_alone, "Elizabeth II", []),
        (variants.with_initials, "Mary Ann Evans", ["M. Evans", "M. A. Evans", "M.A. Evans"]),
        (variants.other_legal_form, "Apple Inc.", ["Apple"]),
        (variants.abbreviated, "Procter & Gamble", ["Procter and Gamble"]),
    ],
)
def test_rules_list_a_name_s_variants(rule, name, expected):
    assert rule(name) == expected


def test_figures_count_the_pairs_that_follow_by_transitivity():
    links = Links(np.array([0, 1]), np.array([1, 2]), np.array([0.95, 0.65]))
    figures = link_figures(np.array([0, 0, 1, 1]), links)
    assert (figures["precision"], figures["recall"], figures["f1"]) == (33.33, 50, 40)
    assert (figures["overconfidence"], figures["sure_precision"]) == (30, 100)


def test_the_baseline_takes_its_best_scorer_and_threshold():
    names = ["Alan Turing", "Turing, Alan", "Hulk (film)", "HULK", "Austria", "Australia"]
    assert fuzzy_baseline(names, np.array([0, 0, 1, 1, 2, 3]))["f1"] == 100
