"""Facts that are hidden for a while, to stop ComplEx's training and to train the reranker."""

from typing import NamedTuple, Self

import numpy as np
import torch

from kgalign.compute.graph import KnowledgeGraph
from kgalign.data.parameters.completion import HoldoutParameters


class FactHoldout(NamedTuple):
    """Each field is a subgraph with all the nodes."""

    visible: KnowledgeGraph
    training: KnowledgeGraph
    """The hidden facts that train the reranker."""
    stopping: KnowledgeGraph
    """Those of them that also decide when ComplEx stops."""
    validation: KnowledgeGraph
    """The hidden facts that measure the reranker."""

    @classmethod
    def draw(cls, graph: KnowledgeGraph, parameters: HoldoutParameters, rng: np.random.Generator) -> Self:
        hidden_count = min(parameters.max_facts, int(parameters.share * graph.fact_count))
        validation_count = int(parameters.validation_share * hidden_count)
        edges = torch.from_numpy(rng.permutation(graph.fact_count))
        validation, training, visible = edges.tensor_split([validation_count, hidden_count])
        return cls(
            visible=graph.with_edges(visible),
            training=graph.with_edges(training),
            stopping=graph.with_edges(training[: parameters.max_stopping_facts]),
            validation=graph.with_edges(validation),
        )
