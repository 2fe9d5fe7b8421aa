"""The numbers of the search for duplicates inside a graph."""

from typing import Literal, NamedTuple

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from kgalign.data.choices import Choices
from kgalign.data.parameters.lookalikes import AspectKind, LookalikeParameters
from kgalign.data.parameters.ranges import Share

NameLevel = Literal[
    "unrelated",
    "replaced word",  # Anna Weber for Vera Weber
    "added number",  # Rocky II for Rocky
    "added word",  # Jerome Hayden Powell for Jerome Powell
    "first words",  # Ford for Ford Motor
    "last words",  # Powell for Jerome Powell
    "qualified",  # Zodiac (film) for Zodiac
    "alias",  # One name is among the other entity's further names.
    "acronym",
    "initials",  # J. Powell
    "respelled",  # This takes several edits, one of a short name, or another ending.
    "misspelled",  # This takes one edit.
    "reordered",
    "legal form",  # Alphabet Inc. for Alphabet
    "equal",
]


class NameRates(NamedTuple):
    """How often two names of one graph differ in some way, if they name one thing and if they name two."""

    m: PositiveFloat
    """Its share among duplicates, before any is seen."""
    per_holder: NonNegativeFloat
    """This share of the other things that have the shared words has a name that differs like this."""
    unseen: PositiveFloat
    """An entity has this many such look-alikes even if nothing else has those words."""
    max_ratio: PositiveFloat | None = None
    """Such duplicates are at most this many times as frequent as all those of the levels that have no such limit."""


NAME_LEVELS: dict[NameLevel, NameRates] = {
    "unrelated": NameRates(0.005, 1, 1, 0.15),
    "replaced word": NameRates(0.03, 1, 1, 0.4),
    "added number": NameRates(0.005, 0.1, 0.1, 0.05),
    "added word": NameRates(0.03, 0.1, 0.2, 0.5),
    "first words": NameRates(0.05, 0.06, 0.06, 0.5),
    "last words": NameRates(0.07, 0.1, 0.03, 0.8),
    "qualified": NameRates(0.05, 0.03, 0.015, 0.5),
    "alias": NameRates(0.03, 0, 0.05, 1),
    "acronym": NameRates(0.06, 0.03, 0.01, 1),
    "initials": NameRates(0.08, 0.03, 0.008),
    "respelled": NameRates(0.05, 0.1, 0.05, 1),
    "misspelled": NameRates(0.1, 0.015, 0.008),
    "reordered": NameRates(0.03, 0.02, 0.003),
    "legal form": NameRates(0.06, 0.005, 0.003),
    "equal": NameRates(0.4, 0.03, 0.008),
}
# A graph's probable pairs may all be look-alikes, so a difference does not become noise just by being frequent.
MAX_RATES: dict[AspectKind, float] = {
    "replaced number": 0.03,
    "replaced word": 0.25,
    "added number": 0.03,
    "added word": 0.5,
    "date": 0.15,
    "variant": 0.15,
    "category": 0.24,
    "code": 0.2,
    "key": 0.15,
}
LOOKALIKES = LookalikeParameters(max_rates=MAX_RATES, max_event_rate=0.005, hidden_sibling_rate=1)


class DuplicateParameters(Choices):
    min_share: Share = 0.15
    """Beside other graphs, only confirmed duplicates count in one where less than this share has a sure one."""
    sure_confidence: Share = 0.9
    """A sure duplicate is a plain one with almost the same name, if it has one, and with this confidence."""
    stated_rate: PositiveFloat = 0.5
    """In a graph that is stated to hold duplicates, a further record of a thing has these prior odds at least."""
    sampled_names: PositiveInt = 1000
    """Beside other graphs, one that has only names and facts is first tried by this many of its entities."""
    min_sampled_share: Share = 0.06
    """It is searched if this share of them has a name that all but equals another."""

    nearest: PositiveInt = 8
    """Names, and values, each propose this many candidates for an entity."""
    min_cosine: Share = 0.25
    """They propose none that is less similar."""
    min_log_odds: float = -5
    """Two clusters are compared only if a candidate pair between them has these log-odds."""
    max_fields: PositiveInt = 30
    """This many fields are compared: first the entities' own, and then those with most values."""
    max_reached_fields: PositiveInt = 8
    """This many of them may be fields that nameless entities reach by their facts."""
    min_unique_share: Share = 0.4
    """A field can be a counter, or have placeholders, if it has this many distinct values for each entity."""

    name_levels: dict[NameLevel, NameRates] = NAME_LEVELS
    word_independence: Share = 0.5
    """The second rarest word that two names share counts with this power of its frequency."""
    further_word_rate: Share = 0.4
    """This share of the names that have those two words has any further shared word too."""
    namesake_share: Share = 0.2
    """Where no value can tell two entities apart, this share of the close names that stay apart are namesakes."""
    min_type_cosine: Share = 0.7
    """Two types may name one kind of thing if their members' relations have this cosine."""
    min_type_margin: Share = 0.3
    """It must also lie this far above the median cosine of two types."""
    random_pairs: PositiveInt = 4000
    """A field's u probabilities come from this many random pairs, or from one for each entity if that is more."""
    related_share: Share = 0.5
    """For a text, they are at least this share of those among different things with similar names."""

    passes: PositiveInt = 3
    """The entities are clustered this many times at most. Each pass counts values by the clusters of the last."""
    min_change: Share = 0.03
    """It stops earlier, after the second, once the number of links changes by less than this share."""
    initial_rate: PositiveFloat = 0.3
    """The first pass takes an entity to have this many duplicates."""
    lookup_rate: PositiveFloat = 1
    """A record that is looked up is taken to have at least this many."""
    iterations: PositiveInt = 10
    """Each later pass takes this many steps of expectation-maximisation before the check, and as many after it."""
    max_pairs: PositiveInt = 50_000
    """Those steps see this many pairs at most."""
    assumed_pairs: PositiveFloat = 20
    """The assumed m and u probabilities count as much as this many pairs."""
    assumed_fact_share: Share = 0.2
    """For facts they keep this share, since the duplicates that are found are those whose facts agree."""
    min_expected_pairs: PositiveFloat = 0.5
    """A graph is taken to have this many more pairs of duplicates than are seen."""

    max_members: PositiveInt = 10
    """A cluster is compared by this many of its members."""
    conflict_exponent: Share = 0.7
    """A field in which two clusters differ counts with this power of the smaller one's size."""
    size_exponent: Share = 0.5
    """The prior odds of a merge grow with this power of the two clusters' sizes."""
    max_check_against: PositiveFloat = 8
    """In the mean of the check over two clusters' pairs, one pair has these log-odds against a merge at most."""
    max_check_for: PositiveFloat = 4
    """It has these for a merge, unless all pairs have more."""
    lookalikes: LookalikeParameters = LOOKALIKES
    """The check for look-alikes inside a graph."""

    @field_validator("name_levels")
    @classmethod
    def _with_the_other_levels(cls, given: dict[NameLevel, NameRates]) -> dict[NameLevel, NameRates]:
        return NAME_LEVELS | given

    @field_validator("lookalikes")
    @classmethod
    def _with_the_other_defaults(cls, given: LookalikeParameters) -> LookalikeParameters:
        changes = given.model_dump(exclude_unset=True) | {"max_rates": MAX_RATES | given.max_rates}
        return LOOKALIKES.model_copy(update=changes)
