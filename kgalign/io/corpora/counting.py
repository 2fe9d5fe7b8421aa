"""Counting the neighbouring tokens in a corpus of any length. It is read once, into a temporary file of numbers."""

import tempfile
from array import array
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from scipy.sparse import csr_array

from kgalign.data.corpus import Counts
from kgalign.data.dataset import Rows
from kgalign.data.errors import InputError
from kgalign.io.corpora.grounding import Grounder, Token
from kgalign.io.streams.lines import lines

WINDOW = 5
MIN_WORD_COUNT = 3
MAX_WORDS = 50_000
MAX_COUNTED_USES = 1_500_000  # Past this many uses of all tokens together, the commonest tokens are sampled.
SUBSAMPLING_THRESHOLD = 1e-3  # A token with a greater share of the text is subsampled, as in word2vec.
CHUNK_TOKENS = 2**20
MAX_LINE_PART = 2**20  # A line with more characters is read in parts.
LINE_END = -1
DROPPED = -1


@dataclass(frozen=True)
class TokenisedText:
    """One corpus's tokens are its entities, and then its words."""

    entities: Rows
    """The rows of the entities that are mentioned."""
    words: list[str]
    """The words that are used often enough, with the commonest first."""
    uses: Rows
    """How often each token is used, shape (tokens,)."""
    following: Counts
    """How often the column's token comes soon after the row's, shape (tokens, tokens)."""
    co_mentions: Counts
    """How often two entities are near each other if the words between them are left out, shape (entities, entities)."""
    length: int
    """The number of tokens in the text, with the rare words."""

    @property
    def mentions(self) -> int:
        return int(self.uses[: len(self.entities)].sum())


def read_corpus(path: Path, grounder: Grounder, encoding: str) -> TokenisedText:
    with tempfile.TemporaryFile() as spool:
        numbers = _spool(path, grounder, encoding, spool)
        if not numbers:
            raise InputError(path, None, "the corpus is empty: it has no words")
        counts = np.zeros(len(numbers), np.int64)
        for chunk in _chunks(spool):
            np.add.at(counts, chunk[chunk != LINE_END], 1)
        entities = sorted(token for token in numbers if isinstance(token, int))
        words = [
            token for token, number in numbers.items() if isinstance(token, str) and counts[number] >= MIN_WORD_COUNT
        ]
        words = sorted(words, key=lambda word: (-counts[numbers[word]], word))[:MAX_WORDS]
        kept = np.array([numbers[row] for row in entities] + [numbers[word] for word in words], np.int64)
        following = _following(spool, kept, counts)
        in_turn = _following(spool, kept[: len(entities)], counts)
    co_mentions = csr_array(in_turn + in_turn.T)
    return TokenisedText(np.array(entities, np.int64), words, counts[kept], following, co_mentions, int(counts.sum()))


def _spool(path: Path, grounder: Grounder, encoding: str, spool: IO[bytes]) -> dict[Token, int]:
    """Write a number for each token to `spool`, and return the numbers."""
    numbers: dict[Token, int] = {}
    for _, line in lines(path, encoding, cut_at=MAX_LINE_PART):
        found = [numbers.setdefault(token, len(numbers)) for token in grounder.tokens(line)]
        spool.write(array("i", [*found, LINE_END]))
    return numbers


def _chunks(spool: IO[bytes]) -> Iterator[np.ndarray]:
    """Yield the spooled numbers in chunks of whole lines."""
    spool.seek(0)
    rest = np.empty(0, np.intc)
    for block in iter(partial(spool.read, CHUNK_TOKENS * rest.itemsize), b""):
        chunk = np.r_[rest, np.frombuffer(block, np.intc)]
        end = np.flatnonzero(chunk == LINE_END).max(initial=-1) + 1
        rest = chunk[end:]
        yield chunk[:end]


def _following(spool: IO[bytes], kept: Rows, counts: Rows) -> Counts:
    """Return how often skip-gram's random windows and sampling draw each ordered pair of `kept` tokens, on average."""
    places = np.full(len(counts) + 1, DROPPED, np.int32)  # The last place is that of LINE_END.
    places[kept] = np.arange(len(kept))
    # The sums are whole numbers, so the order of the lines matters only where uses are sampled.
    total: Counts = csr_array((len(kept), len(kept)), dtype=np.int64)
    strides = _strides(counts[kept])
    rng = np.random.default_rng(0)
    for chunk in _chunks(spool):
        is_kept = places[chunk] != DROPPED
        tokens = places[chunk][is_kept]
        line_numbers = np.cumsum(chunk == LINE_END)[is_kept]
        for gap in range(1, WINDOW + 1):
            left = tokens[:-gap]
            right = tokens[gap:]
            stride = np.minimum(strides[left], strides[right])
            is_sampled = rng.random(len(stride)) * stride < 1
            is_counted = is_sampled & (line_numbers[:-gap] == line_numbers[gap:]) & (left != right)
            weights = (WINDOW + 1 - gap) * stride[is_counted]
            total = total + csr_array((weights, (left[is_counted], right[is_counted])), shape=total.shape)
    keep_probability = np.sqrt(np.minimum(SUBSAMPLING_THRESHOLD * counts.sum() / counts[kept], 1))
    expected = total.multiply(keep_probability).multiply(keep_probability[:, None] / WINDOW)
    return csr_array(expected, dtype=np.float32)


def _strides(counts: Rows) -> Rows:
    """Return for each token the n such that one in n of its uses is counted. A pair takes its rarer token's n."""
    caps = range(1, int(counts.max(initial=1)) + 1)
    cap = max(1, bisect(caps, MAX_COUNTED_USES, key=lambda cap: np.minimum(counts, cap).sum()))
    return (counts + cap - 1) // cap
