"""Evidence in one line, for an edge in Browser or a cell of a table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.results import Predictions
from kgalign.reviews import explain_facts as facts
from kgalign.reviews.run_index import RunIndex
from kgalign.store.run import Run

NOTABLE = 0.5  # log-odds


def of_links(run: Run, kind: str, x: Rows, y: Rows) -> list[str]:
    """The kinds of evidence that weigh most, each with its log-odds."""
    if kind not in run.evidence:
        return [f"best match by the method {run.manifest.settings.method}"] * len(x)
    asked = pd.DataFrame({"x": np.minimum(x, y), "y": np.maximum(x, y)})
    weights = asked.merge(run.evidence[kind], how="left").drop(columns=["x", "y"])
    names = weights.columns.tolist()

    def line(row: list[float]) -> str:
        if np.isnan(row).any():
            return "follows from other links"
        ranked = sorted(zip(row, names, strict=True), reverse=True)
        listed = (f"{name} {weight:+.1f}" for weight, name in ranked if abs(weight) >= NOTABLE)
        return ", ".join(listed) or "no strong evidence"

    return list(map(line, weights.to_numpy().tolist()))


def with_evidence(view: RunIndex, found: Predictions) -> Predictions:
    def links(kind: str, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(evidence=of_links(view.run, kind, table["start"].to_numpy(), table["end"].to_numpy()))

    stated = [facts.brief(view, *fact) for fact in found.facts[["start", "relation", "end"]].to_numpy().tolist()]
    shares = zip(found.implications["shared"], found.implications["score"], strict=True)
    implied = [
        f"{shared:,} of its {shared / score:,.0f} comparable facts are the other's too" for shared, score in shares
    ]
    return replace(
        found,
        entity_links=links("entity", found.entity_links),
        relation_links=links("relation", found.relation_links),
        facts=found.facts.assign(evidence=stated),
        implications=found.implications.assign(evidence=implied),
    )
