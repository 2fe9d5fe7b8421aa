"""How one name differs from another name of the same graph."""

import re
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgalign.compute.pair_products import PairCache
from kgalign.data.arrays import NO_ROWS, Mask, Reals, group_ranks, group_sums, sorted_join, unordered_pair_codes
from kgalign.data.dataset import Rows
from kgalign.data.parameters.duplicates import NameLevel
from kgalign.match.entities import Entities
from kgalign.match.values.alignment import MISSPELLED, AlignedWords
from kgalign.match.values.differences import TextDifference
from kgalign.match.values.names import NameWords
from kgalign.text.core_names import TITLES, CoreName, core_name
from kgalign.text.ngrams import digests
from kgalign.text.words import split_words

LEVELS: tuple[NameLevel, ...] = get_args(NameLevel)
NO_WORD = -1
MIN_STEM_LENGTH = 3
MIN_TYPO_LENGTH = 6  # One letter more or less makes another name out of a shorter one too often.
_LATIN = re.compile("[ -~]")


class ComparedNames(NamedTuple):
    """The names of some pairs of entities. Each row is a pair in which both have a name."""

    pair: Rows
    left: Rows
    right: Rows
    level: Rows
    rarest_word: Rows
    """The rarest word that the two names share, or NO_WORD."""
    second_word: Rows
    words: Rows
    """The number of words that they share."""
    initials: Rows
    """The number of words that one name shortens."""
    difference: TextDifference

    def are(self, *levels: NameLevel) -> Mask:
        """Return whether each pair is at one of these levels."""
        return np.array([level in levels for level in LEVELS])[self.level]


