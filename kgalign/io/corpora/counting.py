"""A corpus of any length to counts of neighbouring tokens. It is read once, and its tokens wait in a temporary file."""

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
MIN_COUNT, MOST_WORDS = 3, 50_000
MOST_USES = 1_500_000  # of all tokens together; past this the commonest are sampled
COMMON = 1e-3  # a token with a greater share of the text is thinned, as in word2vec
CHUNK, PART = 2**20, 2**20  # tokens, and characters of a line
LINE_END = -1


@dataclass(frozen=True)
class TokenisedText:
    entities: Rows  # the keys of those that are mentioned
    words: list[str]  # the commonest first
    uses: Rows  # of those entities, then of the words
    contexts: Counts  # likewise
    length: int  # in tokens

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
        words = [token for token, number in numbers.items() if isinstance(token, str) and counts[number] >= MIN_COUNT]
        words = sorted(words, key=lambda word: (-counts[numbers[word]], word))[:MOST_WORDS]
        kept = np.array([numbers[key] for key in entities] + [numbers[word] for word in words], np.int64)
        contexts = _contexts(spool, kept, counts)
    return TokenisedText(np.array(entities, np.int64), words, counts[kept], contexts, int(counts.sum()))


def _spool(path: Path, grounder: Grounder, encoding: str, spool: IO[bytes]) -> dict[Token, int]:
    """Write a number for each token to `spool`, and return the numbers."""
    numbers: dict[Token, int] = {}
    for _, line in lines(path, encoding, cut_at=PART):
        found = [numbers.setdefault(token, len(numbers)) for token in grounder.tokens(line)]
        spool.write(array("i", [*found, LINE_END]))
    return numbers


def _chunks(spool: IO[bytes]) -> Iterator[np.ndarray]:
    """The spooled numbers, in whole lines."""
    spool.seek(0)
    rest = np.empty(0, np.intc)
    for block in iter(partial(spool.read, CHUNK * rest.itemsize), b""):
        chunk = np.r_[rest, np.frombuffer(block, np.intc)]
        whole, rest = np.split(chunk, [np.flatnonzero(chunk == LINE_END).max(initial=-1) + 1])
        yield whole


def _contexts(spool: IO[bytes], kept: Rows, counts: Rows) -> Counts:
    """What skip-gram's random windows and thinning would draw, on average, among the `kept` tokens."""
    places = np.full(len(counts) + 1, -1, np.int32)  # the last is LINE_END's
    places[kept] = np.arange(len(kept))
    # Whole numbers, so that the sums do not depend on the order of the lines.
    total: Counts = csr_array((len(kept), len(kept)), dtype=np.int64)
    strides, rng = _strides(counts[kept]), np.random.default_rng(0)
    for chunk in _chunks(spool):
        tokens, line = places[chunk], np.cumsum(chunk == LINE_END)
        tokens, line = tokens[tokens >= 0], line[tokens >= 0]
        for gap in range(1, WINDOW + 1):
            left, right = tokens[:-gap], tokens[gap:]
            stride = np.minimum(strides[left], strides[right])
            near = (line[:-gap] == line[gap:]) & (left != right) & (rng.random(len(stride)) * stride < 1)
            total = total + csr_array(((WINDOW + 1 - gap) * stride[near], (left[near], right[near])), shape=total.shape)
    chance = np.sqrt(np.minimum(COMMON * counts.sum() / counts[kept], 1))
    return csr_array((total + total.T).multiply(chance).multiply(chance[:, None] / WINDOW), dtype=np.float32)


def _strides(counts: Rows) -> Rows:
    """For each token, one in how many of its uses is counted. A pair follows its rarer token."""
    caps = range(1, int(counts.max(initial=1)) + 1)
    cap = max(1, bisect(caps, MOST_USES, key=lambda cap: np.minimum(counts, cap).sum()))
    return -(-counts // cap)
