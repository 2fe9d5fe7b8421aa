"""What the joint method has to start from."""

import numpy as np

from kgalign.core.classes import tied_graphs
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.errors import KgalignError
from kgalign.learn.graph import graph_numbers
from kgalign.learn.joint.arrays import Sparse, cells, mates, matrix


def graphs_with_text(graph: TrainingGraph) -> tuple[Rows, Rows]:
    """The graphs that have names, and those that have attribute values."""
    graphs = graph_numbers(graph.entities, graph.entities).numpy()
    return np.unique(graphs[graph.entities["name"] != ""]), np.unique(graphs[graph.attributes["entity"]])


def spaces(graph: TrainingGraph) -> Rows:
    """(graphs,) labels. Graphs with one label are tied by known links, or by having names, or by having values."""
    graphs = graph_numbers(graph.entities, graph.entities).numpy()
    return tied_graphs(graphs, graph.entities["canon"].to_numpy(), graphs_with_text(graph))


def require_a_start(graph: TrainingGraph, text: bool) -> None:
    labels, name = spaces(graph), graph.source.name
    if len(labels) == 1 and not len(graph.facts):
        raise KgalignError(f"the dataset {name!r} has one graph and no facts, so there is nothing to align or complete")
    if len(set(labels)) == len(labels) > 1:
        lacking = "names or attribute values" if text else "attribute values, while --no-text hides any names"
        raise KgalignError(
            f"the dataset {name!r} gives nothing to start from: no entity link is known, and no two graphs have "
            f"{lacking}. Add one of these, or use --method mono to complete each graph alone"
        )


def known_roles(graph: TrainingGraph) -> Sparse:
    """(roles, roles) 1 under a known relation link."""
    return _both_ways(mates(graph.relations["canon"].to_numpy()))


def overlapping_roles(graph: TrainingGraph) -> Sparse:
    """(roles, roles) the column's share of all that the row's relation has in common with that graph, by Cypher."""
    left, right, shared = (graph.overlaps[name].to_numpy() for name in ("left", "right", "shared"))
    totals = graph.overlaps.groupby([left, graph.relations["graph"].to_numpy()[right]])["shared"].transform("sum")
    implies = shared / (totals.to_numpy() + 1)
    return _both_ways(matrix(left, right, implies, (len(graph.relations), len(graph.relations))))


def _both_ways(relations: Sparse) -> Sparse:
    i, j, strength = cells(relations)
    roles = 2 * relations.shape[0]
    return matrix(np.r_[2 * i, 2 * i + 1], np.r_[2 * j, 2 * j + 1], np.r_[strength, strength], (roles, roles))
