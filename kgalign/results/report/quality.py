"""The report's plots: how the confidences spread, how true they are, and how the training went."""

import numpy as np
import pandas as pd

from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import HeldOut
from kgalign.data.metrics import BINS, reliability_bins
from kgalign.data.results import Figures
from kgalign.results.report.charts import Axis, Chart, Series
from kgalign.store.run import Run

FEWEST = 3  # answers in a bin that is drawn
CONFIDENCE = Axis.over("confidence", 0, 1)
SLICES = {"entity": "known links that training set aside", "object": "facts that training set aside"}


def spread(title: str, values: np.ndarray, measure: str, note: str) -> Chart:
    across = CONFIDENCE if measure == "confidence" else Axis.over(measure, values.min(), values.max())
    counts, edges = np.histogram(values, 20, (across.ticks[0], across.ticks[-1]))
    return Chart(title, note, across, Axis.over("count", 0, counts.max(), 1), [Series("", edges[:-1], counts, "bars")])


def first_choices(run: Run) -> pd.DataFrame:
    """`x`, `y` and `confidence` of each open link that is the best of one of its ends."""
    (x, y), known = run.tensors["entity_links"].T, run.entities["canon"].to_numpy()
    links = pd.DataFrame({"x": x, "y": y, "confidence": run.tensors["entity_confidences"]})[known[x] != known[y]]
    links, graphs = links.sort_values("confidence", ascending=False), pd.factorize(run.entities["graph"])[0]
    seats = (pd.DataFrame({"row": links[a], "graph": graphs[links[b]]}) for a, b in ("xy", "yx"))
    own, other = (seat.duplicated() for seat in seats)
    return links[~own | ~other]


def checks(run: Run, held_out: HeldOut) -> dict[str, Figures]:
    """Binned answers, by what they were checked on. Held-out links take the place of those set aside."""
    found = {SLICES[task]: bins for task, bins in run.manifest.figures.get("reliability", {}).items() if task in SLICES}
    if not len(held_out.links):
        return found
    links, known = first_choices(run), run.entities["canon"].to_numpy()
    rows = run.entities["key"].to_numpy().argsort()[held_out.links]
    true, graphs = extended_clusters(known, rows), pd.factorize(run.entities["graph"])[0]
    has = np.zeros((len(known), graphs.max() + 1), bool)
    has[true, graphs] = True
    # A link can be judged only if one of its ends has a true partner in the other's graph.
    links = links[has[true[links["x"]], graphs[links["y"]]] | has[true[links["y"]], graphs[links["x"]]]]
    bins = reliability_bins(links["confidence"].to_numpy(), true[links["x"]] == true[links["y"]], np.ones(len(links)))
    return {"held-out links": bins} | {name: own for name, own in found.items() if name != SLICES["entity"]}


def trust(found: dict[str, Figures]) -> list[Chart]:
    """The reliability plot, and precision against threshold."""
    reliability, precision = [Series("", [0, 1], [0, 1], "guide")], []
    for name, bins in found.items():
        weight, confidence, right = (np.array(bins[part]) for part in ("weight", "confidence", "right"))
        label, kept = f"{name} ({weight.sum():,.0f})", weight >= FEWEST
        reliability.append(Series(label, confidence[kept] / weight[kept], right[kept] / weight[kept]))
        above, right_above = (part[::-1].cumsum()[::-1] for part in (weight, right))
        kept = above >= FEWEST
        precision.append(Series(label, (np.arange(BINS) / BINS)[kept], right_above[kept] / above[kept]))
    lowest = min((min(series.y, default=1) for series in precision), default=0)
    notes = "On the diagonal, a confidence is the share that is right.", "Of first choices at or above the threshold."
    return [
        Chart("Reliability", notes[0], CONFIDENCE, Axis.over("share right", 0, 1), reliability),
        Chart("Precision against threshold", notes[1], CONFIDENCE, Axis.over("precision", lowest, 1), precision),
    ]


def training(figures: Figures) -> list[Chart]:
    curves = [
        ("Loss", "epoch", figures.get("losses"), "Of the embeddings, for one fact."),
        ("Validation MRR", "validated epoch", figures.get("validation_mrr"), "On facts that training set aside."),
        ("Expected links", "round", figures.get("links_by_round"), "Early rounds also find the links set aside."),
    ]
    return [
        Chart(
            title,
            note,
            Axis.over(unit, 1, len(y), 1),
            Axis.over("", min(y), max(y)),
            [Series("", range(1, len(y) + 1), y)],
        )
        for title, unit, y, note in curves
        if y
    ]
