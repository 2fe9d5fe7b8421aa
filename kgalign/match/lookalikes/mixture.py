"""A latent class model of two graphs' probable pairs: matches, and several kinds of look-alike.

Matches differ in each aspect independently, at a rate of its own. A sibling differs for sure in one aspect that can
define a thing, such as a first name or a size, and in any others as the data shows. A namesake shares only the name.
So a pattern of differences that is commoner than the matches' rates explain goes to the look-alikes.
"""

from typing import Self

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from kgalign.data.arrays import Mask, Reals
from kgalign.data.parameters.lookalikes import LookalikeParameters
from kgalign.match.lookalikes.aspects import NAME_KINDS, Aspect
from kgalign.match.lookalikes.changes import unexcused_differences
from kgalign.match.lookalikes.rates import MAX_RATE, match_rates
from kgalign.match.lookalikes.table import UNDEFINING_KINDS, Table, any_of
from kgalign.store.state import State

IMPOSSIBLE = 1e-30


class Mixture(State):
    """The classes are the matches, then the siblings by each aspect that `defines` some, and last the namesakes."""

    aspects: list[Aspect]
    defines: np.ndarray
    """The number of the aspect that defines each class of siblings."""
    shares: np.ndarray
    """The share of each class among the probable pairs."""
    rates: np.ndarray
    """How often a class differs in each aspect, shape (classes, aspects)."""
    careless_share: float
    """This share of the matches has a record that was kept with less care, and so has errors in many fields."""
    careless_rates: np.ndarray
    """Those matches differ at these rates. In clean data, they are the other matches' rates."""

    @classmethod
    def fit(cls, table: Table, weights: Reals, is_known: Mask, parameters: LookalikeParameters) -> Self:
        """Fit the model to pairs with these probabilities, by expectation-maximisation. A known pair is a match."""
        rates = match_rates(table, weights, is_known, parameters)
        is_stable = table.are(*NAME_KINDS) | (rates <= parameters.max_defining_rate)
        defines = np.flatnonzero(is_stable & ~table.are(*UNDEFINING_KINDS))
        shares = np.r_[1, np.full(len(defines) + 1, parameters.initial_share)]
        sibling_rates = _with_defining(np.tile(rates, (len(defines), 1)), defines)
        all_rates = np.vstack([rates, sibling_rates, _namesake_rates(table, rates, parameters)])
        model = cls(
            aspects=table.aspects,
            defines=defines,
            shares=shares / shares.sum(),
            rates=all_rates,
            careless_share=parameters.careless_share,
            careless_rates=_careless_rates(table, rates, parameters),
        )

        table = table._replace(differs=unexcused_differences(table))
        # Only pairs that show a defining difference may make a class of siblings larger.
        factors = model._log_factors(table, parameters, hidden_rate=0)
        for _ in range(parameters.iterations):
            members = softmax(model._log_joint(table) + factors, axis=1) * (weights * ~is_known)[:, None]
            model = model._maximised(table, members, parameters)
        return model

    def log_odds(self, table: Table, parameters: LookalikeParameters) -> Reals:
        """Return each pair's log-odds of being a match rather than a look-alike."""
        excused = table._replace(differs=unexcused_differences(table))
        joint = self._log_joint(excused) + self._log_factors(excused, parameters, parameters.hidden_sibling_rate)
        log_odds = joint[:, 0] - logsumexp(joint[:, 1:], axis=1)
        unseen_odds = self._has_only_names(table) * parameters.unseen_namesake_odds
        return np.asarray(-np.logaddexp(-log_odds, np.log(unseen_odds + IMPOSSIBLE)))

    def _has_only_names(self, table: Table) -> Reals:
        """Return whether a pair has only its names to compare, though other pairs have values too."""
        is_name = table.are(*NAME_KINDS)
        has_values = any(aspect.kind not in (*NAME_KINDS, "neighbours", "key", "variant") for aspect in table.aspects)
        return has_values * any_of(table.compared, is_name) * (1 - any_of(table.compared, ~is_name))

    def _log_joint(self, table: Table) -> Reals:
        """Return the log probability of each pair together with each class, shape (pairs, classes)."""
        likelihoods = table.differs @ np.log(self.rates.T) + table.agrees @ np.log1p(-self.rates.T)
        careless = table.differs @ np.log(self.careless_rates) + table.agrees @ np.log1p(-self.careless_rates)
        careful = likelihoods[:, 0] + np.log1p(-self.careless_share)
        likelihoods[:, 0] = np.logaddexp(careful, careless + np.log(self.careless_share))
        return np.asarray(likelihoods + np.log(self.shares))

    def _log_factors(self, table: Table, parameters: LookalikeParameters, hidden_rate: float) -> Reals:
        """Return the log of a factor for each class. The factor is 0 if a pair cannot be of it, and low with a key."""
        keys = table.in_other_fields(table.identifies, table.are("key"))
        contacts = table.in_other_fields(table.identifies, table.are("contact", "code"))
        may_differ = table.differs + hidden_rate * (1 - table.compared) * ~table.are(*NAME_KINDS)
        siblings = may_differ * parameters.shared_key_rate**keys * parameters.shared_contact_rate**contacts
        namesakes = any_of(table.agrees, table.are("replaced word")) * any_of(table.differs, ~table.are(*NAME_KINDS))
        return np.asarray(np.log(np.c_[np.ones(len(keys)), siblings[:, self.defines], namesakes] + IMPOSSIBLE))

    def _maximised(self, table: Table, members: Reals, parameters: LookalikeParameters) -> Self:
        """Return the model after a maximisation step. The rates of matches and of namesakes stay."""
        of_matches, *_, of_namesakes = self.rates
        siblings = members[:, 1:-1].T
        assumed = np.maximum(of_matches, parameters.sibling_rate * ~table.are(*NAME_KINDS))
        differing = siblings @ table.differs + parameters.sibling_pairs * assumed
        compared = siblings @ (table.differs + table.agrees) + parameters.sibling_pairs
        of_siblings = _with_defining((differing / compared).clip(of_matches, MAX_RATE), self.defines)
        counts = members.sum(0) + np.r_[1, np.full(len(self.shares) - 1, parameters.class_pairs)]
        changes = {"shares": counts / counts.sum(), "rates": np.vstack([of_matches, of_siblings, of_namesakes])}
        return self.model_copy(update=changes)


def _with_defining(sibling_rates: Reals, defines: np.ndarray) -> Reals:
    return np.where(np.arange(sibling_rates.shape[1]) == defines[:, None], MAX_RATE, sibling_rates)


def _careless_rates(table: Table, rates: Reals, parameters: LookalikeParameters) -> Reals:
    """Raise the odds of each difference, the more so the more errors the matches have in other fields."""
    errors = table.in_other_fields(
        rates[None], (rates < parameters.unstable_rate) & ~table.are("detail", "misspelled word")
    )[0]
    factors = 1 + parameters.careless_factor * errors**2 * ~table.are("replaced number", "common name")
    return np.asarray(np.minimum(expit(logit(rates) + np.log(factors)), MAX_RATE))


def _namesake_rates(table: Table, of_matches: Reals, parameters: LookalikeParameters) -> Reals:
    by_accident = np.where(table.are("category", "variant"), parameters.namesake_category_rate, MAX_RATE)
    is_as_in_matches = table.are(*NAME_KINDS, "near date")
    return np.where(is_as_in_matches, of_matches, np.maximum(by_accident, of_matches))
