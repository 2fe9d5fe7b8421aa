"""The stages of a round, for one set of entities or relations: blocking, features, scorer, resolver, check."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from kgalign.compute.threads import map_in_threads
from kgalign.data.arrays import Mask, Reals, concatenate_pairs
from kgalign.data.parameters.matching import MatchingParameters
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking import candidates
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.features.base import Evidence
from kgalign.match.lookalikes.check import LookalikeCheck
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.matches import Context, Matches
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import Resolver
from kgalign.match.resolver.prior import Prior
from kgalign.match.scorer import BIAS, Features, Scorer


class Comparison(NamedTuple):
    """The features of some pairs."""

    pairs: Pairs
    features: Features
    sources: dict[str, Evidence]
    """The evidence that gives each feature but the bias."""


class Scores(NamedTuple):
    """The scorer's log-odds for some pairs."""

    pairs: Pairs
    logits: Reals
    direct_logits: Reals
    """The log-odds without the evidence of third graphs."""


@dataclass(frozen=True)
class Stages:
    evidence: Sequence[Evidence]
    resolver: Resolver
    adjacency: Adjacency
    """The facts that the rounds may see."""
    parameters: MatchingParameters
    skips_settled: bool = True
    """Whether to save work by no longer comparing two rows that both have a sure partner."""

    @property
    def is_transitive(self) -> bool:
        return any(evidence.is_transitive for evidence in self.evidence)

    def context(self, matches: Matches) -> Context:
        threshold = self.parameters.min_link_evidence
        direct_links = matches.pairs.links(matches.direct_probabilities, threshold)
        return Context(self.adjacency, self.resolver, matches.links(self.resolver, threshold), direct_links)

    def search_unmatched(self, context: Context) -> Proposal:
        """Search each index among the rows with no likely partner, whose nearest may all have been taken by others."""
        is_free = self.resolver.saturation(context.links) < self.parameters.blocking.second_search_probability
        searched: Mask = self.resolver.unmatched & is_free
        return concatenate_pairs(own.index.nearest_among(searched) for own in self.evidence if own.index)

    def block(self, context: Context, before: Matches, further: Sequence[Proposal], is_last: bool = False) -> Pairs:
        """Return the candidates that the evidence, the `further` proposals and the round `before` put forward."""
        blocking = self.parameters.blocking
        proposals = [*further, *(evidence.propose(context) for evidence in self.evidence)]
        if self.skips_settled:
            proposals = [candidates.unsettled(proposals, context, blocking)]
        proposals.append(candidates.still_possible(before, blocking))
        proposals.append(self.resolver.key_candidates)
        if self.is_transitive:
            proposals.append(candidates.linked_to_one_row(context, blocking))
        if is_last:
            proposals.append(candidates.runners_up(before))
        return self.permitted(candidates.candidate_pairs(proposals, context))

    def permitted(self, pairs: Pairs) -> Pairs:
        """Return the pairs that no kind of evidence rules out."""
        for evidence in self.evidence:
            pairs = pairs.where(evidence.permits(pairs))
        return pairs

    def compare(self, pairs: Pairs, context: Context) -> Comparison:
        features: Features = {BIAS: np.ones(len(pairs), np.float32)}
        sources: dict[str, Evidence] = {}
        computed = map_in_threads(lambda evidence: evidence.compute(pairs, context), self.evidence)
        all_computed = {name: column for own in computed for name, column in own.items()}
        for evidence, own in zip(self.evidence, computed, strict=True):
            own |= evidence.combine(pairs, all_computed)
            if taken := own.keys() & features.keys():
                raise ValueError(f"two kinds of evidence give the feature {min(taken)!r}")
            features |= own
            sources |= dict.fromkeys(own, evidence)
        return Comparison(pairs, features, sources)

    def score(self, scorer: Scorer, comparison: Comparison, inputs: Tensor) -> Scores:
        """Score the pairs of a comparison, whose features the scorer has stacked into `inputs`."""
        logits = scorer.logits(inputs).astype(np.float32)
        transitive = [name for name, evidence in comparison.sources.items() if evidence.is_transitive]
        direct_logits = scorer.without(transitive).logits(inputs).astype(np.float32) if transitive else logits
        return Scores(comparison.pairs, logits, direct_logits)

    def check(self, context: Context) -> LookalikeCheck:
        return LookalikeCheck(self.evidence, context, self.parameters.lookalikes)

    def resolve(
        self, scores: Scores, prior: Prior, lookalikes: Lookalikes, context: Context, before: Matches
    ) -> Matches:
        """Decide all links anew, so that a wrong one can leave."""
        pairs = scores.pairs
        prior_logits = prior.logits(pairs)
        versions = [scores.logits, scores.direct_logits] if self.is_transitive else [scores.logits]
        resolved = map_in_threads(lambda logits: self.resolver.probabilities(pairs, logits + prior_logits), versions)
        check = self.check(context)
        checks = check.passing(lookalikes, pairs, resolved[0])
        unchecked = check.reopened(pairs, scores.logits + prior_logits, resolved[0], checks)
        has_risen = (unchecked > resolved[0]) & (checks == 1)
        if has_risen.any():
            checks[has_risen] = check.passing(lookalikes, pairs.where(has_risen), unchecked[has_risen])
        probabilities = unchecked * checks
        direct_probabilities = resolved[-1] * checks if self.is_transitive else probabilities
        runners_up = before.runners_up.copy()
        side, pair = np.nonzero(pairs.is_runner_up(unchecked))
        runners_up.ravel()[pairs.queries[side, pair]] = pairs.candidates(side, pair)
        return Matches(
            graphs=pairs.graphs,
            x=pairs.x,
            y=pairs.y,
            logits=scores.logits,
            unchecked=unchecked.astype(np.float32),
            checks=checks,
            probabilities=probabilities.astype(np.float32),
            direct_logits=scores.direct_logits,
            direct_probabilities=direct_probabilities.astype(np.float32),
            runners_up=runners_up,
        )

    def has_converged(self, before: Matches, after: Matches) -> bool:
        """Return whether a round has barely changed the links. Their mere number levels off long before that."""
        earlier = before.links(self.resolver)
        return bool(abs(after.links(self.resolver) - earlier).sum() <= self.parameters.min_change * earlier.sum())
