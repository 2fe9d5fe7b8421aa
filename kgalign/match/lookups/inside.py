"""Looking records up in the graph whose columns they have, with its model of duplicates."""

import numpy as np

from kgalign.data.arrays import Sparse, distinct_pairs, expand_ranges, sparse_matrix
from kgalign.data.dataset import Rows
from kgalign.match.census import Census
from kgalign.match.duplicates.evidence import GraphEvidence
from kgalign.match.duplicates.scoring import SetScorer
from kgalign.match.lookups.answers import (
    MIN_CONFIDENCE,
    Answers,
    AskedRecords,
    confidences,
    lookalike_reasons,
    with_records,
)
from kgalign.match.pairs import Pairs
from kgalign.match.saved import RunMatcher

MAX_MEMBERS = 30  # Of a larger cluster, only this many members are read.


def answers_inside(
    matcher: RunMatcher, records: AskedRecords, candidates: tuple[Rows, Rows], representatives: Rows, members: Sparse
) -> Answers:
    """Weigh each record against the clusters of its `candidates`, and answer with their most similar members.

    `members` has 1 for the duplicates that each representative stands for, shape (entities, entities).
    """
    saved = matcher.saved.graphs[records.graph].model
    if saved is None or not len(candidates[0]):
        return Answers.joined()
    asking, clusters = distinct_pairs(candidates[0], representatives[candidates[1]])
    distinct, sets = np.unique(clusters, return_inverse=True)
    sizes = members.indptr[distinct + 1] - members.indptr[distinct]
    owners, cells = expand_ranges(members.indptr[distinct], sizes.clip(max=MAX_MEMBERS).astype(np.int64))
    read = members.indices[cells].astype(np.int64)

    needs_facts = bool(len(records.facts)) or any(field.path for field in saved.parts.fields)
    rows = np.arange(*matcher.first_rows[records.graph : records.graph + 2]) if needs_facts else np.sort(read)
    tables, _ = with_records(matcher.visible(matcher.tables(rows, needs_facts)), records, len(rows), rows)
    entities = matcher.inside(records.graph, tables, Census(saved.census, is_of_lookups=True))
    new = np.arange(len(rows), len(entities))
    labels = np.r_[np.unique(representatives[rows], return_inverse=True)[1], new]
    vector = GraphEvidence(entities, saved.parts).comparisons(labels)
    model = saved.restored(vector, matcher.settings.matching.duplicates.lookup_rate)

    # The sets are the clusters, and then each record on its own.
    numbers = np.r_[owners, len(distinct) + np.arange(len(new))]
    all_sets = sparse_matrix(numbers, np.r_[rows.searchsorted(read), new], 1, (numbers[-1] + 1, len(entities)))
    scores = SetScorer(model).score(all_sets, sets, len(distinct) + asking)
    pairs = Pairs(scores.x, scores.y, entities.graphs)
    found = confidences(entities, pairs, asking, scores.log_odds, scores.checks)

    kept = np.flatnonzero(found >= MIN_CONFIDENCE)
    captions = [own.caption for own in vector.comparisons]
    weights = [dict(zip(captions, own, strict=True)) for own in scores.weights[kept].tolist()]
    reasons = lookalike_reasons(saved.lookalikes, vector.observe, pairs.where(kept), scores.checks[kept])
    return Answers(asking[kept], rows[scores.x[kept]], found[kept], weights, reasons)
