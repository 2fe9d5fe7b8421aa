"""What the judge is told of two entities' values."""

import numpy as np
import pandas as pd
import torch

from kgalign.core.arrays import Reals, Sparse, distinct, maxima, sums, symmetric
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.learn.joint.judge import Features
from kgalign.learn.joint.matching import Candidates
from kgalign.learn.joint.network import Network
from kgalign.learn.joint.values.descriptions import Descriptions
from kgalign.learn.joint.values.fields import Fields
from kgalign.learn.joint.views import View

SHOWN = 5
EXCLUSIVE = 0.9  # the share of a relation's facts whose object has no other subject, from which it leads to parts
DESCRIBED = 0.4  # the worth of an entity's values from which they can speak for it


class ValueEvidence:
    def __init__(self, graph: TrainingGraph, network: Network, device: torch.device, rng: np.random.Generator) -> None:
        descriptions = Descriptions(graph, network)
        vectors, worth, self._of_names = descriptions.vectors()
        self.view, self._fields = View(vectors, network.graphs, network.count, device), Fields(descriptions, rng)
        self._network, nameless = network, (graph.entities["name"] == "").to_numpy()
        self._known_by_values = nameless & (worth >= DESCRIBED)
        alone, edges = (sums(network.role, own, network.role_count)[::2] for own in (network.fan == 1, None))
        self._exclusive = alone >= EXCLUSIVE * edges
        # A work and its one record have the same values. What tells them apart is that the record hangs from the work.
        is_object = np.isin(np.arange(network.size), network.facts[:, 2])
        self._is_part, self._is_root = nameless & is_object, nameless & ~is_object & (network.degree > 0)

    def without_parts(self, network: Network) -> Network:
        """A nameless entity and its parts are matched by the same values, so their links must not prove each other."""
        facts = network.facts
        inner = self._exclusive[facts[:, 1]] & self._known_by_values[facts[:, ::2]].any(1)
        return Network(facts[~inner], network.graphs, network.role_graphs[::2]) if inner.any() else network

    def first_links(self) -> Sparse:
        """Entities that are each other's nearest, by their lead: what fields and types are first fitted to."""
        graphs, count = self._network.graphs, self._network.count
        x, y = distinct(*self.view.near)
        cosines, leads = self.view.compare(x, y)
        cosines = cosines * (1 - 0.1 * self._unlike(x, y))
        pairs = Candidates(x, y, graphs, count)
        tops = maxima(pairs.seats.ravel(), np.tile(cosines, 2), pairs.seat_count)
        best = (tops[pairs.seats] == cosines).all(0) & (leads > 0)
        return symmetric(x[best], y[best], leads[best], len(graphs))

    def features(self, links: Sparse, x: Rows, y: Rows) -> Features:
        """Log-odds are in units of those that single one entity out of its graph."""
        sizes = np.log(np.bincount(self._network.graphs) + 2.0)[self._network.graphs]
        agreement, conflict = (2 * odds / (sizes[x] + sizes[y]) for odds in self._fields.odds(links, x, y))
        cosines, leads = self.view.compare(x, y)
        return {
            "values": cosines,
            "values lead": leads * (1 - self._of_names[x] * self._of_names[y]),
            "fields": 2 * np.arcsinh((agreement - conflict) / 2),
            "fields agree": np.log1p(agreement),
            "fields differ": np.log1p(conflict),
            "part and whole": self._unlike(x, y),
        }

    def compared(self, x: Rows, y: Rows) -> pd.DataFrame:
        """The values that weighed most for each pair in the last round, and most against it."""
        table = self._fields.compared(x, y).sort_values("weight", key=abs, ascending=False, kind="stable")
        table = table[table["weight"] != 0]
        return table.groupby(["x", "y", table["weight"] > 0]).head(SHOWN)

    def _unlike(self, x: Rows, y: Rows) -> Reals:
        return np.asarray(self._is_part[x] & self._is_root[y] | self._is_root[x] & self._is_part[y], np.float32)
