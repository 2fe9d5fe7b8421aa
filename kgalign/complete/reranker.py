"""The second look at a fact's best candidates: ComplEx's score beside what the graphs state outright."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.context import Context
from kgalign.complete.ranker import FactRanker, KnownAnswers, fact_queries
from kgalign.complete.rules import Rules
from kgalign.compute.search import top_k
from kgalign.data.arrays import group_ranks, group_sums, nonzeros, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import CompletionParameters
from kgalign.data.results import Figures
from kgalign.match.scorer import Examples, Features, Scorer

BY_MODEL, BY_RULES = 24, 12  # candidates for each question
GUESS = {"bias": 2, "log chance": 5, "stated elsewhere": 4, "stated here": 4, "itself": -5}
STEPS = 600
FLOOR = -80  # of a log chance, where nothing is left to sum


class Shortlist(NamedTuple):
    questions: Tensor
    scores: Tensor  # (questions, candidates) ComplEx's log chances among the candidates that are not stated
    question: Rows  # of each listed pair
    place: Rows  # among the candidates
    features: Features


class Reranker(FactRanker):
    """Scores are log confidences. An answer that is stated has -inf.

    The judge learns from questions that lack an answer, and gives odds against "one that is not listed". That share
    goes to the unlisted candidates by ComplEx's scores. A question that has answers may also be complete.
    """

    def __init__(
        self,
        base: FactRanker,
        rules: Rules,
        context: Context,
        parameters: CompletionParameters,
        judge: Scorer | None = None,
    ) -> None:
        super().__init__(base.entities, base.relations, base.graphs)
        self.rules, self.context, self.judge = rules, context, judge
        self.parameters = parameters
        self.stated = KnownAnswers(torch.tensor(rules.network.facts))

    def scores(self, questions: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        for block, scores, question, place, features in self._shortlists(questions, candidates):
            assert self.judge
            # In double precision, so that a row's result does not depend on the rows beside it.
            logits = self.judge.logits(self.judge.inputs(features), torch.float64).clip(max=40)
            complete = self.context.odds_complete(block[:, 0].numpy(), (2 * block[:, 1] + block[:, 2]).numpy())
            total = np.log1p(group_sums(question, np.exp(logits), len(block)) + complete)
            scores[question, place] = -torch.inf
            scores -= scores.logsumexp(1, keepdim=True).clamp_min(FLOOR) + torch.from_numpy(total).float()[:, None]
            scores[question, place] = torch.from_numpy(logits - total[question]).float()
            yield block, scores

    def learn(self, taught: Rows, checked: Rows, rng: np.random.Generator) -> Figures:
        """Teach the judge, and return its figures on the objects of `checked`. Nothing here may have seen either."""
        lesson = self._lesson(fact_queries(torch.tensor(taught)), rng)
        assert self.judge
        self.judge = self.judge.fit(lesson, self.judge, STEPS, self.parameters.scorer)
        return (
            self.judge.evaluate(self._lesson(fact_queries(torch.tensor(checked))[: len(checked)], rng))
            if len(checked)
            else {}
        )

    def _lesson(self, questions: Tensor, rng: np.random.Generator) -> Examples:
        parts, count = [], 0
        graphs = self.graphs[questions[:, 0]]
        for graph in graphs.unique():
            candidates = (self.graphs == graph).nonzero()[:, 0]
            for block, _, question, place, features in self._shortlists(questions[graphs == graph], candidates):
                self.judge = self.judge or Scorer.initial(
                    {name: GUESS.get(name, 0) for name in features}, self.parameters.scorer, rng
                )
                parts.append((self.judge.inputs(features), question + count, candidates[place] == block[question, 3]))
                count += len(block)
        inputs, numbers, right = zip(*parts, strict=True)
        question = np.concatenate(numbers)
        return Examples(
            torch.cat(inputs), np.zeros(len(question)), question, np.concatenate(right), np.zeros(count), np.ones(count)
        )

    def _shortlists(self, questions: Tensor, candidates: Tensor) -> Iterator[Shortlist]:
        rows = candidates.numpy()
        for block, scores in super().scores(questions, candidates):
            entity, role = block[:, 0].numpy(), (2 * block[:, 1] + block[:, 2]).numpy()
            unstated = self.stated.struck_from(scores, block, candidates).logsumexp(1).clamp_min(FLOOR)
            table = scores.sub_(unstated[:, None]).numpy()
            top = top_k(scores, BY_MODEL)
            evidence = self.rules.evidence(entity, role, int(self.graphs[candidates[0]]))
            q, answer, strength = nonzeros((evidence["stated elsewhere"] + evidence["stated here"]).sorted_indices())
            place = np.searchsorted(rows, answer)
            ruled = group_ranks(q, strength * (table[q, place] > -np.inf)) < BY_RULES
            codes = np.union1d(np.arange(len(block))[:, None] << 32 | top.rows.numpy(), q[ruled] << 32 | place[ruled])
            codes = codes[table[codes >> 32, codes & 0xFFFFFFFF] > -np.inf]
            q, place = codes >> 32, codes & 0xFFFFFFFF
            chance, answer = table[q, place], rows[place]
            back = self._queries(torch.from_numpy(np.column_stack([answer, role[q] // 2, 1 - role[q] % 2])))
            features = {
                "bias": np.ones(len(q)),
                "chance": np.exp(chance),
                "log chance": chance.clip(-25) / 5,
                "best log chance": top.scores[:, 0].numpy()[q].clip(-25) / 5,
                "unstated": unstated.numpy()[q].clip(-10) / 5,
                "place": np.log1p(group_ranks(q, chance)) / 3,
                "asked back": torch.linalg.vecdot(back, self.entities[entity[q]]).numpy() / 10,
            } | {name: np.log1p(values_at(found, q, answer)) for name, found in evidence.items()}
            for name in ("stated elsewhere", "stated here"):
                features[f"root {name}"] = np.sqrt(features[name])
                features[f"rivals {name}"] = np.log1p(group_sums(q, features[name], len(block))[q] - features[name])
            yield Shortlist(block, scores, q, place, features | self.context.features(entity[q], role[q], answer))
