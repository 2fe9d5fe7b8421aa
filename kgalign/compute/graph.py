"""The DGL graph, and the tensors that training takes from it."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from kgalign.data import dataset
from kgalign.data.dataset import TrainingGraph

HAS_DGL = find_spec("dgl") is not None


@dataclass(frozen=True)
class Tensors:
    facts: Tensor  # (facts, 3)
    entity_graph: Tensor  # (entities,), numbering the graphs in the order of their names
    entity_class: Tensor  # (entities,), under the known links
    relation_graph: Tensor  # (relations,)
    relation_class: Tensor  # (relations,)


def column(table: pd.DataFrame, name: str) -> Tensor:
    return torch.tensor(table[name].to_numpy())


def graph_numbers(table: pd.DataFrame, entities: pd.DataFrame) -> Tensor:
    """The number of the graph of each row of `table`. Every graph has entities, so those name them all."""
    return torch.from_numpy(dataset.graph_numbers(table, entities))


def _dgl() -> Any:
    # With no backend named, DGL writes a settings file into the user's home folder.
    os.environ["DGLBACKEND"] = "pytorch"
    import dgl

    return dgl


def to_dgl(graph: TrainingGraph) -> Any:
    """A node for each entity, with `graph` and `canon`; an edge for each fact, with `relation`."""
    s, r, o = torch.tensor(graph.facts).T.contiguous()
    network = _dgl().graph((s, o), num_nodes=len(graph.entities))
    network.ndata["graph"] = graph_numbers(graph.entities, graph.entities)
    network.ndata["canon"] = column(graph.entities, "canon")
    network.edata["relation"] = r
    return network


def save_dgl(graph: TrainingGraph, path: Path) -> None:
    _dgl().save_graphs(str(path), [to_dgl(graph)])


def tensors(graph: TrainingGraph, device: torch.device) -> Tensors:
    """Through DGL wherever it installs. Its wheels are for the CPU, so the tensors move and the graph stays."""
    if HAS_DGL:
        network = to_dgl(graph)
        s, o = network.edges()
        taken = torch.stack([s, network.edata["relation"], o], 1), network.ndata["graph"], network.ndata["canon"]
    else:
        entities = graph.entities
        taken = torch.tensor(graph.facts), graph_numbers(entities, entities), column(entities, "canon")
    relations = graph_numbers(graph.relations, graph.entities), column(graph.relations, "canon")
    return Tensors(*(tensor.to(device) for tensor in (*taken, *relations)))
