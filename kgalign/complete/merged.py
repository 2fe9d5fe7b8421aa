"""The merged graph, whose clusters change as the links do, and carrying embeddings over to the new clusters."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.table import Table
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.dataset import Rows

BLOCK_ROWS = 2**14


def merged_graph(graph: KnowledgeGraph, entity_clusters: Rows, relation_clusters: Rows) -> KnowledgeGraph:
    """Return the graph with these clusters. Of the facts that they make equal, only the first keeps its edge."""
    clustered = graph.with_clusters(torch.tensor(entity_clusters), torch.tensor(relation_clusters))
    is_repeat = pd.DataFrame(to_array(clustered.clustered_facts())).duplicated()
    return clustered.with_edges(torch.from_numpy(np.flatnonzero(~is_repeat)))


def carried_over(earlier: Embeddings, graph: KnowledgeGraph, facts: Tensor) -> Embeddings:
    """Return embeddings for the clusters of `graph` that go on from the `earlier` ones.

    An entity or relation counts in its cluster by how many of the `facts` (n, 3) it has.
    """
    embeddings = Embeddings(graph, earlier.settings, earlier.generator)
    smoothing = earlier.settings.completion.epochs.merge_smoothing
    entity_weights = torch.bincount(facts[:, ::2].flatten(), minlength=graph.entity_count) + smoothing
    relation_weights = torch.bincount(facts[:, 1], minlength=graph.relation_count) + smoothing
    before = earlier.graph
    _carry(earlier.entities, before.entity_clusters, embeddings.entities, graph.entity_clusters, entity_weights)
    _carry(earlier.relations, before.relation_clusters, embeddings.relations, graph.relation_clusters, relation_weights)
    return embeddings


def _carry(old: Table, old_clusters: Tensor, new: Table, new_clusters: Tensor, weights: Tensor) -> None:
    """Start each new cluster at the mean of its members' vectors, with each member's share of Adagrad's sums."""
    old_shares = _shares_of_cluster(weights, old_clusters)
    new_shares = _shares_of_cluster(weights, new_clusters)
    means = [(new.vectors.zero_(), old.vectors)]
    if old.averages is not None:
        new.averages = torch.zeros_like(new.vectors)
        means.append((new.averages, old.averages))
    for start in range(0, len(weights), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        for mean, members in means:
            mean.index_add_(0, new_clusters[block], members[old_clusters[block]].mul_(new_shares[block, None]))
        new.squares.index_add_(0, new_clusters[block], old.squares[old_clusters[block]].mul_(old_shares[block, None]))


def _shares_of_cluster(weights: Tensor, clusters: Tensor) -> Tensor:
    return weights / torch.zeros_like(weights).index_add_(0, clusters, weights)[clusters]
