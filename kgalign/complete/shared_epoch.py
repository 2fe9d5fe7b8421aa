"""An epoch that all of torchrun's processes run together, each on its own copy of the embeddings."""

import numpy as np
import torch

from kgalign.complete.embeddings import AlignmentLosses, Embeddings, EmbeddingsState, Kind
from kgalign.complete.table import AlignmentLoss
from kgalign.compute import distributed
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.settings import Settings
from kgalign.store.state import Arrays, State


class EpochMessage(State):
    """The leader sends the other processes all that they need for one epoch."""

    settings: Settings
    facts: np.ndarray
    entity_data: Arrays
    relation_data: Arrays
    embeddings: EmbeddingsState
    alignment: list[tuple[Kind, np.ndarray, np.ndarray]]
    """The table, the pairs and the weights of each alignment loss."""
    title: str


def lead_epoch(embeddings: Embeddings, graph: KnowledgeGraph, alignment: AlignmentLosses, title: str) -> float:
    """Run `Embeddings.epoch`, and have any other processes take part in it."""
    if distributed.process_count() > 1:
        message = EpochMessage(
            settings=embeddings.settings,
            facts=to_array(graph.facts),
            entity_data={name: to_array(values) for name, values in graph.dgl.ndata.items()},
            relation_data={name: to_array(values) for name, values in graph.relation_data.items()},
            embeddings=embeddings.state(),
            alignment=[(kind, to_array(loss.pairs), to_array(loss.weights)) for kind, loss in alignment],
            title=title,
        )
        distributed.send(message)
    return embeddings.epoch(graph, alignment, title)


def follow_epoch(message: EpochMessage, device: torch.device) -> None:
    """Take part in the epoch that the leader has announced."""
    entity_data = {name: torch.tensor(values) for name, values in message.entity_data.items()}
    relation_data = {name: torch.tensor(values) for name, values in message.relation_data.items()}
    graph = KnowledgeGraph.from_facts(torch.tensor(message.facts), entity_data, relation_data, device)
    embeddings = Embeddings(graph, message.settings)
    embeddings.restore(message.embeddings)
    alignment = [
        (kind, AlignmentLoss(torch.tensor(pairs, device=device), torch.tensor(weights, device=device)))
        for kind, pairs, weights in message.alignment
    ]
    embeddings.epoch(graph, alignment, message.title)
