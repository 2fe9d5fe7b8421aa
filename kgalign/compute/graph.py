"""The DGL graph that every method trains on."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import Tensor

from kgalign.compute.plain_graph import PlainGraph
from kgalign.data.dataset import TrainingGraph, graph_numbers

if TYPE_CHECKING:
    from dgl import DGLGraph

HAS_DGL = find_spec("dgl") is not None
CPU = torch.device("cpu")


@dataclass(frozen=True)
class KnowledgeGraph:
    """All of a dataset's graphs as one DGL graph, with a node for each entity and an edge for each fact.

    The node data are `graph`, which numbers the graphs in the order of their names, and `canon`, the entity's cluster.
    The edge data is `relation`. DGL's wheels are for the CPU alone, so the graph stays there, and the tensors that are
    taken from it move to `device`.
    """

    dgl: "DGLGraph | PlainGraph"
    relation_data: dict[str, Tensor]
    """The `graph` and `canon` of each relation. They are no edge data, since a relation may have no facts."""
    device: torch.device

    @classmethod
    def of(cls, tables: TrainingGraph, device: torch.device = CPU) -> Self:
        """Build the graph, with the clusters under the known links. Nodes and edges keep the order of the tables."""
        entity_data, relation_data = (
            {
                "graph": torch.tensor(graph_numbers(table, tables.entities)),
                "canon": torch.tensor(table["canon"].to_numpy()),
            }
            for table in (tables.entities, tables.relations)
        )
        return cls.from_facts(torch.tensor(tables.facts), entity_data, relation_data, device)

    @classmethod
    def from_facts(
        cls, facts: Tensor, entity_data: dict[str, Tensor], relation_data: dict[str, Tensor], device: torch.device = CPU
    ) -> Self:
        """Build the graph from `facts` (n, 3), and the `graph` and `canon` of each entity and relation."""
        subjects, relations, objects = facts.T.contiguous()
        size = len(entity_data["graph"])
        graph = (
            _import_dgl().graph((subjects, objects), num_nodes=size) if HAS_DGL else PlainGraph(subjects, objects, size)
        )
        graph.ndata.update(entity_data)
        graph.edata["relation"] = relations
        return cls(graph, relation_data, device)

    @property
    def entity_count(self) -> int:
        return int(self.dgl.num_nodes())

    @property
    def relation_count(self) -> int:
        return len(self.relation_data["graph"])

    @property
    def fact_count(self) -> int:
        return int(self.dgl.num_edges())

    @cached_property
    def facts(self) -> Tensor:
        """The subject, relation and object of each edge, shape (facts, 3)."""
        subjects, objects = self.dgl.edges()
        return torch.stack([subjects, self.dgl.edata["relation"], objects], 1).to(self.device)

    @cached_property
    def entity_graphs(self) -> Tensor:
        return self._on_device(self.dgl.ndata["graph"])

    @cached_property
    def entity_clusters(self) -> Tensor:
        return self._on_device(self.dgl.ndata["canon"])

    @cached_property
    def relation_graphs(self) -> Tensor:
        return self._on_device(self.relation_data["graph"])

    @cached_property
    def relation_clusters(self) -> Tensor:
        return self._on_device(self.relation_data["canon"])

    def clustered_facts(self) -> Tensor:
        """Return the facts with each entity and relation replaced by its cluster, shape (facts, 3)."""
        subjects, relations, objects = self.facts.T
        columns = [self.entity_clusters[subjects], self.relation_clusters[relations], self.entity_clusters[objects]]
        return torch.stack(columns, 1)

    def with_edges(self, edges: Tensor) -> Self:
        """Return the subgraph of all nodes and of the edges with these numbers, in this order."""
        return replace(self, dgl=self.dgl.edge_subgraph(edges.cpu(), relabel_nodes=False, store_ids=False))

    def with_clusters(self, entity_clusters: Tensor, relation_clusters: Tensor) -> Self:
        """Return the same nodes and edges with other clusters, which are numbered from 0."""
        graph = self.dgl.local_var()
        graph.ndata["canon"] = entity_clusters.cpu()
        return replace(self, dgl=graph, relation_data=self.relation_data | {"canon": relation_clusters.cpu()})

    def _on_device(self, values: Tensor) -> Tensor:
        return values.to(self.device)


def save_dgl(tables: TrainingGraph, path: Path) -> None:
    """Write the graph as a file for `dgl.load_graphs`. This needs DGL itself."""
    _import_dgl().save_graphs(str(path), [KnowledgeGraph.of(tables).dgl])


def _import_dgl() -> Any:
    # With no backend named, DGL writes a settings file into the user's home folder.
    os.environ["DGLBACKEND"] = "pytorch"
    import dgl

    return dgl
