"""Taking half of each graph's facts out, and writing them as sentences. No link between entities is read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from kgalign.data.dataset import Dataset
from kgalign.io.corpora.grounding import pieces
from kgalign.io.corpora.loading import TextFiles

from .dictionary import SIDES, Dictionary
from .language import languages


@dataclass(frozen=True)
class Generated:
    dataset: Dataset
    """The graphs with the facts that were left in them."""
    sentences: list[list[str]]
    """Each side's corpus: its real sentences and the generated ones, shuffled."""
    dictionary: Dictionary
    wording: set[str]
    """The words that the relations are worded by."""

    def write(self, folder: Path) -> TextFiles:
        """Write the corpora and the seed lexicon."""
        corpora = {side: folder / f"{side}.txt" for side in SIDES}
        for path, lines in zip(corpora.values(), self.sentences, strict=True):
            path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        lexicon = folder / "lexicon.txt"
        lexicon.write_text("".join(f"{left} {right}\n" for left, right in self.dictionary.seed), "utf-8")
        return TextFiles(corpora, {SIDES: lexicon}, {})


def generate(dataset: Dataset, real: Sequence[list[str]], dictionary: Dictionary, rng: Random) -> Generated:
    """Move half of the facts of the graphs `left` and `right` among their `real` sentences."""
    names = dataset.entities["name"].tolist()
    taken = {tuple(pieces(name)) for name in names}

    def is_word(text: str) -> bool:
        """Return whether the grounding reads the text as one word, and not as a name or as several."""
        return text.isalpha() and len(pieces(text)) == 1 and (text,) not in taken

    real_words = [Counter(piece for line in lines for piece in pieces(line)) for lines in real]
    real_words = [Counter({word: uses for word, uses in own.items() if is_word(word)}) for own in real_words]
    translations = [pair for pair in dictionary.unambiguous() if all(map(is_word, pair))]
    relations = [np.flatnonzero(dataset.relations["graph"] == side).tolist() for side in SIDES]
    links = np.sort(np.concatenate([dataset.relation_links, dataset.held_out.relation_links]))
    spoken = languages(relations, [(left, right) for left, right in links.tolist()], translations, real_words, rng)

    is_kept = np.ones(len(dataset.facts), bool)
    sentences = []
    for side, language, lines in zip(SIDES, spoken, real, strict=True):
        is_own = (dataset.entities["graph"] == side).to_numpy()
        own_names = dataset.entities["name"][is_own].tolist()
        own_facts = np.flatnonzero(is_own[dataset.facts[:, 0]]).tolist()
        moved = rng.sample(own_facts, len(own_facts) // 2)
        is_kept[moved] = False
        made = [language.sentence(names[s], r, names[o], own_names, rng) for s, r, o in dataset.facts[moved].tolist()]
        sentences.append(rng.sample(lines + made, len(lines) + len(made)))
    wording = {word for language in spoken for own in language.phrases.values() for one in own for word in one.words}
    return Generated(replace(dataset, facts=dataset.facts[is_kept]), sentences, dictionary, wording)
