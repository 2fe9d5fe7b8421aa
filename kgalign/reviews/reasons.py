"""The evidence for and against one link, as sentences and as the steps of a waterfall."""

import math
from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews import wording
from kgalign.reviews.explain_rules import RuleExplainer
from kgalign.reviews.neighbours import compared_facts, shared_neighbours
from kgalign.reviews.run_index import RunIndex
from kgalign.reviews.wording import Reason, counted, quoted, weighed

MIN_RIVAL_CONFIDENCE = 0.1
MIN_LOOKALIKE_PROBABILITY = 0.1
MIN_UNCLIPPED = 0.001  # A confidence that is nearer to 0 or 1 does not tell the pair's log-odds.
TOGETHER = "values together"


class ComparedValue(NamedTuple):
    """The closest values of two corresponding fields, of the first entity and of the other, and their log-odds."""

    field: str
    value: str
    other_field: str
    other_value: str
    weight: float


class Waterfall(NamedTuple):
    steps: list[tuple[str, float]]
    """Each piece of evidence with its log-odds, over those of an average non-match."""
    break_even: float | None
    """The sum at which this pair's confidence would be 0.5, given its rivals and any doubt that it only looks alike."""


def link_weights(index: RunIndex, kind: str, x: int, y: int) -> dict[str, float]:
    """Return the log-odds of each kind of evidence. A pair that was not scored itself has none."""
    return {label: float(weight) for row in index.evidence_of(kind, x, y) for label, weight in row.items()}


def compared_values(index: RunIndex, x: int, y: int) -> list[ComparedValue]:
    """Return the values that weigh most for the link between two entities, and most against it."""
    found = []
    for row in index.evidence_of("values", x, y):
        lower, higher = (row["field"], row["value"]), (row["other field"], row["other value"])
        found.append(ComparedValue(*(lower + higher if x < y else higher + lower), row["weight"]))
    return found


def link_reasons(index: RunIndex, kind: str, x: int, y: int) -> list[Reason]:
    """Return the sentences about a link between two entities, or between two relations."""
    rule = RuleExplainer(index).reason(x, y) if kind == "entity" else ""
    weights = link_weights(index, kind, x, y)
    observed: dict[str, float] = defaultdict(float)
    for label, weight in weights.items():
        for text, share in _observations(index, kind, x, y, label, weight):
            observed[text] += share
    reasons = [Reason(rule, 0)] if rule else []
    reasons += [weighed(text, weight) for text, weight in wording.heaviest_first(observed)]
    if kind == "entity":
        doubts = index.evidence_of("lookalikes", x, y)
        reasons += [
            wording.lookalike(row["reason"]) for row in doubts if row["probability"] >= MIN_LOOKALIKE_PROBABILITY
        ]
    if not reasons:
        reasons = [Reason(wording.NO_EVIDENCE if weights else _why_unscored(index, kind, x, y), 0)]
    return reasons + _rivals(index, kind, x, y)


def waterfall(index: RunIndex, kind: str, x: int, y: int) -> Waterfall:
    """Return a link's evidence as steps that add up to its sum. Fields take the place of the values as a whole."""
    weights = link_weights(index, kind, x, y)
    total = sum(weights.values())
    values = compared_values(index, x, y) if kind == "entity" else []
    if values and "values" in weights:
        by_field = pd.Series([own.weight for own in values]).groupby(list(map(_field_name, values))).sum()
        weights[TOGETHER] = weights.pop("values") - by_field.sum()
        # A field may be called as a kind of evidence is.
        weights |= {f"{field} " if field in weights else field: weight for field, weight in by_field.items()}
    steps = wording.heaviest_first(weights)
    if abs(rest := total - sum(weight for _, weight in steps)) >= 0.05:
        steps.append(("everything else", rest))
    confidence = index.strength(kind, x, y) or 0.0
    is_unclipped = bool(steps) and MIN_UNCLIPPED < confidence < 1 - MIN_UNCLIPPED
    return Waterfall(steps, total - math.log(confidence / (1 - confidence)) if is_unclipped else None)


