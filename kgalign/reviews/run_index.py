"""A run's facts and links, arranged for looking up one entity at a time."""

from collections.abc import Mapping
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Sparse, nonzeros, same_cluster_matrix, symmetric_matrix
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import captions, ending
from kgalign.store.run import Run

FAINT = 0.05


class Edge(NamedTuple):
    """A fact as seen from one of its ends. The role is 2r from the subject, and 2r + 1 from the object."""

    role: int
    other: int


def title(graph: str, key: str, name: str) -> str:
    return f"{name} ({graph}:{key})" if name else f"{graph}:{key}"


class RunIndex:
    """A `joint` run holds its links. For any other, `found` has those of each kind, as `start`, `end` and `score`."""

    def __init__(self, run: Run, found: Mapping[str, pd.DataFrame]) -> None:
        self.run, self.rated = run, run.manifest.settings.method == "joint"
        self.measure = "confidence" if self.rated else "score"
        self.tables = {"entity": run.entities, "relation": run.relations}
        self.graphs = {kind: table["graph"].to_numpy(object) for kind, table in self.tables.items()}
        self.links: dict[str, Sparse] = {}
        for kind, table in self.tables.items():
            if self.rated:
                x, y = run.tensors[f"{kind}_links"].T
                self.links[kind] = symmetric_matrix(x, y, run.tensors[f"{kind}_confidences"], len(table))
            else:
                x, y, score = (found[kind][name].to_numpy() for name in ("start", "end", "score"))
                self.links[kind] = sp.csr_array(
                    symmetric_matrix(x, y, score, len(table)) + same_cluster_matrix(table["canon"].to_numpy())
                )
        self._entity_captions = captions(run.entities).to_numpy(object)
        self.relation_captions = ending(captions(run.relations)).to_numpy(object)
        s, r, o = run.facts.T
        order = np.argsort(owners := np.r_[s, o], kind="stable")
        self._edges: Rows = np.column_stack([np.r_[2 * r, 2 * r + 1], np.r_[o, s]])[order]
        self.degrees = np.bincount(owners, minlength=len(run.entities))
        self._ends = np.cumsum(self.degrees)

    @cached_property
    def trust(self) -> dict[tuple[int, int], float]:
        """For two roles, how far the run trusts an edge in the second to imply one in the first."""
        rules = self.run.evidence.get("rules", pd.DataFrame(columns=["head", "body", "trust"]))
        return dict(zip(zip(rules["head"].tolist(), rules["body"].tolist(), strict=True), rules["trust"], strict=True))

    def edge_rows(self, entity: int) -> Rows:
        return self._edges[self._ends[entity] - self.degrees[entity] : self._ends[entity]]

    def edges(self, entity: int) -> list[Edge]:
        """Those to the least connected neighbours first: they say most."""
        own = self.edge_rows(entity)
        return list(map(Edge._make, own[np.argsort(self.degrees[own[:, 1]], kind="stable")].tolist()))

    def candidates(self, kind: str, row: int, graph: str | None = None, least: float = -np.inf) -> dict[int, float]:
        """In one other graph or in all, the best first."""
        links, graphs = self.links[kind], self.graphs[kind]
        span = slice(links.indptr[row], links.indptr[row + 1])
        kept = links.data[span] >= least
        found = zip(links.indices[span][kept].tolist(), links.data[span][kept].tolist(), strict=True)
        return dict(sorted((one for one in found if graph in (None, graphs[one[0]])), key=itemgetter(1), reverse=True))

    def partners(self, kind: str, row: int, graph: str | None = None, least: float = FAINT) -> dict[int, float]:
        """The candidates that count as evidence for others."""
        return self.candidates(kind, row, graph, least if self.rated else -np.inf)

    def neighbours_partners(self, entity: int, graph: str, least: float = FAINT) -> list[tuple[Edge, int, float]]:
        """Each edge with each of its far end's `partners` in a graph, and that link. One look-up serves a hub."""
        edges = self.edges(entity)
        row, other, value = nonzeros(self.links["entity"][np.array([edge.other for edge in edges], np.int64)])
        kept = np.flatnonzero((value >= least) | (not self.rated))
        kept = kept[self.graphs["entity"][other[kept]] == graph]
        return list(zip((edges[n] for n in row[kept]), other[kept].tolist(), value[kept].tolist(), strict=True))

    def caption(self, entity: int) -> str:
        return str(self._entity_captions[entity])

    def title(self, kind: str, row: int) -> str:
        return title(*(self.tables[kind][column].iat[row] for column in ("graph", "id", "name")))

    def arrow(self, role: int) -> str:
        relation = self.relation_captions[role // 2]
        return f"<-{relation}-" if role % 2 else f"-{relation}->"

    def step(self, edge: Edge) -> str:
        return f"{self.arrow(edge.role)} {self.caption(edge.other)}"
