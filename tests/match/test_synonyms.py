from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import SMALL_MODEL, read, training_graph, tsv, write_files

from kgalign.data.clusters import connected_clusters
from kgalign.data.order import in_content_order
from kgalign.data.settings import NGRAMS, Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.synonyms.clustering import cluster_synonyms
from kgalign.match.synonyms.search import find_synonyms
from kgalign.match.synonyms.wording import Wording, compare_words

SPELLINGS = {"was born in", "BORN_IN"}
PARAPHRASES = {"operates from", "does business from"}


def news():
    """Return facts about people and firms, with two pairs of synonyms among relations that resemble each other."""
    rng = np.random.default_rng(0)
    facts = []
    for number in range(40):
        person, child, firm = f"person{number}", f"child{number}", f"firm{number}"
        home, other, seat = (f"city{city}" for city in rng.integers(8, size=3))
        for wordings, subject, place in ((SPELLINGS, person, home), (PARAPHRASES, firm, seat)):
            facts += [(subject, wording, place) for wording in set(rng.choice(sorted(wordings), 2))]
        facts += [(person, "died in", rng.choice([home, other]))]
        facts += [(person, "parent of", child), (child, "child of", person)]
        founder, chief, producer = (
            rng.choice([person, f"person{other}"], p=[0.3, 0.7]) for other in rng.integers(40, size=3)
        )
        facts += [(founder, "founded", firm), (firm, "founded by", founder)]
        facts += [(firm, "director", person), (firm, "producer", producer)]
        facts += [(chief, rng.choice(["CEO of", "former CEO of"]), firm)]
    return facts


def graph_of(folder, facts):
    relations = sorted({(relation, relation) for _, relation, _ in facts})
    files = {"a/facts.tsv": tsv("subject relation object", facts), "a/relations.tsv": tsv("id name", relations)}
    return in_content_order(training_graph(read(write_files(folder, files))))


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return graph_of(tmp_path_factory.mktemp("news"), news())


def search(graph, model=NGRAMS, is_unique=False):
    settings = Settings(text_model=model, unique=graph.entities["graph"].unique().tolist() if is_unique else ())
    entities = Entities(graph, Adjacency.of(graph), settings, torch.device("cpu"))
    return find_synonyms(entities, np.arange(len(entities)))


def clusters(graph, duplicates):
    groups = graph.relations["id"].groupby(duplicates.representatives).agg(set)
    return sorted((group for group in groups if len(group) > 1), key=min)


def test_paraphrases_are_linked_and_resembling_relations_are_not(graph):
    duplicates, attributions = search(graph, SMALL_MODEL)
    assert clusters(graph, duplicates) == [SPELLINGS, PARAPHRASES]
    assert np.array_equal(attributions[["x", "y"]], np.column_stack([duplicates.x, duplicates.y]))
    assert (attributions.loc[duplicates.is_link, ["names", "shared facts"]] > 0).all(axis=None)


def test_without_a_text_model_the_same_words_are_linked(graph):
    found = clusters(graph, search(graph).duplicates)
    assert SPELLINGS in found
    assert all(cluster in (SPELLINGS, PARAPHRASES) for cluster in found)


def test_hidden_names_give_no_sure_link_and_no_wrong_one(graph):
    duplicates = search(graph.nameless()).duplicates
    assert 0 < duplicates.confidences.max() < 0.9
    assert all(cluster in (SPELLINGS, PARAPHRASES) for cluster in clusters(graph, duplicates))


def test_a_unique_graph_keeps_only_its_known_synonyms(graph):
    known = graph.relations["canon"].mask(graph.relations["id"].isin(PARAPHRASES), len(graph.relations))
    duplicates, attributions = search(replace(graph, relations=graph.relations.assign(canon=known)), is_unique=True)
    assert clusters(graph, duplicates) == [PARAPHRASES]
    assert len(duplicates.x) == len(attributions) == 0


@pytest.mark.parametrize(
    "facts", [[("a", "x", "b")], [("a", "x", "b"), ("c", "y", "d")], [("a", "x", "a"), ("a", "-", "a")]]
)
def test_a_graph_with_next_to_no_facts_has_no_synonyms(tmp_path, facts):
    assert search(graph_of(tmp_path, facts)).duplicates.is_representative.all()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("isCEOOf", "was the CEO of", "same_words"),
        ("birthplace", "BIRTH_PLACE", "same_words"),
        ("works at", "worked in", "same_stems"),
        ("is based in", "HEADQUARTERED_IN", "paraphrases"),
        ("works at", "works with", "other_word"),
        ("producer", "executive producer", "narrower"),
        ("founded", "was founded by", "opposed"),
        ("acquired", "was acquired", "opposed"),
        ("has part", "is part of", "opposed"),
        ("capital", "capital of", "opposed"),
        ("moved to", "moved from", "opposed"),
        ("place of birth", "place of death", "opposed"),
        ("owns", "no longer owns", "opposed"),
        ("player1", "player2", "opposed"),
    ],
)
def test_names_are_compared_by_their_words(left, right, expected):
    comparison = compare_words(Wording.of(left), Wording.of(right))
    assert [field for field, holds in comparison._asdict().items() if holds] == [expected]


@pytest.mark.parametrize(
    ("pairs", "known", "expected"),
    [
        ([(0, 1, 0.99, False), (1, 2, 0.9, False), (0, 2, 0.6, False)], [0, 1, 2, 3, 4, 5], [2, 2, 2, 3]),
        ([(0, 1, 0.99, False), (2, 3, 0.99, False), (1, 2, 0.7, False)], [0, 1, 2, 3, 4, 5], [1, 1, 3, 3]),
        ([(0, 1, 0.99, False), (1, 2, 0.9, False), (0, 2, 0.0, True)], [0, 1, 2, 3, 4, 5], [1, 1, 2, 3]),
        ([(0, 1, 0.99, False), (1, 2, 0.9, False)], [0, 1, 2, 3, 0, 1], [0, 1, 1, 3]),
    ],
    ids=["joined", "not chained", "opposed", "known to differ"],
)
def test_whole_clusters_are_weighed(pairs, known, expected):
    candidates = pd.DataFrame(pairs, columns=["x", "y", "probability", "is_opposed"])
    duplicates = cluster_synonyms(candidates, np.array([0, 0, 0, 0, 1, 1]), np.array(known), np.arange(6), 0.5)
    assert duplicates.representatives.tolist() == [*expected, 4, 5]
    links = np.column_stack([duplicates.x, duplicates.y])[duplicates.is_link]
    assert len(links) == 4 - len(set(expected))
    assert np.array_equal(duplicates.representatives[connected_clusters(6, links)], duplicates.representatives)
