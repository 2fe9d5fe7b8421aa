"""Training again after updates, so that users' links do not come and go by chance.

Any change to the data gives a training other random samples. The search for duplicates therefore starts from the sure
clusters so far, and a link between two graphs is neither made nor lost by a change within that noise.
"""

from dataclasses import replace

import numpy as np

from kgalign.data.arrays import unordered_pair_codes, values_at
from kgalign.data.clusters import first_members
from kgalign.data.dataset import Rows, TrainingGraph, rows_by_id
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.store.run import Run


def starting_from(graph: TrainingGraph, earlier: Run) -> TrainingGraph:
    """Return the graph with the sure duplicates of an earlier run on the same data."""
    sure = RunLinks.of(earlier, "entity").inside.at_least(earlier.manifest.settings.matching.duplicates.sure_confidence)
    return replace(graph, earlier_duplicates=rows_by_id(graph.entities, earlier.entities)[sure.ends])


def without_chance_changes(run: Run, earlier: Run) -> Run:
    """Return the run with the earlier confidence of each pair that has crossed the threshold by little.

    The new ones all stand if the training has had anything new to learn from but data: decisions, rules or settings.
    """
    new, old = run.manifest, earlier.manifest
    moved = rows_by_id(run.entities, earlier.entities)
    if (
        new.settings != old.settings
        or set(new.rules) != set(old.rules)
        or not _have_same_decisions(run, earlier, moved)
    ):
        return run
    links = RunLinks.of(run, "entity")
    rows = links.representatives[moved]
    pairs = links.stored
    before = values_at(RunLinks.of(earlier, "entity").across.moved_to(rows).matrix(len(rows)), pairs.x, pairs.y)
    is_link = pairs.confidences >= LINK_THRESHOLD
    has_crossed = is_link != (before >= LINK_THRESHOLD)
    is_noise = np.abs(pairs.confidences - before) < new.settings.matching.resolver.retraining_noise
    # A link comes back only between two entities that have no other.
    are_free = ~np.isin(pairs.ends, pairs.ends[is_link]).any(1)
    confidences = np.where(has_crossed & is_noise & (is_link | are_free), before, pairs.confidences)
    return replace(run, tensors=run.tensors | {"entity_confidences": confidences})


def _have_same_decisions(run: Run, earlier: Run, moved: Rows) -> bool:
    """Return whether two runs were trained on the same known and rejected links. `moved` maps the earlier's rows."""
    known = first_members(run.entities["canon"].to_numpy()[moved]), first_members(earlier.entities["canon"].to_numpy())
    rejected, before = (np.sort(unordered_pair_codes(*pairs.T)) for pairs in (run.rejected, moved[earlier.rejected]))
    return np.array_equal(*known) and np.array_equal(rejected, before)
