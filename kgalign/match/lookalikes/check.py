"""The check for look-alikes as a stage of a round, after the resolver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from kgalign.data.arrays import Mask, Reals, Sparse, even_sample, nonzeros
from kgalign.data.parameters.lookalikes import LookalikeParameters
from kgalign.match.features.base import Evidence
from kgalign.match.lookalikes.aspects import Observations, merged
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE

BLOCK_PAIRS = 2**18  # This many pairs are checked at once.


@dataclass(frozen=True)
class LookalikeCheck:
    evidence: Sequence[Evidence]
    context: Context
    parameters: LookalikeParameters

    def observe(self, pairs: Pairs) -> Observations:
        return merged(evidence.observe(pairs, self.context) for evidence in self.evidence)

    def fit(self, pairs: Pairs, probabilities: Reals, known_links: Sparse) -> Lookalikes:
        """Fit the check to the pairs that the resolver finds probable, and to the known links."""
        weights = np.where(self._have_equal_keys(pairs), 1, probabilities.clip(max=MAX_PREDICTED_CONFIDENCE))
        x, y, weights = nonzeros(sp.triu(pairs.links(weights, self.parameters.min_probability).maximum(known_links)))
        # Rows are in the order of their contents' hashes, so this is a random sample.
        sample = even_sample(len(x), self.parameters.max_pairs)
        probable = Pairs(x[sample], y[sample], pairs.graphs)
        return Lookalikes.fit(probable, self.observe(probable), weights[sample], weights[sample] == 1, self.parameters)

    def passing(self, lookalikes: Lookalikes, pairs: Pairs, probabilities: Reals) -> Reals:
        """Return the probability that each pair is no look-alike. It is 1 for a pair too improbable to matter."""
        is_checked = (probabilities > self.parameters.min_probability) & ~self._have_equal_keys(pairs)
        passing = np.ones(len(pairs), np.float32)
        for rows in np.array_split(np.flatnonzero(is_checked), is_checked.sum() // BLOCK_PAIRS + 1):
            checked = Pairs(pairs.x[rows], pairs.y[rows], pairs.graphs)
            passing[rows] = expit(lookalikes.log_odds(checked, self.observe(checked), self.parameters))
        return passing

    def reopened(self, pairs: Pairs, logits: Reals, probabilities: Reals, passing: Reals) -> Reals:
        """Return the resolver's `probabilities`, where no look-alike keeps its entities from their other candidates."""
        is_lookalike = passing < LINK_THRESHOLD
        is_rival = _share_query(pairs, is_lookalike) & ~is_lookalike
        is_near = _share_query(pairs, is_rival)
        capped = np.where(is_lookalike, np.minimum(logits, logit(passing)), logits)
        without = probabilities.copy()
        without[is_near] = self.context.resolver.probabilities(pairs.where(is_near), capped[is_near])
        return np.where(is_rival, without, probabilities)

    def _have_equal_keys(self, pairs: Pairs) -> Mask:
        return self.context.resolver.are_linked_by_keys(pairs)


def _share_query(pairs: Pairs, some: Mask) -> Mask:
    """Return whether each pair is in a query with one of `some` pairs."""
    is_asked = np.zeros(pairs.query_count, bool)
    is_asked[pairs.queries[:, some]] = True
    return np.asarray(is_asked[pairs.queries].any(0))
