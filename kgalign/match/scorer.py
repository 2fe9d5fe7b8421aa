"""The scorer: a small network from a candidate's features to its log-odds.

It is trained to choose one of a query's candidates, or none of them. It scores links, and it reranks facts.
"""

from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from kgalign.data.arrays import Mask, Reals, group_maxima, group_sums
from kgalign.data.dataset import Rows
from kgalign.data.metrics import calibration_error, rank_figures, reliability_bins
from kgalign.data.parameters.scorer import ScorerParameters
from kgalign.data.results import Figures
from kgalign.store.state import State

Features = dict[str, Reals]
"""A named column for each feature, with a row for each candidate."""

BIAS = "bias"  # This feature is 1 for every candidate.
BLOCK_ROWS = 2**14  # This many candidates are scored at once, which keeps the hidden layer in the cache.
MAX_LOGIT = 40


class Examples(NamedTuple):
    """Queries, each with its candidates as rows. At most one candidate of a query is right."""

    inputs: Tensor
    """The features, shape (rows, features)."""
    offsets: Reals
    """What is added to the scorer's log-odds, shape (rows,)."""
    queries: Rows
    """Each row's query, numbered from 0."""
    right: Mask
    """Whether each row is its query's answer."""
    no_match_rates: Reals
    """How often a query like this has no answer at all, shape (queries,)."""
    weights: Reals
    """1 where the answer is known, and less for a pseudo-label, shape (queries,)."""


class Batch(NamedTuple):
    """Some whole queries of the examples, as tensors."""

    inputs: Tensor
    offsets: Tensor
    queries: Tensor
    right: Tensor
    no_match_rates: Tensor
    weights: Tensor

    def loss(self, logits: Tensor) -> Tensor:
        """Return the cross-entropy of a softmax over each query's candidates and "no match", whose log-odds are 0.

        A query counts twice: as it is, and without its right candidate. The second shows what no match looks like.
        """
        logits = logits + self.offsets
        # Clamping only the value keeps the gradient of a confidently wrong candidate.
        logits = logits + (logits.clamp(-MAX_LOGIT, MAX_LOGIT) - logits).detach()
        odds = logits.exp()
        without_answer = torch.ones_like(self.weights).index_add(0, self.queries, odds * ~self.right)
        with_answer = without_answer.index_add(0, self.queries, odds * self.right)
        answer_logits = torch.zeros_like(self.weights).index_add(0, self.queries, logits * self.right)
        losses = torch.lerp(with_answer.log() - answer_logits, without_answer.log(), self.no_match_rates)
        return losses @ self.weights


