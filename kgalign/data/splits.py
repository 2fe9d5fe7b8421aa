"""Seeded choices of what to hold out for `evaluate`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Dataset, HeldOut, Rows
from kgalign.data.errors import KgalignError
from kgalign.data.settings import Split

BENCHMARK_LINKS = 0.3
FOLDS = (0.6, 0.9)  # where the training facts end, and the validation facts


def hold_out(dataset: Dataset, split: Split) -> Dataset:
    usual = (BENCHMARK_LINKS, 0) if dataset.benchmark else (1, 1)
    share = usual[0] if split.known_links is None else split.known_links
    relation_share = usual[1] if split.known_relation_links is None else split.known_relation_links
    # A stream for each choice, so that one option leaves the others' choices as they were.
    for_links, for_relations, for_facts = np.random.default_rng(split.seed).spawn(3)
    graphs = pd.factorize(dataset.entities["graph"])[0]

    links = dataset.links
    known = _places(graphs[links[:, 0]] * len(graphs) + graphs[links[:, 1]], for_links) <= share
    labels = connected_clusters(len(graphs), links[known])
    # A link that follows from the known ones by transitivity would be a free point.
    unknown = links[labels[links[:, 0]] != labels[links[:, 1]]]

    # A relation is revealed in all its graphs at once. Pair by pair, transitivity would reveal more than the share.
    same = dataset.relation_links
    groups, group = np.unique(connected_clusters(len(dataset.relations), same)[same[:, 0]], return_inverse=True)
    revealed = (_places(np.zeros_like(groups), for_relations) <= relation_share)[group]

    facts, validation, test = dataset.facts, dataset.held_out.validation_facts, dataset.held_out.test_facts
    if split.split_facts:
        if len(test):
            raise KgalignError("this dataset has its own folds of facts; leave out --split-facts")
        fold = np.searchsorted(FOLDS, _places(graphs[facts[:, 0]], for_facts))
        facts, validation, test = (facts[fold == number] for number in range(3))
    held_out = HeldOut(validation, test, unknown, same[~revealed])
    dataset = replace(dataset, benchmark=dataset.benchmark and not split.relation_names)
    return replace(dataset, facts=facts, links=links[known], relation_links=same[revealed], held_out=held_out)


def _places(groups: Rows, rng: np.random.Generator) -> np.ndarray:
    """Each row's place in a shuffle of its group of n rows: 1/n, 2/n, ..., 1."""
    return np.asarray(pd.Series(rng.permutation(len(groups))).groupby(groups).rank(pct=True))
