"""A run's links under decisions that keep coming. Only the clusters that a new decision touches are worked out anew."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import NO_ROWS, Mask, decode_pairs, pair_codes
from kgalign.data.clusters import connected_clusters, extended_clusters, first_members
from kgalign.data.dataset import Rows, ingested_clusters, no_rows, unreviewed_clusters
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.one_to_one import MIN_AVERAGED_SHARE
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.links import predicted_links
from kgalign.reviews.decisions import evaluate_decisions
from kgalign.reviews.reviewed_run import reviewed
from kgalign.reviews.run_index import scored_pairs
from kgalign.store.run import Run
from kgalign.store.run_rows import among


class LiveLinks:
    """The clusters and links of a run's entities. Its methods take all decisions, with their rows `x` and `y`."""

    def __init__(self, run: Run, links: RunLinks) -> None:
        """The run is as its training saved it, and the links are those of its entities."""
        self._run = _links_only(run)
        self._graphs = links.graphs
        self._unreviewed = first_members(unreviewed_clusters(run.entities))
        rows = np.arange(len(run.entities))
        # No decision on the entities of one of these groups can change anything in another.
        self._groups = extended_clusters(links.paths.labels, np.column_stack([rows, self._unreviewed]))

        self.trained = scored_pairs(predicted_links(self._run)["entity"])
        """The links that the run predicts, whatever has been decided since."""
        self._predicted = self.trained
        self._labels = first_members(links.paths.labels)
        self.known = first_members(links.known)
        """Each entity's cluster under the known and the accepted links."""
        self.rejected = NO_ROWS
        """The codes of the pairs that are ruled out."""
        self.suspended: dict[str, str] = {}
        """Why each decision does not count, by its key. The text is empty if it does."""
        self._has_member = np.zeros((len(rows), links.graphs.max() + 1), bool)
        self._has_member[self.known, self._graphs] = True
        self._is_stale = np.zeros(len(rows), bool)

    def heeded_rows(self) -> Rows:
        """Return the entities on which the training heeded a decision, which may have been withdrawn since."""
        ingested = first_members(ingested_clusters(self._run.entities))
        differs = (self.known != ingested) | (ingested != self._unreviewed)
        return np.concatenate([np.flatnonzero(differs), self._run.rejected.ravel()])

    def follow(self, decisions: pd.DataFrame, changed: Rows) -> None:
        """Take note that the decisions on these entities are now others."""
        if not len(changed):
            return
        rows, own = self._around(decisions, changed)
        entities = self._run.entities[["graph", "id", "name"]].take(rows).reset_index(drop=True)
        state = evaluate_decisions(own, entities.assign(canon=first_members(self._unreviewed[rows])))
        self.known[rows] = rows[first_members(state.clusters)]
        self._has_member[rows] = False
        self._has_member[self.known[rows], self._graphs[rows]] = True
        first_ends, _ = decode_pairs(self.rejected)
        kept = self.rejected[~np.isin(first_ends, rows)]
        self.rejected = np.r_[kept, pair_codes(*rows[state.rejected].T)]
        self.suspended.update(zip(state.decisions["pair"], state.decisions["suspended"], strict=True))
        self._is_stale[rows] = True

    def have_room(self, x: Rows, y: Rows) -> Mask:
        """Return whether each pair is inside a graph, or else joins known clusters that share no graph."""
        share_a_graph = (self._has_member[self.known[x]] & self._has_member[self.known[y]]).any(1)
        return np.asarray((self._graphs[x] == self._graphs[y]) | ~share_a_graph)

    def present(self, decisions: pd.DataFrame) -> tuple[Rows, ScoredPairs]:
        """Return each entity's cluster, and the predicted links, as an export would have them now."""
        if self._is_stale.any():
            rows, own = self._around(decisions, np.flatnonzero(self._is_stale))
            part = reviewed(among(self._run, rows), own)
            links = scored_pairs(predicted_links(part)["entity"])
            self._labels[rows] = rows[first_members(extended_clusters(part.entities["canon"].to_numpy(), links.ends))]
            is_renewed = np.zeros_like(self._is_stale)
            is_renewed[rows] = True
            kept = self._predicted.without(is_renewed)
            self._predicted = ScoredPairs.joined(kept, ScoredPairs(rows[links.x], rows[links.y], links.confidences))
            self._is_stale[:] = False
        return self._labels, self._predicted

    def _around(self, decisions: pd.DataFrame, start: Rows) -> tuple[Rows, pd.DataFrame]:
        """Return the entities that links and decisions join to the rows `start`, and the decisions on those."""
        ends = decisions[["x", "y"]].to_numpy(np.int64)
        # An end that is gone is taken to be the other one.
        ends = np.where(ends < 0, ends[:, ::-1], ends)
        is_present = ends[:, 0] >= 0
        groups, numbers = np.unique(self._groups[np.r_[ends[is_present].ravel(), start]], return_inverse=True)
        joined = connected_clusters(len(groups), numbers[: -len(start)].reshape(-1, 2))
        is_reached = np.zeros(len(self._groups), bool)
        is_reached[groups[np.isin(joined, joined[numbers[-len(start) :]])]] = True
        is_inside = is_reached[self._groups]
        return np.flatnonzero(is_inside), decisions[is_present & is_inside[ends[:, 0]]].reset_index(drop=True)


def _links_only(run: Run) -> Run:
    """Return the run with only the pairs of entities that bear on its links, so that a part is quickly cut out."""
    tensors = {name: own for name, own in run.tensors.items() if not name.endswith("_vectors")}
    lowest_by_tensors = {
        ("entity_links", "entity_confidences"): LINK_THRESHOLD * MIN_AVERAGED_SHARE,
        ("entity_duplicates", "entity_duplicate_confidences"): LINK_THRESHOLD,
        ("relation_links", "relation_confidences"): np.inf,
    }
    for (pairs, confidences), lowest in lowest_by_tensors.items():
        if pairs in tensors:
            is_kept = tensors[confidences] >= lowest
            tensors |= {pairs: tensors[pairs][is_kept], confidences: tensors[confidences][is_kept]}
    return replace(run, tensors=tensors, facts=no_rows(3), evidence={}, attributes=None)
