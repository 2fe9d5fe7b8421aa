"""The links to put to a reviewer, ordered by how much the next training would gain from each answer."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals, pair_codes, sparse_matrix
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import is_blank
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.run_index import RunIndex

OWN_GAIN = 0.3  # Deciding a link gains this much in itself, where helping one unmatched neighbour gains up to 1.
MAX_ASSUMED_PROBABILITY = 0.99  # This is assumed for the best link of a run that has no confidences.


def rank_cases(index: RunIndex) -> pd.DataFrame:
    """Return `x`, `y` and `strength` of the undecided links, best first.

    Doubtful duplicates take turns with the cases across graphs, and the duplicates that are nearly sure come last.
    """
    across = _cases_across_graphs(index)
    inside = _cases_inside_graphs(index)
    is_sure = inside.confidences > 1 - index.settings.matching.min_link_evidence
    numbers = len(across.x) + np.arange(len(inside.x))
    order = np.r_[_combined(np.arange(len(across.x)), numbers[~is_sure], in_turn=True), numbers[is_sure]]
    cases = ScoredPairs.joined(across, inside).where(order)
    return pd.DataFrame({"x": cases.x, "y": cases.y, "strength": cases.confidences.astype(float).round(4)})


def _cases_inside_graphs(index: RunIndex) -> ScoredPairs:
    """Return the links between duplicates and the first choices between their clusters, best first.

    The most doubtful go first, and of those the ones that decide on most entities.
    """
    links = index.run_links["entity"]
    if not len(links.inside.x):
        return links.inside
    pairs = links.first_choices().at_least(index.settings.matching.min_link_evidence)
    has_blank_end = is_blank(index.run.entities["id"]).to_numpy()[pairs.ends].any(1)
    pairs = pairs.where((links.graphs[pairs.x] == links.graphs[pairs.y]) & ~has_blank_end)
    clusters = links.representatives[pairs.ends]
    sizes = np.bincount(links.representatives)[clusters]
    entity_counts = np.where(clusters[:, 0] == clusters[:, 1], sizes[:, 0], sizes.sum(1))
    gains = pairs.confidences * (1 - pairs.confidences) * np.log(entity_counts)
    order = np.argsort(-gains, kind="stable")
    return pairs.where(order[np.argsort(_are_repeats(*clusters[order].T), kind="stable")])


def _cases_across_graphs(index: RunIndex) -> ScoredPairs:
    """Return each undecided link across graphs that is the first choice of one of its ends, best first.

    An answer teaches the matcher about the pairs that are like it, and the run has those that teach most in order.
    It also helps the neighbours that lack a sure partner, if it is an acceptance. Where there are facts, the best
    cases of the two kinds take turns.
    """
    entities = index.run.entities
    links = index.run_links["entity"]
    resolver = links.resolver
    scored = ScoredPairs.of(links.between_representatives)
    x, y = scored.ends.T
    strengths = scored.confidences
    pairs = Pairs(x, y, resolver.graphs)
    is_known = resolver.known[x] == resolver.known[y]
    probabilities = strengths if index.has_confidences else _assumed_probabilities(strengths, is_known)

    is_first_choice = (pairs.query_maxima(probabilities) == probabilities).any(0)
    is_possible = probabilities >= index.settings.matching.min_link_evidence
    has_blank_end = is_blank(entities["id"]).to_numpy()[[x, y]].any(0)
    is_open = ~is_known & ~has_blank_end
    cases = np.flatnonzero(is_open & is_first_choice & is_possible)

    need = 1 - resolver.saturation(pairs.links(probabilities, 0))
    neighbours_need = _neighbours_need(links.representatives[index.run.facts[:, ::2]], need).ravel()[pairs.queries]
    gains = probabilities**2 * (1 - probabilities) * (OWN_GAIN + np.sqrt(neighbours_need.prod(0)))
    cases = cases[np.argsort(-gains[cases], kind="stable")]

    # One answer about a cluster often decides its other links, so those wait.
    clusters = connected_clusters(len(entities), np.column_stack([x, y])[probabilities >= LINK_THRESHOLD])
    cases = cases[np.argsort(_are_repeats(clusters[x[cases]], clusters[y[cases]]), kind="stable")]

    instructive = index.run.evidence.get("cases", pd.DataFrame({"x": x[:0], "y": y[:0]}))
    instructive = pd.Index(pair_codes(x, y)).get_indexer(pair_codes(*instructive[["x", "y"]].to_numpy().T))
    instructive = instructive[instructive >= 0]
    cases = _combined(instructive[is_open[instructive]], cases, in_turn=len(index.run.facts) > 0)
    return scored.where(cases)


def _combined(first: Rows, second: Rows, in_turn: bool) -> Rows:
    """Return each case of two lists once: from each list in turn, or else those of the first list before the others."""
    places = np.r_[np.arange(len(first)), np.arange(len(second)) + (0 if in_turn else len(first))]
    return np.asarray(pd.unique(np.r_[first, second][np.argsort(places, kind="stable")]))


def _assumed_probabilities(scores: Reals, is_known: Mask) -> Reals:
    """Spread the links of a run with no confidences evenly above the link threshold, in the order of their scores."""
    percentiles = pd.Series(scores).rank(pct=True).to_numpy()
    return np.where(is_known, 1, LINK_THRESHOLD + (MAX_ASSUMED_PROBABILITY - LINK_THRESHOLD) * percentiles)


def _neighbours_need(ends: Rows, need: Reals) -> Reals:
    """Sum up how much each entity's neighbours `need` a partner in each graph. Both have the shape (entities, graphs).

    `ends` (facts, 2) are the subjects and objects. A neighbour with many other neighbours counts less.
    """
    subjects, objects = ends.T
    adjacency = sparse_matrix(np.r_[subjects, objects], np.r_[objects, subjects], 1, (len(need), len(need))).sign()
    degrees = np.diff(adjacency.indptr).clip(1)
    return np.asarray(adjacency @ (need / np.sqrt(degrees)[:, None]))


def _are_repeats(x: Rows, y: Rows) -> Mask:
    """Return whether each pair shares an end with an earlier pair that is no repeat itself."""
    seen: set[int] = set()
    repeats = []
    for pair in zip(x.tolist(), y.tolist(), strict=True):
        is_repeat = not seen.isdisjoint(pair)
        if not is_repeat:
            seen.update(pair)
        repeats.append(is_repeat)
    return np.array(repeats, bool)


def rank_relation_cases(index: RunIndex) -> ScoredPairs:
    """Return the undecided links between relations, best first: those that are doubtful and bear on many facts."""
    pairs = index.run_links["relation"].first_choices().at_least(index.settings.matching.min_link_evidence)
    sizes = np.bincount(index.run.facts[:, 1], minlength=len(index.run.relations))[pairs.ends].min(1)
    gains = pairs.confidences * (1 - pairs.confidences) * np.log1p(sizes)
    return pairs.where(np.argsort(-gains, kind="stable"))
