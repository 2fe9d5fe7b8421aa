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
from kgalign.training.updating.links import Links
from kgalign.training.updating.tables import ChangedRun, with_changes


class Decided(Protocol):
    """What the decisions mean for a table of entities."""

    @property
    def clusters(self) -> Rows: ...

    @property
    def rejected(self) -> Rows: ...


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
    old = Links.of(run, saved.matches)
    changed = with_changes(run, changes, saved.uses_names)
    rows, is_changed = changed.rows, changed.is_changed
    decided = decide(changed.run.entities)
    heeded = replace(
        changed.run,
        entities=changed.run.entities.assign(canon=decided.clusters),
        tensors=changed.run.tensors | {"rejected": decided.rejected},
    )
    matcher = RunMatcher(heeded, saved)
    links = Links.of(changed.run, saved.matches.renumbered(rows, matcher.graphs)).without(is_changed)

    has_left = np.ones(len(run.entities), bool)
    has_left[rows.old_rows[~is_changed]] = False
    is_broken = is_changed | rows.moved(np.isin(old.representatives, old.representatives[has_left]))
    is_bereft = rows.moved(_partners_of(old.across, has_left, run.manifest.settings.matching.min_link_evidence))
    with repeatable(matcher.device), keeping_encoders({}):
        _revise_indexes(matcher, changed, old.graphs)
        links, is_regrouped = _with_new_duplicates(matcher, links, is_changed, is_broken)
        is_open = (is_regrouped & ~links.have_partners(decided.clusters)) | is_changed | is_bereft
        is_open &= links.representatives == np.arange(rows.size)
        is_revised = is_regrouped | is_bereft
        if len(matcher.graph_names) > 1 and is_open.any():
            expected_links = saved.matcher.prior.links_behind(matcher.settings.matching.resolver)
            unseen_links = (expected_links - saved.matches.links_by_graphs()).clip(0)
            links, is_contested = _with_new_partners(matcher, links, is_open, unseen_links)
            is_revised |= is_contested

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


def _partners_of(pairs: ScoredPairs, is_asked: Mask, min_confidence: float) -> Mask:
    ends = pairs.at_least(min_confidence).ends
    return np.isin(np.arange(len(is_asked)), ends[is_asked[ends[:, ::-1]]])


def _revise_indexes(matcher: RunMatcher, changed: ChangedRun, old_graphs: Rows) -> None:
    """Index the changed entities by their tokens and by their names' vectors, and take the deleted ones out."""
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
            matcher.run.tensors["name_vectors"][start + rows] = vectors.numpy()
    matcher.saved = matcher.saved.model_copy(update={"indexes": indexes})


def _with_new_duplicates(matcher: RunMatcher, links: Links, is_changed: Mask, is_broken: Mask) -> tuple[Links, Mask]:
    """Return the links with the duplicates of the changed entities, and whose cluster in its graph is another now."""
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
    matcher.saved = matcher.saved.model_copy(update={"graphs": graphs})

    clusters = links.duplicates(links.known)
    is_regrouped = np.isin(clusters, clusters[is_regrouped])
    representatives = links.representatives.copy()
    was_representative = (representatives == np.arange(len(clusters))) & ~is_changed
    preference = 2 * links.have_partners(links.known) + was_representative
    representatives[is_regrouped] = chosen_representatives(matcher, clusters, preference, np.flatnonzero(is_regrouped))
    links = replace(links, representatives=representatives).without_across(representatives != np.arange(len(clusters)))
    return links, is_regrouped


def _with_new_partners(matcher: RunMatcher, links: Links, is_open: Mask, unseen_links: Reals) -> tuple[Links, Mask]:
    """Return the links with the partners of the open entities, and the entities whose pairs have been revised."""
    matcher.saved = matcher.saved.model_copy(update={"matches": links.matches})
    found = relink_across(matcher, is_open, links.representatives, unseen_links)
    learned = matcher.saved.matcher.model_copy(update={"prior": found.prior})
    matcher.saved = matcher.saved.model_copy(update={"matcher": learned, "census": found.census})
    kept = links.without_across(found.is_revised).with_duplicates(found.duplicates).with_evidence(found.evidence)
    revised = replace(
        kept,
        across=ScoredPairs.joined(kept.across, found.confidences),
        matches=kept.matches.followed_by(found.matches),
        representatives=found.representatives,
    )
    return revised, found.is_revised


def _with_clusters(is_chosen: Mask, *clusterings: Rows) -> Rows:
    """Return the chosen rows and all that any chain of clusters leads to from them."""
    rows = np.arange(len(is_chosen))
    links = [np.column_stack([rows, first_members(labels)]) for labels in clusterings]
    labels = connected_clusters(len(rows), np.concatenate(links))
    return np.flatnonzero(np.isin(labels, labels[is_chosen]))


def _link_tensors(changed: ChangedRun, links: Links, clusters: Rows, affected: Rows) -> Arrays:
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


def _with_matches(saved: SavedMatching, links: Links) -> SavedMatching:
    """Return the saved matching with these matches. No one set of links so far has given them all."""
    no_links = empty_matrix((len(links.graphs), len(links.graphs)))
    changes = {"matches": links.matches, "representatives": None, "links": no_links, "direct_links": no_links}
    return saved.model_copy(update=changes)
