"""The numbers of the check for look-alikes."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Probability, Share

AspectKind = Literal[
    "replaced number",  # These six are aspects of a name: 64 GB for 128 GB,
    "replaced word",  # Anna for Vera,
    "added word",  # Pro,
    "added number",  # II,
    "misspelled word",  # Maria for Mario,
    "common name",  # and John Doe.
    "date",
    "near date",  # This differs by a year at most, or by a typing error.
    "variant",  # This is a type, a measure, or a field with a heading such as size.
    "category",
    "key",  # This is a code that identifies a thing, such as an ISBN.
    "code",
    "contact",  # This is a telephone number, or an address on the internet.
    "text",
    "detail",  # This is an amount or a time stamp, which changes.
    "neighbours",
]
NOISE_SHARES: dict[AspectKind, float] = {
    "replaced number": 0.05,
    "replaced word": 0.2,
    "added word": 0.8,
    "added number": 0.4,
    "common name": 0.05,
    "date": 0.3,
    "near date": 0.7,
    "variant": 0.15,
    "category": 0.8,
    "key": 0.3,
    "code": 0.7,
    "contact": 0.7,
    "text": 0.7,
    "detail": 0.7,
    "neighbours": 0.7,
}


class LookalikeParameters(Choices):
    min_probability: Probability = 0.01
    """A less probable pair is not checked."""
    max_pairs: PositiveInt = 30_000
    """The check is fitted to this many pairs at most."""

    min_close_similarity: Probability = 0.65
    """Two dates that are this similar may be one, mistyped."""
    rounding_error: Probability = 0.02
    """Two measures differ if they are further apart than this share."""
    amount_tolerance: Probability = 0.1
    """Two prices or other amounts differ if they are further apart than this share."""
    min_witness_share: Probability = 0.95
    """An equal code speaks against a look-alike if its field has this many distinct values for each entity."""
    min_date_witness_share: Probability = 0.5
    """An equal date does if its field has this many."""
    min_key_length: PositiveInt = 8
    """Unique codes are keys if they have this many characters, whatever their heading."""
    min_key_digits: PositiveInt = 7
    """Unique codes of digits alone are keys if they have this many."""
    shared_key_rate: Probability = 0.03
    """An equal key multiplies the odds of a sibling by this."""
    shared_contact_rate: Probability = 0.5
    """An equal telephone number or other code multiplies them by this."""
    hidden_sibling_rate: Share = 0
    """A pair that lacks the defining field multiplies them by this. Across graphs, its partner competes instead."""
    unseen_namesake_odds: float = Field(default=0.05, ge=0)
    """These are the least odds of a namesake where two records have only their names to compare."""

    noise_shares: dict[AspectKind, Probability] = NOISE_SHARES
    """This share of the pairs that differ in only one aspect match, unless the data shows otherwise."""
    noise_share_pairs: PositiveFloat = 10
    """That assumption counts as much as this many pairs that a witness proves to match."""
    noise_share_differences: PositiveFloat = 4
    """Against a lower rate, it counts as much as the pairs among which it expects this many differences."""
    lone_field_share: Probability = 0.4
    """The noise share is this at most in the only field besides the name, where a namesake is as likely."""
    error_rate: Probability = 0.02
    """The noise share is taken of this rate at least, so the rarest differences all count as errors."""
    max_noise_rate: Probability = 0.25
    """The noise share is taken of this rate at most, unless many pairs show the field to be less stable."""
    unstable_rate: Probability = 0.6
    """All differences are noise in a field that is unequal this often, unless it is the name."""
    stable_pairs: PositiveFloat = 30
    """A field is taken to be equal in this many further pairs, so that a few look-alikes do not make it unstable."""
    noise_spread: PositiveFloat = 2
    """Differences are also noise up to this many times the median rate of the other fields."""
    min_noise_fields: PositiveInt = 3
    """Their median counts only if there are this many other fields."""
    garbled_share: Probability = 0.5
    """A word is misspelled beyond recognition this many times as often as it is recognisably."""
    number_share: Probability = 0.15
    """Where names often have a further word, they have a further number this many times as often, as noise."""
    max_contact_rate: Probability = 0.5
    """Where records have several addresses, telephone numbers or texts, matches differ in each this often at most."""
    max_rates: dict[AspectKind, Probability] = {}
    """Matches differ in an aspect of these kinds this often at most."""
    min_misspelled_share: Probability = 0.1
    """Pairs with a misspelled name can show a higher rate, the more so the further their share is above this."""
    min_changing_rate: Probability = 0.4
    """A field in which those pairs differ more often than this has no such limit."""
    event_date_rate: Probability = 0.75
    """A date in which more of all pairs differ is that of an event, such as an order."""
    max_event_rate: float = Field(default=1, gt=0, le=1)
    """Matches differ in such a date this often at most, whatever else they share."""
    prior_rate: Probability = 0.03
    """Before any pair is seen, matches differ this often in an aspect."""
    prior_pairs: PositiveFloat = 3
    """That rate counts as much as this many pairs."""
    always_rate: Probability = 0.8
    """An aspect in which more of all pairs differ starts at that rate instead."""
    rate_iterations: PositiveInt = 8
    """The matches' rates are estimated from each other this many times."""

    careless_share: Probability = 0.3
    """This share of the matches has more errors than the rest."""
    careless_factor: float = Field(default=12, ge=0)
    """Their odds of a difference rise by this many times, where the other fields have one error for each match."""
    max_defining_rate: Probability = 0.25
    """A field in which matches differ more often than this does not tell siblings apart."""
    initial_share: Probability = 0.02
    """Expectation-maximisation starts with this share of the pairs for each class of look-alikes."""
    iterations: PositiveInt = 40
    """It takes this many steps."""
    class_pairs: PositiveFloat = 0.1
    """Each class is taken to have this many further pairs."""
    sibling_rate: Probability = 0.3
    """Siblings are taken to differ this often in the other fields."""
    sibling_pairs: PositiveFloat = 0.5
    """That rate counts as much as this many pairs."""
    namesake_category_rate: Probability = 0.7
    """Namesakes differ this often in a category."""
    max_corrected_log_odds: PositiveFloat = 5
    """Decisions correct the log-odds of the check from no further out than this."""

    @field_validator("noise_shares")
    @classmethod
    def _with_the_other_kinds(cls, given: dict[AspectKind, float]) -> dict[AspectKind, float]:
        return NOISE_SHARES | given
