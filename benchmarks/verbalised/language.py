"""How each side words its relations, and the sentence that it makes of a fact."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import NamedTuple

from .dictionary import Translation

PHRASES = 4  # A relation has this many wordings.
PHRASE_LENGTHS = (2, 3)
INVENTED_WORDS = 2000
FILLERS = 100
MAX_FILLERS = 2  # At most this many stand before, between and after the parts of a sentence.
INVERTED_SHARE = 0.3  # This share of the wordings names the object first.
ASIDE_SHARE = 0.1  # This share of the sentences also names an entity that has nothing to do with the fact.
CONSONANTS = ("bdgkmv", "flnprt")  # The two sides' invented words have none in common.


class Phrase(NamedTuple):
    words: list[str]
    is_inverted: bool


@dataclass(frozen=True)
class Language:
    phrases: dict[int, list[Phrase]]
    """The wordings of each relation."""
    fillers: list[str]
    """The words that say nothing, with the commonest first."""

    def sentence(self, subject: str, relation: int, object_: str, names: Sequence[str], rng: Random) -> str:
        """Return a sentence that states the fact. Any aside is one of the `names`."""
        phrase = rng.choice(self.phrases[relation])
        first, last = (object_, subject) if phrase.is_inverted else (subject, object_)
        parts = [first, " ".join(phrase.words), last]
        if rng.random() < ASIDE_SHARE:
            parts.insert(rng.choice((0, len(parts))), rng.choice(names) + " ,")
        words = self._filling(rng)
        for part in parts:
            words += [part, *self._filling(rng)]
        return " ".join([*words, "."])

    def _filling(self, rng: Random) -> list[str]:
        zipf = [1 / rank for rank in range(1, len(self.fillers) + 1)]
        return rng.choices(self.fillers, zipf, k=rng.randint(0, MAX_FILLERS))


def languages(
    relations: Sequence[Sequence[int]],
    relation_links: Sequence[tuple[int, int]],
    translations: Sequence[Translation],
    real_words: Sequence[Counter[str]],
    rng: Random,
) -> list[Language]:
    """Return the language of each side, given its relations and how often its real sentences use each word.

    Two linked relations are worded by translations of each other. Any other relation is worded by invented words.
    """
    translated: dict[int, list[list[str]]] = {}
    for link in relation_links:
        drawn = [rng.sample(translations, rng.choice(PHRASE_LENGTHS)) for _ in range(PHRASES)]
        for side, relation in enumerate(link):
            translated[relation] = [[pair[side] for pair in phrase] for phrase in drawn]

    made = []
    for side, own in enumerate(relations):
        invented = _invented_words(side, rng)
        phrases = {}
        for relation in own:
            wordings = translated.get(relation) or [
                rng.sample(invented[FILLERS:], rng.choice(PHRASE_LENGTHS)) for _ in range(PHRASES)
            ]
            # Each side has its own order of the words, and of subject and object.
            phrases[relation] = [
                Phrase(rng.sample(words, len(words)), rng.random() < INVERTED_SHARE) for words in wordings
            ]
        fillers = _commonest(real_words[side], real_words[1 - side], translations, side) or invented[:FILLERS]
        made.append(Language(phrases, fillers))
    return made


def _invented_words(side: int, rng: Random) -> list[str]:
    syllables = [consonant + vowel for consonant in CONSONANTS[side] for vowel in "aeiou"]
    return rng.sample(["".join(word) + "q" for word in product(syllables, repeat=3)], FILLERS + INVENTED_WORDS)


def _commonest(own: Counter[str], other: Counter[str], translations: Sequence[Translation], side: int) -> list[str]:
    """Return a side's commonest words, without any that the other side uses as often or may word a relation by."""
    foreign = {pair[1 - side] for pair in translations}
    words = [word for word in own if own[word] > other[word] and word not in foreign]
    return sorted(words, key=lambda word: (-own[word], word))[:FILLERS]
