"""Evidence from the words of two terms' names. An ontology chooses each of those words to tell its classes apart."""

import re

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Reals, Sparse, group_maxima, nonzeros, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.text.word_classes import MINOR_WORDS
from kgalign.text.words import split_words

NO_WORD = 0  # This is the number of the word that a whole name leaves out.
MIN_SYNONYMY = 0.5  # Two words pass this with two examples for them and none against.
# These are the English and Latin endings of plurals and adjectives, as in retina, retinas and retinal.
_ENDING = re.compile(r"(?<=[a-z]{4})(i?al|eal|ar|ary|ic|ous|i?um|us|is|ies|es|ae|ia|[aeisy])$")


class Wording(EntityEvidence):
    """Whether two terms have a name with the same words in any order, or with the same but for one.

    One word may stand for another if synonyms and linked terms differ in that way, as in "kidney vein" and "renal
    vein". It tells things apart if two terms of one graph do, as in "left lung" and "right lung".
    """

    label = "names"
    initial_weights = {"same label": 2, "same name": 0.7, "synonymous word": 3, "contrasting word": -0.5}

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names and bool(entities.is_term.any())

    def __init__(self, entities: Entities, learned: None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._frames = frames = _frames(entities)
        whole = frames[frames["word"] == NO_WORD]
        self._names = _incidence(whole["entity"], whole["frame"], len(entities))
        labels = whole[whole["is_label"]]
        self._labels = _incidence(labels["entity"], labels["frame"], len(entities))
        holders = whole.groupby(["graph", "frame"])["entity"].transform("size")
        self._own_names = _incidence(whole["entity"], whole["frame"], len(entities), 1 / holders.to_numpy())
        word_count = frames["word"].to_numpy().max(initial=0) + 1
        self._in_entity = _incidence(frames["word"], frames.groupby(["entity", "frame"]).ngroup(), word_count)
        self._in_graph = _incidence(frames["word"], frames.groupby(["graph", "frame"]).ngroup(), word_count).sign()

    def compute(self, pairs: Pairs, context: Context) -> Features:
        x, y = pairs.x, pairs.y
        pair, a, b = self._differences(x, y)
        synonymous = pair_products(self._in_entity, a, b)
        contrasting = (pair_products(self._in_graph, a, b) - synonymous).clip(0)
        linked = values_at(self._linked_words(context.links), a, b) - values_at(context.links, x[pair], y[pair])
        supporting = synonymous + linked.clip(0)
        same_name = pair_products(self._own_names, x, y).clip(max=1)
        differs = same_name == 0
        total = supporting + contrasting + 1
        return {
            "same label": pair_products(self._labels, x, y),
            "same name": same_name,
            "synonymous word": differs * group_maxima(pair, supporting / total, len(pairs)),
            "contrasting word": differs * group_maxima(pair, contrasting / total, len(pairs)),
        }

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        """A word that is replaced by a synonym, or by another of its forms, makes no look-alike."""
        features = self.compute(pairs, context)
        agrees = 1.0 * ((features["same name"] > 0) | (features["synonymous word"] > MIN_SYNONYMY))
        nothing = np.zeros_like(agrees)
        return {Aspect("name", "replaced word"): Observation(agrees, agrees, nothing, nothing)}

    def _differences(self, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows]:
        """List the ways in which a pair's names differ by one word: the pair, the word of x, and the word of y."""
        frames = self._frames[["entity", "frame", "word"]]
        found = pd.DataFrame({"pair": np.arange(len(x)), "entity": x, "other": y}).merge(frames)
        found = found.merge(frames.set_axis(["other", "frame", "other_word"], axis=1))
        found = found.loc[found["word"] != found["other_word"], ["pair", "word", "other_word"]].drop_duplicates()
        return found["pair"].to_numpy(), found["word"].to_numpy(), found["other_word"].to_numpy()

    def _linked_words(self, links: Sparse) -> Sparse:
        """Return the expected number of links whose names differ by two words, shape (words, words)."""
        x, y, probabilities = nonzeros(links)
        pair, a, b = self._differences(x, y)
        word_count = self._in_graph.shape[0]
        return sparse_matrix(a, b, probabilities[pair], (word_count, word_count))


def _frames(entities: Entities) -> pd.DataFrame:
    """Return a row for each name of a term, and one for each word that can be left out of it.

    The `frame` numbers the set of words that remain, and `word` the one that is left out.
    """
    frames: dict[frozenset[str], int] = {}
    words = {"": NO_WORD}
    rows = []
    for position, (entity, name) in enumerate(zip(entities.names.index, entities.names.tolist(), strict=True)):
        stems = _stems(name) if entities.is_term[entity] else frozenset()
        for word in ["", *sorted(stems)]:
            if rest := stems - {word}:
                frame = frames.setdefault(rest, len(frames))
                rows.append((entity, frame, words.setdefault(word, len(words)), position < len(entities)))
    table = pd.DataFrame(np.array(rows, np.int64).reshape(-1, 4), columns=["entity", "frame", "word", "is_label"])
    table = table.drop_duplicates(["entity", "frame", "word"])
    return table.assign(graph=entities.graphs[table["entity"]], is_label=table["is_label"] == 1)


def _stems(name: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", word) for word in split_words(name) if word not in MINOR_WORDS or len(word) == 1)


def _incidence(rows: pd.Series, columns: pd.Series, row_count: int, values: Reals | int = 1) -> Sparse:
    shape = row_count, columns.to_numpy().max(initial=0) + 1
    return sp.csr_array(sparse_matrix(rows.to_numpy(), columns.to_numpy(), values, shape))
