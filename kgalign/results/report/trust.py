"""How far to trust a run's links and facts: by their confidences, by known links, and by what reviewers have said."""

from typing import NamedTuple

import numpy as np

from kgalign.data.dataset import HeldOut
from kgalign.data.results import Predictions
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.report import quality
from kgalign.results.report.charts import Chart
from kgalign.reviews import sample, wording
from kgalign.reviews.decisions import ACCEPT, REJECT
from kgalign.reviews.sample import Judgements, Outcome
from kgalign.reviews.verdicts import VerdictState
from kgalign.store.run import Run

ABOUT_FACT_CHARTS = (
    "These charts are about predicted facts alone, and say nothing of the links.",
    "They check the choice of an answer where one is known to be missing. A new fact is right less often, "
    "since none may be.",
)


class Reviews(NamedTuple):
    """A run as it was trained, the links that it predicts, and what reviewers have said."""

    trained: Run
    trained_links: ScoredPairs
    judgements: Judgements
    verdicts: VerdictState


class Trust(NamedTuple):
    sentences: list[str]
    charts: list[Chart]


def of_links(reviews: Reviews, predictions: Predictions, held_out: HeldOut) -> Trust:
    """The `predictions` are those that the decisions leave. All checks are of the links as the run predicted them."""
    confidences = predictions.entity_links["confidence"].to_numpy(float)
    sentences = ["No links between entities are predicted."]
    if len(confidences):
        count = wording.counted(len(confidences), "predicted link")
        sentences = [f"The decisions so far leave {count}. {wording.expected_wrong((1 - confidences).sum())}"]

    trained = reviews.trained_links
    ordered = sample.in_random_order(reviews.trained, trained)
    measured = sample.measure(ordered, reviews.judgements)
    sentences.append(measured.in_words())
    outcomes = reviews.judgements.outcomes(trained.x, trained.y)
    right, wrong = (int((outcomes == own).sum()) for own in (Outcome.RIGHT, Outcome.WRONG))
    if right + wrong > measured.right + measured.wrong:
        sentences.append(
            f"Of all this run's links, reviewers have found {right:,} right and {wrong:,} wrong. "
            "The review picks doubtful links, so that is no measure of the others."
        )

    known = quality.link_bins(reviews.trained, held_out)
    if known:
        sentences.append("Known links check only entities that have a partner. Links of the others may all be wrong.")
    unbiased = quality.judged_bins("the random sample", ordered.where(np.arange(measured.size)), reviews.judgements)
    reviewed = quality.judged_bins(
        "reviewed pairs", RunLinks.of(reviews.trained, "entity").first_choices(), reviews.judgements
    )
    charts = quality.reliability_chart("Links", known | reviewed) + quality.precision_chart("Links", known | unbiased)
    return Trust(sentences, charts)


def of_facts(reviews: Reviews) -> Trust:
    bins = quality.fact_bins(reviews.trained)
    sentences = list(ABOUT_FACT_CHARTS) if bins else []
    accepted, rejected = (len(reviews.verdicts.fact_rows(decision)) for decision in (ACCEPT, REJECT))
    if accepted or rejected:
        sentences.append(f"Reviewers have accepted {wording.counted(accepted, 'fact')} and rejected {rejected:,}.")
    return Trust(sentences, quality.reliability_chart("Facts", bins) + quality.precision_chart("Facts", bins))
