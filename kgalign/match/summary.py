"""What a fitted matcher has learned, in terms that a user can check against what they know of their data."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import nonzeros
from kgalign.data.results import Figures
from kgalign.match.features.fields import FieldPair, Fields
from kgalign.match.features.values import Values
from kgalign.match.matcher import FittedMatcher
from kgalign.match.resolver import LINK_THRESHOLD

MIN_EXPLAINED_LOOKALIKE = 0.03  # An explanation mentions a look-alike that is this probable.
MAX_LISTED = 3


def lookalike_table(fitted: FittedMatcher) -> pd.DataFrame:
    """Return `x`, `y`, `probability` and `reason` for the pairs that may be look-alikes."""
    matches = fitted.result.matches
    matches = matches.where(1 - matches.checks >= MIN_EXPLAINED_LOOKALIKE)
    observations = fitted.prepared.stages.check(fitted.result.context).observe(matches.pairs)
    reasons = np.full(len(matches.x), "", np.object_)
    for _, rows, table in fitted.matcher.lookalikes.tables(matches.pairs, observations):
        captions = np.array(list(map(str, table.aspects)))
        listed = ["they differ in " + ", ".join(captions[row >= min(row.max(), 0.5)]) for row in table.differs]
        reasons[rows] = np.where(table.differs.any(1), listed, "there are only their names to compare")
    is_set_aside = (matches.unchecked >= LINK_THRESHOLD) & (matches.probabilities < LINK_THRESHOLD)
    columns = {
        "x": matches.x,
        "y": matches.y,
        "probability": (1 - matches.checks).astype(float).round(4),
        "set aside": is_set_aside,
    }
    return pd.DataFrame(columns | {"reason": pd.Series(reasons, dtype="str")})


def summarise(fitted: FittedMatcher, lookalikes: pd.DataFrame) -> Figures:
    """Return the run's figure `learned`, given its `lookalike_table`. It names fields, and holds none of the values."""
    resolver = fitted.prepared.stages.resolver
    x, y, confidences = nonzeros(fitted.confidences)
    confidences = confidences[(x < y) & (resolver.known[x] != resolver.known[y])].astype(np.float64)
    is_link = confidences >= LINK_THRESHOLD
    set_aside = lookalikes["reason"][lookalikes["set aside"]]
    return {
        "links": int(is_link.sum()),
        "expected_wrong": round((1 - confidences[is_link]).sum(), 1),
        "expected_missed": round(confidences[~is_link].sum(), 1),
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
    return sorted(rows, key=lambda row: -row["if_equal"] * row["equal_in_links"])


def _field_pair(evidence: Fields, fields: FieldPair) -> Figures:
    comparison = evidence.comparison(fields.left, fields.right)
    graphs = evidence.entities.graph_names
    unrelated = sorted(evidence.entities.parameters.fields.levels)[fields.u[:-1].argmax()]
    if_different, if_equal = evidence.match_weights(fields, np.array([unrelated, 1 + comparison.typical_surprisal()]))
    return {
        "graph": graphs[fields.left.graph],
        "field": comparison.left.caption,
        "other_graph": graphs[fields.right.graph],
        "other_field": comparison.right.caption,
        "kind": comparison.kind,
        "equal_in_links": round(float(fields.m[-1]), 2),
        "if_equal": round(float(if_equal), 1),
        "if_different": round(float(if_different), 1),
    }


def _counters(fitted: FittedMatcher) -> list[Figures]:
    values = fitted.prepared.evidence.find(Values)
    if values is None:
        return []
    descriptions = values.descriptions
    graphs = values.entities.graph_names
    return [{"graph": graphs[own.graph], "field": descriptions.caption(own)} for own in descriptions.readings.counters]
