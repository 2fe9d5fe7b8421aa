"""The links so far between rows of several graphs, and the judge that learns to decide them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from torch import Tensor

from kgalign.core.agreement import FAINT
from kgalign.core.arrays import NO_ROWS, Mask, Reals, Sparse, cells, distinct, joined, mates, maxima, symmetric
from kgalign.core.dataset import NO_PAIRS, Rows
from kgalign.core.results import Figures
from kgalign.learn.joint import third_graphs
from kgalign.learn.joint.judge import Features, Judge, Lesson
from kgalign.learn.joint.matching import Candidates
from kgalign.learn.joint.prior import ASSUMED, Prior, count_seats
from kgalign.learn.joint.reasons import reasons
from kgalign.learn.joint.slices import LinkSlice

ENOUGH = 300  # links to teach with; with fewer, the judge may also learn from its own guesses
GUESS_WORTH, GUESSES_WORTH = 0.2, 1000  # of a question about a guess, and of all such, where a known link's is 1
MOST_QUESTIONS = 6000
STEPS = 80
HOPED = 0.7  # the overlap of graphs that have known links, until it is measured


@dataclass(frozen=True)
class Policy:
    guess: Mapping[str, float]  # the judge's first weights
    taught: bool = True  # by the hidden links
    self_taught: bool = True  # by its own guesses, where those are too few
    third_graphs: bool = True


class Matcher:
    """It first rehearses with a slice of the `known` classes' links hidden, and learns from finding them again.

    `barred` rows are never linked, and nor are pairs that are `apart`. The known links of `untypical` rows are never
    hidden, and so teach nothing.
    """

    def __init__(
        self,
        graphs: Rows,
        count: int,
        known: Rows,
        policy: Policy,
        rng: np.random.Generator,
        barred: Mask | bool = False,
        untypical: Mask | bool = False,
        apart: Rows = NO_PAIRS,
    ) -> None:
        self.apart = apart
        self._barred = np.broadcast_to(barred, len(graphs))
        self.graphs, self.count, self.policy, self.rng = graphs, count, policy, rng
        self.slice, self.rehearsing = LinkSlice.of(known, rng, untypical), True
        self._by_third_graphs = policy.third_graphs and count > 2
        self.judge: Judge | None = None
        self.figures: Figures = {}
        self.reasons = pd.DataFrame()  # of the last round that was `explained`
        self.pairs = Candidates(NO_ROWS, NO_ROWS, graphs, count)
        self.chances: Reals = np.empty(0)
        self._seconds = np.full(self.pairs.seat_count, -1)  # each seat's runner-up, when it last had one
        self._direct: Reals = self.chances  # the chances that third graphs have no part in
        self._know(self.slice.rest)
        overlap = np.full(
            (count, count), HOPED if self.known[~np.broadcast_to(untypical, len(graphs))].nnz else ASSUMED
        )
        self.prior = Prior(count_seats(self.free, self.pairs), overlap)

    def reveal(self, known: Rows, apart: Rows = NO_PAIRS) -> None:
        """End the rehearsal: from now on all of these count, and the judge stays as it is."""
        self.apart = apart
        self._know(known)
        self.prior, self.rehearsing = replace(self.prior, seats=count_seats(self.free, self.pairs)), False

    def _know(self, classes: Rows) -> None:
        self.classes, self.known = classes, mates(classes)
        self.free: Mask = self.pairs.taken(self.known) == 0
        self.free[np.arange(len(classes)), self.graphs] = self.free[self._barred] = False
        kept = self._possible(self.pairs.x, self.pairs.y)
        self.pairs = replace(self.pairs, x=self.pairs.x[kept], y=self.pairs.y[kept])
        self.chances, self._direct = self.chances[kept], self._direct[kept]

    def _possible(self, x: Rows, y: Rows) -> Mask:
        """Whether the known classes of x and y have no graph in common, and nobody has told the two apart."""
        rejected = np.isin(x << 32 | y, self.apart[:, 0] << 32 | self.apart[:, 1])
        return np.asarray((self.free[x] | self.free[y]).all(1) & ~rejected)

    def links(self, least: float = FAINT) -> Sparse:
        """A symmetric matrix of chances, with 1 for the known links."""
        return sp.csr_array(self.known + self.pairs.links(self.chances, least))

    def runners_up(self) -> tuple[Rows, Rows]:
        seats = np.flatnonzero(self._seconds >= 0)
        return seats // self.count, self._seconds[seats]

    def candidates(self, x: Rows, y: Rows) -> Candidates:
        """The pairs proposed and those that the last round suggests, less what the known links rule out."""
        found = [(x, y), (self.pairs.x[self.chances > 0.01], self.pairs.y[self.chances > 0.01])]
        if self._by_third_graphs:
            found.append(third_graphs.candidates(self.links()))
        x, y = distinct(*joined(found))
        kept = self._possible(x, y)
        return replace(self.pairs, x=x[kept], y=y[kept])

    def decide(self, pairs: Candidates, features: Features, hopeful: bool = False, explained: bool = False) -> None:
        """Weigh `pairs` and decide all links anew, so that a wrong one can leave. This uses up `features`.

        Links are found by way of other links. While that goes on, it pays to be `hopeful` about how many there are.
        """
        direct, others = ["bias", *features], Features()
        if self._by_third_graphs:
            others = third_graphs.features(pairs, self.known, self.pairs.links(self._direct, FAINT))
        features |= others | {"bias": np.ones(len(pairs.x), np.float32)}
        passes = 1 if self.judge else 3
        self.judge = judge = self.judge or Judge([*direct, *others], self.policy.guess, self.rng)
        inputs, taught = judge.inputs(features), self.slice.taught
        guessing = self.policy.self_taught and taught.nnz < 2 * ENOUGH
        # A judge that learns from its own guesses would come to believe its hopes.
        hope, logits = HOPED if hopeful and not guessing and taught.nnz else 0, judge(inputs)
        for _ in range(passes if self.rehearsing and (guessing or taught.nnz) else 0):
            if self.policy.taught:
                links = taught + self._guesses(pairs, logits) if guessing else taught
                judge.learn(self._lesson(pairs, inputs, logits, links, self.prior.at_least(hope)), STEPS)
                logits = judge(inputs)
            self.prior = self.prior.fitted(pairs, logits, taught).fitted(pairs, logits, taught)
        prior = self.prior.at_least(hope)
        if self.rehearsing and self.slice.checked.nnz:
            self.figures = judge.check(self._lesson(pairs, inputs, logits, self.slice.checked, prior))
        self.pairs, self.chances = pairs, pairs.chances(logits + prior.logits(pairs))
        side, pair = np.nonzero(pairs.seconds(self.chances))
        self._seconds[pairs.seats[side, pair]] = np.where(side, pairs.x[pair], pairs.y[pair])
        if explained:
            self.reasons = reasons(judge, inputs, pairs, self.chances)
        inputs[:, len(direct) :] = 0
        self._direct = pairs.chances(judge(inputs) + prior.logits(pairs)) if others else self.chances

    def _guesses(self, pairs: Candidates, logits: Reals) -> Sparse:
        """Links drawn by their chances. The sure ones alone would teach the judge that only easy pairs match."""
        lots = pairs.chances(logits + self.prior.logits(pairs)) / (1 - self.rng.random(len(logits)))
        drawn = (lots > 1) & (pairs.taken(self.slice.taught).ravel()[pairs.seats] == 0).all(0)
        for seats in pairs.seats:
            drawn &= maxima(seats, lots * drawn, pairs.seat_count)[seats] == lots
        return symmetric(pairs.x[drawn], pairs.y[drawn], 0.5, len(self.graphs))

    def _lesson(self, pairs: Candidates, inputs: Tensor, logits: Reals, links: Sparse, prior: Prior) -> Lesson:
        """A question for each end of `links`, which holds 1 for a known link and less for a guess."""
        x, y, certainty = cells(links)
        chosen = np.argsort(self.rng.random(len(x)) - (certainty == 1))[:MOST_QUESTIONS]
        x, y, certainty = x[chosen], y[chosen], certainty[chosen]
        question = np.full(pairs.seat_count, -1)
        question[x * self.count + self.graphs[y]] = np.arange(len(x))
        side, pair = np.nonzero(question[pairs.seats] >= 0)
        questions, before = question[pairs.seats[side, pair]], prior.logits(pairs)
        return Lesson(
            inputs[pair],
            before[pair] + pairs.vacancies(logits + before)[side, pair],
            questions,
            np.where(side, pairs.x[pair], pairs.y[pair]) == y[questions],
            prior.absent()[self.graphs[x], self.graphs[y]],
            np.where(certainty == 1, 1, min(GUESS_WORTH, GUESSES_WORTH / (len(x) + 1))),
        )
