"""Finding entities by any part of their names, ids or values, in any letter case and without accents."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import is_blank

MAX_TRIED = 20_000  # Of the texts that hold a query's longest word, this many are tried for the others.


class _Texts:
    """Some texts in one string of bytes, which is searched far faster than one text after another."""

    def __init__(self, texts: pd.Series, owners: Rows) -> None:
        framed = pc.binary_join_element_wise(*_large(["\n"]), _folded(texts), *_large(["\t", ""]))
        self._owners = owners
        self._ends = np.cumsum(pc.binary_length(framed).to_numpy())
        self._bytes = framed.buffers()[2].to_pybytes() if len(framed) else b""

    def holding(self, part: bytes, others: tuple[bytes, ...] = ()) -> Iterator[int]:
        """Yield the owner of each text that holds the part, and all the others anywhere."""
        end = 0
        for _ in range(MAX_TRIED):
            if (found := self._bytes.find(part, end)) < 0:
                return
            number = self._ends.searchsorted(found, "right")
            start, end = self._ends[number - 1] if number else 0, self._ends[number]
            if all(self._bytes.find(other, start, end) >= 0 for other in others):
                yield int(self._owners[number])


class EntitySearch:
    def __init__(self, entities: pd.DataFrame, attributes: pd.DataFrame | None, degrees: Rows) -> None:
        """Of entities that fit a query equally well, those with a higher degree come first."""
        rows = np.argsort(-degrees, kind="stable")
        rows = rows[~is_blank(entities["id"]).to_numpy()[rows]]
        self._names = _Texts(entities["name"].take(rows), rows)
        self._ids = _Texts(entities["id"].take(rows), rows)
        values = pd.DataFrame({"entity": rows[:0], "value": ""}) if attributes is None else attributes
        self._values = _Texts(values["value"], values["entity"].to_numpy())

    def find(self, query: str, limit: int) -> list[int]:
        """Return the rows that fit best. Values and parts of ids are searched only if no name or id fits."""
        words = _words(query)
        if not words:
            return []
        phrase = b" ".join(words)
        longest = max(words, key=len)
        by_name = chain(
            self._names.holding(b"\n" + phrase + b"\t"),
            self._ids.holding(b"\n" + phrase + b"\t"),
            self._names.holding(b"\n" + phrase),
            self._names.holding(longest, words),
        )
        otherwise = chain(self._ids.holding(phrase), self._values.holding(phrase))
        return list(islice(_distinct(by_name), limit)) or list(islice(_distinct(otherwise), limit))

    def named(self, name: str, limit: int) -> list[int]:
        """Return the rows that have this whole name."""
        words = _words(name)
        return list(islice(self._names.holding(b"\n" + b" ".join(words) + b"\t"), limit)) if words else []


def _words(text: str) -> tuple[bytes, ...]:
    return tuple(word.encode() for word in _folded(pd.Series([text], dtype="str"))[0].as_py().split())


def _distinct(rows: Iterator[int]) -> Iterator[int]:
    seen = set()
    for row in rows:
        if row not in seen:
            seen.add(row)
            yield row


def _large(texts: list[str]) -> list[pa.Scalar]:
    return [pa.scalar(text, pa.large_string()) for text in texts]


def _folded(texts: pd.Series) -> pa.Array:
    """Return the texts in lower case and without accents, as one array."""
    cells = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    lower = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(cells, "NFKD")), "ß", "ss")
    return pc.replace_substring_regex(lower, r"\p{Mn}", "")
