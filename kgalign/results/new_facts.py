"""The search for a graph's most probable new facts, when the user asks no particular query."""

from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.complete.open_queries import OpenQueries, best_rule_support
from kgalign.complete.path_rules import PathRules
from kgalign.complete.queries import OBJECT, SUBJECT, KnownAnswers, queries_of
from kgalign.complete.reranker import Reranker
from kgalign.complete.rules import Rules
from kgalign.compute.search import top_k
from kgalign.data.arrays import NO_ROWS, Sparse, distinct_pairs, sparse_matrix
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows, empty_table
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.rankers import Rankers
from kgalign.training.joint.reranking import mine_rules

FACTS = dict.fromkeys(["start", "relation", "end"], "int64") | {
    "score": "float32",
    "confidence": "float32",
    "rank": "int64",
}
SPARE_SUBJECTS = 50  # `facts_towards` looks at this many more subjects than it wants.


class FactSearch:
    def __init__(self, rankers: Rankers, entity_links: Rows, relation_links: Rows) -> None:
        """The links (n, 2) are the predicted ones, which count here as the known ones do."""
        run = rankers.run
        self._rankers = rankers
        self._parameters = run.manifest.settings.completion.proposals
        self._linked = {
            "entity": _link_matrix(rankers.run_links["entity"], entity_links),
            "relation": _link_matrix(rankers.run_links["relation"], relation_links),
        }

    def best_facts(self, graph: str, wanted: int) -> pd.DataFrame:
        """Return a table of FACTS that the graph lacks, best first, from which the `wanted` number can be taken."""
        candidates = self._rankers.representatives(graph)
        entities, roles = self._open_queries(candidates.numpy() if wanted else NO_ROWS)
        asks_for_object = roles % 2 == OBJECT
        entities, roles = entities[asks_for_object], roles[asks_for_object]
        limit = max(self._parameters.max_queries, self._parameters.queries_per_fact * wanted)
        if len(entities) > limit:
            support = best_rule_support(entities, roles, self._rules, self._path_rules, self._parameters)
            chosen = np.sort(np.argsort(-support, kind="stable")[:limit])
            entities, roles = entities[chosen], roles[chosen]
        return self._best_answers(queries_of(entities, roles), candidates)

    def facts_about(self, entity: int, limit: int | None = None) -> pd.DataFrame:
        """Return a table of the FACTS that one entity lacks, best first. Its representative is their subject.

        Each relation gives `limit` facts at most, or by default as many as a writeback takes.
        """
        return self._best_answers(*self._queries_about(entity, OBJECT), limit)

    def facts_towards(self, entity: int, limit: int) -> pd.DataFrame:
        """Return a table of the FACTS that lack one entity as their object, best first.

        Each has the confidence that it has when its subject is asked about, so that a fact has one confidence only.
        """
        queries, candidates = self._queries_about(entity, SUBJECT)
        wanted = limit + SPARE_SUBJECTS
        proposed = self._best_answers(queries, candidates, wanted).head(wanted)
        queries = queries_of(proposed["start"].to_numpy(), 2 * proposed["relation"].to_numpy() + OBJECT)
        return self._best_answers(queries, candidates, only=self._rankers.run_links["entity"].representatives[entity])

    def _queries_about(self, entity: int, end: int) -> tuple[Tensor, Tensor]:
        """Return an entity's open queries that ask for this end of a fact, and their candidates."""
        graph = self._rankers.graph_names[self._rankers.graphs["entity"][entity]]
        entities, roles = self._open_queries(self._rankers.run_links["entity"].representatives[[entity]])
        is_asked = roles % 2 == end
        return queries_of(entities[is_asked], roles[is_asked]), self._rankers.representatives(graph)

    def _open_queries(self, entities: Rows) -> tuple[Rows, Rows]:
        """Return the entities and roles of the open queries. Of synonyms, only the representative is asked about."""
        if not len(entities):
            return NO_ROWS, NO_ROWS
        entities, roles = self._open.of(entities)
        relations, ends = np.divmod(roles, 2)
        return distinct_pairs(entities, 2 * self._rankers.run_links["relation"].representatives[relations] + ends)

    @cached_property
    def _open(self) -> OpenQueries:
        representatives = self._rankers.run_links["relation"].representatives
        rows = np.arange(len(representatives))
        to_representatives = sparse_matrix(rows, representatives, 1, self._linked["relation"].shape)
        relation_links = sp.csr_array(to_representatives @ self._linked["relation"])
        return OpenQueries(self._rankers.adjacency, self._linked["entity"], relation_links, self._parameters)

    @cached_property
    def _excluded_answers(self) -> KnownAnswers:
        """The answers that are stated or rejected of any duplicate, under any synonym."""
        links = self._rankers.run_links
        excluded = np.concatenate([self._rankers.run.facts, self._rankers.run.rejected_facts])
        facts = merged_facts(excluded, links["entity"].representatives, links["relation"].representatives)
        return KnownAnswers(torch.from_numpy(facts))

    @cached_property
    def _rules(self) -> Rules:
        ranker = self._rankers.facts
        if isinstance(ranker, Reranker):
            return ranker.shortlister.rules
        return mine_rules(self._rankers.adjacency, self._linked["entity"], self._rankers.run.manifest.settings)

    @property
    def _path_rules(self) -> PathRules | None:
        ranker = self._rankers.facts
        return ranker.shortlister.paths.rules if isinstance(ranker, Reranker) and ranker.shortlister.paths else None

    def _best_answers(
        self, queries: Tensor, candidates: Tensor, limit: int | None = None, only: int | None = None
    ) -> pd.DataFrame:
        """Return the FACTS of each query's `limit` best answers, or of the `only` answer that is of interest."""
        if not len(queries):
            return empty_table(FACTS)
        ranker = self._rankers.facts
        best = []
        for block, scores in ranker.scores(queries, candidates):
            # ComplEx often scores an entity highly as its own object, which a graph seldom means.
            scores.scatter_(1, torch.searchsorted(candidates, block[:, :1].contiguous()), -torch.inf)
            self._excluded_answers.filter(scores, block, candidates)
            if only is not None:
                scores[:, candidates != only] = -torch.inf
            best.append(top_k(scores, limit or self._parameters.max_objects))
        scores = torch.cat([block.scores for block in best])
        answers = candidates[torch.cat([block.rows for block in best])]

        order = scores.flatten().argsort(descending=True, stable=True)[: int(scores.isfinite().sum())]
        rows = order // scores.shape[1]
        places = order % scores.shape[1]
        given, found, asks_for_object = queries[rows, 0], answers[rows, places], queries[rows, 2] == OBJECT
        columns = {
            "start": given.where(asks_for_object, found),
            "relation": queries[rows, 1],
            "end": found.where(asks_for_object, given),
            "score": scores[rows, places],
            "confidence": ranker.confidences(scores[rows, places]),
            "rank": places + 1,
        }
        return pd.DataFrame({name: values.numpy() for name, values in columns.items()})


def _link_matrix(run_links: RunLinks, links: Rows) -> Sparse:
    """Return a square matrix with 1 for every two representatives that known links or one of the `links` join."""
    representatives = run_links.representatives
    predicted = ScoredPairs(links[:, 0], links[:, 1], np.ones(len(links), np.float32)).moved_to(representatives)
    predicted = predicted.where(run_links.graphs[predicted.x] != run_links.graphs[predicted.y])
    return sp.csr_array(predicted.matrix(len(representatives)).maximum(run_links.resolver.known_links))
