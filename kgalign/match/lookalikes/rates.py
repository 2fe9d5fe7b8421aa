"""How often true matches differ in each aspect, estimated with no labels.

As in Splink, each field is estimated from the pairs that the other fields select, so that none vouches for itself. But
a pair that differs in only one aspect may still be a look-alike, and the data cannot tell. So the rate is that among
the pairs which another field shows to match, as an equal key does. Where those are few, it is the part of the observed
rate that noise can account for.
"""

import numpy as np

from kgalign.data.arrays import Mask, Reals
from kgalign.data.parameters.lookalikes import LookalikeParameters
from kgalign.match.lookalikes.aspects import NAME_KINDS
from kgalign.match.lookalikes.changes import unexcused_differences
from kgalign.match.lookalikes.table import UNDEFINING_KINDS, Table, any_of

MAX_RATE = 0.99


def match_rates(table: Table, weights: Reals, is_known: Mask, parameters: LookalikeParameters) -> Reals:
    """Return the rate for each aspect, from pairs with these probabilities. A pair that `is_known` is a match."""
    unexcused = unexcused_differences(table)
    differs = np.where(table.are("common name"), unexcused, table.differs)
    decided = table.agrees + table.differs
    same_field = table.same_field()
    are_shown = np.maximum(_shown_to_match(table), is_known[:, None])
    is_address = table.are("contact", "text")
    ceilings = np.where(is_address & (is_address.sum() > 1), parameters.max_contact_rate, MAX_RATE)
    ceilings = np.minimum(ceilings, _max_rates(table, weights, parameters))

    overall = (weights @ differs) / (weights @ decided + 1)
    always_differs = (overall > parameters.always_rate) & ~table.are(*NAME_KINDS) & ~is_address
    rates = np.where(always_differs, overall, parameters.prior_rate)
    for _ in range(parameters.rate_iterations):
        # A difference in another field counts against a pair by how rare it is among matches.
        selection = weights[:, None] * np.exp((unexcused * np.log(rates)) @ ~same_field)
        selection = np.maximum(selection, is_known[:, None])
        observed = _smoothed_rate(selection, differs, decided, parameters.prior_rate, parameters.prior_pairs)
        unequal = _smoothed_rate(selection, table.compared - table.agrees, table.compared, 0, parameters.stable_pairs)
        unequal_in_field = (same_field * unequal).max(1)
        noise = [
            _noise_by_kind(table, observed, unequal_in_field, parameters),
            _noise_of_unstable_fields(table, observed, unequal_in_field, parameters),
            _noise_as_in_other_fields(table, observed, parameters),
            _noise_of_loose_names(table, observed, parameters),
        ]
        noise_rates = np.minimum(np.max([*noise, table.are("misspelled word")], axis=0), observed)
        # The other differing pairs are look-alikes, and so no part of the matches among which the rate holds.
        assumed = noise_rates / (1 - observed + noise_rates)
        rates = np.minimum(_shown_rate(selection * are_shown, differs, decided, assumed, parameters), ceilings)
    return np.asarray(rates)


def _max_rates(table: Table, weights: Reals, parameters: LookalikeParameters) -> Reals:
    """Return the `max_rates`, or for a field the rate among the pairs with a misspelled name, if that is higher.

    A name is misspelled when a record is entered again. So such pairs, if they also share a value, show which
    fields change on the way.
    """
    is_misspelled = any_of(table.differs, table.are("misspelled word"))
    has_equal_value = table.in_other_fields(table.agrees, table.are("key", "code", "contact", "text", "date"))
    selection = (weights * is_misspelled)[:, None] * has_equal_value
    prior_pairs = parameters.prior_pairs + parameters.min_misspelled_share * weights.sum()
    entered_again = _smoothed_rate(selection, table.differs, table.agrees + table.differs, 0, prior_pairs)
    entered_again = np.where(entered_again > parameters.min_changing_rate, MAX_RATE, entered_again)
    # A date that hardly any two similar rows share makes each row an event of its own, as an order is.
    unequal = _smoothed_rate(weights[:, None], table.compared - table.agrees, table.compared, 0, parameters.prior_pairs)
    is_of_events = table.are("date", "near date") & ((table.same_field() * unequal).max(1) > parameters.event_date_rate)
    stated = [parameters.max_rates.get(aspect.kind, 1) for aspect in table.aspects]
    limits = np.maximum(stated, entered_again * ~table.are(*NAME_KINDS, "variant"))
    return np.where(is_of_events, parameters.max_event_rate, limits)


