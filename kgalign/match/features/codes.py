"""Evidence from model numbers and other codes, wherever a record holds them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.dtypes import StringDType
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgalign.compute.pair_products import PairCache
from kgalign.data.arrays import Reals, Sparse, column_pairs, group_maxima, nonzeros, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.values import Values
from kgalign.match.features.words import Words
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.match.values.similarity import without_spaces
from kgalign.text.ngrams import digests
from kgalign.text.words import is_code

MIN_CONTAINED_LENGTH = 5  # A shorter code would be found inside others by accident.
MIN_IDENTIFIED_SHARE = 0.5
FEATURES = ("same code", "contained code", "codes differ", "one code", "similar codes")


class _Rarities(NamedTuple):
    """For each pair, the rarity of the rarest of one entity's codes that meets a condition, or 0."""

    same: Reals
    """The other entity has the code."""
    contained: Reals
    """The other entity's texts hold the code's characters, perhaps with spaces or as part of a longer code."""
    any: Reals


class Codes(EntityEvidence):
    """Whether the codes in an entity's name, or in its fields of codes, occur anywhere in the other's texts."""

    label = "codes"
    initial_weights = {"same code": 3.6, "contained code": 2.6, "codes differ": -0.6, "similar codes": -0.9}

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return Words.applies_to(entities) and entities.are_records

    def __init__(self, entities: Entities, learned: None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        table = _word_table(others)
        texts = (table["word"] + " ").groupby(table["entity"]).sum().reindex(range(len(entities)), fill_value="")
        self._texts = without_spaces(texts.astype("str")).to_numpy(object).astype(StringDType())

        self._codes = np.array([word for word in table["word"].unique().tolist() if is_code(word)], np.object_)
        self._strings = self._codes.astype(StringDType())
        table = table.assign(code=pd.Index(self._codes).get_indexer(table["word"])).query("code >= 0")
        self._mentioned = self._holders(table)
        self._own = self._holders(table[table["kind"] != "text"])
        self._in_name = self._holders(table[table["kind"] == "name"])

        holder, code, _ = nonzeros(self._own)
        counts = np.zeros((len(entities.graph_names), len(self._codes)))
        np.add.at(counts, (entities.graphs[holder], code), 1)
        self._rarity = 1 / entities.census.counts("codes", digests(self._codes.tolist()), counts.max(0)).clip(1)
        self._are_keys = entities.census.figure("codes in names are keys", self._mostly_identify)
        self._candidates = PairCache(self._compare, (len(FEATURES),))

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return dict(zip(FEATURES, self._candidates(pairs.x, pairs.y).T, strict=True))

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        """A code in a name is a key where it is unique. That two such codes differ is an aspect of the names."""
        left = self._rarities(self._in_name, pairs.x, pairs.y)
        right = self._rarities(self._in_name, pairs.y, pairs.x)
        agrees = float(self._are_keys) * (np.max([left.same, left.contained, right.same, right.contained], axis=0) == 1)
        return {Aspect("code in the name", "key"): Observation(agrees, agrees, np.zeros(len(pairs)), agrees)}

    def _mostly_identify(self) -> bool:
        """Return whether most names with a code have a unique one.

        Where a model's variants share its number, one that is unique only has its other variants missing.
        """
        holder, code, _ = nonzeros(self._in_name)
        return len(np.unique(holder[self._rarity[code] == 1])) >= MIN_IDENTIFIED_SHARE * len(np.unique(holder))

    def _holders(self, table: pd.DataFrame) -> Sparse:
        shape = len(self.entities), len(self._codes)
        return sparse_matrix(table["entity"].to_numpy(), table["code"].to_numpy(), 1, shape)

    def _compare(self, x: Rows, y: Rows) -> Reals:
        left, right = self._rarities(self._own, x, y), self._rarities(self._own, y, x)
        same = np.maximum(left.same, right.same)
        contained = np.maximum(np.maximum(left.contained, right.contained) - same, 0)
        pair, a, b = column_pairs(self._own, x, y)
        similarity = process.cpdist(self._codes[a], self._codes[b], scorer=OSA.normalized_similarity)
        similar = group_maxima(pair, np.maximum(2 * similarity - 1, 0) * (a != b), len(x))
        if_unmatched = np.column_stack([np.minimum(left.any, right.any), np.abs(left.any - right.any), similar])
        return np.column_stack([same, contained, if_unmatched * (1 - same - contained)[:, None]])

    def _rarities(self, holders: Sparse, x: Rows, y: Rows) -> _Rarities:
        """Look for the codes that `holders` gives x among all that y says."""
        pair, codes, _ = nonzeros(holders[x])
        is_same = values_at(self._mentioned, y[pair], codes) > 0
        is_contained = np.strings.find(self._texts[y[pair]], self._strings[codes]) >= 0
        is_contained &= np.strings.str_len(self._strings[codes]) >= MIN_CONTAINED_LENGTH
        for row in np.flatnonzero(is_contained & ~is_same):
            is_contained[row] = _holds_whole_number(self._texts[y[pair[row]]], self._codes[codes[row]])
        return _Rarities(*(group_maxima(pair, self._rarity[codes] * met, len(x)) for met in (is_same, is_contained, 1)))


def _holds_whole_number(text: str, code: str) -> bool:
    """Return whether a text holds a code with no further digit beside the code's own: GX12005 does not hold GX1200."""
    before, _, after = text.partition(code)
    return not (code[0].isdigit() and before[-1:].isdigit()) and not (code[-1].isdigit() and after[:1].isdigit())


def _word_table(evidence: EvidenceCollection) -> pd.DataFrame:
    """Return `entity`, `word` and `kind` for the words of all names, texts and codes, in their order."""
    names = evidence.require(Words).names
    position, words = names.lists.listed(np.arange(len(names.owners)))
    table = pd.DataFrame({"entity": names.owners[position], "word": words, "kind": "name"})
    if values := evidence.find(Values):
        own = values.descriptions.own_words
        table = pd.concat([table, own[own["kind"].isin(["text", "code"])]], ignore_index=True)
    return table
