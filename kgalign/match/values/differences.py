"""What is left when two texts' words are aligned, and how much of a difference that is."""

from functools import partial
from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import (
    Mask,
    Reals,
    Sparse,
    decode_pairs,
    group_maxima,
    group_sums,
    pair_codes,
    split_by_size,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.match.values.alignment import COLOUR, MISSPELLED, NO_SLOT, SHORTENED, AlignedWords, WordLists

MIN_WEIGHT = 0.2  # A lacking word counts this much even if the other graph never uses it.
BLOCK_WORDS = 2**18  # About this many words are aligned at once.
MIN_USAGE_RATIO = 0.25  # A graph uses a word if it has this share of the occurrences that the other graph predicts.
MIN_EXPECTED_USES = 3  # Words that are expected this often show how much of a vocabulary two graphs share.
ASSUMED_SHARED_WORDS = 3  # They are taken to share this many such words, so that small graphs speak one language.


class TextDifference(NamedTuple):
    """How pairs of texts differ. Each column lies between 0 and 1, and has a row for each pair."""

    least_coverage: Reals
    """The share of a text's words, weighted by their rarity, that the other accounts for. This is the lower one."""
    most_coverage: Reals
    acronym: Reals
    """The share of the words that one text shortens to an acronym or an abbreviation, if none is lacking."""
    replaced_word: Reals
    """Whether each text has a word that the other lacks, and that the other graph would have written, or an initial."""
    replaced_mark: Reals
    """Whether each has a number, a letter or a code that the other lacks."""
    replaced_measure: Reals
    """Whether they give different numbers of one unit, or different colours."""
    added_word: Reals
    """Whether either has a word that the other lacks, and that the other graph would have written."""
    misspelled_word: Reals
    """Whether they have two words that are a typing error apart."""
    added_mark: Reals
    """Whether either has a number, a letter or a code that the other lacks."""


class _Remainder(NamedTuple):
    """What one text of each pair has that the other lacks."""

    coverage: Reals
    word: Reals
    """The probability that the other graph uses the word, for the likeliest such word."""
    any_word: Reals
    letter: Reals
    mark: Reals
    code: Reals

    def replacement(self, other: "_Remainder") -> Reals:
        """Return whether one of these words has the place of a word or a mark of the other text."""
        return np.maximum(np.minimum(self.word, np.maximum(other.word, other.mark)), self.any_word * other.letter)


class Corpus(NamedTuple):
    """Some of the texts of WordLists, such as one field's."""

    name: str
    """What the census calls it."""
    uses: Reals
    """How often it has each text."""


class TextComparison:
    """It compares the texts of a `left` and a `right` graph.

    A word that one text lacks tells two things apart only if the other graph would have used it. A shop's slogan
    does not, and nor does a word of another language.
    """

    def __init__(self, lists: WordLists, left: Corpus, right: Corpus) -> None:
        self._lists = lists
        corpora = left, right
        counts = [lists.count(f"words of {own.name}", own.uses) for own in corpora]
        sizes = [lists.census.figure(f"texts of {own.name}", own.uses.sum) or 1 for own in corpora]
        self._rarity = np.log1p(sum(sizes) / np.maximum(counts[0] + counts[1], 1))
        self._usage = []
        """For the words of each side, the probability that the other graph uses them."""
        for own, other in ((0, 1), (1, 0)):
            expected = np.maximum(counts[own] - 1, 0) * (sizes[other] / sizes[own])
            name = f"words that {corpora[own].name} shares with {corpora[other].name}"
            shared_vocabulary = lists.census.figure(name, partial(_shared_vocabulary, expected, counts[other]))
            self._usage.append(np.minimum((counts[other] + shared_vocabulary) / (MIN_USAGE_RATIO * expected + 1), 1))

    def compare(self, left: Rows, right: Rows, elsewhere: tuple[Sparse, Rows, Rows] | None = None) -> Reals:
        """Return the columns of TextDifference for pairs of texts, shape (pairs, columns).

        `elsewhere` has a matrix of further words that count as said, and its row for each left and each right text.
        """
        sizes = np.diff(self._lists.matrix.indptr)
        blocks = []
        for block in split_by_size(sizes[left] + sizes[right], BLOCK_WORDS):
            sides = self._lists.align(left[block], right[block])
            if elsewhere:
                said, *rows = elsewhere
                for words, others in zip(sides, rows[::-1], strict=True):
                    np.maximum(
                        words.agreement, values_at(said, others[block][words.pair], words.word), out=words.agreement
                    )
            a, b = (self._remainder(*own, len(block)) for own in zip(sides, self._usage, strict=True))
            difference = TextDifference(
                least_coverage=np.minimum(a.coverage, b.coverage),
                most_coverage=np.maximum(a.coverage, b.coverage),
                acronym=_shortened_share(*sides, len(block)),
                replaced_word=np.maximum(a.replacement(b), b.replacement(a)),
                replaced_mark=np.maximum(np.minimum(a.mark, b.mark), np.minimum(a.code, b.code)),
                replaced_measure=_fill_slot_differently(*sides, len(block)),
                added_word=np.maximum(a.word, b.word),
                misspelled_word=group_maxima(
                    sides[0].pair, 1.0 * (sides[0].agreement == np.float32(MISSPELLED)), len(block)
                ),
                added_mark=np.maximum.reduce([a.mark, b.mark, a.code, b.code]),
            )
            blocks.append(np.column_stack(difference).astype(np.float32))
        return np.concatenate(blocks)

    def _remainder(self, words: AlignedWords, usage: Reals, size: int) -> _Remainder:
        rarity = self._rarity[words.word] * np.where(words.agreement > 0, 1, np.maximum(usage[words.word], MIN_WEIGHT))
        covered = group_sums(words.pair, rarity * words.agreement, size)
        coverage = covered / group_sums(words.pair, rarity, size).clip(1e-9)

        def lacking(weights: Reals | Mask) -> Reals:
            return group_maxima(words.pair, weights[words.word] * (1.0 * (words.agreement == 0)), size)

        lists = self._lists
        return _Remainder(
            coverage=coverage,
            word=lacking(usage * (lists.is_alphabetic | ~(lists.is_mark | lists.is_code)) * ~lists.is_minor),
            any_word=lacking(lists.is_alphabetic),
            letter=lacking(lists.is_mark & lists.is_alphabetic),
            mark=lacking(lists.is_mark),
            code=lacking(lists.is_code),
        )


def _shortened_share(left: AlignedWords, right: AlignedWords, size: int) -> Reals:
    pair, agreement = np.r_[left.pair, right.pair], np.r_[left.agreement, right.agreement]
    is_complete = group_sums(pair, agreement == 0, size) == 0
    return np.asarray(
        is_complete * group_sums(pair, agreement == np.float32(SHORTENED), size) / group_sums(pair, None, size).clip(1)
    )


def _fill_slot_differently(left: AlignedWords, right: AlignedWords, size: int) -> Reals:
    """Return whether both texts have a colour that the other lacks, or a number that it lacks before one unit."""
    sides = [AlignedWords(*(column[own.slot != NO_SLOT] for column in own)) for own in (left, right)]
    questions = [pair_codes(own.pair, own.slot) for own in sides]
    asked = np.union1d(*questions)
    fillings = [pair_codes(asked.searchsorted(codes), own.word) for codes, own in zip(questions, sides, strict=True)]
    slots = []
    for words, own, other in zip(sides, fillings, fillings[::-1], strict=True):
        is_lacking = np.where(words.slot == COLOUR, words.agreement == 0, ~np.isin(own, other))
        slots.append(pair_codes(words.pair, words.slot)[is_lacking])
    pair, _ = decode_pairs(np.intersect1d(slots[0], slots[1]))
    return np.minimum(group_sums(pair, None, size), 1)


def _shared_vocabulary(expected: Reals, found: Reals) -> float:
    """Return the share of one graph's common words that another uses, given each word's uses there."""
    is_common = expected >= MIN_EXPECTED_USES
    are_used = found[is_common] >= MIN_USAGE_RATIO * expected[is_common]
    return float((are_used.sum() + ASSUMED_SHARED_WORDS) / (len(are_used) + ASSUMED_SHARED_WORDS))
