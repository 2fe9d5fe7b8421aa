"""Random worlds seen through several imperfect graphs, with the answers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from helpers import training_graph, write_files

from kgalign.data.dataset import Dataset, no_rows, rows_by_id
from kgalign.io.corpora.loading import TextFiles
from kgalign.results.rankers import Rankers
from kgalign.training import methods

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass
class World:
    dataset: Dataset
    thing: np.ndarray  # This says which of the world's things each entity is.
    facts: np.ndarray  # These are all true facts, between things.

    @property
    def graph(self):
        return training_graph(self.dataset)

    def things(self, run):
        """Return the thing that each of the run's entities stands for."""
        return self.thing[rows_by_id(self.dataset.entities, run.entities)]

    def tops(self, run):
        """Return each entity's best candidate in each other graph: `confidence`, whether `right`, and if `matched`."""
        rankers = Rankers(run)
        ranker = rankers.links("entity")
        things = self.things(run)
        found = []
        for a in rankers.graph_names:
            for b in set(rankers.graph_names) - {a}:
                candidates = rankers.members("entity", b)
                for rows, scores in ranker.scores(rankers.members("entity", a), candidates):
                    best = scores.max(1)
                    own = things[rows.numpy()]
                    columns = {
                        "confidence": ranker.confidences(best.values).numpy(),
                        "right": own == things[candidates[best.indices].numpy()],
                        "matched": np.isin(own, things[candidates.numpy()]),
                    }
                    found.append(pd.DataFrame(columns))
        return pd.concat(found).query("confidence < 1")


def train(graph, settings, corpus=None, checkpoint=None):
    return methods.train(graph, corpus, settings, checkpoint)


def world(size=300, graphs=2, known=0.3, names=False, values=False, held=0.8, stated=0.7, degree=4, seed=0):
    """Each graph holds `held` of the things and states `stated` of their facts. Names and values have typing errors."""
    rng = np.random.default_rng(seed)
    labels = [f"g{n}" for n in range(graphs)]
    popular = rng.permutation(1 / np.arange(5, size + 5))
    count = degree * size
    s, r, o = (
        rng.integers(size, size=count),
        rng.integers(6, size=count),
        rng.choice(size, count, p=popular / popular.sum()),
    )
    truth = np.unique(np.c_[s, r, o][s != o], axis=0)
    words = ["".join(rng.choice(SYLLABLES, 4)) for _ in range(size)]

    def typed(thing):
        place = rng.integers(8)
        return words[thing][:place] + rng.choice(list("aeiou")) + words[thing][place + 1 :]

    rows = np.full((graphs, size), -1)
    things = []
    facts = []
    for number in range(graphs):
        own = rng.permutation(size)[: int(held * size)]
        rows[number, own] = len(things) + np.arange(len(own))
        things += own.tolist()
        seen = np.c_[rows[number, truth[:, 0]], 6 * number + truth[:, 1], rows[number, truth[:, 2]]]
        facts.append(seen[(seen >= 0).all(1) & (rng.random(len(seen)) < stated)])
    links = np.concatenate([no_rows(2), *(rows[n : n + 2].T for n in range(graphs - 1))])
    links = links[(links >= 0).all(1) & (rng.random(len(links)) < known)]

    def table(count, texts):
        return pd.DataFrame({"graph": np.repeat(labels, count // graphs), "id": map(str, range(count)), "name": texts})

    entities = table(len(things), [typed(thing) if names else "" for thing in things])
    cells = [(row, "code", f"{words[thing]} {typed(thing)}") for row, thing in enumerate(things) if values]
    attributes = pd.DataFrame(cells, columns=["entity", "attribute", "value"]).astype({"entity": "int64"})
    dataset = Dataset(entities, table(6 * graphs, ""), np.concatenate(facts), attributes, links, no_rows(2))
    return World(dataset, np.array(things), truth)


def write_texts(world, folder, uses=40, words=90, translated=60, marked=False):
    """Write a corpus for each of two graphs, in made-up languages, and a lexicon of the first `translated` words.

    Every thing and every word has a few words that it is seen with. Word n is `g0wn` in one, and `g1wn` in the other.
    """
    rng = np.random.default_rng(1)
    entities = world.dataset.entities
    company = rng.integers(translated, size=(world.thing.max() + 1 + words, 4))
    files = {"lexicon.txt": "".join(f"g0w{n} g1w{n}\n" for n in range(translated))}
    for graph, own in entities.groupby("graph"):
        topics = [(f"[[{row.id}|it]]" if marked else row.name, world.thing[row.Index]) for row in own.itertuples()]
        topics += [(f"{graph}w{n}", -1 - n) for n in range(translated, words)]
        lines = [
            f"{graph}w{left} {text}, {graph}w{right}.\n"
            for text, topic in topics
            for left, right in rng.choice(company[topic], (uses, 2))
        ]
        files[f"{graph}.txt"] = "".join(lines)
    write_files(folder, files)
    return TextFiles(
        {graph: folder / f"{graph}.txt" for graph in ("g0", "g1")}, {("g0", "g1"): folder / "lexicon.txt"}, {}
    )


def told(world, folder, shares):
    """Move a share of each named graph's facts into a corpus. Return the world that is left, and the corpora.

    Each fact is told once, with more words between its two marks than skip-gram's window holds.
    """
    rng = np.random.default_rng(2)
    data = world.dataset
    graphs, ids = data.entities["graph"].to_numpy(), data.entities["id"].to_numpy()
    is_kept = np.ones(len(data.facts), bool)
    for graph, share in shares.items():
        is_told = (graphs[data.facts[:, 0]] == graph) & (rng.random(len(is_kept)) < share)
        is_kept &= ~is_told
        lines = (
            f"[[{ids[s]}]] {' '.join(f'{graph}w{n}' for n in rng.integers(20, size=6))} [[{ids[o]}]].\n"
            for s, _, o in data.facts[is_told]
        )
        write_files(folder, {f"{graph}.txt": "".join(lines)})
    left = replace(world, dataset=replace(data, facts=data.facts[is_kept]))
    return left, TextFiles({graph: folder / f"{graph}.txt" for graph in shares}, {}, {})
