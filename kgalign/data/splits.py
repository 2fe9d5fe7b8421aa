"""Seeded choices of what to hold out for `evaluate`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Dataset, HeldOut, Rows
from kgalign.data.errors import KgalignError
from kgalign.data.settings import Split

BENCHMARK_KNOWN_LINK_SHARE = 0.3
FOLD_ENDS = (0.6, 0.9)  # The training facts end at the first of these shares, and the validation facts at the second.


def hold_out(dataset: Dataset, split: Split) -> Dataset:
    """Move the links and facts that training may not see to the dataset's `held_out`.

    By default a user's own data keeps everything, and a benchmark keeps some links of entities and none of relations.
    """
    link_share = split.known_links
    if link_share is None:
        link_share = BENCHMARK_KNOWN_LINK_SHARE if dataset.benchmark else 1
    relation_link_share = split.known_relation_links
    if relation_link_share is None:
        relation_link_share = 0 if dataset.benchmark else 1
    # Each choice has its own stream, so that one option leaves the others' choices as they were.
    link_rng, relation_rng, fact_rng = np.random.default_rng(split.seed).spawn(3)
    graphs = pd.factorize(dataset.entities["graph"])[0]

    known_links, test_links = _split_links(dataset.links, graphs, link_share, link_rng)
    known_relation_links, test_relation_links = _split_relation_links(dataset, relation_link_share, relation_rng)
    facts = dataset.facts
    validation_facts = dataset.held_out.validation_facts
    test_facts = dataset.held_out.test_facts
    if split.split_facts:
        if len(test_facts):
            raise KgalignError("this dataset has its own folds of facts; leave out --split-facts")
        facts, validation_facts, test_facts = _split_facts(facts, graphs, fact_rng)
    return replace(
        dataset,
        facts=facts,
        links=known_links,
        relation_links=known_relation_links,
        held_out=HeldOut(validation_facts, test_facts, test_links, test_relation_links),
        benchmark=dataset.benchmark and not split.relation_names,
    )


def _split_links(links: Rows, graphs: Rows, share: float, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Return a `share` of each pair of graphs' links, and those of the rest that are fit to test on."""
    graph_pairs = graphs[links[:, 0]] * len(graphs) + graphs[links[:, 1]]
    known = links[_shuffled_quantiles(graph_pairs, rng) <= share]
    clusters = connected_clusters(len(graphs), known)
    # A link that follows from the known ones by transitivity would be a free point.
    return known, links[clusters[links[:, 0]] != clusters[links[:, 1]]]


def _split_relation_links(dataset: Dataset, share: float, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Return the links of a `share` of the relations, and the rest.

    A relation is revealed in all its graphs at once. Pair by pair, transitivity would reveal more than the share.
    """
    links = dataset.relation_links
    labels = connected_clusters(len(dataset.relations), links)[links[:, 0]]
    clusters, cluster_of_link = np.unique(labels, return_inverse=True)
    is_cluster_known = _shuffled_quantiles(np.zeros_like(clusters), rng) <= share
    is_known = is_cluster_known[cluster_of_link]
    return links[is_known], links[~is_known]


def _split_facts(facts: Rows, graphs: Rows, rng: np.random.Generator) -> tuple[Rows, Rows, Rows]:
    """Return the training, validation and test facts. Each graph is split in the same proportions."""
    folds = np.searchsorted(FOLD_ENDS, _shuffled_quantiles(graphs[facts[:, 0]], rng))
    return facts[folds == 0], facts[folds == 1], facts[folds == 2]


def _shuffled_quantiles(groups: Rows, rng: np.random.Generator) -> np.ndarray:
    """Return each row's place in a shuffle of its group of n rows, as one of 1/n, 2/n, ..., 1."""
    return np.asarray(pd.Series(rng.permutation(len(groups))).groupby(groups).rank(pct=True))
