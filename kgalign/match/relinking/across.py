"""The partners of changed entities in the other graphs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import (
    NO_ROWS,
    Mask,
    Reals,
    concatenate_pairs,
    distinct_pairs,
    symmetric_matrix,
)
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows
from kgalign.data.renumbering import Renumbering
from kgalign.data.vocabulary import is_blank
from kgalign.match.census import Census, SavedCensus
from kgalign.match.duplicates.evidence import GraphEvidence
from kgalign.match.duplicates.finding import FoundDuplicates, GraphWithDuplicates
from kgalign.match.duplicates.shared_partners import with_shared_partners
from kgalign.match.entities import Newcomers
from kgalign.match.later_candidates import CandidateSearch
from kgalign.match.matcher import FittedMatcher, IndexedEntities
from kgalign.match.matches import Matches
from kgalign.match.resolver import Resolver
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.prior import Prior
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.match.saved import RunMatcher
from kgalign.match.shown_evidence import link_evidence
from kgalign.match.stages import Scores

RIVALS_STEPS = 3  # An excerpt reaches the candidates' partners, those partners' other choices, and their rivals.
MAX_PRIOR_UPDATES = 4
MIN_PRIOR_CHANGE = 0.1  # The prior has settled once no pair's log-odds move by this much.


class NewPartners(NamedTuple):
    """All rows are the run's."""

    is_revised: Mask
    """The entities whose pairs across graphs these replace."""
    matches: Matches
    confidences: ScoredPairs
    duplicates: pd.DataFrame
    """The `x`, `y` and `confidence` of entities that have come to share a partner."""
    representatives: Rows
    evidence: dict[str, pd.DataFrame]
    prior: Prior
    census: SavedCensus


def relink_across(matcher: RunMatcher, is_open: Mask, representatives: Rows, unseen_links: Reals) -> NewPartners:
    """Score the pairs of the open representatives anew, and let them compete with the pairs that the run has.

    `unseen_links` is how many links the training expected beyond those pairs, shape (graphs, graphs).
    """
    saved = matcher.saved
    rows, newcomers = _excerpt(matcher, is_open, representatives)
    inward = Renumbering.keeping(rows, len(is_open))
    census = Census(saved.census)
    own_representatives = inward.new_rows[representatives[rows]]
    prepared = matcher.prepare(matcher.visible(matcher.tables(rows)), own_representatives, census, newcomers)
    before = saved.matches.renumbered(inward, matcher.graphs[rows])

    excluded = np.flatnonzero((representatives != np.arange(len(is_open))) | is_blank(matcher.run.entities["id"]))
    prior = saved.matcher.prior.recounted(
        Resolver(matcher.graphs, matcher.run.entities["canon"].to_numpy(), excluded=excluded)
    )
    elsewhere = unseen_links + saved.matches.links_by_graphs() - before.links_by_graphs()
    fitted = _matched(matcher, prepared, before, is_open[rows], prior, elsewhere)
    found = _graphs_with_duplicates(matcher, rows, own_representatives)
    fitted, found = with_shared_partners(fitted, found, only=is_open[rows])

    after = fitted.result.matches
    is_moved = found.duplicates.representatives != own_representatives
    is_revised = _contested(is_open[rows] | is_moved, before, after, matcher.settings.matching.min_link_evidence)
    outward = Renumbering(rows, len(is_open))
    confidences = ScoredPairs.of(fitted.confidences)
    confidences = confidences.where(is_revised[confidences.x] | is_revised[confidences.y])
    known = prepared.stages.resolver.known
    evidence = link_evidence(fitted, is_open[rows])
    evidence["entity"] = pd.concat([*found.evidence.get("entity", []), evidence["entity"]]).fillna(0)
    representatives = representatives.copy()
    representatives[rows] = rows[found.duplicates.representatives]
    return NewPartners(
        outward.moved(is_revised),
        after.where(is_revised[after.x] | is_revised[after.y]).renumbered(outward, matcher.graphs),
        confidences.where(known[confidences.x] != known[confidences.y]).moved_to(rows),
        outward.moved_table(found.duplicates.table, ["x", "y"]),
        representatives,
        {name: outward.moved_table(table, ["x", "y"]) for name, table in evidence.items()},
        fitted.matcher.prior,
        census.to_saved(),
    )


