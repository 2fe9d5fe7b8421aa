import pandas as pd
import torch
from hypothesis import given
from hypothesis import strategies as st

from kgalign.complete.complex import product
from kgalign.complete.queries import KnownAnswers
from kgalign.complete.ranker import FactRanker
from kgalign.compute.products import mutual_best
from kgalign.data.metrics import rank_figures
from kgalign.papers.alignment import Aligner
from kgalign.results.evaluation import link_ranks


@given(st.integers(0, 1000))
def test_fact_ranks_are_filtered_within_the_graph_and_ties_count_against(seed):
    torch.manual_seed(seed)
    entities = torch.randint(-1, 2, (12, 2)).float()
    relations = torch.randint(-1, 2, (2, 4)).float()
    graphs = torch.arange(12) // 6
    facts = torch.randint(6, (20, 3))
    facts[:, 1] %= 2
    facts[10:, ::2] += 6
    expected = []
    for s, r, o in facts.tolist():
        score = entities @ product(entities[s], relations[r, :2])
        wrong = [x for x in range(12) if graphs[x] == graphs[s] and [s, r, x] not in facts.tolist()]
        expected.append(1 + sum(score[x] >= score[o] for x in wrong))
    assert FactRanker(entities, relations, graphs).ranks(facts, KnownAnswers(facts)).tolist() == expected


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 1000))
def test_mutual_best_cells_lead_their_row_and_column_with_no_tie(height, width, seed):
    scores = torch.randint(6, (height, width), generator=torch.Generator().manual_seed(seed)).float()
    expected = [
        (x, y)
        for x in range(height)
        for y in range(width)
        if (scores[x] >= scores[x, y]).sum() == (scores[:, y] >= scores[x, y]).sum() == 1
    ]
    x, y, _ = mutual_best(scores.split(2))
    assert list(zip(x.tolist(), y.tolist(), strict=True)) == expected


def aligner(profiles, clusters):
    profiles = torch.nn.functional.normalize(torch.tensor(profiles).float())
    return Aligner.fit(profiles, torch.arange(len(clusters)) // (len(clusters) // 2), torch.tensor(clusters), 2)


def test_a_known_partner_comes_first_and_is_offered_to_no_one_else():
    found = aligner([[1, 0], [0, 1], [0, 0], [0, 1], [1, 2], [0, 0]], [0, 1, 2, 0, 4, 5])
    [(_, scores)] = found.scores(torch.tensor([0]), torch.tensor([3, 4, 5]))
    assert scores.argmax() == 0
    assert found.links(torch.zeros(2)).pairs.tolist() == [[1, 4]]


def test_a_candidate_that_prefers_another_loses_ground():
    found = aligner([[1, 0], [1, 0.7], [1, 0.1], [1, 1.7]], [0, 1, 2, 3])
    assert found.profiles[1] @ found.profiles[2] > found.profiles[1] @ found.profiles[3] - 0.04
    assert found.links(torch.zeros(2)).pairs.tolist() == [[0, 2], [1, 3]]


def test_a_model_that_ties_everything_ranks_last():
    ranks = link_ranks(aligner([[1, 1]] * 8, list(range(8))), torch.tensor([[0, 4], [1, 5]]).numpy())["rank"]
    assert ranks.tolist() == [4, 4, 4, 4]


def test_figures_are_percentages():
    expected = {"hits1": 25.0, "hits3": 50.0, "hits10": 75.0, "mrr": 41.25, "n": 4}
    assert rank_figures(pd.Series([1, 2, 10, 20])) == expected
