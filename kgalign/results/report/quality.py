"""The report's plots: how the confidences are distributed, how well they are calibrated, and how training went."""

import numpy as np
import pandas as pd

from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import HeldOut, Rows
from kgalign.data.metrics import BINS, reliability_bins
from kgalign.data.results import Figures
from kgalign.match.resolver.run_links import RunLinks
from kgalign.results.report.charts import Axis, Chart, Series
from kgalign.store.run import Run

HISTOGRAM_BINS = 20
MIN_ANSWERS = 3  # A point that rests on fewer answers is not drawn.
CONFIDENCE_AXIS = Axis.over("confidence", 0, 1)
HOLDOUT_NAMES = {"entity": "known links in training's holdout", "object": "facts in training's holdout"}
# Each curve has its name in a run's figures, a title, the unit of its steps, and a note.
CURVES = [
    ("losses", "Loss", "epoch", "This is the embeddings' mean loss for one fact."),
    ("validation_mrr", "Validation MRR", "validated epoch", "It is measured on the facts in training's holdout."),
    ("links_by_round", "Expected links", "round", "Early rounds also find the known links in training's holdout."),
]


def histogram(title: str, values: np.ndarray, measure: str, note: str) -> Chart:
    x_axis = CONFIDENCE_AXIS if measure == "confidence" else Axis.over(measure, values.min(), values.max())
    counts, edges = np.histogram(values, HISTOGRAM_BINS, (x_axis.ticks[0], x_axis.ticks[-1]))
    y_axis = Axis.over("count", 0, counts.max(), min_step=1)
    return Chart(title, note, x_axis, y_axis, [Series("", edges[:-1], counts, "bars")])


def first_choices(run: Run) -> pd.DataFrame:
    """Return `x`, `y` and `confidence` of each link that is not known, and joins duplicates or is an end's best."""
    links = RunLinks.of(run, "entity").first_choices()
    return pd.DataFrame({"x": links.x, "y": links.y, "confidence": links.confidences})


def calibration_bins(run: Run, held_out: HeldOut) -> dict[str, Figures]:
    """Return the answers binned by confidence, under the name of what they were checked on.

    The links that the ingest held out take the place of those in training's own holdout.
    """
    by_task = dict(run.manifest.figures.get("reliability", {}))
    bins = {}
    if len(held_out.links):
        bins["held-out links"] = _held_out_bins(run, held_out.links)
        by_task.pop("entity", None)
    return bins | {HOLDOUT_NAMES[task]: own for task, own in by_task.items() if task in HOLDOUT_NAMES}


def _held_out_bins(run: Run, held_out_links: Rows) -> Figures:
    true_clusters = extended_clusters(run.entities["canon"].to_numpy(), held_out_links)
    graphs = _graph_numbers(run)
    truth = RunLinks.of_known(graphs, true_clusters)
    has_room = truth.resolver.unmatched[truth.representatives]
    links = first_choices(run)
    x, y = links[["x", "y"]].to_numpy().T
    is_right = true_clusters[x] == true_clusters[y]
    # Another link is surely wrong only if the true links leave one of its ends no room for it.
    is_wrong_across = ~(has_room[x, graphs[y]] & has_room[y, graphs[x]])
    # Inside a graph, it is wrong only if they give both ends other partners, and name any duplicates at all.
    is_linked = np.bincount(true_clusters)[true_clusters] > 1
    is_wrong_inside = is_linked[x] & is_linked[y] & truth.has_duplicates
    is_checked = is_right | np.where(graphs[x] == graphs[y], is_wrong_inside, is_wrong_across)
    confidences = links["confidence"].to_numpy()[is_checked]
    return reliability_bins(confidences, is_right[is_checked], np.ones(len(confidences)))


def _graph_numbers(run: Run) -> Rows:
    return np.asarray(pd.factorize(run.entities["graph"])[0])


def calibration_charts(bins_by_name: dict[str, Figures]) -> list[Chart]:
    """Return the reliability diagram, and the plot of precision against threshold."""
    reliability = [Series("", [0, 1], [0, 1], "guide")]
    precision = []
    for name, bins in bins_by_name.items():
        weights = np.array(bins["weight"])
        right = np.array(bins["right"])
        label = f"{name} ({weights.sum():,.0f})"
        drawn = weights >= MIN_ANSWERS
        mean_confidences = np.array(bins["confidence"])[drawn] / weights[drawn]
        reliability.append(Series(label, mean_confidences, right[drawn] / weights[drawn]))

        weights_above = weights[::-1].cumsum()[::-1]
        right_above = right[::-1].cumsum()[::-1]
        drawn = weights_above >= MIN_ANSWERS
        thresholds = np.arange(BINS) / BINS
        precision.append(Series(label, thresholds[drawn], right_above[drawn] / weights_above[drawn]))
    lowest = min((min(series.y, default=1) for series in precision), default=0)
    return [
        Chart(
            "Reliability",
            "On the diagonal, a confidence is the share that is right.",
            CONFIDENCE_AXIS,
            Axis.over("share right", 0, 1),
            reliability,
        ),
        Chart(
            "Precision against threshold",
            "The first choices at or above the threshold are counted.",
            CONFIDENCE_AXIS,
            Axis.over("precision", lowest, 1),
            precision,
        ),
    ]


def training_charts(figures: Figures) -> list[Chart]:
    charts = []
    for name, title, unit, note in CURVES:
        if values := figures.get(name):
            x_axis = Axis.over(unit, 1, len(values), min_step=1)
            y_axis = Axis.over("", min(values), max(values))
            charts.append(Chart(title, note, x_axis, y_axis, [Series("", range(1, len(values) + 1), values)]))
    return charts
