"""Training again after updates, so that users' links do not come and go by chance.

Any change to the data gives a training other random samples. The search for duplicates therefore starts from the sure
clusters so far, and a link between two graphs is neither made nor lost by a change within that noise.
"""

from dataclasses import replace

import numpy as np

from kgalign.data.arrays import values_at
from kgalign.data.dataset import TrainingGraph, ingested_clusters, rows_by_id
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.store.run import Run


def starting_from(graph: TrainingGraph, earlier: Run) -> TrainingGraph:
    """Return the graph with the sure duplicates of an earlier run on the same data."""
    sure = RunLinks.of(earlier, "entity").inside.at_least(earlier.manifest.settings.matching.duplicates.sure_confidence)
    return replace(graph, earlier_duplicates=rows_by_id(graph.entities, earlier.entities)[sure.ends])


def steadied(run: Run, earlier: Run) -> Run:
    """Return the run with the earlier confidence of each pair that has crossed the threshold by little.

    The new ones all stand if the training has had anything new to learn from but data: decisions, rules or settings.
    """
    new, old = run.manifest, earlier.manifest
    has_same_decisions = len(run.rejected) == len(earlier.rejected) and _accepted(run) == _accepted(earlier)
    if new.settings != old.settings or set(new.rules) != set(old.rules) or not has_same_decisions:
        return run
    links = RunLinks.of(run, "entity")
    rows = links.representatives[rows_by_id(run.entities, earlier.entities)]
    pairs = links.stored
    before = values_at(RunLinks.of(earlier, "entity").across.moved_to(rows).matrix(len(rows)), pairs.x, pairs.y)
    is_link = pairs.confidences >= LINK_THRESHOLD
    has_crossed = is_link != (before >= LINK_THRESHOLD)
    is_noise = np.abs(pairs.confidences - before) < new.settings.matching.resolver.retraining_noise
    # A link comes back only between two entities that have no other.
    are_free = ~np.isin(pairs.ends, pairs.ends[is_link]).any(1)
    confidences = np.where(has_crossed & is_noise & (is_link | are_free), before, pairs.confidences)
    return replace(run, tensors=run.tensors | {"entity_confidences": confidences})


def _accepted(run: Run) -> int:
    """Return the number of accepted links that a run was trained on."""
    return len(np.unique(ingested_clusters(run.entities))) - int(run.entities["canon"].nunique())
