"""The steps by which a run follows an update, in their order."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from kgalign.compute.hardware import repeatable
from kgalign.data.arrays import Mask, Reals, empty_matrix, same_cluster_matrix
from kgalign.data.changes import Changes
from kgalign.data.clusters import connected_clusters, first_members
from kgalign.data.dataset import Rows
from kgalign.data.source import Source
from kgalign.match.later_candidates import CandidateSearch
from kgalign.match.relinking.across import relink_across
from kgalign.match.relinking.inside import Pieces, chosen_representatives, relink_inside
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.match.saved import RunMatcher, SavedMatching
from kgalign.store.run import Run
from kgalign.store.state import Arrays
from kgalign.text.encoder import keeping_encoders
from kgalign.training.joint.stored_links import links_to_tensors
from kgalign.training.updating.drift import next_lineage
from kgalign.training.updating.links import RevisedLinks
from kgalign.training.updating.tables import ChangedRun, with_changes


class Decided(Protocol):
    """What the decisions mean for a table of entities."""

    @property
    def clusters(self) -> Rows: ...

    @property
    def rejected(self) -> Rows: ...


class Impact(NamedTuple):
    """Which entities an update bears on. Each mask is over the new rows."""

    is_relinked: Mask
    """These lose all their pairs, and are searched for anew."""
    is_broken: Mask
    """These are relinked, or their cluster of duplicates has lost such a member or a deleted one."""
    has_lost_partner: Mask
    """These may have been the partner of a relinked or deleted entity."""

    @classmethod
    def of(cls, old: RevisedLinks, changed: ChangedRun, is_rejected: Mask, min_confidence: float) -> "Impact":
        rows = changed.rows
        is_relinked = changed.is_changed | is_rejected
        has_left = np.ones(len(rows.new_rows), bool)
        has_left[rows.old_rows[~is_relinked]] = False
        has_lost_member = np.isin(old.representatives, old.representatives[has_left])
        ends = old.across.at_least(min_confidence).ends
        has_lost_partner = np.isin(np.arange(len(has_left)), ends[has_left[ends[:, ::-1]]])
        return cls(is_relinked, is_relinked | rows.moved(has_lost_member), rows.moved(has_lost_partner))


class UpdatedRun(NamedTuple):
    run: Run
    affected: Rows
    """The entities whose data or links have changed, with all that were or are in a cluster with one of them."""
    formerly_affected: Rows
    """The same entities in the rows of the old run, and the deleted ones."""


def updated_run(run: Run, changes: Changes, source: Source, decide: Callable[[pd.DataFrame], Decided]) -> UpdatedRun:
    """Return a new run of the changed data. The old one was loaded `with_matcher`, and has no decisions applied.

    The new links heed the decisions, which `decide` gives for a table of entities, but the run does not keep those.
    """
    saved = SavedMatching.of(run)
    old = RevisedLinks.of(run, saved.matches)
    changed = with_changes(run, changes, saved.uses_names)
    rows = changed.rows
    decided = decide(changed.run.entities)
    heeded = replace(
        changed.run,
        entities=changed.run.entities.assign(canon=decided.clusters),
        tensors=changed.run.tensors | {"rejected": decided.rejected},
    )
    matcher = RunMatcher(heeded, saved)
    carried = RevisedLinks.of(changed.run, saved.matches.renumbered(rows, matcher.graphs))
    parameters = matcher.settings.matching
    impact = Impact.of(old, changed, carried.rejected_duplicates(decided.rejected), parameters.min_link_evidence)
    links = carried.without(impact.is_relinked)

    with repeatable(matcher.device), keeping_encoders({}):
        matcher = _with_revised_indexes(matcher, changed, old.graphs)
        matcher, links, is_regrouped = _with_new_duplicates(matcher, links, impact)
        is_revised = is_regrouped | impact.has_lost_partner
        is_open = is_revised & (links.representatives == np.arange(rows.size))
        if len(matcher.graph_names) > 1 and is_open.any():
            unseen_links = saved.matcher.prior.estimated_links(parameters.resolver) - saved.matches.links_by_graphs()
            matcher, links, is_contested = _with_new_partners(matcher, links, is_open, unseen_links.clip(0))
            is_revised |= is_contested
    links = links.with_confirmed(carried, decided.clusters)

    clusters = links.clusters()
    affected = _with_clusters(is_revised, clusters, rows.moved_labels(old.clusters()))
    manifest = run.manifest.successor(source, next_lineage(run, old, changed, links, changes))
    new = replace(
        changed.run,
        manifest=manifest.model_copy(update={"headings": manifest.headings | changes.headings}),
        tensors=changed.run.tensors | _link_tensors(changed, links, clusters, affected),
        evidence=links.evidence,
        matcher=_with_matches(matcher.saved, links).to_arrays(),
    )
    formerly = np.union1d(rows.old_rows[affected], np.flatnonzero(rows.new_rows < 0))
    return UpdatedRun(new, affected, formerly[formerly >= 0])


def _with_revised_indexes(matcher: RunMatcher, changed: ChangedRun, old_graphs: Rows) -> RunMatcher:
    """Index the changed entities and take the deleted ones out. Their names' vectors go into the changed run."""
    indexes = list(matcher.saved.indexes)
    staying = np.where(np.r_[changed.is_changed, True][changed.rows.new_rows], -1, changed.rows.new_rows)
    for graph, (start, stop) in enumerate(zip(matcher.first_rows[:-1], matcher.first_rows[1:], strict=True)):
        moved = (staying[old_graphs == graph] - start).clip(-1)
        rows = np.flatnonzero(changed.is_changed[start:stop])
        if not len(rows) and (moved >= 0).all():
            continue
        tables = matcher.visible(matcher.tables(start + rows, False))
        indexes[graph] = indexes[graph].revised(moved, stop - start, rows, tables, matcher.settings.matching)
        vectors = CandidateSearch(matcher, graph, tables).name_vectors
        if vectors is not None:
            changed.run.tensors["name_vectors"][start + rows] = vectors.numpy()
    return matcher.with_saved(indexes=indexes)


