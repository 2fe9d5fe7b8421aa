"""Evidence from how names are expected to be spelled in the other graphs, learned from the links so far.

It picks up what a text model misses in rare names, such as the readings of Japanese characters.
"""

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.threads import map_in_threads
from kgalign.data.arrays import Reals, Sparse
from kgalign.data.parameters.matching import TranslationParameters
from kgalign.match.blocking.index import Index, has_vector
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.spelling import Spelling
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State
from kgalign.text import ngrams
from kgalign.text.ngrams import Tokens, Vocabulary


class Regression(State):
    """One graph's ridge regression from a name as it is written to the spelling of its partners."""

    graph: int
    digests: np.ndarray
    """The tokens that it reads."""
    weights: np.ndarray
    """Its weights for each fold, in half precision, shape (folds, tokens, dimensions)."""


class TranslationModel(State):
    vocabulary: Vocabulary
    regressions: list[Regression]


class Translation(EntityEvidence):
    """The cosine of two names' spellings, each with the spelling added that is predicted for its partners.

    A name's fold follows from the name. Its prediction comes from the other folds, so no link vouches for itself.
    """

    label = "names"
    initial_weights = {"translation margin": 1.5}
    saved_as = TranslationModel

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names and "translation" not in entities.settings.without

    def __init__(self, entities: Entities, learned: TranslationModel | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._parameters = entities.parameters.translation
        self._spelling = others.require(Spelling)
        self._names = entities.graph.entities["name"].tolist()
        self._folds = ngrams.digests(self._names) % self._parameters.folds
        if learned:
            self._translate(learned, ngrams.original_script(self._names))

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:
        if round_number != self.entities.parameters.fitting.rounds_before_translation:
            return
        tokens = ngrams.original_script(self._names)
        vocabulary = Vocabulary.fit(tokens)
        inputs = vocabulary.vectors(tokens)
        links = context.links.multiply(context.links > self._parameters.min_probability)
        targets = normalize(torch.from_numpy(links @ self._projected_spelling().numpy()))
        is_example = has_vector(targets) & has_vector(inputs)

        regressions = []
        for graph in np.unique(self.entities.graphs[is_example]).tolist():
            rows = np.flatnonzero(is_example & (self.entities.graphs == graph))[: 2 * self._parameters.max_examples]
            columns = np.flatnonzero(np.bincount(inputs[rows].indices) > 1)
            weights = self._cross_fit(inputs[rows][:, columns], targets[rows], self._folds[rows])
            regressions.append(Regression(graph=graph, digests=tokens.digests[columns], weights=weights))
        self.learned = TranslationModel(vocabulary=vocabulary, regressions=regressions)
        self._translate(self.learned, tokens)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        if self.index:
            cosines, margins = self.index.compare(pairs.x, pairs.y)
        else:
            cosines = margins = np.zeros(len(pairs), np.float32)
        return {"translation": cosines, "translation margin": margins}

    def _cross_fit(self, inputs: Sparse, targets: Tensor, folds: np.ndarray) -> np.ndarray:
        """Return the weights for each fold, fitted to the examples of the other folds."""
        targets = targets - targets.mean(0)

        def fit_fold(fold: int) -> Tensor:
            rows = np.flatnonzero(folds != fold)[: self._parameters.max_examples]
            return ridge_regression(inputs[rows], targets[rows], self._parameters).half()

        return torch.stack(map_in_threads(fit_fold, range(self._parameters.folds))).numpy()

    def _translate(self, model: TranslationModel, tokens: Tokens) -> None:
        entities = self.entities
        inputs = model.vocabulary.vectors(tokens)
        vectors = self._projected_spelling()
        for regression in model.regressions:
            columns = ngrams.find_digests(tokens.digests, regression.digests)
            is_present = columns >= 0
            for fold, weights in enumerate(torch.from_numpy(regression.weights)):
                rows = np.flatnonzero((entities.graphs == regression.graph) & (self._folds == fold))
                predicted = inputs[rows][:, columns[is_present]] @ weights[is_present].float().numpy()
                vectors[rows] += normalize(torch.from_numpy(predicted))
        normalize(vectors, out=vectors)
        self.index = Index("translation", vectors, entities)

    def _projected_spelling(self) -> Tensor:
        """Return the spelling of each entity's first name as a dense unit vector."""
        projection = random_signs(self._spelling.digests, self._parameters.dimensions)
        return normalize(torch.from_numpy(self._spelling.vectors[: len(self.entities)] @ projection))


def random_signs(digests: np.ndarray, dimensions: int) -> Reals:
    """Return a random projection, shape (tokens, dimensions), whose row of ±1 for a token follows from its digest."""
    words = [pd.util.hash_array(digests + np.uint64(word)) for word in range(-(-dimensions // 64))]
    bits = np.unpackbits(np.column_stack(words).astype("<u8").view(np.uint8), axis=1)
    return np.asarray(2 * bits[:, :dimensions].astype(np.float32) - 1)


def ridge_regression(inputs: Sparse, targets: Tensor, parameters: TranslationParameters) -> Tensor:
    """Return the weights (inputs' columns, targets' columns), by conjugate gradients with Jacobi's preconditioner.

    All columns of the targets take each step together. scipy's solver takes one column at a time.
    """
    transposed = sp.csr_array(inputs.T)
    diagonal = torch.from_numpy(transposed.multiply(transposed).sum(axis=1) + parameters.ridge)[:, None]
    residual = torch.from_numpy(transposed @ targets.numpy())
    weights = torch.zeros_like(residual)
    direction = residual / diagonal
    error = (residual * direction).sum()
    for _ in range(parameters.steps):
        image = torch.from_numpy(transposed @ (inputs @ direction.numpy())).add_(direction, alpha=parameters.ridge)
        step = float(error / (direction * image).sum().clamp_min(1e-20))
        weights.add_(direction, alpha=step)
        residual.sub_(image, alpha=step)
        preconditioned = residual / diagonal
        last_error = error
        error = (residual * preconditioned).sum()
        direction = preconditioned.add_(direction, alpha=float(error / last_error.clamp_min(1e-20)))
    return weights
