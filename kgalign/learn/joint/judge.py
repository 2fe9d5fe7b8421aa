"""A small network that weighs the evidence for one answer among several, or for none of them."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgalign.core.arrays import Mask, Reals, maxima, sums
from kgalign.core.dataset import Rows
from kgalign.core.figures import binned, calibration_error, rank_figures
from kgalign.core.results import Figures

Features = dict[str, Reals]
HIDDEN = 32
DOUBT = 2.0  # the weight of the squared distance from the first guess, against a loss summed over the questions
RATE = 0.02
BATCH = 2**14  # rows, about


class Lesson(NamedTuple):
    """Questions, each with some candidates as rows. A question has one right row, or none."""

    inputs: Tensor  # (rows, features)
    offsets: Reals  # (rows,) added to the judge's log-odds
    questions: Rows  # (rows,) numbered from 0
    right: Mask  # (rows,)
    absent: Reals  # (questions,) how often a question like this has no answer at all
    worth: Reals  # (questions,) 1 where the answer is known, and less where it is a guess


class Batch(NamedTuple):
    """Some whole questions of a lesson."""

    inputs: Tensor
    offsets: Tensor
    questions: Tensor
    right: Tensor
    absent: Tensor
    worth: Tensor

    def errors(self, logits: Tensor) -> Tensor:
        """The loss's gradient for each row's log-odds.

        Each question is asked as it is, and again without its right row: that is what no match looks like.
        """
        odds, answered = (logits + self.offsets).clamp(-40, 40).exp(), self.questions[self.right]
        without = torch.ones_like(self.absent).index_add_(0, self.questions, odds * ~self.right)
        total = without.index_add(0, answered, odds[self.right])
        errors = odds * ((1 - self.absent) / total + self.absent / without)[self.questions]
        errors[self.right] = -((1 - self.absent) * without / total)[answered]
        return errors * self.worth[self.questions]


def _batches(lesson: Lesson) -> Iterator[Batch]:
    count = len(lesson.questions) // BATCH + 1
    for number in range(count):
        rows = np.flatnonzero(lesson.questions % count == number)
        yield Batch(
            lesson.inputs[rows].contiguous(),
            torch.tensor(lesson.offsets[rows], dtype=torch.float32),
            torch.tensor(lesson.questions[rows] // count),
            torch.tensor(lesson.right[rows]),
            torch.tensor(lesson.absent[number::count], dtype=torch.float32),
            torch.tensor(count * lesson.worth[number::count], dtype=torch.float32),
        )


class Judge:
    """Log-odds: a weighted sum of the features that starts from `guess`, plus a hidden layer that starts silent.

    With few questions to learn from it stays near the guess.
    """

    def __init__(self, names: list[str], guess: Mapping[str, float], rng: np.random.Generator) -> None:
        self.names = names
        inner = torch.from_numpy(rng.standard_normal((len(names), HIDDEN), np.float32)) * 2 / len(names) ** 0.5
        linear = torch.tensor([float(guess.get(name, 0)) for name in names])
        self.weights = {"linear": linear, "inner": inner, "outer": torch.zeros(HIDDEN)}
        self._first = {name: weights.clone() for name, weights in self.weights.items()}

    def to_tensors(self) -> dict[str, np.ndarray]:
        return {f"judge_{name}": weights.numpy() for name, weights in self.weights.items()}

    @classmethod
    def from_tensors(cls, names: list[str], stored: Mapping[str, np.ndarray]) -> "Judge":
        judge = cls(names, {}, np.random.default_rng(0))
        judge.weights = {name: torch.from_numpy(stored[f"judge_{name}"]) for name in judge.weights}
        return judge

    def inputs(self, features: Features) -> Tensor:
        """(rows, features). It empties `features` as it goes, so that they are never held twice."""
        table = np.empty((len(self.names), len(features["bias"])), np.float32)
        for row, name in zip(table, self.names, strict=True):
            row[:] = features.pop(name)
        return torch.from_numpy(table).T

    def __call__(self, inputs: Tensor, dtype: torch.dtype = torch.float32) -> Reals:
        linear, inner, outer = (self.weights[name].to(dtype) for name in ("linear", "inner", "outer"))
        parts = (part.to(dtype) for part in inputs.T.split(BATCH, 1))
        return torch.cat([linear @ part + outer @ (inner.T @ part).relu_() for part in parts]).double().numpy()

    def shares(self, inputs: Tensor, usual: Tensor) -> Tensor:
        """Each feature's part in a row's log-odds less those of `usual`. They add up exactly (DeepLIFT's rescaling)."""
        linear, inner, outer = self.weights.values()
        hidden, base = inputs @ inner, usual @ inner
        slopes = torch.where(hidden == base, 0, (hidden.relu() - base.relu()) / (hidden - base))
        return torch.mul(inputs - usual, linear + (slopes * outer) @ inner.T)

    def learn(self, lesson: Lesson, steps: int) -> None:
        """Adam, written out: importing torch's optimisers takes longer than a small dataset's whole training."""
        linear, inner, outer = self.weights.values()
        means, squares = ([torch.zeros_like(weights) for weights in self.weights.values()] for _ in range(2))
        for step, batch in zip(range(1, steps + 1), cycle(_batches(lesson)), strict=False):
            hidden = (batch.inputs @ inner).relu_()
            errors = batch.errors(batch.inputs @ linear + hidden @ outer)
            gradients = (
                errors @ batch.inputs,
                (batch.inputs * errors[:, None]).T @ hidden.sign() * outer,
                errors @ hidden,
            )
            rate = RATE * min(1, 2 * (1 - step / (steps + 1)))
            for name, gradient, mean, square in zip(self.weights, gradients, means, squares, strict=True):
                gradient += DOUBT * (self.weights[name] - self._first[name])
                mean.lerp_(gradient, 0.2)
                square.lerp_(gradient**2, 0.05)
                self.weights[name] -= rate * mean / (1 - 0.8**step) / ((square / (1 - 0.95**step)).sqrt() + 1e-6)

    def check(self, lesson: Lesson) -> Figures:
        """How the judge ranks the right rows, and how true its best row's chance is, with and without the right one."""
        questions, right, size = lesson.questions, lesson.right, len(lesson.absent)
        odds = np.exp((self(lesson.inputs) + lesson.offsets).clip(-40, 40))
        own, rival = maxima(questions, odds * right, size), maxima(questions, odds * ~right, size)
        others = 1 + sums(questions, odds * ~right, size)
        ranks = np.where(own > 0, sums(questions, odds >= own[questions], size), np.inf)
        chances = np.r_[np.maximum(own, rival) / (others + own), rival / others]
        weights = np.r_[1 - lesson.absent, lesson.absent]
        outcomes = chances, np.r_[ranks == 1, np.zeros(size, bool)], weights
        return rank_figures(ranks) | {"calibration_error": calibration_error(*outcomes), "bins": binned(*outcomes)}