def _with_new_duplicates(
    matcher: RunMatcher, links: RevisedLinks, impact: Impact
) -> tuple[RunMatcher, RevisedLinks, Mask]:
    """Add the duplicates of the relinked entities. The mask says whose cluster in its own graph may be another now."""
    is_changed, is_broken = impact.is_relinked, impact.is_broken
    decided = matcher.run.entities["canon"].to_numpy()
    pieces = Pieces(
        links.duplicates(decided), links.representatives, is_changed, is_broken, links.have_partners(decided)
    )
    graphs = list(matcher.saved.graphs)
    is_regrouped = is_broken.copy()
    for graph in range(len(graphs)):
        if found := relink_inside(matcher, graph, pieces):
            links = links.with_duplicates(found.pairs).with_evidence(found.evidence)
            graphs[graph] = found.saved
            is_regrouped[found.pairs.loc[found.pairs["confidence"] >= LINK_THRESHOLD, ["x", "y"]].to_numpy()] = True

    clusters = links.duplicates(links.known)
    is_regrouped = np.isin(clusters, clusters[is_regrouped])
    representatives = links.representatives.copy()
    was_representative = (representatives == np.arange(len(clusters))) & ~is_changed
    preference = 2 * links.have_partners(links.known) + was_representative
    representatives[is_regrouped] = chosen_representatives(matcher, clusters, preference, np.flatnonzero(is_regrouped))
    links = replace(links, representatives=representatives).without_across(representatives != np.arange(len(clusters)))
    return matcher.with_saved(graphs=graphs), links, is_regrouped


def _with_new_partners(
    matcher: RunMatcher, links: RevisedLinks, is_open: Mask, unseen_links: Reals
) -> tuple[RunMatcher, RevisedLinks, Mask]:
    """Add the partners of the open representatives. The mask says whose pairs have been revised."""
    found = relink_across(matcher.with_saved(matches=links.matches), is_open, links.representatives, unseen_links)
    learned = matcher.saved.matcher.model_copy(update={"prior": found.prior})
    kept = links.without_across(found.is_revised).with_duplicates(found.duplicates).with_evidence(found.evidence)
    revised = replace(
        kept,
        across=ScoredPairs.joined(kept.across, found.confidences),
        matches=kept.matches.followed_by(found.matches),
        representatives=found.representatives,
    )
    return matcher.with_saved(matcher=learned, census=found.census), revised, found.is_revised


def _with_clusters(is_chosen: Mask, *clusterings: Rows) -> Rows:
    """Return the chosen rows and all that any chain of clusters leads to from them."""
    rows = np.arange(len(is_chosen))
    links = [np.column_stack([rows, first_members(labels)]) for labels in clusterings]
    labels = connected_clusters(len(rows), np.concatenate(links))
    return np.flatnonzero(np.isin(labels, labels[is_chosen]))


def _link_tensors(changed: ChangedRun, links: RevisedLinks, clusters: Rows, affected: Rows) -> Arrays:
    """Return the tensors that hold the links. A new entity takes the embedding of a trained one in its cluster."""
    size = len(clusters)
    is_representative = links.representatives == np.arange(size)
    known = same_cluster_matrix(np.where(is_representative, links.known, size + np.arange(size)))
    inside = links.inside
    duplicates = Duplicates(
        representatives=links.representatives, x=inside.x, y=inside.y, confidences=inside.confidences
    )

    classes = changed.run.tensors["entity_classes"].copy()
    classes[affected] = size + clusters[affected]
    vectors = changed.run.tensors["entity_vectors"]
    trained_first = affected[np.argsort(~vectors[affected].any(1), kind="stable")]
    donors = trained_first[first_members(clusters[trained_first])]
    is_untrained = ~vectors[trained_first].any(1)
    vectors[trained_first[is_untrained]] = vectors[donors[is_untrained]]
    tensors = {"entity_classes": pd.factorize(classes)[0], "entity_vectors": vectors}
    return tensors | links_to_tensors("entity", links.across.matrix(size) + known) | duplicates.to_tensors("entity")


def _with_matches(saved: SavedMatching, links: RevisedLinks) -> SavedMatching:
    """Return the saved matching with these matches. No one set of links so far has given them all."""
    no_links = empty_matrix((len(links.graphs), len(links.graphs)))
    changes = {"matches": links.matches, "representatives": None, "links": no_links, "direct_links": no_links}
    return saved.model_copy(update=changes)
