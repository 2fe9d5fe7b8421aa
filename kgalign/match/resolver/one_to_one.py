"""Probabilities, clusters and confidences under the rule that a row has at most one partner in each other graph."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from kgalign.data.arrays import (
    NO_ROWS,
    Mask,
    Reals,
    Sparse,
    column_pairs,
    group_sums,
    nonzeros,
    pair_codes,
    same_cluster_matrix,
    sparse_matrix,
    values_at,
)
from kgalign.data.clusters import connected_clusters, member_matrix
from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.data.parameters.matching import ResolverParameters
from kgalign.match.pairs import Pairs, best_link_by_graph
from kgalign.match.resolver.clustering import Clustering
from kgalign.match.resolver.constraints import Constraints

LINK_THRESHOLD = 0.5  # Two rows are in one cluster exactly if their confidence reaches this.
MIN_AVERAGED_SHARE = 0.1  # In average linkage, a pair under this share of the threshold counts as 0.
MAX_UNLINKED_CONFIDENCE = 0.49
MAX_PREDICTED_CONFIDENCE = 0.9999  # Only a known link has 1.
MAX_RULED_OUT_PROBABILITY = 1e-7  # This is 0 in any output, and still lets an explanation find the best such pair.
MAX_LOGIT = 25  # Beyond this, a sum of odds less one of its terms would lose its precision.
TINY = 1e-30  # This stands in for 0 where a sparse matrix would drop a candidate.


@dataclass(frozen=True)
class Resolver:
    """It decides links among the rows of several graphs, given what is known about them."""

    graphs: Rows
    """The number of each row's graph."""
    known: Rows
    """Each row's cluster under the known links."""
    rejected: Rows = field(default_factory=lambda: NO_PAIRS)
    """The pairs that are never linked, each with its lower row first."""
    excluded: Rows = field(default_factory=lambda: NO_ROWS)
    """The rows that are never linked."""
    parameters: ResolverParameters = field(default_factory=ResolverParameters)
    constraints: Constraints | None = None
    """The user's keys and never-differ rules. Known links and rejections go before them."""
    links_equal_keys: bool = False
    """Whether an equal key makes a link. A run's links have those already, and only need to stay apart."""

    @cached_property
    def known_links(self) -> Sparse:
        return same_cluster_matrix(self.known)

    @cached_property
    def unmatched(self) -> Mask:
        """Whether the known links leave each row room for a partner in each graph, shape (rows, graphs)."""
        unmatched: Mask = best_link_by_graph(self.known_links, self.graphs) == 0
        unmatched[np.arange(len(self.graphs)), self.graphs] = False
        unmatched[self.excluded] = False
        return unmatched

    def saturation(self, links: Sparse) -> Reals:
        """Return the probability that `links` leave a row no room for a partner in a graph, shape (rows, graphs)."""
        return best_link_by_graph(links, self.graphs)

    def allows(self, x: Rows, y: Rows) -> Mask:
        """Return whether each pair may be a new link: it is not rejected, and its known clusters share no graph."""
        return np.asarray((self.unmatched[x] | self.unmatched[y]).all(1) & ~self.rejects(x, y))

    def rejects(self, x: Rows, y: Rows) -> Mask:
        """Return whether each pair, which has its lower row first, is rejected."""
        return np.isin(pair_codes(x, y), pair_codes(*self.rejected.T))

    def are_linked_by_keys(self, pairs: Pairs) -> Mask:
        """Return whether the user's keys, with the known links, make each pair one thing."""
        clusters = self._with_key_links.known
        return np.asarray(clusters[pairs.x] == clusters[pairs.y])

    @cached_property
    def key_candidates(self) -> tuple[Rows, Rows]:
        """The pairs that have an equal key, or that a chain of equal keys and known links connects."""
        if not len(self._equal_keys):
            return NO_ROWS, NO_ROWS
        x, y, _ = nonzeros(sp.triu(self._with_key_links.known_links))
        return np.r_[x, self._equal_keys.x], np.r_[y, self._equal_keys.y]

    @cached_property
    def _equal_keys(self) -> Pairs:
        if self.constraints is None or not self.links_equal_keys:
            return Pairs(NO_ROWS, NO_ROWS, self.graphs)
        return Pairs(*self.constraints.equal_keys(self.graphs), self.graphs)

    @cached_property
    def _with_key_links(self) -> "Resolver":
        """A resolver that takes the links that equal keys make for known ones.

        Where a row's keys lead to several rows of one graph, or a chain of keys to a conflict, none makes a link.
        """
        pairs = self._equal_keys
        if not len(pairs):
            return self
        pairs = pairs.where(self.allows(pairs.x, pairs.y) & ~self._differ(self.known, pairs.x, pairs.y))
        claims = np.bincount(pairs.queries.ravel(), minlength=pairs.query_count)
        pairs = pairs.where((claims[pairs.queries] == 1).all(0))
        clustering = Clustering(self.graphs.tolist(), self.known.tolist(), self.rejected, self.constraints)
        links = list(zip(pairs.x.tolist(), pairs.y.tolist(), strict=True))
        refused = [x for x, y in links if clustering.join(x, y)]
        chains = connected_clusters(self.known.max() + 1, self.known[np.column_stack([pairs.x, pairs.y])])[self.known]
        labels = np.where(np.isin(chains, chains[refused]), self.known, clustering.labels)
        return replace(self, known=labels, links_equal_keys=False)

    def _differ(self, labels: Rows, x: Rows, y: Rows) -> Mask:
        """Return whether a rule keeps any member of the cluster of x apart from any member of the cluster of y."""
        differ = np.zeros(len(x), bool)
        if self.constraints:
            pair, first, second = column_pairs(member_matrix(labels), labels[x], labels[y])
            differ[pair[self.constraints.differ(first, second)]] = True
        return differ

    def undisputed(self, pairs: Pairs, scores: Reals) -> Mask:
        """Return whether no pair with a higher score competes with each pair. Scores are 0 or more."""
        return np.asarray((pairs.query_maxima(scores) == scores).all(0))

    def competition(self, pairs: Pairs, logits: Reals) -> Reals:
        """Return, for each pair's two queries, the log probability that no other row takes the candidate.

        The shape is (2, pairs). This is belief propagation over matchings (Williams and Lau, 2014). Unlike Sinkhorn's
        scaling, it does not count a pair as its own competitor, and so leaves a lone pair its own odds.
        """
        odds = np.exp(logits.clip(-MAX_LOGIT, MAX_LOGIT).astype(np.float64))
        # These arrays are as long as the candidates are many, so each step works in place.
        competing_odds = np.ones((2, len(pairs)))
        messages = np.empty_like(odds)
        for _ in range(self.parameters.sweeps):
            for side, queries in enumerate(pairs.queries):
                np.divide(odds, competing_odds[side], out=messages)
                totals = 1 + group_sums(queries, messages, pairs.query_count)
                totals.take(queries, out=competing_odds[1 - side], mode="clip")
                competing_odds[1 - side] -= messages
        np.log(competing_odds, out=competing_odds)
        return np.asarray(np.negative(competing_odds, out=competing_odds))

    def probabilities(self, pairs: Pairs, logits: Reals) -> Reals:
        """Return each pair's marginal probability. Those of a query add up to 1 at most; the rest is no match.

        The constraints overrule the logits. A pair that they rule out stays a candidate, for the scorer to learn from.
        """
        if self.constraints is None:
            return self._marginals(pairs, logits)
        keyed = self._with_key_links
        is_open = keyed.allows(pairs.x, pairs.y) & ~self._differ(keyed.known, pairs.x, pairs.y)
        probabilities = np.where(self.are_linked_by_keys(pairs), 1, MAX_RULED_OUT_PROBABILITY * expit(logits))
        probabilities[is_open] = self._marginals(pairs.where(is_open), logits[is_open])
        return probabilities

    def _marginals(self, pairs: Pairs, logits: Reals) -> Reals:
        odds = np.exp(logits.clip(-MAX_LOGIT, MAX_LOGIT) + self.competition(pairs, logits))
        for own, queries in zip(odds, pairs.queries, strict=True):
            own /= 1 + group_sums(queries, own, pairs.query_count)[queries]
        return np.asarray(odds.min(0))

    def clusters(self, links: Sparse, threshold: float = LINK_THRESHOLD) -> Rows:
        """Return a label from 0 for each row, by average linkage.

        The most probable links go first. One joins two clusters if the mean probability between their members reaches
        the threshold, and the two do not conflict.
        """
        x, y, probabilities = nonzeros(sp.triu(links))
        # A link far below the threshold changes no mean by much, and most candidates are such.
        kept = probabilities >= threshold * MIN_AVERAGED_SHARE
        pairs = zip(x[kept].tolist(), y[kept].tolist(), strict=True)
        probability = dict(zip(pairs, probabilities[kept].tolist(), strict=True))
        strong = [pair for pair in probability if probability[pair] >= threshold]
        start = self._with_key_links.known
        clustering = Clustering(self.graphs.tolist(), start.tolist(), self.rejected, self.constraints)
        for first, second in sorted(strong, key=probability.__getitem__, reverse=True):
            if clustering.labels[first] == clustering.labels[second]:
                continue
            left, right = clustering.members(first), clustering.members(second)
            between = [probability.get((min(i, j), max(i, j)), 0) for i in left for j in right]
            if sum(between) >= threshold * len(between):
                clustering.join(first, second)
        _, labels = np.unique(np.array(clustering.labels, np.int64), return_inverse=True)
        return labels

    def confidences(self, links: Sparse) -> Sparse:
        """Return the probabilities of `links`, made to agree across all graphs.

        A pair reaches LINK_THRESHOLD exactly if it is in one cluster. A query's confidences add up to 1 at most.
        """
        clustered = same_cluster_matrix(self.clusters(links))
        x, y, _ = nonzeros(clustered)
        inside = values_at(links, x, y).clip(LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE)
        inside = np.where(self.known[x] == self.known[y], 1, inside)

        i, j, outside = nonzeros(links - links.multiply(clustered))
        is_ruled_out = self._differ(self.known, i, j)
        outside = np.minimum(outside, np.where(is_ruled_out, MAX_RULED_OUT_PROBABILITY, MAX_UNLINKED_CONFIDENCE))
        others = Pairs(i, j, self.graphs)
        room = np.maximum(1 - group_sums(others.query_numbers(x, y), inside, others.query_count), 0)
        wanted = group_sums(others.queries[0], outside, others.query_count)
        outside *= np.minimum(room / (wanted + TINY), 1)[others.queries].min(0)
        return sparse_matrix(np.r_[x, i], np.r_[y, j], np.r_[inside, np.maximum(outside, TINY)], links.shape)
