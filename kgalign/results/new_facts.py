"""The search for a graph's most probable new facts, when the user asks no particular query."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.complete.queries import OBJECT, KnownAnswers, make_queries, query_roles
from kgalign.complete.reranker import Reranker
from kgalign.complete.rules import Rules
from kgalign.compute.search import top_k
from kgalign.data.arrays import Sparse, nonzeros, sparse_matrix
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
        self._queries = cache(self._graph_queries)

    def best_facts(self, graph: str, wanted: int) -> pd.DataFrame:
        """Return a table of FACTS that the graph lacks, best first, from which the `wanted` number can be taken."""
        if not wanted:
            return empty_table(FACTS)
        queries = self._queries(graph)
        if not len(queries):
            return empty_table(FACTS)
        limit = max(self._parameters.max_queries, self._parameters.queries_per_fact * wanted)
        if len(queries) > limit:
            support = self._rules.best_support(queries[:, 0].numpy(), query_roles(queries).numpy())
            queries = queries[np.sort(np.argsort(-support, kind="stable")[:limit])]
        return self._best_objects(queries, self._rankers.representatives(graph))

    def facts_about(self, entity: int) -> pd.DataFrame:
        """Return a table of the FACTS that one entity lacks, best first. Its representative is their subject."""
        graph = self._rankers.graph_names[self._rankers.graphs["entity"][entity]]
        queries = self._queries(graph)
        queries = queries[queries[:, 0] == self._rankers.run_links["entity"].representatives[entity]]
        if not len(queries):
            return empty_table(FACTS)
        return self._best_objects(queries, self._rankers.representatives(graph))

    def _graph_queries(self, graph: str) -> Tensor:
        """Return a query for an object (n, 3) wherever this graph, or through the links another one, states one.

        Only representatives are asked about, of duplicates and of synonyms.
        """
        run = self._rankers.run
        subjects, relations, _ = self._rankers.stated_facts.T
        relations = self._rankers.run_links["relation"].representatives[relations]
        has_object = sparse_matrix(subjects, relations, 1, (len(run.entities), len(run.relations)))
        carried = self._counterparts("entity", graph) @ has_object @ self._counterparts("relation", graph).T
        subjects, relations, _ = nonzeros(sp.csr_array(carried).sorted_indices())
        return make_queries(torch.from_numpy(subjects), torch.from_numpy(relations), OBJECT)

    def _counterparts(self, kind: str, graph: str) -> Sparse:
        """Return a square matrix that gives each row of the graph itself and all rows that it is linked to."""
        linked = self._linked[kind]
        members = self._rankers.members(kind, graph).numpy()
        own = sparse_matrix(members, members, 1, linked.shape)
        return sp.csr_array(own + own @ linked)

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

    def _best_objects(self, queries: Tensor, candidates: Tensor) -> pd.DataFrame:
        ranker = self._rankers.facts
        best = []
        for block, scores in ranker.scores(queries, candidates):
            # ComplEx often scores an entity highly as its own object, which a graph seldom means.
            scores.scatter_(1, torch.searchsorted(candidates, block[:, :1].contiguous()), -torch.inf)
            self._excluded_answers.filter(scores, block, candidates)
            best.append(top_k(scores, self._parameters.max_objects))
        scores = torch.cat([block.scores for block in best])
        objects = candidates[torch.cat([block.rows for block in best])]

        order = scores.flatten().argsort(descending=True, stable=True)[: int(scores.isfinite().sum())]
        rows = order // scores.shape[1]
        places = order % scores.shape[1]
        columns = {
            "start": queries[rows, 0],
            "relation": queries[rows, 1],
            "end": objects[rows, places],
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