def _excerpt(matcher: RunMatcher, is_open: Mask, representatives: Rows) -> tuple[Rows, Newcomers | None]:
    """Return the rows that bear on the open ones, and the candidates of those among them."""
    size = len(is_open)
    if matcher.reaches_far:
        return np.arange(size), None
    is_read = is_open.copy()
    is_read[matcher.first_rows[:-1]] = True
    candidates = []
    for graph in np.unique(matcher.graphs[is_open]).tolist():
        asking = np.flatnonzero(is_open[representatives] & (matcher.graphs == graph))
        search = CandidateSearch(matcher, graph, matcher.visible(matcher.tables(asking, False)))
        positions, others = search.across()
        candidates.append((representatives[asking[positions]], representatives[others]))
        # The nearest in its own graph show which of an entity's values are not unique.
        is_read[np.r_[others, search.inside()[1]]] = True
    x, y = distinct_pairs(*concatenate_pairs(candidates))

    matches = matcher.saved.matches
    possible = matches.where(matches.unchecked > matcher.settings.matching.blocking.kept_probability)
    rivals = symmetric_matrix(possible.x, possible.y, 1, size)
    is_read[representatives[is_read]] = True
    for _ in range(RIVALS_STEPS):
        is_read |= rivals @ is_read > 0
    known = matcher.run.entities["canon"].to_numpy()
    is_read = np.isin(known, known[is_read])
    rows = np.flatnonzero(np.isin(representatives, representatives[is_read]))
    return rows, Newcomers(is_open[rows], rows.searchsorted(x), rows.searchsorted(y))


def _matched(
    matcher: RunMatcher, prepared: IndexedEntities, before: Matches, is_open: Mask, prior: Prior, elsewhere: Reals
) -> FittedMatcher:
    """Match the open entities. The prior follows their links, so that a batch of strangers meets a lower one."""
    parameters = matcher.settings.matching
    stages = prepared.stages
    learned = matcher.saved.matcher.model_copy(update={"prior": prior})
    # Only the evidence of facts, of mentions and of third graphs depends on the other links.
    result = learned.match(prepared, before, is_open, has_converged=not (matcher.reaches_far or stages.is_transitive))
    matches = result.matches
    for _ in range(MAX_PRIOR_UPDATES):
        earlier, prior = prior, prior.expecting(elsewhere + matches.links_by_graphs(), parameters.resolver)
        if np.abs(prior.logits(matches.pairs) - earlier.logits(matches.pairs)).max(initial=0) < MIN_PRIOR_CHANGE:
            break
        scores = Scores(matches.pairs, matches.logits, matches.direct_logits)
        matches = stages.resolve(scores, prior, learned.lookalikes, result.context, matches)
    return FittedMatcher(learned.model_copy(update={"prior": prior}), prepared, result._replace(matches=matches), {})


def _graphs_with_duplicates(matcher: RunMatcher, rows: Rows, representatives: Rows) -> FoundDuplicates:
    """Return the graphs of an excerpt in which several entities may share a partner."""
    graphs = {}
    for number, saved in enumerate(matcher.saved.graphs):
        if not saved.shared_rate:
            continue
        start, stop = rows.searchsorted(matcher.first_rows[number : number + 2]).tolist()
        model = None
        if saved.model and saved.is_searched:
            tables = matcher.visible(matcher.tables(rows[start:stop]))
            evidence = GraphEvidence(matcher.inside(number, tables, Census(saved.model.census)), saved.model.parts)
            model = saved.model.restored(evidence.comparisons(representatives[start:stop] - start))
        graphs[number] = GraphWithDuplicates(saved.shared_rate, start, model)
    duplicates = Duplicates(representatives=representatives, x=NO_ROWS, y=NO_ROWS, confidences=np.empty(0, np.float32))
    return FoundDuplicates(duplicates, graphs, {}, [], [])


def _contested(is_open: Mask, before: Matches, after: Matches, min_probability: float) -> Mask:
    """Return the open entities, and those that a chain of possible links leads to from one."""
    both = before.followed_by(after)
    possible = both.where(both.probabilities >= min_probability)
    labels = connected_clusters(len(is_open), np.column_stack([possible.x, possible.y]))
    return np.isin(labels, labels[is_open])
