"""The report's plots: how the confidences are distributed, how well they are calibrated, and how training went."""

import numpy as np
import pandas as pd

from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import HeldOut, Rows
from kgalign.data.metrics import BINS, reliability_bins
from kgalign.data.results import Figures
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.report.charts import Axis, Chart, Series
from kgalign.reviews.sample import Judgements, Outcome
from kgalign.store.run import Run

HISTOGRAM_BINS = 20
MIN_ANSWERS = 3  # A point that rests on fewer answers is not drawn.
CONFIDENCE_AXIS = Axis.over("confidence", 0, 1)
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


def link_bins(run: Run, held_out: HeldOut) -> dict[str, Figures]:
    """Return the run's links binned by confidence, under the name of the known links that they were checked on.

    The links that the ingest held out take the place of those in training's own holdout.
    """
    if len(held_out.links):
        return {"held-out links": _held_out_bins(run, held_out.links)}
    bins = run.manifest.figures.get("reliability", {}).get("entity")
    return {"known links in training's holdout": bins} if bins else {}


def fact_bins(run: Run) -> dict[str, Figures]:
    bins = run.manifest.figures.get("reliability", {}).get("object")
    return {"facts in training's holdout": bins} if bins else {}


def judged_bins(name: str, links: ScoredPairs, judgements: Judgements) -> dict[str, Figures]:
    """Return those of the links that reviewers have found right or wrong, binned by confidence, if there are any."""
    outcomes = judgements.outcomes(links.x, links.y)
    is_judged = np.isin(outcomes, [Outcome.RIGHT, Outcome.WRONG])
    is_right = outcomes[is_judged] == Outcome.RIGHT
    return (
        {name: reliability_bins(links.confidences[is_judged], is_right, np.ones(len(is_right)))}
        if len(is_right)
        else {}
    )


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


def reliability_chart(subject: str, bins_by_name: dict[str, Figures]) -> list[Chart]:
    """Return the reliability diagram of the "Links" or the "Facts", unless there is nothing to draw."""
    series = []
    for name, bins in bins_by_name.items():
        weights = np.array(bins["weight"])
        drawn = weights >= MIN_ANSWERS
        mean_confidences, shares = (np.array(bins[own])[drawn] / weights[drawn] for own in ("confidence", "right"))
        if drawn.any():
            series.append(Series(f"{name} ({weights.sum():,.0f})", mean_confidences, shares))
    note = "On the diagonal, a confidence is the share that is right."
    diagonal = Series("", [0, 1], [0, 1], "guide")
    chart = Chart(f"{subject}: reliability", note, CONFIDENCE_AXIS, Axis.over("share right", 0, 1), [diagonal, *series])
    return [chart] if series else []


def precision_chart(subject: str, bins_by_name: dict[str, Figures]) -> list[Chart]:
    """Return the plot of their precision against the threshold, unless there is nothing to draw."""
    series = []
    for name, bins in bins_by_name.items():
        weights_above, right_above = (np.array(bins[own])[::-1].cumsum()[::-1] for own in ("weight", "right"))
        # Below the lowest answer, the line would suggest that something was measured there.
        drawn = (weights_above >= MIN_ANSWERS) & (np.cumsum(bins["weight"]) > 0)
        thresholds = np.arange(BINS) / BINS
        if drawn.any():
            label = f"{name} ({weights_above[0]:,.0f})"
            series.append(Series(label, thresholds[drawn], right_above[drawn] / weights_above[drawn]))
    if not series:
        return []
    note = f"Of the checked {subject.lower()} at or above the threshold, this share is right."
    y_axis = Axis.over("precision", min(min(own.y) for own in series), 1)
    return [Chart(f"{subject}: precision against threshold", note, CONFIDENCE_AXIS, y_axis, series)]


def training_charts(figures: Figures) -> list[Chart]:
    charts = []
    for name, title, unit, note in CURVES:
        if values := figures.get(name):
            x_axis = Axis.over(unit, 1, len(values), min_step=1)
            y_axis = Axis.over("", min(values), max(values))
            charts.append(Chart(title, note, x_axis, y_axis, [Series("", range(1, len(values) + 1), values)]))
    return charts
