"""Write a plain folder of multilingual graphs that are noisy views of one random world, with all their true links.

    python benchmarks/generate.py FOLDER [--graphs N] [--entities N] [--facts N] [--relations N] [--seed N]

Sizes are for each graph. Degrees, relations and the words of names follow power laws. Each language shifts some sounds,
has its own word for a tenth of the vocabulary, and one in two writes in Cyrillic. One name in five has a typing error,
and one in twenty has nothing to do with its other names. Ids are random.
"""

import argparse
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

HELD, STATED = 0.8, 0.6  # the share of the world's things that a graph has, and of their facts that it states
TYPOS, RENAMED, OWN_WORDS = 0.2, 0.05, 0.1
CONSONANTS, VOWELS = "bcdfghjklmnprstvz", "aeiou"
CYRILLIC = str.maketrans(CONSONANTS + VOWELS, "бцдфгхйклмнпрствзаеиоу")


@dataclass(frozen=True)
class Sizes:
    graphs: int = 2
    entities: int = 10_000
    facts: int = 40_000
    relations: int = 300
    seed: int = 0


def generate(folder: Path, sizes: Sizes) -> pd.DataFrame:
    """Returns the true facts that each `graph` could state, and does not."""
    rng, size = np.random.default_rng(sizes.seed), round(sizes.entities / HELD)
    truth = _facts(rng, size, round(1.15 * sizes.facts / HELD**2 / STATED), sizes.relations)
    vocabulary = _words(rng, size // 3 + 100)
    spellings = _skewed(rng, len(vocabulary), 3 * size, 0.8).reshape(size, 3)
    lengths = rng.choice([1, 2, 3], size, p=[0.1, 0.6, 0.3])
    ids, unstated = {}, []
    for number in range(sizes.graphs):
        graph, own = f"g{number}", rng.permutation(size)[: sizes.entities]
        keys = ids[graph] = pd.Series([f"e{n}" for n in rng.permutation(len(own))], own, "str")
        relations = pd.Series([f"r{n}" for n in rng.permutation(sizes.relations)], dtype="str")
        s, r, o = rng.permutation(truth[np.isin(truth[:, ::2], own).all(1)]).T
        facts = pd.DataFrame({"subject": keys[s].array, "relation": relations[r].array, "object": keys[o].array})
        names = _names(rng, vocabulary, spellings[own], lengths[own], cyrillic=number % 2 == 1)
        _write(facts[: sizes.facts], folder / graph / "facts.tsv")
        _write(pd.DataFrame({"id": keys.array, "name": names}).sort_values("id"), folder / graph / "entities.tsv")
        unstated.append(facts[sizes.facts :].assign(graph=graph))
    for a, b in combinations(ids, 2):
        _write(pd.DataFrame({a: ids[a], b: ids[b]}).dropna(), folder / "links" / f"{a}-{b}.tsv")
    return pd.concat(unstated)


def _skewed(rng: np.random.Generator, size: int, count: int, power: float) -> np.ndarray:
    """Numbers below `size`, the lowest most often."""
    weights = np.arange(3.0, size + 3) ** -power
    return rng.choice(size, count, p=weights / weights.sum())


def _facts(rng: np.random.Generator, size: int, count: int, relations: int) -> np.ndarray:
    """Half of the objects are hubs, each relation's in its own way. The rest are near their subject."""
    s, r = rng.permutation(size)[_skewed(rng, size, count, 0.4)], _skewed(rng, relations, count, 1.1)
    hubs = (_skewed(rng, size, count, 0.9) + rng.integers(size, size=12)[r % 12]) % size
    o = np.where(rng.random(count) < 0.5, hubs, (s + rng.geometric(0.05, count)) % size)
    return np.asarray(pd.DataFrame(np.column_stack([s, r, o])[s != o]).drop_duplicates())


def _words(rng: np.random.Generator, count: int) -> np.ndarray:
    syllables = np.array([a + b + end for a in CONSONANTS for b in VOWELS for end in ("", "", "n", "r", "s", "l")])
    parts, lengths = rng.choice(syllables, (count, 4)).tolist(), rng.integers(2, 5, count)
    return np.array(["".join(own[:length]) for own, length in zip(parts, lengths, strict=True)], object)


def _names(
    rng: np.random.Generator, vocabulary: np.ndarray, spellings: np.ndarray, lengths: np.ndarray, cyrillic: bool
) -> list[str]:
    shifted = rng.permutation(list(CONSONANTS))[:4]
    sounds = str.maketrans("".join(shifted[:2]), "".join(shifted[2:]))
    words = np.where(rng.random(len(vocabulary)) < OWN_WORDS, _words(rng, len(vocabulary)), vocabulary)
    renamed = rng.random((len(spellings), 1)) < RENAMED
    spellings = np.where(renamed, rng.integers(len(words), size=spellings.shape), spellings)
    names = [" ".join(own[:length]).translate(sounds) for own, length in zip(words[spellings], lengths, strict=True)]
    for row in np.flatnonzero(rng.random(len(names)) < TYPOS):
        place = rng.integers(len(names[row]))
        names[row] = names[row][:place] + VOWELS[rng.integers(len(VOWELS))] + names[row][place + 1 :]
    return [(name.translate(CYRILLIC) if cyrillic else name).title() for name in names]


def _write(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, sep="\t", index=False)


def add_options(parser: argparse.ArgumentParser) -> None:
    for name, default in vars(Sizes()).items():
        parser.add_argument(f"--{name}", type=int, default=default)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    add_options(parser)
    options = vars(parser.parse_args())
    generate(options.pop("folder"), Sizes(**options))
