"""Splitting a graph's entities into mentions and its relations into wordings, and sharing out the facts."""

import math
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.extracted.graphs import Graph, write_sorted
from benchmarks.extracted.kinds import Kind, entity_kinds
from benchmarks.extracted.variants import Mention, draw_variant
from benchmarks.extracted.wordings import draw_wordings, plain
from kgalign.data.dataset import Rows

MAX_FURTHER_MENTIONS = 6
MENTION_RATE = 0.06  # Each of those is tried with this probability for each doubling of the entity's facts.
SAME_NAME_RATE = 0.06  # This share of them repeats a name. Otherwise equal names would prove two entities different.
FIRST_WEIGHT = 2  # On average the full name states this many times the facts of another mention.
RESTATING_RATE = 0.3  # After each statement of a fact, another document states it with this probability.
ID_BITS = 48


class Extraction(NamedTuple):
    graph: Graph
    """The graph of mentions and wordings."""
    entity_clusters: Rows
    """The real entity of each mention."""
    relation_clusters: Rows
    """The real relation of each wording."""
    rules: list[str]
    """The rule that made each mention's name."""

    def write(self, folder: Path, rng: Random) -> None:
        """Write the plain folder `source` under random ids, and the answers beside it."""
        entity_ids = _random_ids(len(self.graph.entities), rng)
        relation_ids = _random_ids(len(self.graph.relations), rng)
        self.graph.write(folder / "source" / "extracted", entity_ids, relation_ids)
        write_sorted(folder / "clusters.tsv", pd.DataFrame({"id": entity_ids, "cluster": self.entity_clusters}))
        write_sorted(folder / "synonyms.tsv", pd.DataFrame({"id": relation_ids, "cluster": self.relation_clusters}))
        write_sorted(folder / "rules.tsv", pd.DataFrame({"id": entity_ids, "rule": self.rules}))


def extract(graph: Graph, synonym_share: float, rng: Random) -> Extraction:
    """Return what an extraction might make of a graph, with several names for about this share of its relations."""
    repeats = [_count_statements(rng) for _ in graph.facts]
    statements = graph.facts.repeat(repeats, axis=0)

    degrees = np.bincount(graph.facts[:, [0, 2]].ravel()).tolist()
    entities = zip(graph.entities, entity_kinds(graph), degrees, strict=True)
    mentions = [_draw_mentions(name, kind, degree, rng) for name, kind, degree in entities]
    wordings = _draw_all_wordings(graph, synonym_share, rng)

    mention_counts = [len(own) for own in mentions]
    wording_counts = [len(own) for own in wordings]
    ends = _share_out(statements[:, [0, 2]].ravel(), mention_counts, rng).reshape(-1, 2)
    relations = _share_out(statements[:, 1], wording_counts, rng)
    extracted = Graph(
        entities=[mention.name for own in mentions for mention in own],
        relations=[wording for own in wordings for wording in own],
        facts=np.unique(np.column_stack([ends[:, 0], relations, ends[:, 1]]), axis=0),
    )
    return Extraction(
        extracted,
        entity_clusters=np.arange(len(mentions)).repeat(mention_counts),
        relation_clusters=np.arange(len(wordings)).repeat(wording_counts),
        rules=[mention.rule for own in mentions for mention in own],
    )


def _count_statements(rng: Random) -> int:
    count = 1
    while rng.random() < RESTATING_RATE:
        count += 1
    return count


def _draw_mentions(name: str, kind: Kind, degree: int, rng: Random) -> list[Mention]:
    """Return an entity's full name and any further mentions. They are no more than its facts."""
    mentions = [Mention(name, "full_name")]
    for _ in range(min(MAX_FURTHER_MENTIONS, degree - 1)):
        if rng.random() >= MENTION_RATE * math.log2(degree):
            continue
        if rng.random() < SAME_NAME_RATE:
            mentions.append(Mention(rng.choice(mentions).name, "same_name"))
        elif variant := draw_variant(name, kind, {mention.name for mention in mentions}, rng):
            mentions.append(variant)
    return mentions


def _draw_all_wordings(graph: Graph, synonym_share: float, rng: Random) -> list[list[str]]:
    """Return each relation's names, its own first. They are no more than its facts."""
    taken = {plain(name) for name in graph.relations}
    wordings = []
    for name, size in zip(graph.relations, np.bincount(graph.facts[:, 1]), strict=True):
        further = draw_wordings(name, taken, rng)[: size - 1] if rng.random() < synonym_share else []
        taken.update(map(plain, further))
        wordings.append([name, *further])
    return wordings


def _share_out(owners: Rows, part_counts: list[int], rng: Random) -> Rows:
    """Give each use of an entity or relation to one of its parts, and to each part at least one use.

    The parts are numbered through, owner by owner.
    """
    parts = np.empty_like(owners)
    first_parts = np.cumsum(part_counts) - part_counts
    for owner, uses in sorted(pd.Series(owners).groupby(owners).indices.items()):
        own = range(part_counts[owner])
        weights = [rng.gammavariate(2, FIRST_WEIGHT if part == 0 else 1) for part in own]
        chosen = [*own, *rng.choices(own, weights, k=len(uses) - len(own))]
        rng.shuffle(chosen)
        parts[uses] = first_parts[owner] + chosen
    return parts


def _random_ids(count: int, rng: Random) -> list[str]:
    return [f"k{number:015d}" for number in rng.sample(range(2**ID_BITS), count)]
