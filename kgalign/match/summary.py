"""What a fitted matcher has learned, in terms that a user can check against what they know of their data."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import nonzeros
from kgalign.data.results import Figures
from kgalign.match.features.fields import FieldPair, Fields
from kgalign.match.features.values import Values
from kgalign.match.matcher import FittedMatcher
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.duplicates import Duplicates

MAX_LISTED = 3


def summarise(fitted: FittedMatcher, duplicates: Duplicates) -> Figures:
    """Return the run's figure `learned`. It names fields, and holds none of the values."""
    resolver = fitted.prepared.stages.resolver
    x, y, confidences = nonzeros(fitted.confidences)
    confidences = confidences[(x < y) & (resolver.known[x] != resolver.known[y])]
    confidences = np.r_[confidences, duplicates.confidences].astype(np.float64)
    lookalikes = fitted.lookalike_reasons
    is_link = confidences >= LINK_THRESHOLD
    set_aside = lookalikes["reason"][lookalikes["set aside"]]
    return {
        "links": int(is_link.sum()),
        "expected_wrong": round(float((1 - confidences[is_link]).sum()), 1),
        "expected_missed": round(float(confidences[~is_link].sum()), 1),
        "lookalikes": len(set_aside),
        "lookalike_reasons": {
            reason: int(count) for reason, count in set_aside.value_counts().head(MAX_LISTED).items()
        },
        "decisions": fitted.matcher.decisions,
        "evidence": _mean_evidence(fitted),
        "fields": _fields(fitted),
        "counters": _counters(fitted),
    }


def _mean_evidence(fitted: FittedMatcher) -> dict[str, float]:
    """Return the log-odds that each kind of evidence gives the average link, the greatest first."""
    matches = fitted.result.matches
    is_link = matches.probabilities >= LINK_THRESHOLD
    links = pd.DataFrame({"x": matches.x[is_link], "y": matches.y[is_link]})
    means = links.merge(fitted.result.attributions).drop(columns=["x", "y"]).astype(float).mean().dropna()
    return dict(means.sort_values(ascending=False).round(1).to_dict())


def _fields(fitted: FittedMatcher) -> list[Figures]:
    """Describe each two fields that correspond, those that count most first."""
    evidence = fitted.prepared.evidence.find(Fields)
    if evidence is None:
        return []
    rows = [_field_pair(evidence, fields) for fields in evidence.learned.pairs]
    rows = [row for row in rows if row["if_equal"] or row["if_different"]]
    return sorted(rows, key=lambda row: -row["if_equal"])


def _field_pair(evidence: Fields, fields: FieldPair) -> Figures:
    comparison = evidence.comparison(fields.left, fields.right)
    graphs = evidence.entities.graph_names
    levels = np.array(sorted(evidence.entities.parameters.fields.levels))
    unrelated = levels[fields.u[:-1].argmax()]
    if_different, if_equal = evidence.match_weights(fields, np.array([unrelated, 1 + comparison.typical_surprisal()]))
    # Two fields may never be equal, as a street is not to a whole address. Then their most similar level counts.
    if_alike = evidence.match_weights(fields, levels[:-1]).max()
    return {
        "graph": graphs[fields.left.graph],
        "field": comparison.left.caption,
        "other_graph": graphs[fields.right.graph],
        "other_field": comparison.right.caption,
        "kind": comparison.kind,
        "equal_in_links": round(float(fields.m[-1]), 2),
        "if_equal": round(float(max(if_equal, if_alike)), 1),
        "if_different": round(float(if_different), 1),
    }


def _counters(fitted: FittedMatcher) -> list[Figures]:
    values = fitted.prepared.evidence.find(Values)
    if values is None:
        return []
    descriptions = values.descriptions
    graphs = values.entities.graph_names
    return [{"graph": graphs[own.graph], "field": descriptions.caption(own)} for own in descriptions.readings.counters]
