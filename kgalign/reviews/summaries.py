"""Evidence in one line, for an edge in Browser or a cell of a table."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import pair_codes, unordered_pair_codes
from kgalign.data.dataset import Rows, graph_numbers
from kgalign.data.results import Predictions
from kgalign.match.resolver.constraints import Constraints
from kgalign.reviews import wording
from kgalign.reviews.explain_facts import fact_summary
from kgalign.reviews.run_index import RunIndex
from kgalign.store.run import Run

IMPLIED = "follows from other links"


class PairEvidence(NamedTuple):
    weights: dict[str, float]
    """The log-odds of each kind of evidence. They are NaN for a pair that was not scored itself."""
    lookalike: str
    """Any reason to think that the two only look alike."""
    has_equal_key: bool


def link_summaries(run: Run, kind: str, x: Rows, y: Rows) -> list[str]:
    """Return, for each link of entities or of relations, the kinds of evidence that weigh most, with their log-odds."""
    if kind not in run.evidence:
        return [f"best match by the method {run.manifest.settings.method}"] * len(x)
    summaries = []
    for weights, lookalike, has_equal_key in _pair_evidence(run, kind, x, y):
        parts = ["equal key" if has_equal_key else "", weights_summary(weights), lookalike]
        summaries.append("; ".join(filter(None, parts)))
    return summaries


def links_in_words(run: Run, kind: str, x: Rows, y: Rows) -> list[str]:
    """Return what `link_summaries` does in plain sentences."""
    if kind not in run.evidence:
        return [f"Each is the other's best match by the method {run.manifest.settings.method}."] * len(x)
    texts = []
    for weights, lookalike, has_equal_key in _pair_evidence(run, kind, x, y):
        key = "They have the same key. " if has_equal_key else ""
        texts.append(key + wording.weights_in_words(weights, lookalike))
    return texts


def _pair_evidence(run: Run, kind: str, x: Rows, y: Rows) -> Iterator[PairEvidence]:
    pairs = pd.DataFrame({"x": np.minimum(x, y), "y": np.maximum(x, y)})
    table = pairs.merge(run.evidence[kind], how="left").drop(columns=["x", "y"])
    labels = table.columns.tolist()
    weights = (dict(zip(labels, row, strict=True)) for row in table.to_numpy().tolist())
    lookalikes = [""] * len(x)
    if kind == "entity" and "lookalikes" in run.evidence:
        lookalikes = pairs.merge(run.evidence["lookalikes"], how="left")["reason"].fillna("").tolist()
    have_equal_keys = np.zeros(len(x), bool)
    if kind == "entity" and (constraints := Constraints.of_run(run)):
        equal_keys = pair_codes(*constraints.equal_keys(graph_numbers(run.entities, run.entities)))
        have_equal_keys = np.isin(unordered_pair_codes(x, y), equal_keys)
    return map(PairEvidence, weights, lookalikes, have_equal_keys.tolist())


def weights_summary(weights: Mapping[str, float]) -> str:
    """List the kinds of evidence that weigh most. A pair with no weights was not scored itself."""
    if any(map(math.isnan, weights.values())):
        return IMPLIED
    ranked = sorted(((weight, label) for label, weight in weights.items()), reverse=True)
    listed = [f"{label} {weight:+.1f}" for weight, label in ranked if abs(weight) >= wording.MIN_WEIGHT]
    return ", ".join(listed) or "no strong evidence"


def links_with_evidence(run: Run, kind: str, links: pd.DataFrame) -> pd.DataFrame:
    """Return links from `start` to `end` with the column `evidence` added."""
    return links.assign(evidence=link_summaries(run, kind, links["start"].to_numpy(), links["end"].to_numpy()))


def with_evidence(run: Run, predictions: Predictions) -> Predictions:
    """Return a run's predictions with the column `evidence` added to each table."""
    index = RunIndex(run, {"entity": predictions.entity_links, "relation": predictions.relation_links})
    facts = predictions.facts[["start", "relation", "end"]].to_numpy().tolist()
    implications = predictions.implications
    implication_summaries = [
        f"{shared:,} of its {shared / score:,.0f} comparable facts are the other's too"
        for shared, score in zip(implications["shared"], implications["score"], strict=True)
    ]
    return Predictions(
        links_with_evidence(run, "entity", predictions.entity_links),
        links_with_evidence(run, "relation", predictions.relation_links),
        predictions.facts.assign(evidence=[fact_summary(index, *fact) for fact in facts]),
        implications.assign(evidence=implication_summaries),
    )
