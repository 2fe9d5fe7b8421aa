"""The numbers of learning from reviewers' decisions."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgalign.data.choices import Choices


class FeedbackParameters(Choices):
    bias_spread: NonNegativeFloat = 0.3
    """Before any decision, the log-odds of all pairs are taken to be off by this standard deviation."""
    feature_spread: NonNegativeFloat = 0.15
    """The log-odds are off by this for each standard deviation of a feature among the doubtful pairs."""
    min_feature_deviation: PositiveFloat = 0.15
    """A feature's deviation is taken to be this at least."""
    word_spread: NonNegativeFloat = 1.5
    """The log-odds are off by this for a word that one name lacks."""
    aspect_spread: NonNegativeFloat = 2
    """The check for look-alikes is off by this for an aspect that differs."""
    max_words: NonNegativeInt = 400
    """This many words are corrected at most."""
    anchor_weight: NonNegativeFloat = 0.02
    """An undecided pair's own probability counts as this much of a decision."""
    max_anchor_total: NonNegativeFloat = 10
    """All of them together count as this many decisions at most."""
    max_pairs: PositiveInt = 2000
    """This many undecided pairs are looked at."""
    max_cases: NonNegativeInt = 300
    """A run keeps this many pairs for the review, the most informative first."""
    min_doubt: NonNegativeFloat = 0.01
    """A case's probability p must have p (1 - p) above this."""
    min_assumed_check: float = Field(default=0.05, gt=0, lt=1)
    """In choosing cases, a look-alike is taken to pass the check with this probability at least."""
