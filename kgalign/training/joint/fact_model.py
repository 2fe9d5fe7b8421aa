"""What a joint run has learned about facts beside its embeddings, and how it stores that."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from kgalign.complete.truth import Truth
from kgalign.data.results import Figures
from kgalign.match.scorer import Scorer
from kgalign.store.run import PATH_COLUMNS, PATH_RULES, Run
from kgalign.store.state import Arrays

# Stored runs fix these names. "judge" is the reranker's scorer.
SCORER_WEIGHTS = {"linear": "judge_linear", "inner": "judge_inner", "outer": "judge_outer"}
FEATURES = "reranker_features"
TRUTH_WEIGHTS = "truth_weights"
TRUTH_TENSORS = {"relation_weights": "relation_weights", "gaps": "relation_gaps"}


@dataclass(frozen=True)
class FactModel:
    """A run of format 1 or 2 has only the scorer."""

    scorer: Scorer
    truth: Truth | None
    path_rules: pd.DataFrame | None
    path_columns: list[str]

    @classmethod
    def of(cls, run: Run) -> Self | None:
        """Return the run's model, unless it was trained without a reranker."""
        figures, tensors = run.manifest.figures, run.tensors
        if not figures.get(FEATURES):
            return None
        scorer = Scorer(features=figures[FEATURES], **{field: tensors[name] for field, name in SCORER_WEIGHTS.items()})
        truth = None
        if TRUTH_WEIGHTS in figures:
            truth = Truth(
                weights=figures[TRUTH_WEIGHTS], **{field: tensors[name] for field, name in TRUTH_TENSORS.items()}
            )
        return cls(scorer, truth, run.evidence.get(PATH_RULES), figures.get(PATH_COLUMNS, []))

    def figures(self) -> Figures:
        assert self.truth is not None
        return {FEATURES: self.scorer.features, TRUTH_WEIGHTS: self.truth.weights, PATH_COLUMNS: self.path_columns}

    def tensors(self) -> Arrays:
        assert self.truth is not None
        of_scorer = {name: getattr(self.scorer, field) for field, name in SCORER_WEIGHTS.items()}
        return of_scorer | {name: getattr(self.truth, field) for field, name in TRUTH_TENSORS.items()}

    def evidence(self) -> dict[str, pd.DataFrame]:
        return {PATH_RULES: self.path_rules}
