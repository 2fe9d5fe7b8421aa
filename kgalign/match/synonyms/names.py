"""Evidence from the names of one graph's relations."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.pair_products import pair_products
from kgalign.compute.search import nearest
from kgalign.compute.sparse_search import largest_products
from kgalign.data.arrays import concatenate_pairs
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.data.settings import NGRAMS
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.entities import Entities
from kgalign.match.scorer import Features
from kgalign.match.synonyms.wording import WordComparison, Wording, compare_words, word_overlap
from kgalign.text.encoder import encode
from kgalign.text.ngrams import spelling_vectors

NEUTRAL_COSINE = 0.3  # A lower cosine of two meanings counts against a pair.
# A graph may have too few relations to show what all such names have in common, so these count towards that too.
BACKGROUND_NAMES = (
    *("works for", "located in", "author", "member of", "causes", "category", "married to", "uses", "owned by"),
    *("language", "depends on", "released", "teaches", "contains", "price", "plays", "treats", "supplier", "cites"),
)


class Names:
    """The spelling and the meaning of the relations' names. A hidden name gives no evidence."""

    def __init__(self, names: list[str], entities: Entities) -> None:
        self._wordings = [Wording.of(name) for name in names]
        texts = [wording.text for wording in self._wordings]
        self._is_named = np.array([bool(text) for text in texts])
        self._spellings = spelling_vectors(texts)
        has_meanings = entities.settings.text_model != NGRAMS and self._is_named.sum() > 1
        self._meanings = _meanings(texts, entities) if has_meanings else None

    def propose(self, parameters: BlockingParameters) -> Proposal:
        count = parameters.nearest_relations + 1  # A name is among its own nearest.
        proposals = [largest_products(self._spellings, sp.csr_array(self._spellings.T), count, threads=1)]
        if self._meanings is not None:
            rows = nearest(self._meanings, self._meanings, count, parameters.search).rows.numpy()
            proposals.append((np.arange(len(rows)).repeat(rows.shape[1]), rows.ravel()))
        return concatenate_pairs(proposals)

    def compute(self, x: Rows, y: Rows) -> Features:
        comparisons = [compare_words(self._wordings[i], self._wordings[j]) for i, j in zip(x, y, strict=True)]
        columns = np.array(comparisons, np.float32).reshape(len(x), len(WordComparison._fields)).T
        features: Features = dict(zip(WordComparison._fields, columns, strict=True))
        are_named = self._is_named[x] & self._is_named[y]
        # Similar names say nothing more once their words are known to be the same, or to be opposed.
        is_open = are_named * (1 - features["same_words"] - features["opposed"])
        # Names that share most of their words are similar whatever the others mean.
        shared_words = [word_overlap(self._wordings[i], self._wordings[j]) for i, j in zip(x, y, strict=True)]
        is_partial = features["narrower"] + features["other_word"]
        trust = is_open * (1 - is_partial * shared_words)
        if self._meanings is None:
            features["spelling"] = trust * pair_products(self._spellings, x, y)
        else:
            features["meaning"] = trust * (pair_products(self._meanings, x, y).clip(0) - NEUTRAL_COSINE)
        return features


def _meanings(texts: list[str], entities: Entities) -> Tensor:
    """Return a centred unit vector for each text, or zeros for an empty one, shape (texts, dimensions)."""
    named = [text for text in texts if text]
    encoded = encode([*named, *BACKGROUND_NAMES], entities.settings.text_model, entities.device).float()
    vectors = torch.zeros(len(texts), encoded.shape[1])
    vectors[[row for row, text in enumerate(texts) if text]] = normalize(encoded[: len(named)] - encoded.mean(0))
    return vectors
