"""Agglomerative clustering, in which each merge is weighed between whole clusters."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import expit

from kgalign.data.arrays import (
    Reals,
    Sparse,
    group_sums,
    nonzeros,
    symmetric_matrix,
    unique_pairs,
    unordered_pair_codes,
    values_at,
)
from kgalign.data.clusters import member_matrix
from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.match.duplicates.scoring import SetScorer, SetScores
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD, Clustering

MIN_ESTABLISHED_SIZE = 3  # A cluster of this size may absorb others before it is its own best partner's best.
MAX_EXPONENT = 50


class Merges(NamedTuple):
    scores: SetScores
    absorbed: Sparse
    """The members of the smaller cluster of each merge, shape (merges, entities)."""
    labels: Rows
    """The clusters after all merges, each labelled by one of its rows."""
    unmerged: SetScores
    """The scores of those clusters that a candidate pair connects, less the merges that were refused."""


def agglomerate(clustering: Clustering, candidates: Pairs, scorer: SetScorer) -> Merges:
    """Merge the most probable clusters first, until no two that a candidate pair connects are probably one thing."""
    scores, absorbed = [], []
    refused = NO_PAIRS
    while True:
        labels = np.array(clustering.labels)
        members = member_matrix(labels)
        a, b = unique_pairs(labels[candidates.x], labels[candidates.y])
        is_open = (a != b) & ~np.isin(unordered_pair_codes(a, b), unordered_pair_codes(*labels[refused].T))
        found = scorer.score(members, a[is_open], b[is_open])
        probable = np.flatnonzero(found.probabilities >= LINK_THRESHOLD)
        probable = probable[np.argsort(-found.strengths[probable], kind="stable")]
        positions, merges = _next_merges(np.column_stack([a, b])[is_open][probable], np.diff(members.indptr))

        is_joined = np.array([clustering.join(larger, smaller) is None for larger, smaller in merges.tolist()], bool)
        refused = np.r_[refused, merges[~is_joined]]
        scores.append(found.where(probable[positions[is_joined]]))
        absorbed.append(members[merges[is_joined, 1]])
        if not len(merges):
            return Merges(SetScores.concatenated(scores), sp.csr_array(sp.vstack(absorbed)), labels, found)


def probabilities_among_rivals(merges: Merges, candidates: Pairs, scorer: SetScorer) -> Reals:
    """Return the probability of each merge, given the other clusters that its smaller side could have joined.

    A surname alone fits each person who has it, and so is no sure duplicate of any.
    """
    own = merges.scores
    members = member_matrix(merges.labels)
    size = len(merges.labels)
    merge, rival, _ = nonzeros(merges.absorbed @ symmetric_matrix(candidates.x, candidates.y, 1, size) @ members.T)
    rejections = scorer.model.vector.entities.resolver.rejected
    rejected = symmetric_matrix(rejections[:, 0], rejections[:, 1], 1, size)
    is_rejected = values_at(sp.csr_array(merges.absorbed @ rejected @ members.T), merge, rival) > 0
    is_other = (rival != merges.labels[own.x[merge]]) & ~is_rejected
    merge, rival = merge[is_other], rival[is_other]
    found = scorer.score(sp.csr_array(sp.vstack([members, merges.absorbed])), members.shape[0] + merge, rival)
    relative_odds = np.exp(np.minimum(found.log_odds - own.log_odds[merge], MAX_EXPONENT))
    rivals = group_sums(merge, relative_odds * (found.checks > 0), len(own.x))
    return np.asarray(expit(own.checks) / (1 + np.exp(-own.log_odds) + rivals))


def _next_merges(pairs: Rows, sizes: Rows) -> tuple[Rows, Rows]:
    """Choose, from pairs of clusters (n, 2) with the best first, those that can merge at the same time.

    A cluster joins its best partner if that is the larger and stays in place. It grows to twice its size at most
    before it is weighed again. Return the positions of the chosen pairs, and those with the larger cluster first.
    """
    _, first_mentions = np.unique(pairs.ravel(), return_index=True)
    positions, sides = np.divmod(np.sort(first_mentions), 2)
    own, partner = pairs[positions, sides], pairs[positions, 1 - sides]
    best = np.full(len(sizes), -1)
    best[own] = partner
    moves = np.zeros(len(sizes), bool)
    moves[own] = (sizes[own] < sizes[partner]) | ((sizes[own] == sizes[partner]) & (own > partner))
    is_ready = (best[best[partner]] == partner) | (sizes[partner] >= MIN_ESTABLISHED_SIZE)
    chosen = np.flatnonzero(moves[own] & ~moves[partner] & is_ready)
    growth = pd.Series(sizes[own[chosen]]).groupby(partner[chosen]).cumsum().to_numpy()
    chosen = chosen[growth <= sizes[partner[chosen]]]
    return positions[chosen], np.column_stack([partner, own])[chosen]
