"""A run as the decisions since its training leave it. A decision takes effect at once, with no new training."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, group_maxima
from kgalign.data.clusters import are_split, extended_clusters, first_members
from kgalign.data.dataset import Rows
from kgalign.match.resolver import LINK_THRESHOLD, Resolver
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import ACCEPT, REJECT, DecisionState, evaluate_decisions, pairs_between_clusters
from kgalign.reviews.surviving import handed_over, survives
from kgalign.reviews.verdicts import VerdictState
from kgalign.store.run import Run
from kgalign.store.state import Arrays


def apply_decisions(run: Run, decided: DecisionState) -> Run:
    """Return the run with the accepted links as known, and without the links that the decisions rule out."""
    was_trained_on_decisions = "ingested" in run.entities or len(run.rejected) > 0
    if decided.decisions.empty and not was_trained_on_decisions:
        return run
    tensors = run.tensors | {"rejected": decided.rejected} | _link_tensors(run, "entity", decided)
    return replace(run, entities=decided.applied(run.entities), tensors=tensors)


def apply_verdicts(run: Run, state: VerdictState) -> Run:
    """Return the run with the accepted facts as stated, and with its relations' links as the verdicts leave them."""
    if len(state.facts):
        facts = np.concatenate([run.facts, state.new_facts(run.facts)])
        run = replace(run, facts=facts, tensors=run.tensors | {"rejected_facts": state.fact_rows(REJECT)})
    decided = state.relation_links
    was_trained_on_verdicts = "ingested" in run.relations or len(run.rejected_relations) > 0
    if decided.decisions.empty and not was_trained_on_verdicts:
        return run
    tensors = run.tensors | {"rejected_relations": decided.rejected} | _link_tensors(run, "relation", decided)
    return replace(run, relations=decided.applied(run.relations), tensors=tensors)


def _link_tensors(run: Run, kind: str, decided: DecisionState) -> Arrays:
    """Return the tensors of the run's links of entities, or of relations, under the decisions about those."""
    if f"{kind}_confidences" not in run.tensors:
        return {}
    trained = RunLinks.of(run, kind)
    is_touched = _touched_entities(trained, decided)
    links = _links_under(trained, decided, is_touched)
    tensors = links.duplicates.to_tensors(kind)
    tensors[f"{kind}_links"] = links.stored.ends.astype(np.int32)
    tensors[f"{kind}_confidences"] = links.stored.confidences
    if f"{kind}_classes" in run.tensors:
        tensors[f"{kind}_classes"] = _merged_anew(run.tensors[f"{kind}_classes"], trained, links, is_touched)
    return tensors


def reviewed(run: Run, decisions: pd.DataFrame) -> Run:
    """Return the run under a table of decisions, as they hold for the run's own entities."""
    return apply_decisions(run, evaluate_decisions(decisions, run.entities))


def _links_under(trained: RunLinks, decided: DecisionState, is_touched: Mask) -> RunLinks:
    """Return the run's links under the decisions. Only the clusters that a decision touches are resolved again."""
    pairs = ScoredPairs.joined(trained.across, trained.inside)
    is_stale = is_touched[pairs.x] & (pairs.confidences >= LINK_THRESHOLD)
    stale = pairs.where(is_stale)
    if trained.has_duplicates:
        stale = _with_trees_cut(stale, trained, decided)
    pairs = ScoredPairs.joined(pairs.where(~is_stale), stale)

    is_inside = trained.graphs[pairs.x] == trained.graphs[pairs.y]
    across = pairs.where(~is_inside)
    duplicates = _duplicates(pairs.where(is_inside), across, trained, decided)
    revised = replace(trained, known=decided.clusters, duplicates=duplicates, stored=across, rejected=decided.rejected)
    return replace(revised, stored=_one_to_one(revised, is_touched))


def _touched_entities(trained: RunLinks, decided: DecisionState) -> Mask:
    """Return whether each entity is in a cluster of the run's links that a decision bears on."""
    accepted = decided.active(ACCEPT)[["x", "y"]].to_numpy()
    # A known link that training did not see is back if its rejection has been forgotten.
    rejoined = np.flatnonzero(are_split(decided.clusters, by=trained.known))
    clusters = trained.paths.labels
    return np.isin(clusters, clusters[np.r_[accepted.ravel(), decided.rejected.ravel(), rejoined]])


