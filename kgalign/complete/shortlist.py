"""The candidates of each query that the reranker looks at, with their features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.candidate_features import CountFeatures, NameFeatures
from kgalign.complete.queries import KnownAnswers, query_roles
from kgalign.complete.ranker import FactRanker
from kgalign.complete.rules import Rules
from kgalign.compute.search import top_k
from kgalign.data.arrays import Sparse, decode_pairs, group_ranks, group_sums, nonzeros, pair_codes, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import RerankerParameters
from kgalign.match.scorer import BIAS, Features

MIN_LOG_PROBABILITY = -80  # This stands in for the logarithm of a sum with no terms left.
MAIN_RULE_FEATURES = ("stated elsewhere", "stated here")


class Shortlist(NamedTuple):
    """A block of queries, and a row for each of their listed candidates."""

    queries: Tensor
    scores: Tensor
    """ComplEx's log probabilities among all candidates that are not stated, shape (queries, candidates)."""
    rows: Rows
    """The row of `scores` of each listed candidate, which is the number of its query."""
    columns: Rows
    """The column of `scores` of each listed candidate."""
    features: Features


@dataclass(frozen=True)
class Shortlister:
    """This lists the best candidates by ComplEx and by the rules. An answer that is already stated is never listed."""

    embeddings: FactRanker
    rules: Rules
    counts: CountFeatures
    names: NameFeatures
    parameters: RerankerParameters

    @cached_property
    def _stated(self) -> KnownAnswers:
        return KnownAnswers(torch.tensor(self.rules.adjacency.facts))

    def shortlists(self, queries: Tensor, candidates: Tensor) -> Iterator[Shortlist]:
        """Yield the shortlists of `queries` (n, 3) in blocks. `candidates` (m,) are the entities of their graph."""
        for block, scores in self.embeddings.scores(queries, candidates):
            yield self._shortlist(block, scores, candidates)

    def _shortlist(self, queries: Tensor, scores: Tensor, candidates: Tensor) -> Shortlist:
        entities = queries[:, 0].numpy()
        roles = query_roles(queries).numpy()
        self._stated.filter(scores, queries, candidates)
        log_unstated = scores.logsumexp(1).clamp_min(MIN_LOG_PROBABILITY)
        scores.sub_(log_unstated[:, None])
        best = top_k(scores, self.parameters.candidates_by_embeddings)
        support = self.rules.support(entities, roles, int(self.embeddings.graphs[candidates[0]]))
        rows, columns = self._listed_cells(scores.numpy(), best.rows.numpy(), support, candidates.numpy())

        answers = candidates.numpy()[columns]
        log_probabilities = scores.numpy()[rows, columns]
        # Runs store these names. "chance" is ComplEx's probability, "unstated" the part of it that falls on answers
        # which are not stated, "place" the rank by it, and "asked back" the score of the fact from its other end.
        features = {
            BIAS: np.ones(len(rows)),
            "chance": np.exp(log_probabilities),
            "log chance": log_probabilities.clip(-25) / 5,
            "best log chance": best.scores[:, 0].numpy()[rows].clip(-25) / 5,
            "unstated": log_unstated.numpy()[rows].clip(-10) / 5,
            "place": np.log1p(group_ranks(rows, log_probabilities)) / 3,
            "asked back": self._inverse_scores(entities[rows], roles[rows], answers) / 10,
        }
        features |= _rule_features(support, rows, answers, len(queries))
        features |= self.counts.compute(entities[rows], roles[rows], answers)
        features |= self.names.compute(entities[rows], roles[rows], answers)
        return Shortlist(queries, scores, rows, columns, features)

    def _listed_cells(
        self, scores: np.ndarray, best_columns: Rows, support: dict[str, Sparse], candidates: Rows
    ) -> tuple[Rows, Rows]:
        """Return the rows and columns of ComplEx's best candidates and of the rules' best, sorted and each once."""
        by_embeddings = pair_codes(np.arange(len(scores))[:, None], best_columns)
        rows, answers, strengths = nonzeros((support["stated elsewhere"] + support["stated here"]).sorted_indices())
        columns = np.searchsorted(candidates, answers)
        is_unstated = scores[rows, columns] > -np.inf
        is_best = group_ranks(rows, strengths * is_unstated) < self.parameters.candidates_by_rules
        by_rules = pair_codes(rows[is_best], columns[is_best])

        rows, columns = decode_pairs(np.union1d(by_embeddings, by_rules))
        is_unstated = scores[rows, columns] > -np.inf
        return rows[is_unstated], columns[is_unstated]

    def _inverse_scores(self, entities: Rows, roles: Rows, answers: Rows) -> np.ndarray:
        """Return ComplEx's score of each query's entity, when the query is asked the other way from its answer."""
        relations, ends = np.divmod(roles ^ 1, 2)
        vectors = self.embeddings.query_vectors(torch.from_numpy(np.column_stack([answers, relations, ends])))
        return np.asarray(torch.linalg.vecdot(vectors, self.embeddings.entities[entities]).numpy())


def _rule_features(support: dict[str, Sparse], rows: Rows, answers: Rows, query_count: int) -> Features:
    """Return the rules' support for each candidate. "rivals" is that for the query's other candidates together."""
    features = {name: np.log1p(values_at(table, rows, answers)) for name, table in support.items()}
    for name in MAIN_RULE_FEATURES:
        own = features[name]
        features[f"root {name}"] = np.sqrt(own)
        features[f"rivals {name}"] = np.log1p(group_sums(rows, own, query_count)[rows] - own)
    return features
