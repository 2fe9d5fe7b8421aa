"""How often true matches differ in each aspect, estimated with no labels.

As in Splink, each field is judged on the pairs that the other fields select, so that none vouches for itself. But a
pair that differs in only one aspect may still be a look-alike, and the data cannot tell. So the rate is that among the
pairs which a witness, such as an equal key, proves to match. Where those are few, it is a share of the observed rate.
"""

import numpy as np

from kgalign.data.arrays import Mask, Reals
from kgalign.data.parameters.lookalikes import AspectKind, LookalikeParameters
from kgalign.match.lookalikes.aspects import NAME_KINDS
from kgalign.match.lookalikes.table import UNDEFINING_KINDS, Table

MAX_RATE = 0.99
ADDED_FOR_REPLACED: dict[AspectKind, AspectKind] = {"replaced word": "added word", "replaced number": "added number"}


def match_rates(table: Table, weights: Reals, is_known: Mask, parameters: LookalikeParameters) -> Reals:
    """Return the rate for each aspect, from pairs with these probabilities. A pair that `is_known` is a match."""
    unexcused = table.unexcused_differences()
    differs = np.where(table.are("common name"), unexcused, table.differs)
    decided = table.agrees + table.differs
    same_field = table.same_field()
    proof = np.maximum(_proof(table), is_known[:, None])
    is_contact = table.are("contact", "text")
    ceilings = np.where(is_contact & (is_contact.sum() > 1), parameters.max_contact_rate, MAX_RATE)

    overall = (weights @ differs) / (weights @ decided + 1)
    always_differs = (overall > parameters.always_rate) & ~table.are(*NAME_KINDS) & ~is_contact
    rates = np.where(always_differs, overall, parameters.prior_rate)
    for _ in range(parameters.rate_iterations):
        # A difference in another field counts against a pair by how rare it is among matches.
        selection = weights[:, None] * np.exp((unexcused * np.log(rates)) @ ~same_field)
        selection = np.maximum(selection, is_known[:, None])
        observed = _smoothed_rate(selection, differs, decided, parameters.prior_rate, parameters.prior_pairs)
        unequal = _smoothed_rate(selection, table.compared - table.agrees, table.compared, 0, parameters.stable_pairs)
        assumed = _assumed_rates(table, observed, (same_field * unequal).max(1), parameters)
        rates = _smoothed_rate(selection * proof, differs, decided, assumed, parameters.noise_share_pairs)
        rates = np.minimum(rates, ceilings)
    return np.asarray(rates)


def _smoothed_rate(selection: Reals, events: Reals, trials: Reals, prior: Reals | float, prior_trials: float) -> Reals:
    return np.asarray(
        ((selection * events).sum(0) + prior * prior_trials) / ((selection * trials).sum(0) + prior_trials)
    )


def _proof(table: Table) -> Reals:
    """Return whether another field shows each pair to match, whatever an aspect says, shape (pairs, aspects).

    A key shows that in any case. A telephone number shows it despite another name, but not despite another birthday.
    """
    by_key = table.in_other_fields(table.identifies, table.are("key"))
    by_contact = table.in_other_fields(table.identifies, table.are("key", "contact", "code"))
    by_any_value = table.in_other_fields(table.agrees, ~table.are(*NAME_KINDS, "near date"))
    cases = [table.are(*UNDEFINING_KINDS), table.are("replaced word", "added word")]
    return np.select(cases, [by_any_value, by_contact], by_key)


def _assumed_rates(table: Table, observed: Reals, unequal: Reals, parameters: LookalikeParameters) -> Reals:
    """Return the part of each observed rate that is taken to be noise. `unequal` is how often its field is."""
    is_name = table.are(*NAME_KINDS)
    shares = np.array([parameters.noise_shares[aspect.kind] for aspect in table.aspects])
    if len({aspect.field for aspect in table.aspects if aspect.kind not in (*NAME_KINDS, "key", "neighbours")}) == 1:
        shares = np.where(is_name, shares, np.minimum(shares, parameters.lone_field_share))
    by_kind = shares * observed.clip(parameters.error_rate, parameters.max_noise_rate)
    by_instability = observed * np.minimum(unequal / parameters.unstable_rate, 1) ** 2 * ~is_name
    by_noise = _noise_level(table, observed, parameters)
    return np.asarray(np.minimum(np.maximum.reduce([by_kind, by_instability, by_noise]), observed))


def _noise_level(table: Table, observed: Reals, parameters: LookalikeParameters) -> Reals:
    """Return how often each aspect would differ if its field were as noisy as the data is otherwise."""
    same_field = table.same_field()
    level = np.zeros(len(observed))
    for number, is_same in enumerate(same_field):
        others = observed[~is_same & ~table.are(*NAME_KINDS, "near date", "detail", "neighbours")]
        if len(others) >= parameters.min_noise_fields:
            level[number] = parameters.noise_spread * np.median(others)
    level[table.are("replaced number", "common name")] = 0
    # Where either name often has a word of its own, both will at times.
    for replaced, added in ADDED_FOR_REPLACED.items():
        level = np.maximum(level, table.are(replaced) * ((observed * table.are(added)) @ same_field) ** 2)
    # Where names often gain words, some of those are numbers.
    added_words = (observed * table.are("added word")) @ same_field
    return np.asarray(np.maximum(level, table.are("added number") * parameters.number_share * added_words))