def _with_trees_cut(links: ScoredPairs, trained: RunLinks, decided: DecisionState) -> ScoredPairs:
    """Return the links without those inside a graph that the decisions cut. The resolver decides on the others."""
    graphs = trained.graphs
    links = handed_over(links, graphs, decided).distinct()
    is_across = graphs[links.x] != graphs[links.y]
    return links.where(is_across | survives(links, trained.paths.labels, graphs, decided, trained.constraints))


def _duplicates(inside: ScoredPairs, across: ScoredPairs, trained: RunLinks, decided: DecisionState) -> Duplicates:
    """Return the duplicates that the known links and the pairs `inside` graphs make.

    The member with the surest pair `across` graphs represents its cluster, and else the one that did so in training.
    """
    inside = inside.distinct()
    size = len(trained.graphs)
    clusters = extended_clusters(decided.clusters, inside.at_least(LINK_THRESHOLD).ends)
    best_confidences = group_maxima(across.ends.T.ravel(), np.tile(across.confidences, 2), size)
    order = np.lexsort((~trained.duplicates.is_representative, -best_confidences))
    representatives = np.empty(size, np.int64)
    representatives[order] = order[first_members(clusters[order], trained.graphs[order])]

    rejected = np.sort(representatives[decided.rejected])
    ends = np.sort(representatives[inside.ends])
    is_open = (ends[:, 0] != ends[:, 1]) & ~Resolver(trained.graphs, clusters, rejected).rejects(*ends.T)
    inside = inside.where(is_open | (inside.confidences >= LINK_THRESHOLD))
    return Duplicates(representatives=representatives, x=inside.x, y=inside.y, confidences=inside.confidences)


def _one_to_one(links: RunLinks, is_touched: Mask) -> ScoredPairs:
    """Return the known and the candidate pairs of representatives, with confidences that fit the decisions."""
    resolver = links.resolver
    candidates = links.across.where(resolver.allows(links.across.x, links.across.y))
    is_stale = is_touched[candidates.x] & is_touched[candidates.y]
    resolved = _resolved_again(resolver, is_touched, candidates.where(is_stale))
    return ScoredPairs.joined(candidates.where(~is_stale), resolved, ScoredPairs.of(resolver.known_links))


def _resolved_again(resolver: Resolver, is_touched: Mask, links: ScoredPairs) -> ScoredPairs:
    """Return the links among the touched entities that are not known."""
    # What speaks for one member of a cluster speaks for them all.
    positions, x, y = pairs_between_clusters(resolver.known, links.x, links.y)
    rows = np.flatnonzero(is_touched)
    candidates = ScoredPairs(
        np.searchsorted(rows, x), np.searchsorted(rows, y), links.confidences[positions]
    ).distinct()

    rejected = np.searchsorted(rows, resolver.rejected)
    constraints = resolver.constraints.among(rows) if resolver.constraints else None
    among_touched = Resolver(resolver.graphs[rows], resolver.known[rows], rejected, constraints=constraints)
    resolved = ScoredPairs.of(among_touched.confidences(candidates.matrix(len(rows))))
    return resolved.where(among_touched.known[resolved.x] != among_touched.known[resolved.y]).moved_to(rows)


def _merged_anew(merged: Rows, trained: RunLinks, links: RunLinks, is_touched: Mask) -> Rows:
    """Return the clusters of a run's merged graph, under the decisions that have turned `trained` into `links`.

    Training also merges pairs that fall just short of a link. Those stay so, unless a decision splits their cluster.
    """
    if not is_touched.any():
        return merged
    clusters = links.paths.labels
    is_split = are_split(trained.paths.labels, by=clusters)
    x, y = merged[links.rejected].T
    is_stale = np.isin(merged, np.r_[merged[is_split], x[x == y]])
    kept = np.where(is_stale, np.arange(len(merged)), first_members(merged))
    rows = np.flatnonzero(is_touched | is_stale)
    joined = extended_clusters(kept, np.column_stack([rows, first_members(clusters)[rows]]))
    return np.unique(joined, return_inverse=True)[1].astype(merged.dtype)
