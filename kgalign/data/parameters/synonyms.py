"""The numbers of finding synonymous relations inside a graph."""

from pydantic import NonNegativeFloat, PositiveFloat

from kgalign.data.choices import Choices
from kgalign.data.parameters.ranges import Probability, Share


class SynonymWeights(Choices):
    """The log-odds that each feature adds at the value 1. A graph has too few relations to learn them from."""

    same_words: float = 9.1
    """The names are equal but for letter case, punctuation, articles and auxiliary verbs."""
    same_stems: float = 4.1
    """They differ only in inflection and order."""
    paraphrases: float = 4
    """They are listed as paraphrases of each other."""
    narrower: float = -0.5
    """One has all the other's words and more."""
    other_word: float = -3.4
    """They share a word, and each has one that the other lacks."""
    opposed: float = -5
    """They differ in voice, in a modifier or a number, or by two alternatives such as birth and death."""
    meaning: float = 7.2
    """This weighs the cosine of the names under the text model."""
    spelling: float = 3.6
    """With no text model, this weighs the cosine of their n-grams."""
    shared_facts: float = 2.7
    """This weighs the root of the share of the smaller relation's facts that the other has too."""
    reversed_facts: float = -2.9
    """This weighs the same for the facts that the other has only in reverse."""
    different_answers: float = -0.8
    """This weighs the log of the excess of entities that have both relations, with different partners."""
    separate_ends: float = -0.7
    """This weighs the log of the shortfall of entities that have both."""
    other_roles: float = -6.4
    """The subjects, or the objects, have no other relation in common."""
    other_types: float = -5
    """They have no stated type in common."""
    size: float = 3.4
    """Both relations have facts enough to show such differences."""


class SynonymParameters(Choices):
    weights: SynonymWeights = SynonymWeights()
    bias: float = -1.7
    """Two relations with no evidence have these log-odds, besides the prior."""
    rivalry: NonNegativeFloat = 0.5
    """The prior odds of a pair are divided by this power of the graph's number of relations."""
    assumed_rate: PositiveFloat = 0.05
    """Before any evidence, a relation of a graph with no duplicate entities is taken to have this many synonyms."""
    rate_per_duplicate_share: NonNegativeFloat = 2
    """The share of the graph's entities that are duplicates, times this, is added to that."""
    assumed_relations: PositiveFloat = 10
    """That assumption counts as much as this many relations."""
    min_name_evidence: float = 1
    """Two names are similar if they add more log-odds than this. Only such pairs count towards the graph's rate."""
    max_unnamed_probability: Probability = 0.8
    """No other pair is more probable than this, since two different relations can have the same facts."""
    best_pair_share: Share = 0.5
    """The confidence of two clusters is this much that of their best pair, and for the rest the mean of all pairs."""
