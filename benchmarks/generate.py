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

from kgalign.io.tables.delimited import save_tsv

ENTITY_SHARE = 0.8  # Each graph has this share of the world's things.
FACT_SHARE = 0.6  # A graph states this share of the facts about its things.
SPARE_FACTS = 1.15  # More facts are drawn than are needed, since some repeat.
HUB_SHARE = 0.5
HUB_SETS = 12
NEIGHBOUR_DECAY = 0.05  # An object that is no hub lies about 1 / NEIGHBOUR_DECAY places after its subject.
# These are the exponents of the power laws.
SUBJECT_SKEW = 0.4
RELATION_SKEW = 1.1
HUB_SKEW = 0.9
WORD_SKEW = 0.8

NAME_LENGTHS = {1: 0.1, 2: 0.6, 3: 0.3}  # This is the share of names with each number of words.
TYPO_RATE = 0.2
RENAMING_RATE = 0.05
OWN_WORD_RATE = 0.1
CONSONANTS = "bcdfghjklmnprstvz"
VOWELS = "aeiou"
CYRILLIC = str.maketrans(CONSONANTS + VOWELS, "бцдфгхйклмнпрствзаеиоу")


@dataclass(frozen=True)
class Sizes:
    graphs: int = 2
    entities: int = 10_000
    facts: int = 40_000
    relations: int = 300
    seed: int = 0


def generate(folder: Path, sizes: Sizes) -> pd.DataFrame:
    """Write the graphs and their links. Return the true facts that each `graph` could state, and does not."""
    rng = np.random.default_rng(sizes.seed)
    world_size = round(sizes.entities / ENTITY_SHARE)
    fact_count = round(SPARE_FACTS * sizes.facts / ENTITY_SHARE**2 / FACT_SHARE)
    true_facts = _facts(rng, world_size, fact_count, sizes.relations)
    vocabulary = _words(rng, world_size // 3 + 100)
    max_words = max(NAME_LENGTHS)
    name_words = _skewed(rng, len(vocabulary), max_words * world_size, WORD_SKEW).reshape(world_size, max_words)
    name_lengths = rng.choice(list(NAME_LENGTHS), world_size, p=list(NAME_LENGTHS.values()))
    ids = {}
    unstated = []
    for number in range(sizes.graphs):
        graph = f"g{number}"
        things = rng.permutation(world_size)[: sizes.entities]
        ids[graph] = pd.Series([f"e{n}" for n in rng.permutation(len(things))], things, "str")
        facts = _facts_among(rng, true_facts, ids[graph], sizes.relations)
        names = _names(rng, vocabulary, name_words[things], name_lengths[things], cyrillic=number % 2 == 1)
        entities = pd.DataFrame({"id": ids[graph].array, "name": names}).sort_values("id")
        save_tsv(facts[: sizes.facts], folder / graph / "facts.tsv")
        save_tsv(entities, folder / graph / "entities.tsv")
        unstated.append(facts[sizes.facts :].assign(graph=graph))
    for a, b in combinations(ids, 2):
        save_tsv(pd.DataFrame({a: ids[a], b: ids[b]}).dropna(), folder / "links" / f"{a}-{b}.tsv")
    return pd.concat(unstated)


def _facts_among(rng: np.random.Generator, true_facts: np.ndarray, ids: pd.Series, relations: int) -> pd.DataFrame:
    """Return the facts between one graph's things, shuffled. `ids` has the graph's id for each of its things."""
    relation_ids = pd.Series([f"r{n}" for n in rng.permutation(relations)], dtype="str")
    has_both_ends = np.isin(true_facts[:, [0, 2]], ids.index).all(1)
    s, r, o = rng.permutation(true_facts[has_both_ends]).T
    return pd.DataFrame({"subject": ids[s].array, "relation": relation_ids[r].array, "object": ids[o].array})


def _skewed(rng: np.random.Generator, size: int, count: int, power: float) -> np.ndarray:
    """Draw `count` numbers below `size` from a power law, in which the lowest are the commonest."""
    weights = np.arange(3.0, size + 3) ** -power
    return rng.choice(size, count, p=weights / weights.sum())


def _facts(rng: np.random.Generator, size: int, count: int, relations: int) -> np.ndarray:
    """Return distinct facts, shape (facts, 3). An object is one of its relation's hubs, or is near its subject."""
    subjects = rng.permutation(size)[_skewed(rng, size, count, SUBJECT_SKEW)]
    predicates = _skewed(rng, relations, count, RELATION_SKEW)
    hub_ranks = _skewed(rng, size, count, HUB_SKEW)
    first_hubs = rng.integers(size, size=HUB_SETS)
    hubs = (first_hubs[predicates % HUB_SETS] + hub_ranks) % size
    is_hub = rng.random(count) < HUB_SHARE
    neighbours = (subjects + rng.geometric(NEIGHBOUR_DECAY, count)) % size
    objects = np.where(is_hub, hubs, neighbours)
    facts = np.column_stack([subjects, predicates, objects])[subjects != objects]
    return np.asarray(pd.DataFrame(facts).drop_duplicates())


def _words(rng: np.random.Generator, count: int) -> np.ndarray:
    """Make up words of two to four syllables."""
    syllables = np.array([a + b + end for a in CONSONANTS for b in VOWELS for end in ("", "", "n", "r", "s", "l")])
    parts = rng.choice(syllables, (count, 4)).tolist()
    lengths = rng.integers(2, 5, count)
    return np.array(["".join(own[:length]) for own, length in zip(parts, lengths, strict=True)], object)


def _names(
    rng: np.random.Generator, vocabulary: np.ndarray, name_words: np.ndarray, lengths: np.ndarray, cyrillic: bool
) -> list[str]:
    """Return names in a new language. `name_words` has each name's words as places in the vocabulary."""
    shifted = rng.permutation(list(CONSONANTS))[:4]
    sounds = str.maketrans("".join(shifted[:2]), "".join(shifted[2:]))
    words = np.where(rng.random(len(vocabulary)) < OWN_WORD_RATE, _words(rng, len(vocabulary)), vocabulary)
    renamed = rng.random((len(name_words), 1)) < RENAMING_RATE
    name_words = np.where(renamed, rng.integers(len(words), size=name_words.shape), name_words)
    names = [" ".join(own[:length]).translate(sounds) for own, length in zip(words[name_words], lengths, strict=True)]
    for row in np.flatnonzero(rng.random(len(names)) < TYPO_RATE):
        place = rng.integers(len(names[row]))
        names[row] = names[row][:place] + VOWELS[rng.integers(len(VOWELS))] + names[row][place + 1 :]
    return [(name.translate(CYRILLIC) if cyrillic else name).title() for name in names]


def add_options(parser: argparse.ArgumentParser) -> None:
    for name, default in vars(Sizes()).items():
        parser.add_argument(f"--{name}", type=int, default=default)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    add_options(parser)
    options = vars(parser.parse_args())
    generate(options.pop("folder"), Sizes(**options))
