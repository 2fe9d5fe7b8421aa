"""The duplicates of changed entities in their own graph."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, concatenate_pairs, group_ranks, range_pairs, unique_pairs
from kgalign.data.clusters import first_members
from kgalign.data.dataset import Rows
from kgalign.match.census import Census
from kgalign.match.duplicates import explanation
from kgalign.match.duplicates.agglomeration import Merges, agglomerate
from kgalign.match.duplicates.candidates import searchable
from kgalign.match.duplicates.evidence import GraphEvidence
from kgalign.match.duplicates.policy import judge
from kgalign.match.duplicates.saved import SavedGraph
from kgalign.match.duplicates.scoring import SetScorer
from kgalign.match.duplicates.search import allowed_pairs, starting_clustering, with_confidences
from kgalign.match.later_candidates import CandidateSearch
from kgalign.match.pairs import Pairs
from kgalign.match.saved import RunMatcher

MAX_PAIRED_PIECES = 30  # Each piece of a cluster that has lost a member is compared with this many of the others.


class Pieces(NamedTuple):
    """The clusters inside the graphs, once the changed and the deleted entities have left them."""

    labels: Rows
    former_labels: Rows
    is_changed: Mask
    is_broken: Mask
    """Whether each entity is changed, or its cluster has lost a member."""
    has_partner: Mask
    """Whether each entity has a link into another graph."""


class NewDuplicates(NamedTuple):
    pairs: pd.DataFrame
    """The columns `x`, `y` and `confidence`, in the run's rows."""
    evidence: dict[str, pd.DataFrame]
    saved: SavedGraph
    """The graph's model, with the changed entities in its census."""


def relink_inside(matcher: RunMatcher, graph: int, pieces: Pieces) -> NewDuplicates | None:
    """Put the changed entities of one graph into clusters, and join again what belongs together without them."""
    saved = matcher.saved.graphs[graph]
    is_own = matcher.graphs == graph
    if not saved.is_searched or saved.model is None or not (pieces.is_broken & is_own).any():
        return None
    x, y = _candidates(matcher, graph, pieces, is_own)
    is_read = is_own
    if not matcher.has_facts:
        is_read = is_own & np.isin(pieces.labels, pieces.labels[np.r_[x, y, np.flatnonzero(pieces.is_broken)]])
    rows = np.flatnonzero(is_read)
    census = Census(saved.model.census)
    entities = matcher.inside(graph, matcher.visible(matcher.tables(rows)), census)
    has_partner = pieces.has_partner[rows]
    candidates = searchable(entities, rows.searchsorted(x), rows.searchsorted(y))
    candidates = allowed_pairs(candidates, entities, has_partner)
    evidence = GraphEvidence(entities, saved.model.parts)
    parameters = entities.parameters.duplicates
    start = first_members(pieces.labels[rows])

    def merged(scorer: SetScorer) -> tuple[Merges, Pairs]:
        near = candidates.where(scorer.pair_log_odds(candidates.x, candidates.y) > parameters.min_log_odds)
        return agglomerate(starting_clustering(entities, start, has_partner), near, scorer), near

    # As in a training, a first pass without the check gives the clusters by which frequencies are counted.
    unchecked = replace(saved.model.restored(evidence.comparisons(start), parameters.initial_rate), lookalikes=None)
    provisional, _ = merged(SetScorer(unchecked))
    rate = len(provisional.scores.x) / (pieces.is_changed[rows].sum() + parameters.assumed_pairs)
    scorer = SetScorer(saved.model.restored(evidence.comparisons(provisional.labels), rate))
    found = with_confidences(*merged(scorer), scorer)
    found = found._replace(confidences=judge(found, saved.expects_duplicates).confidences)
    model = saved.model.model_copy(update={"census": census.to_saved()})
    return NewDuplicates(found.pairs(rows), explanation.tables(found, rows), saved.model_copy(update={"model": model}))


def _candidates(matcher: RunMatcher, graph: int, pieces: Pieces, is_own: Mask) -> tuple[Rows, Rows]:
    """Pair each changed entity with its nearest, and the pieces of each broken cluster with each other."""
    changed = np.flatnonzero(pieces.is_changed & is_own)
    positions, nearest = CandidateSearch(matcher, graph, matcher.visible(matcher.tables(changed, False))).inside()

    broken = np.flatnonzero(pieces.is_broken & is_own)
    firsts = broken[np.unique(first_members(pieces.labels[broken]))]
    firsts = firsts[np.argsort(pieces.former_labels[firsts], kind="stable")]
    _, starts, counts = np.unique(pieces.former_labels[firsts], return_index=True, return_counts=True)
    _, i, j = range_pairs(starts, counts, starts, counts.clip(max=MAX_PAIRED_PIECES))
    return unique_pairs(*concatenate_pairs([(changed[positions], nearest), (firsts[i], firsts[j])]))


def chosen_representatives(matcher: RunMatcher, clusters: Rows, preference: Rows, rows: Rows) -> Rows:
    """Return a representative for each of these rows, which are whole clusters: by preference, then by longest name."""
    lengths = matcher.run.entities["name"].take(rows).str.len().to_numpy()
    numbers, _ = pd.factorize(clusters[rows])
    is_best = group_ranks(numbers, preference[rows] + lengths / (lengths.max(initial=0) + 1)) == 0
    best = np.empty(len(rows), np.int64)
    best[numbers[is_best]] = rows[is_best]
    return np.asarray(best[numbers])
