"""Evidence in one line, for an edge in Browser or a cell of a table."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import pair_codes, unordered_pair_codes
from kgalign.data.dataset import Rows, graph_numbers
from kgalign.data.results import Predictions
from kgalign.match.resolver.constraints import Constraints
from kgalign.reviews.explain_facts import fact_summary
from kgalign.reviews.run_index import RunIndex
from kgalign.store.run import Run

MIN_LISTED_WEIGHT = 0.5  # A summary leaves out evidence that moves the log-odds by less.
IMPLIED = "follows from other links"


def link_summaries(run: Run, kind: str, x: Rows, y: Rows) -> list[str]:
    """Return, for each link of entities or of relations, the kinds of evidence that weigh most, with their log-odds."""
    if kind not in run.evidence:
        return [f"best match by the method {run.manifest.settings.method}"] * len(x)
    pairs = pd.DataFrame({"x": np.minimum(x, y), "y": np.maximum(x, y)})
    weights = pairs.merge(run.evidence[kind], how="left").drop(columns=["x", "y"])
    names = weights.columns.tolist()
    summaries = [weights_summary(names, row) for row in weights.to_numpy().tolist()]
    if kind == "entity" and "lookalikes" in run.evidence:
        reasons = pairs.merge(run.evidence["lookalikes"], how="left")["reason"]
        for position, reason in reasons.dropna().items():
            summaries[position] += f"; {reason}"
    constraints = Constraints.of_run(run) if kind == "entity" else None
    if constraints:
        equal_keys = pair_codes(*constraints.equal_keys(graph_numbers(run.entities, run.entities)))
        for position in np.flatnonzero(np.isin(unordered_pair_codes(x, y), equal_keys)):
            summaries[position] = f"equal key; {summaries[position]}"
    return summaries


def weights_summary(names: list[str], weights: list[float]) -> str:
    """List the kinds of evidence that weigh most. A pair with no weights was not scored itself."""
    if np.isnan(weights).any():
        return IMPLIED
    ranked = sorted(zip(weights, names, strict=True), reverse=True)
    listed = [f"{name} {weight:+.1f}" for weight, name in ranked if abs(weight) >= MIN_LISTED_WEIGHT]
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
