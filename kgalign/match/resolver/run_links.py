"""A run's links of entities or of relations, put together from its duplicates and its one-to-one links."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Sparse, group_ranks, nonzeros, sparse_matrix, unique_pairs
from kgalign.data.clusters import extended_clusters, member_matrix
from kgalign.data.dataset import NO_PAIRS, Rows, graph_numbers
from kgalign.match.pairs import Pairs
from kgalign.match.resolver.clustering import Clustering
from kgalign.match.resolver.constraints import Constraints
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.link_paths import LinkPaths
from kgalign.match.resolver.one_to_one import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE, Resolver
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.store.run import Run


@dataclass(frozen=True)
class RunLinks:
    """Inside a graph, a cluster is a tree of duplicates. Across graphs, their representatives match one-to-one."""

    graphs: Rows
    known: Rows
    """Each row's cluster under the known links."""
    duplicates: Duplicates
    stored: ScoredPairs
    """The pairs across graphs. A run that has no confidences has none."""
    rejected: Rows
    constraints: Constraints | None

    @classmethod
    def of(cls, run: Run, kind: str) -> Self:
        """Read the links of the `kind` "entity" or "relation"."""
        table = run.entities if kind == "entity" else run.relations
        graphs = graph_numbers(table, run.entities)
        known = table["canon"].to_numpy()
        duplicates = Duplicates.from_tensors(kind, run.tensors, graphs, known)
        stored = ScoredPairs.joined()
        if f"{kind}_confidences" in run.tensors:
            x, y = run.tensors[f"{kind}_links"].astype(np.int64).T
            stored = ScoredPairs(x, y, run.tensors[f"{kind}_confidences"])
        if kind == "relation":
            return cls(graphs, known, duplicates, stored, run.rejected_relations, None)
        return cls(graphs, known, duplicates, stored, run.rejected, Constraints.of_run(run))

    @classmethod
    def of_known(cls, graphs: Rows, known: Rows) -> Self:
        """Return the links of a run that has found nothing beyond these clusters."""
        return cls(graphs, known, Duplicates.known(graphs, known), ScoredPairs.joined(), NO_PAIRS, None)

    @property
    def representatives(self) -> Rows:
        return self.duplicates.representatives

    @cached_property
    def has_duplicates(self) -> bool:
        return not self.duplicates.is_representative.all()

    @cached_property
    def resolver(self) -> Resolver:
        """The resolver of the representatives. Each has the known links, rejections and values of its duplicates."""
        if not self.has_duplicates:
            return Resolver(self.graphs, self.known, self.rejected, constraints=self.constraints)
        representatives = self.representatives
        others = np.flatnonzero(~self.duplicates.is_representative)
        known = extended_clusters(self.known, np.column_stack([others, representatives[others]]))
        known[others] = len(known) + others
        rejected = np.column_stack(unique_pairs(*representatives[self.rejected].T))
        constraints = self.constraints.moved(representatives) if self.constraints else None
        return Resolver(self.graphs, pd.factorize(known)[0], rejected, others, constraints=constraints)

    @cached_property
    def across(self) -> ScoredPairs:
        """The candidate pairs of representatives, less those that follow from known links."""
        pairs = self.stored.moved_to(self.representatives) if self.has_duplicates else self.stored
        known = self.resolver.known
        return pairs.where(known[pairs.x] != known[pairs.y])

    @cached_property
    def inside(self) -> ScoredPairs:
        """The links of the trees of duplicates and the doubtful pairs between them, less any that is known."""
        duplicates = self.duplicates
        pairs = ScoredPairs(duplicates.x, duplicates.y, duplicates.confidences.clip(max=MAX_PREDICTED_CONFIDENCE))
        return pairs.where(self.known[pairs.x] != self.known[pairs.y])

    @cached_property
    def between_representatives(self) -> Sparse:
        """The confidences across graphs if each representative stands for its duplicates, shape (rows, rows)."""
        return sp.csr_array(self.across.matrix(len(self.graphs)) + self.resolver.known_links)

    @cached_property
    def scored(self) -> Sparse:
        """The confidence of each pair that was scored itself, and 1 for a known pair of representatives."""
        certain = ScoredPairs.of(self.resolver.known_links)
        certain = certain.where(self.known[certain.x] == self.known[certain.y])
        return ScoredPairs.joined(self.across, self.inside, certain).matrix(len(self.graphs))

    @cached_property
    def paths(self) -> LinkPaths:
        """The clusters at LINK_THRESHOLD."""
        return LinkPaths(self.graphs, self.known, ScoredPairs.joined(self.across, self.inside).at_least(LINK_THRESHOLD))

    def has_paths(self, row: int) -> bool:
        """Return whether a row's cluster holds duplicates, so that `scored` lacks some of its pairs."""
        return self.has_duplicates and bool(self.paths.has_duplicates[row])

    def predicted(self, threshold: float) -> ScoredPairs:
        """Return the new links that reach the threshold. However low that is, they never contradict each other."""
        clusters = self.resolver.clusters(self.between_representatives, min(threshold, LINK_THRESHOLD))
        across = self.across.where(clusters[self.across.x] == clusters[self.across.y]).at_least(threshold)
        if not self.has_duplicates:
            return across.distinct()
        links = ScoredPairs.joined(across, self.inside.at_least(max(threshold, LINK_THRESHOLD)))
        if threshold < LINK_THRESHOLD:
            links = ScoredPairs.joined(links, self._doubtful_links(links, threshold))
        paths = LinkPaths(self.graphs, self.known, links, min(threshold, LINK_THRESHOLD))
        return ScoredPairs.joined(links, paths.implied_links().at_least(threshold)).distinct()

    def confidences(self, rows: Rows) -> Sparse:
        """Return the confidence between some rows and each row of any graph, shape (rows, all rows)."""
        if not self.has_duplicates:
            return self.scored[rows]
        between_clusters = self._membership[rows] @ self._between_clusters @ self._membership.T
        return sp.csr_array(self.scored[rows].maximum(between_clusters).maximum(self.paths.confidences(rows)))

    def first_choices(self) -> ScoredPairs:
        """Return the links between duplicates, and each other new pair that is the best of one of its ends."""
        is_link = self.inside.confidences >= LINK_THRESHOLD
        others = ScoredPairs.joined(self.across, self.inside.where(~is_link))
        is_first = (self._ranks(others) == 0).any(0)
        return ScoredPairs.joined(others.where(is_first), self.inside.where(is_link))

    def resolved(self, links: ScoredPairs) -> ScoredPairs:
        """Return those of another method's scored links for which the known ones leave room, for all duplicates."""
        unmatched = self.resolver.unmatched
        if self.has_duplicates:
            links = links.moved_to(self.representatives)
        links = links.where(unmatched[links.x, self.graphs[links.y]] & unmatched[links.y, self.graphs[links.x]])
        if not self.has_duplicates:
            return links
        links = links.where((self._ranks(links) == 0).all(0))
        both_ways = ScoredPairs.joined(links, ScoredPairs(links.y, links.x, links.confidences))
        positions, members, _ = nonzeros(member_matrix(self.representatives)[both_ways.x])
        return ScoredPairs(members, both_ways.y[positions], both_ways.confidences[positions]).distinct()

    def _ranks(self, pairs: ScoredPairs) -> Rows:
        """Return each pair's rank, from 0, among the pairs of each end with the other end's graph, shape (2, pairs)."""
        queries = Pairs(pairs.x, pairs.y, self.graphs).queries
        return group_ranks(queries.ravel(), np.tile(pairs.confidences, 2)).reshape(queries.shape)

    @cached_property
    def _membership(self) -> Sparse:
        """The confidence that each row is the same as its representative, which is the column."""
        size = len(self.graphs)
        confidences = np.ones(size, np.float32)
        is_representative = self.duplicates.is_representative
        for graph in np.unique(self.graphs[~is_representative]):
            nearest = self.paths.links_to_nearest(np.flatnonzero(is_representative & (self.graphs == graph)))
            own = nearest.where(self.graphs[nearest.x] == graph)
            confidences[own.x] = own.confidences
        return sparse_matrix(np.arange(size), self.representatives, confidences, (size, size))

    @cached_property
    def _between_clusters(self) -> Sparse:
        """The confidences of the pairs of representatives that are candidates and no links, shape (rows, rows)."""
        pairs = ScoredPairs.joined(self.across, self.inside)
        labels = self.paths.labels
        return pairs.where(labels[pairs.x] != labels[pairs.y]).moved_to(self.representatives).matrix(len(labels))

    def _doubtful_links(self, links: ScoredPairs, threshold: float) -> ScoredPairs:
        """Return the doubtful duplicates that a low threshold adds to `links`.

        They are taken only in graphs that hold duplicates. A cluster takes at most one, so that they form no chains,
        and none that would make duplicates in another graph.
        """
        pairs = self.inside.at_least(threshold).best_first()
        has_duplicates = np.isin(self.graphs[pairs.x], self.graphs[~self.duplicates.is_representative])
        pairs = pairs.where(has_duplicates & (pairs.confidences < LINK_THRESHOLD) & (pairs.confidences > 0))
        labels = extended_clusters(self.known, links.ends).tolist()
        clustering = Clustering(self.graphs.tolist(), labels, self.rejected, self.constraints)
        used: set[int] = set()
        taken = []
        for position, (x, y) in enumerate(pairs.ends.tolist()):
            if labels[x] == labels[y] or labels[x] in used or labels[y] in used:
                continue
            shared_graphs = np.intersect1d(self.graphs[clustering.members(x)], self.graphs[clustering.members(y)])
            if len(shared_graphs) == 1 and not clustering.conflict(x, y, allows_duplicates=True):
                used |= {labels[x], labels[y]}
                taken.append(position)
        return pairs.where(np.array(taken, np.int64))