def runners_up(index: RunIndex, kind: str, x: int, y: int) -> list[tuple[int, int, float]]:
    """Return each end with its best candidate in the other end's graph, but for that end and its duplicates."""
    found = []
    for end, other in ((x, y), (y, x)):
        candidates = index.candidates(kind, end, index.graphs[kind][other])
        for duplicate in index.duplicates(kind, other):
            candidates.pop(duplicate, None)
        found += [(end, *best) for best in list(candidates.items())[:1]]
    return found


def _observations(index: RunIndex, kind: str, x: int, y: int, label: str, weight: float) -> list[tuple[str, float]]:
    """Say what one kind of evidence has seen in this pair, in as much detail as the run keeps."""
    if label == "values" and (values := compared_values(index, x, y)):
        return [(_of_values(own), own.weight) for own in values]
    if label == "names" and _have_one_name(index, kind, x, y):
        return [("the names are the same" if weight > 0 else "they have one name, but so do others", weight)]
    if kind == "entity" and label in ("shared facts", "relations") and not index.degrees[[x, y]].all():
        return [("only one of them has facts" if index.degrees[[x, y]].any() else "neither has any facts", weight)]
    if label == "shared facts" and weight >= wording.MIN_WEIGHT:
        describe = _of_neighbours if kind == "entity" else _of_facts
        return [(describe(index, x, y) or wording.observation(label, weight), weight)]
    return [(wording.observation(label, weight), weight)]


def _have_one_name(index: RunIndex, kind: str, x: int, y: int) -> bool:
    names = index.tables[kind]["name"]
    return bool(names.iat[x].casefold() == names.iat[y].casefold() != "")


def _field_name(compared: ComparedValue) -> str:
    field, other = (own.replace("^", "") for own in (compared.field, compared.other_field))
    if field.casefold() == other.casefold():
        return field
    return f"{field} ({other})" if "/" in field + other else f"{field} / {other}"


def _of_values(compared: ComparedValue) -> str:
    field = _field_name(compared)
    if compared.value.casefold() == compared.other_value.casefold():
        return f"{field} is {quoted(compared.value)} in both"
    outcome = "is alike" if compared.weight > 0 else "differs"
    return f"{field} {outcome}, {quoted(compared.value)} and {quoted(compared.other_value)}"


def _of_neighbours(index: RunIndex, x: int, y: int) -> str:
    shared = [own for own in shared_neighbours(index, x, y) if own.strength >= LINK_THRESHOLD]
    if not shared:
        return "some of their neighbours may be the same"
    example = quoted(index.caption(shared[0].edge.neighbour))
    if len(shared) == 1:
        return f"both are connected with {example}"
    return f"they share {len(shared):,} neighbours, such as {example}"


def _of_facts(index: RunIndex, x: int, y: int) -> str:
    shared, lacking = map(len, compared_facts(index, x, y))
    return f"they agree on {shared:,} of {counted(shared + lacking, 'fact')} that can be compared" if shared else ""


def _why_unscored(index: RunIndex, kind: str, x: int, y: int) -> str:
    if y in index.partners(kind, x):
        return wording.FOLLOWS
    return "The run has no evidence about these two, as each has likelier partners."


def _rivals(index: RunIndex, kind: str, x: int, y: int) -> list[Reason]:
    # Inside a graph, an entity may have any number of partners.
    if not index.has_confidences or index.graphs[kind][x] == index.graphs[kind][y]:
        return []
    reasons = []
    for end, rival, confidence in runners_up(index, kind, x, y):
        if confidence >= MIN_RIVAL_CONFIDENCE:
            titles = f"{index.title(kind, end)} may instead be {index.title(kind, rival)}"
            reasons.append(Reason(f"There is a rival: {titles}, at {wording.percentage(confidence)}.", -1))
    return reasons
