import numpy as np
import pytest
import torch

from kgalign.data.parameters.scorer import ScorerParameters
from kgalign.match.scorer import Batch, Examples, Scorer

PARAMETERS = ScorerParameters()


def test_the_loss_asks_each_query_with_and_without_its_right_candidate():
    queries, right = torch.tensor([0, 0, 0, 1, 1]), torch.tensor([False, True, False, False, False])
    logits = torch.tensor([0.5, 1.0, -2.0, 0.3, 0.1])
    batch = Batch(torch.empty(5, 0), torch.zeros(5), queries, right, torch.tensor([0.3, 0.6]), torch.tensor([1, 0.2]))

    def loss(rows, answer):
        return -torch.cat([torch.zeros(1), logits[rows]]).log_softmax(0)[answer]

    expected = 0.7 * loss([0, 1, 2], 2) + 0.3 * loss([0, 2], 0) + 0.2 * loss([3, 4], 0)
    torch.testing.assert_close(batch.loss(logits), expected)


@pytest.fixture(scope="module")
def exclusive_or():
    """Examples that no weighted sum gets right, a scorer before training on them, and the scorer after it."""
    rng = np.random.default_rng(0)
    right = np.tile([True, False, False], 500)
    a = rng.choice([-1.0, 1.0], 1500)
    initial = Scorer.initial({"bias": 0, "a": 0, "b": 0}, PARAMETERS, rng)
    inputs = initial.take_inputs({"bias": np.ones(1500), "a": a, "b": np.where(right, a, -a)})
    examples = Examples(inputs, np.zeros(1500), np.arange(1500) // 3, right, np.full(500, 0.5), np.ones(500))
    return examples, initial, initial.fit(examples, initial, 200, PARAMETERS)


def test_the_scorer_learns_what_no_weighted_sum_can(exclusive_or):
    examples, initial, trained = exclusive_or
    assert initial.evaluate(examples)["hits1"] == 0
    figures = trained.evaluate(examples)
    assert (figures["hits1"], figures["n"]) == (100, 500)
    assert figures["calibration_error"] < 3


def test_attributions_add_up_to_the_lead_over_the_baseline(exclusive_or):
    examples, _, trained = exclusive_or
    baseline = torch.tensor([1, 0.3, -0.2])
    leads = trained.logits(examples.inputs) - trained.logits(baseline[None])
    assert trained.attributions(examples.inputs, baseline).sum(1).numpy() == pytest.approx(leads, abs=1e-4)


def test_a_scorer_without_a_feature_scores_as_if_it_were_zero(exclusive_or):
    examples, _, trained = exclusive_or
    zeroed = examples.inputs * torch.tensor([1, 1, 0])
    assert trained.without(["b"]).logits(examples.inputs) == pytest.approx(trained.logits(zeroed))
