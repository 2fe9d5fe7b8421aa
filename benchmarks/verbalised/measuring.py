"""Training on a generated corpus in memory, and judging the links and translations that come of it."""

from typing import Any

import pandas as pd

from kgalign.data.corpus import Corpus
from kgalign.data.dataset import Dataset, rows_by_id
from kgalign.data.results import Figures
from kgalign.data.settings import Settings
from kgalign.data.source import Source
from kgalign.data.training_graph import training_graph_of
from kgalign.results.evaluation import evaluate
from kgalign.store.run import Run
from kgalign.training import methods

from .dictionary import Translation
from .generating import Generated

# JEANS never compares names, and `joint` is told not to.
EXPERIMENTS: dict[str, dict[str, Any]] = {
    "jeans": {"method": "jeans"},
    "jeans-without-text": {"method": "jeans", "without": "text"},
    "jeans-without-graph": {"method": "jeans", "without": "graph"},
    "joint": {"text": False},
    "joint-without-text": {"text": False},
}


def measure(name: str, generated: Generated, corpus: Corpus, chosen: dict[str, Any]) -> Figures:
    """Run one of the EXPERIMENTS, with some further settings."""
    settings = Settings.checked(**EXPERIMENTS[name] | chosen)
    run = train(generated.dataset, None if name.endswith("without-text") else corpus, settings)
    figures = link_figures(run, generated.dataset)
    if run.lexicon is not None:
        withheld = generated.dictionary.withheld
        figures["withheld words"] = translation_figures(run.lexicon, withheld)
        wording = [pair for pair in withheld if pair[0] in generated.wording]
        figures["of those, in wordings"] = translation_figures(run.lexicon, wording)
    return figures


def train(dataset: Dataset, corpus: Corpus | None, settings: Settings) -> Run:
    source = Source(name="generated", uid="0", fingerprint=dataset.fingerprint())
    return methods.train(training_graph_of(dataset, source), corpus, settings)


def link_figures(run: Run, dataset: Dataset) -> Figures:
    rows = rows_by_id(run.entities, dataset.entities), rows_by_id(run.relations, dataset.relations)
    found = evaluate(run, dataset.held_out.renumbered(*rows))["entity"]["all"]
    return {"hits1": found["hits1"], "hits10": found["hits10"]}


def translation_figures(induced: pd.DataFrame, answers: list[Translation]) -> Figures:
    """Count the left words of `answers` that got a translation, and those that got a right one."""
    asked = {left for left, _ in answers}
    judged = {pair for pair in zip(induced["word"], induced["translation"], strict=True) if pair[0] in asked}
    return {"translated": len(judged), "right": len(judged & set(answers))}