def _shown_rate(shown: Reals, differs: Reals, decided: Reals, assumed: Reals, parameters: LookalikeParameters) -> Reals:
    """Move the assumed rates towards those of the shown pairs. A few pairs can raise a low rate, but not lower it."""
    prior_pairs = (parameters.noise_share_pairs, parameters.noise_share_differences / assumed)
    return np.asarray(np.maximum(*(_smoothed_rate(shown, differs, decided, assumed, count) for count in prior_pairs)))


def _smoothed_rate(
    selection: Reals, events: Reals, trials: Reals, prior: Reals | float, prior_trials: Reals | float
) -> Reals:
    all_events = (selection * events).sum(0) + prior * prior_trials
    return np.asarray(all_events / ((selection * trials).sum(0) + prior_trials))


def _shown_to_match(table: Table) -> Reals:
    """Return whether another field shows each pair to match, whatever an aspect says, shape (pairs, aspects).

    A key shows that in any case. A telephone number shows it despite a mistyped date. A household shares that number,
    so it takes the birthday as well to show it despite another name. Any equal value shows it despite another address.
    """
    by_key = table.in_other_fields(table.identifies, table.are("key"))
    by_contact = table.in_other_fields(table.identifies, table.are("key", "contact", "code"))
    by_any_value = table.in_other_fields(table.agrees, ~table.are(*NAME_KINDS, "near date"))
    by_contact_and_date = by_contact * table.in_other_fields(table.identifies, table.are("key", "date"))
    cases = [table.are(*UNDEFINING_KINDS), table.are("added word", "near date"), table.are("replaced word")]
    return np.select(cases, [by_any_value, by_contact, by_contact_and_date], by_key)


def _noise_by_kind(table: Table, observed: Reals, unequal: Reals, parameters: LookalikeParameters) -> Reals:
    """Return a fixed share of each rate: most other towns are errors or moves, and most other sizes are not."""
    shares = np.array([parameters.noise_shares.get(aspect.kind, 1) for aspect in table.aspects])
    fields = {aspect.field for aspect in table.aspects if aspect.kind not in (*NAME_KINDS, "key", "neighbours")}
    has_lone_field = len(fields) == 1
    if has_lone_field:
        shares = np.where(table.are(*NAME_KINDS), shares, np.minimum(shares, parameters.lone_field_share))
    return np.asarray(shares * observed.clip(parameters.error_rate, np.maximum(unequal, parameters.max_noise_rate)))


def _noise_of_unstable_fields(table: Table, observed: Reals, unequal: Reals, parameters: LookalikeParameters) -> Reals:
    """Return all of the rate in a field that is mostly unequal, as prices are. The square spares all other fields."""
    instability = np.minimum(unequal / parameters.unstable_rate, 1) ** 2
    return np.asarray(observed * instability * ~table.are(*NAME_KINDS))


def _noise_as_in_other_fields(table: Table, observed: Reals, parameters: LookalikeParameters) -> Reals:
    """Return a multiple of the other fields' median rate: where every field has errors, so has the birthday."""
    is_typical = ~table.are(*NAME_KINDS, "near date", "detail", "neighbours")
    rates = np.zeros(len(observed))
    for number, is_same_field in enumerate(table.same_field()):
        others = observed[is_typical & ~is_same_field]
        if len(others) >= parameters.min_noise_fields:
            rates[number] = parameters.noise_spread * np.median(others)
    return np.asarray(rates * ~table.are("replaced number", "replaced word", "common name"))


def _noise_of_loose_names(table: Table, observed: Reals, parameters: LookalikeParameters) -> Reals:
    """Return the differences that follow where names are written loosely, as the titles of products are.

    If each name has a word of its own at some rate, then both have one at the square of that rate.
    """
    words, numbers, typos = (
        (observed * table.are(kind)) @ table.same_field() for kind in ("added word", "added number", "misspelled word")
    )
    kinds = [table.are("replaced word"), table.are("replaced number"), table.are("added number")]
    return np.select(
        kinds, [(words + parameters.garbled_share * typos) ** 2, numbers**2, parameters.number_share * words]
    )
