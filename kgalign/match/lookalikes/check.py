"""The check for look-alikes as a stage of a round, after the resolver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from kgalign.data.arrays import Reals, Sparse, nonzeros
from kgalign.data.parameters.lookalikes import LookalikeParameters
from kgalign.match.features.base import Evidence
from kgalign.match.lookalikes.aspects import Observations, merged
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs

MAX_UNKNOWN_PROBABILITY = 0.999


@dataclass(frozen=True)
class LookalikeCheck:
    evidence: Sequence[Evidence]
    context: Context
    parameters: LookalikeParameters

    def observe(self, pairs: Pairs) -> Observations:
        return merged(evidence.observe(pairs, self.context) for evidence in self.evidence)

    def fit(self, pairs: Pairs, probabilities: Reals, known_links: Sparse) -> Lookalikes:
        """Fit the check to the pairs that the resolver finds probable, and to the known links."""
        weights = np.where(self._have_equal_keys(pairs), 1, probabilities.clip(max=MAX_UNKNOWN_PROBABILITY))
        x, y, weights = nonzeros(sp.triu(pairs.links(weights, self.parameters.min_probability).maximum(known_links)))
        # Rows are in the order of their contents' hashes, so this is a random sample.
        sample = slice(None, None, len(x) // self.parameters.max_pairs + 1)
        probable = Pairs(x[sample], y[sample], pairs.graphs)
        return Lookalikes.fit(probable, self.observe(probable), weights[sample], weights[sample] == 1, self.parameters)

    def passing(self, lookalikes: Lookalikes, pairs: Pairs, probabilities: Reals) -> Reals:
        """Return the probability that each pair is no look-alike. It is 1 for a pair too improbable to matter."""
        is_checked = (probabilities > self.parameters.min_probability) & ~self._have_equal_keys(pairs)
        checked = pairs.where(is_checked)
        passing = np.ones(len(pairs), np.float32)
        passing[is_checked] = expit(lookalikes.log_odds(checked, self.observe(checked), self.parameters))
        return passing

    def _have_equal_keys(self, pairs: Pairs) -> np.ndarray:
        return self.context.resolver.are_linked_by_keys(pairs)