class NameLevels:
    """It compares the first names of pairs of entities. Aligning their words takes long, so it keeps the results."""

    def __init__(self, entities: Entities) -> None:
        self.names = names = NameWords(entities)
        cores = np.array(list(map(core_name, entities.names.tolist(), names.texts)), object)
        numbers, self._texts = pd.factorize(cores.T.ravel())
        numbers = numbers.reshape(len(CoreName._fields), -1)
        self._titles, self.spellings, self._without_form, self._without_qualifier = numbers
        self.spelling_digests = digests(self._texts)[self.spellings]
        self._has_title = self._texts[self._titles] != ""
        self._strings = self._texts.astype(np.dtypes.StringDType())
        # A Chinese character or a Korean syllable is a word, so another one is no typing error.
        self._syllables, _ = pd.factorize(np.array([_LATIN.sub("", text) for text in self._texts], object))
        self._frequencies = names.lists.uses
        self._matters = ~names.lists.is_minor & np.array([word not in TITLES for word in names.lists.words], bool)
        self.is_placeholder = names.is_common | np.array([not words for words in names.texts])
        self.alias_pairs = self._aliases(entities)
        """Each entity with each that has its name as a further name."""
        width = len(ComparedNames._fields) - 1 + len(TextDifference._fields)
        self._cache = PairCache(self._compare, (width,), keeps_all=True)

    def compare(self, x: Rows, y: Rows) -> ComparedNames:
        table = self._cache(x, y)
        pair = np.flatnonzero(table[:, 0])
        numbers, differences = np.split(table[pair, 1:].T, [-len(TextDifference._fields)])
        return ComparedNames._make([pair, *numbers.astype(np.int64), TextDifference(*differences)])

    def _aliases(self, entities: Entities) -> tuple[Rows, Rows]:
        further = entities.further_names
        if further.empty:
            return NO_ROWS, NO_ROWS
        spellings = [core_name(name, split_words(name)).whole for name in further["value"].tolist()]
        is_rare = np.bincount(self.spellings)[self.spellings] <= entities.parameters.blocking.max_acronym_frequency
        named = np.flatnonzero(~self.is_placeholder & is_rare)
        named = named[np.argsort(self.spellings[named], kind="stable")]
        position, found = sorted_join(pd.Index(self._texts).get_indexer(spellings), self.spellings[named])
        return named[found], further["entity"].to_numpy(np.int64)[position]

    def _compare(self, x: Rows, y: Rows) -> Reals:
        pair, left, right, differences = self.names.closest(x, y, None)
        sides = self.names.lists.align(left, right)
        size = len(pair)
        initials = np.maximum(*(_count(words, (words.agreement > 0) & ~_is_whole(words), size) for words in sides))
        word_counts = np.minimum(*(_count(words, _is_whole(words), size) for words in sides))
        # Of a word and its misspelling, the word says how many other names are as similar.
        of_left, of_right = (self._rarest_shared(words, size) for words in sides)
        shared = np.where(self._frequencies[of_left[0]] >= self._frequencies[of_right[0]], of_left, of_right)
        levels = self._levels(left, right, sides, TextDifference(*differences.T), word_counts, initials > 0)
        columns = np.column_stack([np.ones(size), left, right, levels, *shared, word_counts, initials, differences])
        table = np.zeros((len(x), columns.shape[1]), np.float32)
        table[pair] = columns
        return table

    def _rarest_shared(self, words: AlignedWords, size: int) -> Rows:
        """Return the two rarest words of one side that the other has too, shape (2, pairs)."""
        pair, word = words.pair[_is_whole(words)], words.word[_is_whole(words)]
        ranks = group_ranks(pair, -1.0 * self._frequencies[word])
        rarest = np.full((2, size), NO_WORD)
        rarest[ranks[ranks < 2], pair[ranks < 2]] = word[ranks < 2]
        return rarest

    def _levels(
        self,
        left: Rows,
        right: Rows,
        sides: tuple[AlignedWords, AlignedWords],
        difference: TextDifference,
        shared_words: Reals,
        is_shortened: Mask,
    ) -> Rows:
        lacking, lacking_numbers, lacking_words = zip(
            *(self._lacking(words, len(left)) for words in sides), strict=True
        )
        lacks_any = lacking[0] | lacking[1]
        lacks_number = lacking_numbers[0] | lacking_numbers[1]
        lacks_only_initials = lacks_any & ~lacks_number & ~(lacking_words[0] | lacking_words[1])
        have_other_titles = self._has_title[left] & self._has_title[right] & (self._titles[left] != self._titles[right])
        core, bare = self._without_form, self._without_qualifier
        long, short = np.where(lacking[0], [left, right], [right, left])
        longer, shorter = self._strings[bare[long]], self._strings[core[short]]
        is_misspelled = difference.misspelled_word > 0
        is_one_edit = self._are_one_edit_apart(core[left], core[right])
        word_counts = np.diff(self.names.lists.matrix.indptr)
        has_moved_space = (word_counts[left] != word_counts[right]) & lacks_any & (difference.added_mark == 0)
        # Jail and Jails, or Patrol and Patroller, are two forms of a word and no slip of the pen.
        a, b = self._strings[core[left]], self._strings[core[right]]
        is_long = np.minimum(np.strings.str_len(a), np.strings.str_len(b)) >= MIN_STEM_LENGTH
        has_other_ending = is_long & (np.strings.startswith(a, b) | np.strings.startswith(b, a))
        has_other_ending &= word_counts[left] == word_counts[right]
        cases: list[tuple[NameLevel, Mask]] = [
            ("replaced word", have_other_titles & (shared_words > 0)),
            ("equal", self.spellings[left] == self.spellings[right]),
            ("replaced word", (core[left] == core[right]) & lacking[0] & lacking[1]),
            ("legal form", core[left] == core[right]),
            ("alias", np.isin(unordered_pair_codes(left, right), unordered_pair_codes(*self.alias_pairs))),
            ("qualified", (core[left] == bare[right]) | (bare[left] == core[right])),
            ("misspelled", is_one_edit & has_moved_space),
            ("unrelated", (shared_words == 0) & (lacks_any | ~is_shortened)),
            ("qualified", lacks_any & is_misspelled & self._are_one_edit_apart(bare[long], core[short])),
            ("respelled", is_one_edit & lacking[0] & lacking[1] & (difference.added_mark == 0)),
            ("replaced word", lacking[0] & lacking[1]),
            ("added number", lacks_number),
            ("initials", lacks_only_initials & (shared_words > 1)),
            ("last words", lacks_any & np.strings.endswith(longer, shorter)),
            ("first words", lacks_any & np.strings.startswith(longer, shorter)),
            ("added word", lacks_any),
            ("respelled", has_other_ending),
            ("acronym", shared_words == 0),
            ("initials", is_shortened & ~is_misspelled),
            ("misspelled", is_misspelled & is_one_edit),
            ("respelled", is_misspelled),
        ]
        numbers = [LEVELS.index(level) for level, _ in cases]
        return np.select([holds for _, holds in cases], numbers, LEVELS.index("reordered"))

    def _lacking(self, words: AlignedWords, size: int) -> tuple[Mask, Mask, Mask]:
        """Return whether the other name lacks anything that matters, whether it lacks a number, and whether a word.

        A letter at the end counts as a number, as in Plan B. Anywhere else it is an initial.
        """
        lists = self.names.lists
        is_lacking = (words.agreement == 0) & self._matters[words.word]
        is_last = np.diff(words.pair, append=size) > 0
        is_mark = (lists.is_mark | lists.is_code)[words.word]
        is_number = is_mark & (is_last | ~lists.is_alphabetic[words.word])
        anything, numbers, whole_words = (
            _count(words, is_lacking & kind, size) > 0 for kind in (True, is_number, ~is_mark)
        )
        return anything, numbers, whole_words

    def _are_one_edit_apart(self, a: Rows, b: Rows) -> Mask:
        distances = process.cpdist(self._texts[a], self._texts[b], scorer=OSA.distance, score_cutoff=1)
        is_long = np.strings.str_len(self._strings[[a, b]]).max(0) >= MIN_TYPO_LENGTH
        return np.asarray((distances == 1) & is_long & (self._syllables[a] == self._syllables[b]))


def _is_whole(words: AlignedWords) -> Mask:
    return words.agreement >= np.float32(MISSPELLED)


def _count(words: AlignedWords, counted: Mask, size: int) -> Reals:
    return group_sums(words.pair, counted, size)
