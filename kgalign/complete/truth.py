"""The probability that a candidate fact is true, learned from hidden facts and from none that are known to be false.

Of the true facts that the visible graph lacks, only a share were hidden. The others were never stated. So a candidate
is a hidden fact with the probability `share × Pr(true)`, as in Elkan and Noto's learning from positive and unlabelled
examples (2008). The two factors can be told apart since the best evidence nears certainty: if half of the surest
candidates are hidden facts, as many again were never stated, and if all are, the graph lacks nothing.
"""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit, logit

from kgalign.data.arrays import Mask, Reals, Sparse, group_sums
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import TruthParameters
from kgalign.match.scorer import BIAS, MAX_LOGIT, Features
from kgalign.store.state import State

# These two features are no terms of the weighted sum.
CEILING = "ceiling"  # A candidate's probability can be this at most.
CERTAIN = "certain"  # This is 1 for one that is nearly sure to be true, however complete its relation is.
# Each relation adds weights of its own to these. Everyone has a birthplace, for one, and not everyone has a project.
BY_RELATION = (BIAS, "no answer", "best rule")


class Cases(NamedTuple):
    """Candidates for open queries, with a row for each."""

    features: Features
    relations: Rows
    is_hidden: Mask
    weights: Reals
    """How many candidates each stands for, where the queries are a sample."""


class Relations(NamedTuple):
    """The graph of each relation, and whether both of its ends often have several answers."""

    graphs: Rows
    is_many_to_many: Mask


class _Shares(NamedTuple):
    """The log-odds that a missing fact is a hidden one. The fit shifts those of each graph together."""

    expected: Reals
    """What they are taken to be for each relation."""
    graph_spreads: Reals
    """How far off each graph's may be."""
    graph_margins: Reals
    """How much lower each graph's can be at most."""


class Truth(State):
    """This generalised linear model gives each candidate the probability that it is true."""

    weights: dict[str, float]
    relation_weights: np.ndarray
    """What each relation adds to the weights of the features BY_RELATION, shape (relations, features)."""
    gaps: np.ndarray
    """For each relation, log(1 - share), where that share of the facts which training lacked were the hidden ones."""

    @classmethod
    def fit(
        cls,
        cases: Cases,
        initial: dict[str, float],
        relations: Relations,
        hidden_share: float,
        parameters: TruthParameters,
    ) -> Self:
        """Return the most probable model, given the `initial` weights and the share of the facts that were hidden."""
        inputs = np.column_stack([cases.features[name] for name in initial]).astype(np.float64)
        relation_graphs = relations.graphs
        expected, graph_spreads, graph_margins = _expected_shares(cases, relations, hidden_share, parameters)
        inputs_by_relation = _inputs_by_relation(cases.features, cases.relations, len(relation_graphs))
        spreads = np.r_[
            np.full(len(initial), parameters.weight_spread),
            np.full(inputs_by_relation.shape[1], parameters.relation_weight_spread),
            graph_spreads,
        ]

        def unpacked(deviations: Reals) -> tuple[Reals, Reals, Reals]:
            """Return both kinds of weights, and for each relation the log-odds that a missing fact is a hidden one."""
            weights, by_relation, by_graph = np.split(spreads * deviations, [len(initial), -len(graph_spreads)])
            return weights + list(initial.values()), by_relation, expected + by_graph[relation_graphs]

        def loss(deviations: Reals) -> tuple[float, Reals]:
            weights, by_relation, shares = unpacked(deviations)
            sums = inputs @ weights + inputs_by_relation @ by_relation
            value, to_sums, to_shares = _log_loss(sums, shares[cases.relations], cases, parameters)
            to_graphs = group_sums(relation_graphs[cases.relations], to_shares, len(graph_spreads))
            gradient = np.r_[to_sums @ inputs, to_sums @ inputs_by_relation, to_graphs]
            return value + float(deviations @ deviations) / 2, spreads * gradient + deviations

        lowest = np.r_[np.full(len(spreads) - len(graph_spreads), -np.inf), -graph_margins / graph_spreads]
        start = np.zeros(len(spreads))
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest), options={"ftol": 1e-6})
        weights, by_relation, shares = unpacked(best.x)
        return cls(
            weights=dict(zip(initial, weights.tolist(), strict=True)),
            relation_weights=by_relation.reshape(-1, len(BY_RELATION)),
            gaps=log_expit(-shares),
        )

    def logits(self, features: Features, relations: Rows, parameters: TruthParameters) -> Reals:
        """Return the log-odds that each candidate is true, once the hidden facts are back in the graph."""
        sums = np.sum([weight * features[name].astype(np.float64) for name, weight in self.weights.items()], axis=0)
        sums += _inputs_by_relation(features, relations, len(self.gaps)) @ self.relation_weights.ravel()
        probabilities, _ = _probabilities(sums, parameters)
        return self.logits_of(features[CEILING] * probabilities, relations)

    def logits_of(self, probabilities: Reals, relations: Rows) -> Reals:
        """Turn probabilities in the graph without the hidden facts into log-odds in the whole graph."""
        return np.asarray(logit(probabilities) + self.gaps[relations])


