"""Looking records up in the other graphs, with the matcher."""

import numpy as np
from scipy.special import logit

from kgalign.data.arrays import Sparse, concatenate_pairs, distinct_pairs, unique_pairs
from kgalign.data.dataset import Rows
from kgalign.data.renumbering import Renumbering
from kgalign.match.attribution import weights_over_nothing
from kgalign.match.census import Census
from kgalign.match.entities import Newcomers
from kgalign.match.features.fields import Fields
from kgalign.match.lookups.answers import (
    MIN_CONFIDENCE,
    Answers,
    AskedRecords,
    confidences,
    lookalike_reasons,
    with_records,
)
from kgalign.match.matcher import IndexedEntities
from kgalign.match.matches import Context, Matches
from kgalign.match.pairs import Pairs
from kgalign.match.saved import RunMatcher


def answers_across(
    matcher: RunMatcher, records: AskedRecords, candidates: tuple[Rows, Rows], representatives: Rows, members: Sparse
) -> Answers:
    """Weigh each record against the representatives of its `candidates`, which are in other graphs.

    `members` has 1 for the duplicates that each representative stands for, shape (entities, entities).
    """
    saved = matcher.saved
    if not saved.matcher.evidence or not len(candidates[0]):
        return Answers.joined()
    asking, others = distinct_pairs(candidates[0], representatives[candidates[1]])
    needs_facts = _needs_facts(matcher, records)
    rows = np.arange(len(representatives))
    if not needs_facts:
        # Every graph needs an entity, or the others would be numbered differently.
        rows = np.sort(members[np.union1d(others, representatives[matcher.first_rows[:-1]])].indices).astype(np.int64)
    place = int(rows.searchsorted(matcher.first_rows[records.graph + 1]))
    tables, positions = with_records(matcher.visible(matcher.tables(rows, needs_facts)), records, place, rows)
    run_rows = np.full(len(tables.entities), -1)
    run_rows[positions] = rows
    own_representatives = np.arange(len(run_rows))
    own_representatives[positions] = positions[rows.searchsorted(representatives[rows])]
    proposed = place + asking, positions[rows.searchsorted(others)]

    newcomers = None if needs_facts else Newcomers(run_rows < 0, *proposed)
    prepared = matcher.prepare(tables, own_representatives, Census(saved.census, is_of_lookups=True), newcomers)
    stages = prepared.stages
    known = Matches.none(stages.resolver.graphs)
    if needs_facts:
        known = saved.matches.renumbered(Renumbering(positions, len(run_rows)), known.graphs)
    context = stages.context(known.allowed_by(stages.resolver))
    proposals = [proposed, *(evidence.propose(context) for evidence in stages.evidence if needs_facts)]
    pairs = Pairs(*unique_pairs(*concatenate_pairs(proposals)), known.graphs)
    is_new = run_rows < 0
    is_open = ~np.isin(np.arange(len(run_rows)), stages.resolver.excluded)
    pairs = stages.permitted(pairs.where((is_new[pairs.x] != is_new[pairs.y]) & is_open[pairs.x] & is_open[pairs.y]))
    if not len(pairs):
        return Answers.joined()
    return _scored(matcher, prepared, context, pairs, run_rows, place)


def _needs_facts(matcher: RunMatcher, records: AskedRecords) -> bool:
    """Return whether the records have facts, or fields that another graph holds some facts away."""
    fields = matcher.saved.matcher.evidence.get(Fields.__name__)
    has_paths = any(pair.left.path or pair.right.path for pair in fields.pairs) if fields else False
    return has_paths or (matcher.has_facts and bool(len(records.facts)))


def _scored(
    matcher: RunMatcher, prepared: IndexedEntities, context: Context, pairs: Pairs, run_rows: Rows, place: int
) -> Answers:
    """Return the answers among some pairs. The records have no `run_rows`, and the first is at `place`."""
    new, old = np.where(run_rows[pairs.x] < 0, [pairs.x, pairs.y], [pairs.y, pairs.x])
    learned, stages = matcher.saved.matcher, prepared.stages
    comparison = stages.compare(pairs, context)
    inputs = learned.scorer.take_inputs(comparison.features)
    prior = learned.prior.for_lookups(matcher.settings.matching.resolver.lookup_overlap)
    log_odds = learned.scorer.logits(inputs) + prior.logits(pairs)

    check = stages.check(context)
    checks = np.zeros(len(pairs))
    is_checked = log_odds > logit(MIN_CONFIDENCE)
    checked = pairs.where(is_checked)
    checks[is_checked] = learned.lookalikes.log_odds(checked, check.observe(checked), check.parameters)
    found = confidences(prepared.evidence.entities, pairs, pairs.query_numbers(new, old), log_odds, checks)

    kept = np.flatnonzero(found >= MIN_CONFIDENCE)
    weights = weights_over_nothing(learned.scorer, comparison, inputs[kept])
    reasons = lookalike_reasons(learned.lookalikes, check.observe, pairs.where(kept), checks[kept])
    return Answers(new[kept] - place, run_rows[old[kept]], found[kept], weights, reasons)
