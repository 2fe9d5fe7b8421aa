"""Blocking for the entities that come after a training: indexes of one graph that a run keeps."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Self, TypeVar

import numpy as np

from kgalign.data.arrays import NO_ROWS, concatenate_pairs, sparse_matrix
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.parameters.matching import MatchingParameters
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.match.blocking.acronyms import ACRONYM_LENGTHS, acronyms
from kgalign.match.blocking.postings import Documents, Postings
from kgalign.match.resolver.rule_values import RuleReading, rule_values
from kgalign.match.values.own_values import Readings
from kgalign.match.values.similarity import value_tokens
from kgalign.store.state import State
from kgalign.text import ngrams
from kgalign.text.cell_reading import cleaned, normalise_text, read_cell
from kgalign.text.column_formats import ColumnFormat
from kgalign.text.ngrams import Tokens
from kgalign.text.words import split_words

Text = TypeVar("Text", bound=Hashable)
PLAIN_TEXT = ColumnFormat()
SHORT, LONG = "acronym ", "initials "  # A name that is an acronym asks for those with these initials, and the reverse.


class Views(NamedTuple):
    """Some entities of one graph, as each of the three indexes sees them."""

    words: Documents
    spelling: Documents
    keys: Documents
    """The values of the user's keys, and acronyms."""


class Tokeniser(State):
    """How the values of one graph become tokens."""

    formats: dict[str, ColumnFormat]
    counters: list[str]
    has_long_ngrams: bool
    rules: list[RuleReading] = []

    @classmethod
    def of(cls, readings: Readings | None, graph: int, has_long_ngrams: bool, rules: list[RuleReading]) -> Self:
        """Take the formats that the matcher has found for the graph with this number."""
        formats = readings.formats if readings else []
        counters = readings.counters if readings else []
        return cls(
            formats={field.attribute: own for field, own in formats if field.graph == graph and field.attribute},
            counters=[field.attribute for field in counters if field.graph == graph and field.attribute],
            has_long_ngrams=has_long_ngrams,
            rules=rules,
        )

    def views(self, graph: TrainingGraph, parameters: MatchingParameters, is_query: bool) -> Views:
        """Return the tokens of the entities, which are all of this graph."""
        size = len(graph.entities)
        names = graph.entities["name"].tolist()
        named = [(row, name) for row, name in enumerate(names) if name]
        cells = [(row, ("", name)) for row, name in named]
        for row, attribute, value in zip(*(graph.attributes[own].tolist() for own in graph.attributes), strict=True):
            if attribute != TYPE and attribute not in self.counters:
                cells.append((row, ("" if attribute in NAMES else attribute, value)))

        keys = [(row, tuple(_acronym_tokens(name, is_query))) for row, name in named]
        for number, rule in enumerate(graph.rules):
            if rule.kind == "key":
                values = rule_values(rule, graph.entities, graph.attributes, self.rules[number])
                keys += [(row, (f"{number} {text}",)) for row, text in zip(values["row"], values["text"], strict=True)]
        spelled = ngrams.long_ngrams if self.has_long_ngrams else ngrams.short_ngrams
        affix_length = parameters.values.affix_length
        return Views(
            _documents(cells, size, lambda distinct: Tokens.of(self._tokens(*own, affix_length) for own in distinct)),
            _documents(named, size, lambda distinct: spelled(map(normalise_text, distinct))),
            _documents(keys, size, lambda distinct: Tokens.of(map(list, distinct))),
        )

    def _tokens(self, attribute: str, value: str, affix_length: int) -> list[str]:
        text, number, day, _ = read_cell(cleaned(value), self.formats.get(attribute, PLAIN_TEXT))
        return value_tokens(text, " ".join(split_words(value)), number, day, affix_length) if text else []


class GraphIndex(State):
    """Its rows count from the graph's first entity."""

    reading: Tokeniser
    postings: list[Postings]
    """The index of each of the Views."""

    @classmethod
    def of(cls, graph: TrainingGraph, reading: Tokeniser, parameters: MatchingParameters) -> Self:
        views = reading.views(graph, parameters, is_query=False)
        return cls(reading=reading, postings=list(map(Postings.of, views, _max_frequencies(parameters))))

    def nearest(self, views: Views, k: int) -> tuple[Rows, Rows]:
        """Return the position of each entity of the `views` with its k nearest by each index."""
        return concatenate_pairs(own.nearest(view, k) for own, view in zip(self.postings, views, strict=True))

    def revised(self, moved: Rows, size: int, rows: Rows, added: TrainingGraph, parameters: MatchingParameters) -> Self:
        """Return the index with its entities `moved`, or taken out by -1, and with those `added` at the `rows`."""
        views = self.reading.views(added, parameters, is_query=False)
        parts = zip(self.postings, views, _max_frequencies(parameters), strict=True)
        postings = [own.revised(moved, size, rows, view, limit) for own, view, limit in parts]
        return self.model_copy(update={"postings": postings})


def _max_frequencies(parameters: MatchingParameters) -> tuple[int, int, int]:
    blocking = parameters.blocking
    return blocking.max_token_frequency, blocking.max_token_frequency, blocking.max_acronym_frequency


def _acronym_tokens(name: str, is_query: bool) -> list[str]:
    words = split_words(name)
    short, long = (LONG, SHORT) if is_query else (SHORT, LONG)
    tokens = [long + own for own in sorted(acronyms(words))]
    return [*tokens, short + words[0]] if words and len(words[0]) in ACRONYM_LENGTHS else tokens


def _documents(cells: Sequence[tuple[int, Text]], size: int, tokenise: Callable[[list[Text]], Tokens]) -> Documents:
    """Return the documents of `size` entities, given each one's row with each of its texts."""
    numbers: dict[Text, int] = {}
    columns = np.array([numbers.setdefault(text, len(numbers)) for _, text in cells], np.int64)
    rows = np.array([row for row, _ in cells], np.int64) if cells else NO_ROWS
    return Documents(sparse_matrix(rows, columns, 1, (size, len(numbers))), tokenise(list(numbers)))
