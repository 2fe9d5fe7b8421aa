"""AlignKGC's relation ranking, relation names and implications."""

from dataclasses import replace
from itertools import product

import numpy as np
import torch
from helpers import QUICK, SMALL_MODEL
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize
from worlds import train, world

from kgalign.compute.graph import KnowledgeGraph
from kgalign.data.dataset import rows_by_id
from kgalign.data.parameters.alignkgc import AlignKgcParameters
from kgalign.data.parameters.completion import ProposalParameters
from kgalign.papers.alignkgc.signatures import implications, overlaps
from kgalign.papers.comparison import Vectors, compare_graphs
from kgalign.papers.links import Links
from kgalign.papers.profiles import adapted_names
from kgalign.results.rankers import Rankers


@given(st.sets(st.tuples(*[st.integers(0, n) for n in (1, 4, 1, 4)])), st.integers(0, 5), st.integers(0, 5))
def test_overlaps_count_the_pairs_that_known_and_found_links_make_equal(stated, known, linked):
    """Entity n of one graph is entity n of the other. Those below `known` are known, and below `linked` found."""
    facts = np.array([(5 * g + s, 2 * g + r, 5 * g + o) for g, s, r, o in stated], int).reshape(-1, 3)
    clusters = np.r_[np.arange(5), [n if n < known else 5 + n for n in range(5)]]
    links = np.array([(n, 5 + n) for n in range(known, linked)], int).reshape(-1, 2)
    pairs = [{(s, o) for g, s, r, o in stated if 2 * g + r == n and max(s, o) < max(known, linked)} for n in range(4)]
    expected = {
        (a, b, len(pairs[a] & pairs[b]), len(pairs[a]))
        for a, b in product(range(4), repeat=2)
        if a // 2 != b // 2 and pairs[a] & pairs[b]
    }
    assert set(overlaps(facts, np.arange(10) // 5, clusters, links).itertuples(index=False, name=None)) == expected


def test_a_narrow_relation_implies_a_wide_one_and_not_the_other_way():
    capital_of = [(n, 0, 0) for n in (1, 2)]
    city_in = [(20 + n, 1, 20) for n in range(1, 20)]
    graphs, clusters = np.divmod(np.arange(40), 20)
    found = implications(np.array(capital_of + city_in), graphs, clusters, np.empty((0, 2), int), ProposalParameters())
    assert found.to_dict("records") == [{"start": 0, "end": 1, "shared": 2, "score": 1, "converse": round(2 / 19, 6)}]


def test_matching_pairs_decide_between_relations_with_the_same_subjects_and_objects():
    straight = [(0, 2), (1, 3)]
    crossed = [(0, 3), (1, 2)]
    facts = [(s, 0, o) for s, o in straight]
    facts += [(4 + s, r, 4 + o) for r, pairs in ((1, crossed), (2, straight)) for s, o in pairs]
    # Entities 0 and 2 are linked, and 1 and 3 are found by their vectors.
    entities = {"graph": torch.arange(8) // 4, "canon": torch.tensor([0, 1, 2, 3, 0, 4, 2, 5])}
    relations = {"graph": torch.tensor([0, 1, 1]), "canon": torch.arange(3)}
    graph = KnowledgeGraph.from_facts(torch.tensor(facts), entities, relations)
    vectors = torch.eye(4).repeat(2, 1)
    stored = compare_graphs(graph, Vectors(vectors, torch.ones(3, 4), vectors), torch.zeros(2), AlignKgcParameters())
    assert np.array_equal(stored["relation_profiles"][1], stored["relation_profiles"][2])
    assert np.allclose(stored["relation_best"][1:, 0], [2 / 3, 1], atol=1e-2)


def test_eq_18_brings_the_names_of_believed_pairs_and_of_others_like_them_closer():
    meanings = normalize(torch.randn(40, 64, generator=torch.Generator().manual_seed(0)))
    names = normalize(torch.cat([meanings, meanings + torch.eye(64)[0]]))
    adapted = adapted_names(names, Links(torch.arange(20)[:, None] + torch.tensor([0, 40]), torch.ones(20)))
    before, after = (torch.linalg.vecdot(vectors[20:40], vectors[60:]).mean() for vectors in (names, adapted))
    assert after > before + 0.15


def test_names_align_relations_that_no_linked_entities_tell_apart():
    made = world(40, known=0)
    names = ["birthPlace", "spouse", "genre", "riverMouth", "team", "author"]
    names += ["place of birth", "married to", "musical genre", "mouth of the river", "plays for team", "written by"]
    graph = replace(made.graph, relations=made.graph.relations.assign(name=names))
    right = []
    for text in (False, True):
        run = train(graph, QUICK.model_copy(update={"method": "soft", "text": text, "text_model": SMALL_MODEL}))
        ((_, scores),) = Rankers(run).links("relation").scores(torch.arange(6), torch.arange(6, 12))
        rows = rows_by_id(graph.relations, run.relations)
        right.append((rows[6:][scores.argmax(1)] - 6 == rows[:6]).sum())
    assert right[0] < right[1] == 6


def test_a_run_that_stores_no_matches_ranks_by_its_profiles():
    run = train(world(40).graph, QUICK.model_copy(update={"method": "union"}))
    kept = {name: array for name, array in run.tensors.items() if name not in ("relation_matches", "relation_bonuses")}
    ranker = Rankers(replace(run, tensors=kept)).links("relation")
    ((_, scores),) = ranker.scores(torch.arange(6), torch.arange(6, 12))
    profiles = ranker.profiles.float()
    assert torch.allclose(scores, 2 * profiles[:6] @ profiles[6:].T - ranker.best[6:, 0], atol=1e-5)
