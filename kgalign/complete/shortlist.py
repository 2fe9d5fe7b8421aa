"""The candidates of each query that the reranker looks at, with their features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgalign.complete.candidate_features import CountFeatures, NameFeatures
from kgalign.complete.path_features import PathEvidence, PathFindings
from kgalign.complete.queries import KnownAnswers, queries_of, query_roles
from kgalign.complete.ranker import FactRanker
from kgalign.complete.rules import Rules
from kgalign.compute.pair_products import BLOCK_ROWS
from kgalign.compute.search import top_k
from kgalign.compute.threads import iterate_in_threads
from kgalign.data.arrays import Reals, Sparse, decode_pairs, group_ranks, group_sums, nonzeros, pair_codes, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import CompletionParameters
from kgalign.match.scorer import BIAS, Features

MIN_LOG_PROBABILITY = -80  # This stands in for the logarithm of a sum with no terms left.
MAIN_RULE_FEATURES = ("stated elsewhere", "stated here")


class Suggestions(NamedTuple):
    """Candidates by the row of their query and by their column, of which each query's `limit` strongest are listed."""

    rows: Rows
    columns: Rows
    strengths: Reals
    limit: int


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
    """This lists the best candidates by ComplEx, rules and paths. An excluded answer is never listed."""

    embeddings: FactRanker
    excluded: KnownAnswers
    """These answers are stated, or a reviewer has rejected them."""
    rules: Rules
    counts: CountFeatures
    names: NameFeatures
    paths: PathEvidence | None
    """A run of format 1 or 2 has none."""
    parameters: CompletionParameters

    def shortlists(self, queries: Tensor, candidates: Tensor) -> Iterator[Shortlist]:
        """Yield the shortlists of `queries` (n, 3) in blocks. `candidates` (m,) are the entities of their graph."""
        blocks = self.embeddings.scores(queries, candidates)
        return iterate_in_threads(lambda block: self._shortlist(*block, candidates), blocks)

    def _shortlist(self, queries: Tensor, scores: Tensor, candidates: Tensor) -> Shortlist:
        entities = queries[:, 0].numpy()
        roles = query_roles(queries).numpy()
        self.excluded.filter(scores, queries, candidates)
        log_unstated = scores.logsumexp(1).clamp_min(MIN_LOG_PROBABILITY)
        scores.sub_(log_unstated[:, None])
        best = top_k(scores, self.parameters.reranker.candidates_by_embeddings)
        support = self.rules.support(entities, roles, int(self.embeddings.graphs[candidates[0]]))
        paths = PathFindings(self.paths, entities, roles) if self.paths else None
        proposals = self._proposals(support, paths, candidates.numpy())
        rows, columns = _listed_cells(scores.numpy(), best.rows.numpy(), proposals)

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
        if paths:
            features |= paths.features(rows, answers)
        return Shortlist(queries, scores, rows, columns, features)

    def _proposals(self, support: dict[str, Sparse], paths: PathFindings | None, candidates: Rows) -> list[Suggestions]:
        rows, answers, strengths = nonzeros((support["stated elsewhere"] + support["stated here"]).sorted_indices())
        limit = self.parameters.reranker.candidates_by_rules
        proposals = [Suggestions(rows, candidates.searchsorted(answers), strengths, limit)]
        if self.paths and paths:
            graph = self.paths.graph
            column_of_node = np.full(graph.walker.node_count, -1)
            column_of_node[graph.nodes[candidates]] = np.arange(len(candidates))
            for table, count in paths.proposals():
                rows, nodes, strengths = nonzeros(table)
                is_here = column_of_node[nodes] >= 0
                proposals.append(Suggestions(rows[is_here], column_of_node[nodes[is_here]], strengths[is_here], count))
        return proposals

    def _inverse_scores(self, entities: Rows, roles: Rows, answers: Rows) -> np.ndarray:
        """Return ComplEx's score of each query's entity, when the query is asked the other way from its answer."""
        scores = np.empty(len(answers), np.float32)
        for start in range(0, len(answers), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            vectors = self.embeddings.query_vectors(queries_of(answers[block], roles[block] ^ 1))
            asking = self.embeddings.entities.index_select(0, torch.from_numpy(entities[block]))
            scores[block] = torch.linalg.vecdot(vectors, asking).numpy()
        return scores


def _listed_cells(scores: np.ndarray, best_columns: Rows, proposals: list[Suggestions]) -> tuple[Rows, Rows]:
    """Return the rows and columns of ComplEx's best candidates and of each proposal's best, sorted and each once."""
    codes = [pair_codes(np.arange(len(scores))[:, None], best_columns).ravel()]
    for rows, columns, strengths, count in proposals:
        is_unstated = scores[rows, columns] > -np.inf
        is_best = group_ranks(rows, strengths * is_unstated) < count
        codes.append(pair_codes(rows[is_best], columns[is_best]))
    rows, columns = decode_pairs(np.unique(np.concatenate(codes)))
    is_unstated = scores[rows, columns] > -np.inf
    return rows[is_unstated], columns[is_unstated]


def _rule_features(support: dict[str, Sparse], rows: Rows, answers: Rows, query_count: int) -> Features:
    """Return the rules' support for each candidate. "rivals" is that for the query's other candidates together."""
    features = {name: np.log1p(values_at(table, rows, answers)) for name, table in support.items()}
    for name in MAIN_RULE_FEATURES:
        own = features[name]
        features[f"root {name}"] = np.sqrt(own)
        features[f"rivals {name}"] = np.log1p(group_sums(rows, own, query_count)[rows] - own)
    return features
