"""Measuring a run on what was held out, and any tool's links against a reference."""

from pathlib import Path

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.api.dataset import OpenDataset
from kgalign.data.results import Figures
from kgalign.graphdb.server import Server
from kgalign.results.link_scores import score_links
from kgalign.store.run import Manifest


def evaluate(
    dataset: str, *, run: AnyPath | None = None, detailed: bool = False, server: Server | None = None
) -> Figures:
    """Return percentages by task and group on what was held out at ingest. `detailed` adds finer groups.

    For a task with nothing held out, `slice` has the figures on training's own holdout of facts or known links.
    """
    opened = OpenDataset(dataset, choose_server(server), run)
    held_out = opened.held_out()
    from kgalign.results import evaluation

    manifest = opened.trained_run.manifest
    figures = _training_figures(manifest) | evaluation.evaluate(opened.trained_run, held_out, detailed)
    on_own_holdout = {task: own for task, own in manifest.figures.get("slice", {}).items() if task not in figures}
    if on_own_holdout:
        figures["slice"] = on_own_holdout
    return figures


def _training_figures(manifest: Manifest) -> Figures:
    figures: Figures = {"run": manifest.id, "method": manifest.settings.method}
    if curve := manifest.figures.get("validation_mrr"):
        figures["validation"] = {"mrr": round(curve[-1], 2), "n": manifest.figures["validation_facts"]}
    if mentions := manifest.figures.get("mentions"):
        figures["mentions"] = mentions
    return figures


def evaluate_links(
    predictions: AnyPath, reference: AnyPath, *, min_confidence: float | None = None, encoding: str = "utf-8"
) -> Figures:
    """Return the precision, recall and F1 of any tool's links, as percentages. This needs no dataset and no server."""
    from kgalign.io.links.scored import read_scored

    predicted_links = read_scored(Path(predictions), encoding)
    reference_links = read_scored(Path(reference), encoding)
    return score_links(predicted_links, reference_links, min_confidence)
