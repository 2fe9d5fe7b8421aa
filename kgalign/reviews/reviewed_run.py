"""A run as the decisions since its training leave it. A decision takes effect at once, with no new training."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Mask, Reals, decode_pairs, nonzeros, symmetric_matrix, unordered_pair_codes
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows
from kgalign.match.resolver import LINK_THRESHOLD, Resolver
from kgalign.match.resolver.constraints import Constraints
from kgalign.reviews.decisions import ACCEPT, DecisionState, pairs_between_clusters
from kgalign.store.run import Run


def apply_decisions(run: Run, decided: DecisionState) -> Run:
    """Return the run with the accepted links as known, and without the links that the decisions rule out."""
    was_trained_on_decisions = "ingested" in run.entities or len(run.rejected) > 0
    if decided.decisions.empty and not was_trained_on_decisions:
        return run
    tensors = run.tensors | {"rejected": decided.rejected}
    if "entity_confidences" in tensors:
        tensors["entity_links"], tensors["entity_confidences"] = _links_under(run, decided)
    if "entity_classes" in tensors:
        linked = tensors["entity_links"][tensors["entity_confidences"] >= LINK_THRESHOLD]
        tensors["entity_classes"] = _without_rejected(tensors["entity_classes"], linked, decided.rejected)
    return replace(run, entities=decided.applied(run.entities), tensors=tensors)


def _links_under(run: Run, decided: DecisionState) -> tuple[np.ndarray, Reals]:
    """Return the run's links under the decisions, shape (links, 2), and their confidences."""
    graphs = pd.factorize(run.entities["graph"])[0]
    resolver = Resolver(graphs, decided.clusters, decided.rejected, constraints=Constraints.of_run(run))
    links = run.tensors["entity_links"].astype(np.int64)
    confidences = run.tensors["entity_confidences"]
    trained_clusters = run.entities["canon"].to_numpy()
    x, y = links.T
    is_open = (trained_clusters[x] != trained_clusters[y]) & resolver.allows(x, y)

    # Only the clusters that a decision touches are resolved again.
    is_touched = _touched_entities(trained_clusters, links[confidences >= LINK_THRESHOLD], decided)
    is_stale = is_open & is_touched[x] & is_touched[y]
    is_kept = is_open & ~is_stale
    new_links, new_confidences = _resolved_again(resolver, is_touched, links[is_stale], confidences[is_stale])

    known_x, known_y, ones = nonzeros(sp.triu(resolver.known_links))
    all_links = np.concatenate([links[is_kept], new_links, np.column_stack([known_x, known_y])])
    return all_links.astype(np.int32), np.concatenate([confidences[is_kept], new_confidences, ones])


def _touched_entities(trained_clusters: Rows, linked: Rows, decided: DecisionState) -> Mask:
    """Return whether each entity is in a cluster of the run's links that a decision bears on."""
    accepted = decided.active(ACCEPT)[["x", "y"]].to_numpy()
    # A known link that training did not see is back if its rejection has been forgotten.
    rejoined = np.flatnonzero(pd.Series(trained_clusters).groupby(decided.clusters).transform("nunique") > 1)
    clusters = connected_clusters(len(trained_clusters), linked)
    return np.isin(clusters, clusters[np.r_[accepted.ravel(), decided.rejected.ravel(), rejoined]])


def _resolved_again(resolver: Resolver, is_touched: Mask, links: Rows, confidences: Reals) -> tuple[Rows, Reals]:
    """Return the links among the touched entities that are not known, with confidences that fit the decisions."""
    # What speaks for one member of a cluster speaks for them all.
    positions, x, y = pairs_between_clusters(resolver.known, links[:, 0], links[:, 1])
    best = pd.Series(confidences[positions]).groupby(unordered_pair_codes(x, y)).max()
    x, y = decode_pairs(best.index.to_numpy())

    rows = np.flatnonzero(is_touched)
    rejected = np.searchsorted(rows, resolver.rejected)
    constraints = resolver.constraints.among(rows) if resolver.constraints else None
    among_touched = Resolver(resolver.graphs[rows], resolver.known[rows], rejected, constraints=constraints)
    candidates = symmetric_matrix(np.searchsorted(rows, x), np.searchsorted(rows, y), best.to_numpy(), len(rows))
    x, y, resolved = nonzeros(sp.triu(among_touched.confidences(candidates)))
    is_new = among_touched.known[x] != among_touched.known[y]
    return rows[np.column_stack([x, y])[is_new]], resolved[is_new]


def _without_rejected(merged: Rows, linked: Rows, rejected: Rows) -> Rows:
    """Return the clusters of a run's merged graph, where any that holds a rejected pair is made anew from its links."""
    first, second = merged[rejected].T
    is_wrong = np.isin(merged, first[first == second])
    if not is_wrong.any():
        return merged
    fresh_labels = merged.max() + 1 + connected_clusters(len(merged), linked)
    _, labels = np.unique(np.where(is_wrong, fresh_labels, merged), return_inverse=True)
    return labels.astype(merged.dtype)