class Scorer(State):
    """A weighted sum of the features, plus one hidden layer of ReLUs."""

    features: list[str]
    linear: np.ndarray
    """The weights of the sum, shape (features,)."""
    inner: np.ndarray
    """The weights into the hidden layer, shape (features, hidden units)."""
    outer: np.ndarray
    """The weights out of it, shape (hidden units,)."""

    @classmethod
    def initial(cls, weights: Mapping[str, float], parameters: ScorerParameters, rng: np.random.Generator) -> Self:
        """Return a scorer of these features with these linear weights, and a hidden layer that adds nothing yet."""
        inner = rng.standard_normal((len(weights), parameters.hidden_units), np.float32) * 2 / len(weights) ** 0.5
        linear = np.array(list(weights.values()), np.float32)
        return cls(features=list(weights), linear=linear, inner=inner, outer=np.zeros_like(inner[0]))

    def take_inputs(self, features: Features) -> Tensor:
        """Stack the columns into a tensor (rows, features). This empties `features`, so that none is held twice."""
        table = np.empty((len(self.features), len(features[BIAS])), np.float32)
        for column, name in zip(table, self.features, strict=True):
            column[:] = features.pop(name)
        return torch.from_numpy(table).T

    def logits(self, inputs: Tensor, dtype: torch.dtype = torch.float32) -> Reals:
        """Return the log-odds of each row of `inputs`, computed in `dtype`."""
        weights = [part.to(dtype) for part in self._weights()]
        return torch.cat([_forward(block.to(dtype), *weights) for block in inputs.split(BLOCK_ROWS)]).double().numpy()

    def without(self, features: list[str]) -> Self:
        """Return a scorer that treats these features as 0."""
        is_kept = ~np.isin(self.features, features)
        return self.model_copy(update={"linear": self.linear * is_kept, "inner": self.inner * is_kept[:, None]})

    def attributions(self, inputs: Tensor, baseline: Tensor) -> Tensor:
        """Return each feature's part in how far a row's log-odds lie above the baseline's, shape (rows, features).

        The parts add up exactly. This is DeepLIFT's rescale rule (Shrikumar et al., 2017).
        """
        linear, inner, outer = self._weights()
        hidden = inputs @ inner
        hidden_baseline = baseline @ inner
        slopes = (hidden.relu() - hidden_baseline.relu()) / (hidden - hidden_baseline)
        slopes[hidden == hidden_baseline] = 0
        return torch.mul(inputs - baseline, linear + (slopes * outer) @ inner.T)

    def fit(self, examples: Examples, initial: "Scorer", steps: int, parameters: ScorerParameters) -> Self:
        """Return this scorer after more training. Weight decay keeps it near `initial` where examples are few."""
        weights = [part.clone().requires_grad_() for part in self._weights()]
        optimiser = _Adam(weights, parameters)
        for step, batch in enumerate(islice(cycle(_batches(examples, parameters.batch_rows)), steps), 1):
            loss = batch.loss(_forward(batch.inputs, *weights))
            drift = sum((part - start).square().sum() for part, start in zip(weights, initial._weights(), strict=True))
            gradients = torch.autograd.grad(loss + parameters.weight_decay / 2 * drift, weights)
            decay = min(1, 2 * (1 - step / (steps + 1)))
            optimiser.step(list(gradients), parameters.learning_rate * decay)
        linear, inner, outer = (part.detach().numpy() for part in weights)
        return self.model_copy(update={"linear": linear, "inner": inner, "outer": outer})

    def evaluate(self, examples: Examples) -> Figures:
        """Return the ranks of the right candidates, and the calibration of each query's best one.

        Calibration counts each query both with and without its right candidate.
        """
        queries, right, count = examples.queries, examples.right, len(examples.weights)
        odds = np.exp((self.logits(examples.inputs) + examples.offsets).clip(-MAX_LOGIT, MAX_LOGIT))
        answer_odds = group_maxima(queries, odds * right, count)
        best_wrong_odds = group_maxima(queries, odds * ~right, count)
        without_answer = 1 + group_sums(queries, odds * ~right, count)
        ranks = np.where(answer_odds > 0, group_sums(queries, odds >= answer_odds[queries], count), np.inf)

        with_answer = without_answer + answer_odds
        confidences = np.r_[np.maximum(answer_odds, best_wrong_odds) / with_answer, best_wrong_odds / without_answer]
        is_right = np.r_[ranks == 1, np.zeros(count, bool)]
        weights = np.r_[1 - examples.no_match_rates, examples.no_match_rates]
        return rank_figures(ranks) | {
            "calibration_error": calibration_error(confidences, is_right, weights),
            "bins": reliability_bins(confidences, is_right, weights),
        }

    def _weights(self) -> list[Tensor]:
        return [torch.from_numpy(part) for part in (self.linear, self.inner, self.outer)]


def _forward(inputs: Tensor, linear: Tensor, inner: Tensor, outer: Tensor) -> Tensor:
    return linear @ inputs.T + outer @ (inner.T @ inputs.T).relu_()


def _batches(examples: Examples, rows_per_batch: int) -> Iterator[Batch]:
    """Deal the queries into batches. Each batch's weights are scaled up, so that its loss stands for the whole."""
    count = min(len(examples.queries) // rows_per_batch + 1, max(len(examples.weights), 1))
    for number in range(count):
        rows = np.flatnonzero(examples.queries % count == number)
        yield Batch(
            examples.inputs[rows].T.contiguous().T,
            torch.tensor(examples.offsets[rows], dtype=torch.float32),
            torch.tensor(examples.queries[rows] // count),
            torch.tensor(examples.right[rows]),
            torch.tensor(examples.no_match_rates[number::count], dtype=torch.float32),
            torch.tensor(count * examples.weights[number::count], dtype=torch.float32),
        )


class _Adam:
    """The state for torch's functional Adam. `torch.optim.Adam` imports the compiler, which adds 1.5 s to a command."""

    def __init__(self, weights: list[Tensor], parameters: ScorerParameters) -> None:
        self._weights = weights
        self._parameters = parameters
        self._means = [torch.zeros_like(part) for part in weights]
        self._squares = [torch.zeros_like(part) for part in weights]
        self._steps = [torch.zeros(()) for _ in weights]

    @torch.no_grad()
    def step(self, gradients: list[Tensor], learning_rate: float) -> None:
        adam(
            self._weights,
            [gradient.contiguous() for gradient in gradients],
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=self._parameters.beta1,
            beta2=self._parameters.beta2,
            lr=learning_rate,
            weight_decay=0,
            eps=1e-6,
            maximize=False,
        )
