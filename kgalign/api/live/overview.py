"""What a run has found, as the decisions so far leave it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kgalign.api.live.dataset import LiveDataset
from kgalign.data.arrays import unordered_pair_codes
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.results.learned import compared_fields
from kgalign.reviews.sample import Measurement, Outcome, measure
from kgalign.reviews.verdicts import ENTITY, RELATION, Case
from kgalign.store.run import Manifest

THRESHOLDS = np.arange(round(100 * LINK_THRESHOLD), 100) / 100


class GraphCounts(NamedTuple):
    graph: str
    entities: int
    things: int
    """The number of clusters that those are in."""
    partnered: int
    """The number of entities that have a partner in another graph."""


class Threshold(NamedTuple):
    confidence: float
    links: int
    expected_wrong: float


@dataclass(frozen=True)
class Findings:
    run: Manifest
    graphs: list[GraphCounts]
    things: int
    thresholds: list[Threshold]
    """The predicted links that each of THRESHOLDS keeps."""
    learned: dict[str, Any]
    fields: list[dict[str, Any]]
    """The fields that correspond across graphs, and those that are compared inside one."""
    relation_links: int


def findings(live: LiveDataset) -> Findings:
    """Return the findings, which are worked out again only after a decision."""
    version = (live.log.version, live.log.verdict_version)
    if live.kept.get("findings", (None,))[0] != version:
        live.kept["findings"] = (version, _findings(live))
    found: Findings = live.kept["findings"][1]
    return found


def _findings(live: LiveDataset) -> Findings:
    index = live.trained.index
    labels, predicted = live.present_links()
    learned = index.run.manifest.figures.get("learned") or {}
    numbers = index.run_links[ENTITY].graphs
    names = sorted(live.trained.header.graphs)

    has_member = np.zeros((len(names), len(labels)), bool)
    has_member[numbers, labels] = True
    graph_counts = has_member.sum(0, dtype=np.int16)
    sizes = np.bincount(numbers, minlength=len(names))
    partnered = np.bincount(numbers[graph_counts[labels] > 1], minlength=len(names))
    by_name = {
        name: GraphCounts(name, int(sizes[n]), int(np.count_nonzero(has_member[n])), int(partnered[n]))
        for n, name in enumerate(names)
    }

    steps = THRESHOLDS.astype(np.float32).searchsorted(predicted.confidences, "right") - 1
    kept = np.bincount(steps, minlength=len(THRESHOLDS))[::-1].cumsum()[::-1]
    wrong = np.bincount(steps, 1 - predicted.confidences, len(THRESHOLDS))[::-1].cumsum()[::-1]
    relations = live.trained.relation_cases.at_least(LINK_THRESHOLD)
    outcomes = live.judgements(RELATION).outcomes(relations.x, relations.y)
    return Findings(
        index.run.manifest,
        [by_name[name] for name in live.trained.header.graphs],
        int(np.count_nonzero(graph_counts)),
        list(map(Threshold, THRESHOLDS.tolist(), kept.tolist(), wrong.tolist())),
        learned,
        compared_fields(learned),
        int((outcomes != Outcome.WRONG).sum()),
    )


def measurement(live: LiveDataset, in_progress: list[Case]) -> Measurement:
    """Return the precision on the random sample, of which some cases may be `in_progress`."""
    ends = [end for case in in_progress if case.kind == ENTITY for end in case.ends]
    x, y = live.trained.entities.rows(ends).reshape(-1, 2).T
    return measure(live.sample, live.judgements(), unordered_pair_codes(x, y))
