"""Weighing two names of one graph, by how they differ and by how many other things have the words that they share."""

import numpy as np

from kgalign.data.arrays import Mask, Reals, distinct_pairs, group_sums
from kgalign.data.clusters import member_matrix
from kgalign.data.dataset import Rows
from kgalign.data.parameters.duplicates import NameLevel
from kgalign.match.duplicates.comparison import MISSING, Comparison, Outcomes
from kgalign.match.duplicates.name_levels import LEVELS, NO_WORD, ComparedNames, NameLevels
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.aspects import Observations, name_observations
from kgalign.match.pairs import Pairs
from kgalign.match.values.differences import TextDifference

INITIAL_RATE = 0.07  # Two words have the same initial this often.
SAME_LENGTH_RATE = 0.25  # A name has as many words as an acronym has letters this often.
DIFFERENCES = [name for name in TextDifference._fields if name.startswith(("replaced", "added", "misspelled"))]


class NameComparison(Comparison):
    """Words and names are counted once for each of the provisional `clusters`, so that duplicates leave them rare.

    The `candidates` that lie between two of those show how often different things have almost the same name.
    """

    label = "names"
    caption = "name"

    def __init__(self, entities: Entities, levels: NameLevels, clusters: Rows, candidates: Pairs) -> None:
        self._levels = levels
        names = levels.names
        self._parameters = parameters = entities.parameters.duplicates
        rates = np.array([parameters.name_levels[level] for level in LEVELS], float)
        m, self._per_holder, self._unseen, self._max_ratios = rates.T
        self.assumed_m = m / m.sum()

        # In a graph, a qualifier tells namesakes apart and is often left out. In a table it may name a variant.
        self._explaining_levels: list[NameLevel] = ["equal", "legal form", "alias", "initials", "misspelled"]
        if entities.has_facts:
            self._explaining_levels.append("qualified")

        census = entities.census
        self._clusters = clusters
        self._are_lookups = census.is_of_lookups
        self._cluster_count = census.figure("clusters", lambda: len(np.unique(clusters)))
        words_of_clusters = member_matrix(clusters) @ names.lists.matrix
        word_holders = np.bincount(words_of_clusters.indices, minlength=len(names.lists.words))
        self._word_holders = census.counts("clusters with a word", names.lists.digests, word_holders)
        spellings, _ = distinct_pairs(levels.spellings, clusters)
        name_holders = np.bincount(spellings)[levels.spellings]
        self._name_holders = census.counts("clusters with a name", levels.spelling_digests, name_holders)
        self._namesake_rates = census.figure("namesakes", lambda: self._count_namesakes(entities, candidates))

    def _count_namesakes(self, entities: Entities, candidates: Pairs) -> Reals:
        """Return for each close level the share of the clusters that have another with such a name."""
        apart = candidates.where(self._clusters[candidates.x] != self._clusters[candidates.y])
        compared = self._levels.compare(apart.x, apart.y)
        is_counted = ~self.are_loose(compared.level) & ~self._has_placeholder(compared)
        ends = self._clusters[np.r_[compared.left[is_counted], compared.right[is_counted]]]
        levels, _ = distinct_pairs(np.tile(compared.level[is_counted], 2), ends)
        share = 1 if entities.has_values else self._parameters.namesake_share
        return np.asarray(share * np.bincount(levels, minlength=len(LEVELS)) / self._cluster_count)

    def outcomes(self, x: Rows, y: Rows) -> Outcomes:
        compared = self._levels.compare(x, y)
        # A record that is looked up is not among the counted ones.
        own = 1 + (self._clusters[compared.left] != self._clusters[compared.right]) * (not self._are_lookups)
        per_holder, unseen = self._per_holder[compared.level], self._unseen[compared.level]
        namesakes = np.maximum(self._name_holders[compared.left] - own, 0)
        lookalikes = per_holder * self._other_holders(compared, own) + unseen + compared.are("equal") * namesakes
        lookalikes += self._namesake_rates[compared.level]
        u = np.where(compared.are("unrelated"), 1, np.minimum(lookalikes / self._cluster_count, 1))
        is_telling = ~self._has_placeholder(compared)
        return Outcomes.of_some(len(x), compared.pair[is_telling], compared.level[is_telling], u[is_telling])

    def counted_shares(self, levels: Rows, probabilities: Reals) -> Reals:
        """A graph in which no name is repeated or misspelled has no loosely named duplicates either."""
        is_named = levels != MISSING
        counts = group_sums(levels[is_named], probabilities[is_named], len(LEVELS))
        limits = self._max_ratios * (counts[np.isnan(self._max_ratios)].sum() + 1)
        return np.where(is_named, np.fmin(limits / counts.clip(1e-9), 1)[levels], 1)

    def are_loose(self, levels: Rows) -> Mask:
        return np.asarray((levels != MISSING) & ~np.isnan(self._max_ratios)[levels])

    def tell_apart(self, levels: Rows) -> Mask:
        """Return whether each level is that of two relatives' or two variants' names."""
        return np.isin(levels, [LEVELS.index("replaced word"), LEVELS.index("added number")])

    def observe(self, pairs: Pairs) -> Observations:
        compared = self._levels.compare(pairs.x, pairs.y)
        are_unique = (self._name_holders[compared.left] == 1) & (self._name_holders[compared.right] == 1)
        flags = np.ones(len(are_unique)), are_unique, self._has_placeholder(compared)
        difference = self._difference_that_counts(compared)
        table = np.zeros((len(flags) + len(difference), len(pairs)), np.float32)
        table[:, compared.pair] = [*flags, *difference]
        return name_observations(self.caption, TextDifference(*table[len(flags) :]), *table[: len(flags)])

    def _difference_that_counts(self, compared: ComparedNames) -> TextDifference:
        """Return how the names differ, less what their level explains."""
        is_unexplained = ~compared.are(*self._explaining_levels)
        changes = {name: getattr(compared.difference, name) * is_unexplained for name in DIFFERENCES}
        changes["misspelled_word"] += compared.are("misspelled")
        return compared.difference._replace(**changes)

    def _has_placeholder(self, compared: ComparedNames) -> Mask:
        return np.asarray(self._levels.is_placeholder[compared.left] | self._levels.is_placeholder[compared.right])

    def _other_holders(self, compared: ComparedNames, own: Rows) -> Reals:
        """Estimate how many clusters besides a pair's `own` have the words and the initials that its names share."""
        of_rarest = np.maximum(self._word_holders[compared.rarest_word] - own, 0)
        of_second = np.maximum(self._word_holders[compared.second_word] - own, 0)
        of_no_word = SAME_LENGTH_RATE * self._cluster_count * (compared.initials > 0)
        holders = np.where(compared.rarest_word == NO_WORD, of_no_word, of_rarest)
        second_rate = (of_second / self._cluster_count) ** self._parameters.word_independence
        holders = holders * np.where(compared.second_word == NO_WORD, 1, second_rate)
        holders *= self._parameters.further_word_rate ** np.maximum(compared.words - 2, 0)
        return np.asarray(holders * INITIAL_RATE**compared.initials)