def _inputs_by_relation(features: Features, relations: Rows, relation_count: int) -> Sparse:
    """Return the features BY_RELATION in columns of their candidate's relation, shape (n, relations × features)."""
    values = np.column_stack([features[name] for name in BY_RELATION]).astype(np.float64)
    width = len(BY_RELATION)
    columns = width * relations[:, None] + np.arange(width)
    row_starts = width * np.arange(len(relations) + 1)
    return sp.csr_array((values.ravel(), columns.ravel(), row_starts), shape=(len(relations), width * relation_count))


def _expected_shares(cases: Cases, relations: Relations, hidden_share: float, parameters: TruthParameters) -> _Shares:
    """Count the shares on the certain candidates alone.

    Among the others, a relation that is seldom stated looks the same as one whose rules seldom hold, and to take the
    second for the first would make false facts look sure. Only its own can show that a many-to-many relation lacks very
    much, since there not even a stated answer shows a rule to be wrong.
    """
    relation_graphs = relations.graphs
    weights = cases.weights * cases.features[CERTAIN]
    certain = group_sums(cases.relations, weights, len(relation_graphs))
    hidden = group_sums(cases.relations, weights * cases.is_hidden, len(relation_graphs))
    true = np.maximum(parameters.true_among_certain * certain, hidden)

    def smoothed(hits: Reals, trials: Reals, usual: Reals, weight: float) -> Reals:
        """Return a share, as if `weight` more cases of the rarer outcome had shown it to be the usual one."""
        more_trials = weight / np.minimum(usual, 1 - usual)
        return np.asarray((hits + more_trials * usual) / (trials + more_trials))

    usual, lowest = expit(logit([parameters.completeness, parameters.min_completeness]) + np.log(hidden_share))
    graph_count = int(relation_graphs.max()) + 1
    graph_hidden, graph_true = (group_sums(relation_graphs, counts, graph_count) for counts in (hidden, true))
    by_graph = smoothed(graph_hidden, graph_true, usual, parameters.completeness_spread**-2)
    by_relation = smoothed(hidden, true, by_graph[relation_graphs], parameters.relation_smoothing)
    precisions = parameters.completeness_spread**-2 + parameters.certain_weight * graph_true * by_graph * (1 - by_graph)
    least = logit(smoothed(hidden, true, lowest, parameters.min_completeness_smoothing))
    least[~relations.is_many_to_many] = -np.inf
    expected = np.maximum(logit(by_relation), least)
    margins = np.full(graph_count, np.inf)
    np.minimum.at(margins, relation_graphs, expected - least)
    return _Shares(expected, precisions**-0.5, margins)


def _probabilities(sums: Reals, parameters: TruthParameters) -> tuple[Reals, Reals]:
    """Return the probabilities for these weighted sums of the evidence, and their derivatives.

    A low probability is the exponential of its sum. It rises to near certainty at once, and the rest of the way slowly.
    """
    sums = sums.clip(-MAX_LOGIT)
    sharpness = parameters.sharpness
    quick = (1 - parameters.doubt) * np.exp(log_expit(sharpness * sums) / sharpness)
    slow = parameters.doubt * expit(sums - parameters.certainty)
    slopes = quick * expit(-sharpness * sums) + slow * expit(parameters.certainty - sums)
    return parameters.max_chance * (quick + slow), parameters.max_chance * slopes


def _log_loss(sums: Reals, shares: Reals, cases: Cases, parameters: TruthParameters) -> tuple[float, Reals, Reals]:
    """Return the loss, and its gradients for the weighted sums and for the log-odds of a true fact's being hidden."""
    probabilities, slopes = _probabilities(sums, parameters)
    hidden = cases.features[CEILING] * probabilities * expit(shares)
    value = -cases.weights @ np.log(np.where(cases.is_hidden, hidden, 1 - hidden))
    to_logs = cases.weights * np.where(cases.is_hidden, -1, hidden / (1 - hidden))
    return float(value), to_logs * slopes / probabilities, to_logs * expit(-shares)
