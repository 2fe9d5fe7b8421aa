"""A stand-in for `dgl.DGLGraph` where DGL does not install: on Windows, and after Python 3.11."""

from dataclasses import dataclass, field, replace
from typing import Self

from torch import Tensor


@dataclass(frozen=True)
class PlainGraph:
    """It has just those members of a DGL graph that training uses, and they do the same."""

    sources: Tensor
    targets: Tensor
    node_count: int
    ndata: dict[str, Tensor] = field(default_factory=dict)
    edata: dict[str, Tensor] = field(default_factory=dict)

    def num_nodes(self) -> int:
        return self.node_count

    def num_edges(self) -> int:
        return len(self.sources)

    def edges(self) -> tuple[Tensor, Tensor]:
        return self.sources, self.targets

    def local_var(self) -> Self:
        """Return the same graph, whose node and edge data can be replaced without changing this one's."""
        return replace(self, ndata=dict(self.ndata), edata=dict(self.edata))

    def edge_subgraph(self, edges: Tensor, *, relabel_nodes: bool, store_ids: bool) -> Self:
        """Return a graph of all nodes and of these edges, in this order."""
        if relabel_nodes or store_ids:
            raise NotImplementedError("a subgraph keeps all nodes, and stores no ids")
        edata = {name: values[edges] for name, values in self.edata.items()}
        return replace(self.local_var(), sources=self.sources[edges], targets=self.targets[edges], edata=edata)
