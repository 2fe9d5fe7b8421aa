"""Which rows of two graphs are compared when the papers' methods look for new partners."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor

from kgalign.compute.tensors import to_array
from kgalign.match.resolver.run_links import RunLinks


class GraphPair(NamedTuple):
    """The numbers of two graphs, and the sorted rows of each that take part."""

    left_graph: int
    right_graph: int
    left: Tensor
    right: Tensor


def graph_pairs(graphs: Tensor, takes_part: Tensor) -> Iterator[GraphPair]:
    """Yield each pair of graphs that both have a row which takes part. Both tensors have the shape (rows,)."""
    members = {
        graph: ((graphs == graph) & takes_part).nonzero()[:, 0] for graph in graphs[takes_part].unique().tolist()
    }
    for a, b in combinations(members, 2):
        yield GraphPair(a, b, members[a], members[b])


def unmatched_pairs(graphs: Tensor, clusters: Tensor, takes_part: Tensor) -> Iterator[GraphPair]:
    """Yield the `graph_pairs` with only those rows whose cluster leaves room for a partner in the other graph.

    Of known duplicates, only the first takes part.
    """
    resolver = RunLinks.of_known(to_array(graphs), to_array(clusters)).resolver
    unmatched = torch.from_numpy(resolver.unmatched).to(graphs.device)
    for a, b, left, right in graph_pairs(graphs, takes_part):
        pair = GraphPair(a, b, left[unmatched[left, b]], right[unmatched[right, a]])
        if len(pair.left) and len(pair.right):
            yield pair
