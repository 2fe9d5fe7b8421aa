"""Finding a graph's entities in running text: by a linker's marks, and by the longest match in a trie of names."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd
import regex

# Here a name may begin at any letter. Korean has spaces, but its particles cling to the name before them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_KATAKANA = r"\p{Katakana}ー"
_PIECE = regex.compile(rf"[^\W_{_UNSPACED}{_KATAKANA}]+|[{_KATAKANA}]+|[^\s_]\p{{M}}*")
_MARK = regex.compile(r"\[\[([^\[\]|]+)(?:\|([^\[\]]*))?\]\]")
_QUALIFIER = regex.compile(r"\([^()]*\)\s*$")
# Text says "Paris Hilton", not "Paris Hilton (singer)". But a word or a short phrase is seldom "To Be (song)".
MIN_UNQUALIFIED_LENGTH = 10

Token = int | str
"""A token is an entity's row, or a word."""


def folded(text: str) -> str:
    """Return text as it is compared: normalised, in lower case, and with one kind of apostrophe."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def pieces(text: str) -> list[str]:
    """Cut text into words and punctuation marks, and into single letters where the script has no spaces."""
    return _PIECE.findall(folded(text))


@dataclass(slots=True)
class _Node:
    token: Token | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)


class Grounder:
    """Cuts lines into the entities of one graph and words.

    The `words` that it is given are kept whole, which cuts a script without spaces into words.
    """

    def __init__(self, entities: pd.DataFrame, words: Iterable[str] = ()) -> None:
        self._rows: dict[str, int] = dict(zip(entities["id"].tolist(), entities.index.tolist(), strict=True))
        self._root = _Node()
        self.marks = 0
        """How many marks, such as [[id|words]], have named an entity of the graph."""
        self.foreign_marks = 0
        """How many marks have had an id that the graph lacks."""
        for word in sorted(words):
            self._add(pieces(word), word)
        names = list(zip(entities["name"].tolist(), entities.index.tolist(), strict=True))
        unqualified = ((pieces(_QUALIFIER.sub("", name)), row) for name, row in names)
        owners = _owners((name, row) for name, row in unqualified if _is_distinctive(name))
        owners |= _owners((pieces(name), row) for name, row in names if len(name) > 1)
        for name, rows in owners.items():
            if len(rows) == 1 and any(piece[0].isalnum() for piece in name):
                self._add(name, rows[0])

    def tokens(self, line: str) -> Iterator[Token]:
        """Yield the line's entities and words, without its punctuation."""
        start = 0
        for mark in _MARK.finditer(line):
            yield from self._matches(pieces(line[start : mark.start()]))
            row = self._rows.get(mark[1].strip())
            if row is not None:
                self.marks += 1
                yield row
            else:
                self.foreign_marks += 1
                yield from (piece for piece in pieces(mark[2] or "") if piece[0].isalnum())
            start = mark.end()
        yield from self._matches(pieces(line[start:]))

    def _add(self, name: Iterable[str], token: Token) -> None:
        node = self._root
        for piece in name:
            node = node.children.setdefault(piece, _Node())
        node.token = token

    def _matches(self, text: list[str]) -> Iterator[Token]:
        """Yield the longest name or word that begins at each place, from left to right."""
        start = 0
        while start < len(text):
            token: Token = text[start]
            end = start + 1
            node = self._root
            for place in range(start, len(text)):
                child = node.children.get(text[place])
                if child is None:
                    break
                node = child
                if node.token is not None:
                    token = node.token
                    end = place + 1
            if isinstance(token, int) or token[0].isalnum():
                yield token
            start = end


def _is_distinctive(name: list[str]) -> bool:
    return len(name) > 1 and sum(map(len, name)) >= MIN_UNQUALIFIED_LENGTH


def _owners(names: Iterable[tuple[list[str], int]]) -> dict[tuple[str, ...], list[int]]:
    """Return the rows of the entities that have each name."""
    owners = defaultdict(list)
    for name, row in names:
        owners[tuple(name)].append(row)
    return dict(owners)
