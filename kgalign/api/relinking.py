"""The run that an update makes, and the predicted edges that it puts in the place of the written ones."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.clusters import extended_clusters, first_members
from kgalign.data.dataset import CLUSTER_COLUMNS, Rows, rows_by_id, rows_of_few, unreviewed_clusters
from kgalign.data.errors import KgalignError
from kgalign.data.source import Source
from kgalign.graphdb.clusters import cluster_table
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.updating.region import Region, pair_ends
from kgalign.graphdb.writeback import LastWriteback, Options, prediction_tables
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.results.diff import Diff, compare
from kgalign.results.links import predicted_links
from kgalign.reviews.decisions import evaluate_decisions
from kgalign.reviews.reviewed_run import apply_verdicts, reviewed
from kgalign.reviews.summaries import links_with_evidence, with_evidence
from kgalign.reviews.verdicts import evaluate_verdicts
from kgalign.store.run import Run
from kgalign.store.run_lookup import find_run, list_runs, present_run
from kgalign.store.run_rows import among


def run_to_update(source: Source, written: LastWriteback | None) -> Run | None:
    """Return the latest run on the present data, with its matcher. Refuse if links or edges could not follow."""
    has_run = present_run(source) is not None
    if written and not (has_run and any(manifest.id == written.run for manifest in list_runs(source))):
        raise KgalignError(
            f"the predicted edges of {source.name!r} come from the run {written.run}, which this home lacks, so they "
            "cannot follow; update where that run is, or first train and write back here. Nothing was changed"
        )
    if not has_run:
        return None
    # Reading a large run takes about as long as importing PyTorch, so the two go on at once.
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(find_run, source, None, with_matcher=True)
        from kgalign.match.saved import require_matcher

    run = loading.result()
    require_matcher(run)
    return run


@dataclass(frozen=True)
class Relinked:
    """A run before and after an update, each as it is saved, and the decisions as they are afterwards."""

    earlier: Run
    run: Run
    decisions: pd.DataFrame
    rows: Rows
    """The rows of `run` in the clusters that the update or a decision bears on. All others keep their links."""
    earlier_rows: Rows
    """The same entities in `earlier`, and the deleted ones."""

    @cached_property
    def part(self) -> Run:
        return among(self.run, self.rows)

    @property
    def drift(self) -> tuple[str, ...]:
        lineage = self.run.manifest.lineage
        return tuple(lineage.drift) if lineage else ()

    def diff(self, earlier_decisions: pd.DataFrame) -> Diff:
        """Return what the update changes, which leaves out what the decisions had changed before it."""
        return compare(reviewed(among(self.earlier, self.earlier_rows), earlier_decisions), self.part, self.decisions)

    def suffices_for(self, written: LastWriteback) -> bool:
        """Return whether the written edges are up to date once those of `part` are replaced."""
        options = written.options
        # Predicted facts depend on all links, doubtful links lie between clusters, and a user's nodes come and go.
        has_relations = len(self.earlier.relations) or len(self.run.relations)
        has_doubtful_links = options.min_confidence is not None and options.min_confidence < LINK_THRESHOLD
        return written.run == self.earlier.manifest.id and not (
            has_relations or has_doubtful_links or options.own_nodes
        )

    def edges(self, written: LastWriteback, entities: Region, relations: Region, verdicts: pd.DataFrame) -> Tables:
        """Return the tables that bring the `written` edges up to date."""
        if self.suffices_for(written):
            return self._edges_of_part(written.options, entities)
        return self._all_edges(written.options, entities, relations, verdicts)

    def _edges_of_part(self, options: Options, entities: Region) -> Tables:
        """Return the "entity_links" and the "clusters" of `part`, by key."""
        part = reviewed(self.part, self.decisions)
        links = links_with_evidence(part, "entity", predicted_links(part, options.min_confidence)["entity"])
        keys = entities.keys(part.entities)
        return {
            "entity_links": links.assign(start=keys[links["start"]], end=keys[links["end"]]),
            "clusters": cluster_table(part.entities, keys, links),
        }

    def _all_edges(self, options: Options, entities: Region, relations: Region, verdicts: pd.DataFrame) -> Tables:
        """Return the tables of a whole writeback."""
        from kgalign.results.predictions import propose

        # A benchmark's runs lack the relations' names, which the evidence shows.
        names = relations.nodes["name"].take(rows_by_id(relations.nodes, self.run.relations))
        run = reviewed(replace(self.run, relations=self.run.relations.assign(name=names.to_numpy())), self.decisions)
        run = apply_verdicts(run, evaluate_verdicts(verdicts, run.entities, run.relations))
        predictions = with_evidence(run, propose(run, options.facts, options.min_confidence))
        for_own_nodes = evaluate_decisions(self.decisions, entities.nodes) if options.own_nodes else None
        entity_keys = entities.keys(run.entities)
        relation_keys = relations.keys(run.relations)
        return prediction_tables(run, predictions, entity_keys, relation_keys, entities.nodes, for_own_nodes)


def _with_clusters_parted(run: Run, afterwards: pd.DataFrame) -> Run:
    """Return the run with its known clusters cut where the `canon` of these entities parts them.

    That happens when an entity is deleted, and a rejection had overruled one of its known links.
    """
    labels = unreviewed_clusters(run.entities)
    rows = _found(run, afterwards)
    parts = np.full(len(labels), -1)
    parts[rows] = afterwards["canon"].to_numpy()[rows_by_id(afterwards, run.entities.take(rows))]
    is_parted = pd.Series(parts[rows]).groupby(labels[rows]).transform("nunique") > 1
    if not is_parted.any():
        return run
    is_in_parted = np.isin(labels, labels[rows[is_parted]])
    parted = first_members(labels, np.where(is_in_parted, parts + 1, 0))
    columns = [column for column in CLUSTER_COLUMNS if column in run.entities]
    # In these clusters, the training's view of the decisions is out of date too.
    relabelled = {
        column: np.where(is_in_parted, parted, first_members(run.entities[column].to_numpy())) for column in columns
    }
    return replace(run, entities=run.entities.assign(**relabelled))


def relink(earlier: Run, changes: Changes, source: Source, decisions: pd.DataFrame, known: Region | None) -> Relinked:
    """Link what has changed with the run's model, under the decisions and the `known` clusters as they will be."""
    from kgalign.training.updating import updated_run

    start = _with_clusters_parted(earlier, known.nodes) if known else earlier
    updated = updated_run(start, changes, source, partial(evaluate_decisions, decisions))
    run = updated.run
    # The known partners of a deleted entity keep their predicted links, but their cluster may get another name.
    labels = unreviewed_clusters(earlier.entities)
    formerly = earlier.entities[np.isin(labels, labels[updated.formerly_affected])]
    involved = _found(run, pd.concat([formerly, pair_ends(changes.links), pair_ends(decisions)]))
    rows = np.union1d(updated.affected, involved)
    if len(decisions) or len(rows) > len(updated.affected):
        rows = _whole_clusters(run, rows)
    earlier_rows = np.union1d(updated.formerly_affected, _found(earlier, run.entities.take(rows)))
    return Relinked(earlier, run, decisions, rows, earlier_rows)


def _found(run: Run, wanted: pd.DataFrame) -> Rows:
    """Return the rows of those of the `wanted` entities that the run has."""
    rows = rows_of_few(run.entities, wanted)
    return rows[rows >= 0]


def _whole_clusters(run: Run, rows: Rows) -> Rows:
    """Return the rows that any links join to these, even known links that a rejection overrules."""
    known = first_members(unreviewed_clusters(run.entities))
    labels = extended_clusters(RunLinks.of(run, "entity").paths.labels, np.column_stack([np.arange(len(known)), known]))
    return np.flatnonzero(np.isin(labels, labels[rows]))
