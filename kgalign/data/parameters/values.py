"""The numbers by which attribute values are read and compared."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Share


class ValueParameters(Choices):
    max_steps: NonNegativeInt = 4
    """An entity is also described by the values up to this many facts away, along entities with no name."""
    part_weight: Share = 1
    """A step to an entity that nothing else leads to keeps this share of a value's weight."""
    shared_weight: Share = 0.7
    """A step to an entity that others lead to as well keeps this share."""
    backward_weight: Share = 0.5
    """A step from a fact's object to its subject keeps this share."""
    sibling_exponent: NonNegativeFloat = 0.25
    """That share is divided by this power of the number of the entity's edges in the same role."""
    max_objects: PositiveInt = 8
    """No step is taken along a relation in which the entity has more objects."""
    max_subjects: PositiveInt = 2
    """No step is taken back along a relation in which it has more subjects."""
    max_reached_entities: PositiveInt = 16
    """This many entities are visited at each distance."""
    max_reached_values: PositiveInt = 12
    """Each of them gives this many values."""
    max_reached_norm: PositiveFloat = 1.5
    """The vector of all reached values is no longer than this, where that of one rare value has length 1."""
    max_values: PositiveInt = 64
    """An entity keeps this many values, the rarest first."""
    max_field_values: PositiveInt = 6
    """It keeps this many in one field."""
    affix_length: PositiveInt = 4
    """This many letters at each end of a word are a token, so that one of them outlasts a typing error."""
    number_similarity: dict[float, Share] = {-5: 0.95, -4: 0.9, -3: 0.8, -2: 0.65, -1: 0.35, 0: 0}
    """The similarity of two numbers, by the base-10 logarithm of their relative difference."""
    date_similarity: dict[float, Share] = {0: 0.95, 1: 0.9, 31: 0.65, 366: 0.35, 3660: 0}
    """The similarity of two dates, by the days between them."""
    partial_date_similarity: Share = 0.9
    """The similarity of a date to its year or month, and the most that two dates get for their spelling."""
    max_aligned_words: PositiveInt = 12
    """The values of a field with more words on average are descriptions, which are not compared word by word."""
    replaced_mark_similarity: Share = 0.6
    """Two texts in which a number or a code differs are this similar at most."""
    min_unique_share: Share = 0.8
    """A field identifies its entities if it has this many distinct values for each."""
    max_category_share: Share = 0.2
    """It holds categories if it has fewer than this."""
    max_placeholders: PositiveInt = 8
    """This many of an identifying field's commonest values may be placeholders."""
    placeholder_ratio: float = Field(default=3, gt=1)
    """One is a placeholder if it occurs over this many times as often as any of the others."""
    max_serial_gap: PositiveInt = 10
    """Identifying numbers are a series if their median gap is this many steps at most."""
    min_key_lead: Share = 0.5
    """A series is a key if equal numbers beat neighbouring ones in this share of the rows, less those that lose."""
    part_share: Share = 0.9
    """A relation leads to parts if this share of its objects have only one subject."""
    min_description_weight: NonNegativeFloat = 0.4
    """A nameless entity whose values weigh this much is matched by them, and not by the links of its parts."""
    part_penalty: Share = 0.1
    """Before any link is found, a part and a whole are less similar by this share."""


class FieldParameters(Choices):
    levels: dict[Share, PositiveFloat] = Field(
        default={0: 0.1, 0.3: 0.05, 0.5: 0.05, 0.65: 0.05, 0.8: 0.07, 0.9: 0.08, 1: 0.6}, min_length=2
    )
    """The comparison levels, each by its least similarity, with its m probability before any link is seen."""
    prior_links: PositiveFloat = 5
    """Those m probabilities count as much as this many links."""
    max_links: PositiveInt = 4000
    """The m probabilities are estimated from a sample of this many links."""
    random_pairs: PositiveInt = 2000
    """The u probabilities are estimated from this many random pairs."""
    min_similarity: Share = 0.15
    """Two fields can correspond if linked entities' values in them have this mean cosine."""
    min_support: PositiveFloat = 0.5
    """Those cosines must also add up to this."""
    rarity_offset: NonNegativeFloat = 0.2
    """A field prefers the partner with most such cosines, each weighted by the values' mean rarity plus this."""
    min_profile_similarity: Share = 0.4
    """Fields that the links do not pair still correspond if all their values together have this cosine."""
    max_profiles: PositiveInt = 200
    """That is tried for this many fields, those with most values."""
    max_field_pairs: PositiveInt = 150
    """Two graphs have this many corresponding fields at most."""
    repeating_weight: Share = 0.3
    """A description, or a field that repeats a part of the name, has this share of its match weights."""
    min_checked_weight: Share = 0.55
    """Fields are checked for look-alikes if they have this share, as those do that prefer each other."""
    min_synonym_links: PositiveFloat = 3
    """Two categories of different spelling are the same if this many links have them."""
    min_synonym_share: Share = 0.7
    """Those must be this share of the links of one of the two."""
    min_synonym_lift: PositiveFloat = 1.3
    """They must also be this many times as frequent as by accident."""
    min_match_weight: float = Field(default=-4, le=0)
    """One field takes no more than this from a pair's log-odds."""
