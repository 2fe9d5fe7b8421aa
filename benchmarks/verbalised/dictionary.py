"""A bilingual dictionary, split into a seed lexicon and the withheld translations."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.clusters import connected_clusters
from kgalign.io.corpora.words import read_lexicon

SIDES = ("left", "right")
SEED_SHARE = 0.5

Translation = tuple[str, str]


@dataclass(frozen=True)
class Dictionary:
    """No word of `withheld` is in `seed`, and no spelling is a word of both languages."""

    seed: list[Translation]
    withheld: list[Translation]

    @classmethod
    def read(cls, paths: list[Path], rng: Random) -> Self:
        table = pd.concat(read_lexicon(path, SIDES, "utf-8") for path in paths)
        return cls.split(list(table.itertuples(index=False, name=None)), rng)

    @classmethod
    def split(cls, translations: list[Translation], rng: Random) -> Self:
        """Split the translations at random. Those that a chain of shared words connects stay together."""
        in_both = {left for left, _ in translations} & {right for _, right in translations}
        pairs = sorted({pair for pair in translations if in_both.isdisjoint(pair)})
        words, numbers = np.unique(np.array(pairs).ravel(), return_inverse=True)
        groups = connected_clusters(len(words), numbers.reshape(-1, 2))[numbers[::2]].tolist()
        is_seed = {group: rng.random() < SEED_SHARE for group in sorted(set(groups))}
        seed = [pair for pair, group in zip(pairs, groups, strict=True) if is_seed[group]]
        return cls(seed, sorted(set(pairs) - set(seed)))

    def unambiguous(self) -> list[Translation]:
        """Return the translations, seed or withheld, whose two words have no other."""
        pairs = sorted(self.seed + self.withheld)
        uses = Counter(word for pair in pairs for word in pair)
        return [(left, right) for left, right in pairs if uses[left] == uses[right] == 1]
