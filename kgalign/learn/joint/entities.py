"""Rounds of entity alignment. Each proposes candidates, gathers the evidence, and decides all links anew."""

import time

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.progress import log
from kgalign.core.settings import Part
from kgalign.learn.joint import start, texts
from kgalign.learn.joint.arrays import Reals, Sparse, Vectors, joined, pair_products
from kgalign.learn.joint.judge import Features
from kgalign.learn.joint.matcher import Matcher, Policy
from kgalign.learn.joint.matching import Candidates
from kgalign.learn.joint.network import Network, Overlay
from kgalign.learn.joint.structure import Structure
from kgalign.learn.joint.translation import translated
from kgalign.learn.joint.views import View, filled, search

SETTLED = 0.98  # a seat with so likely a partner looks for no other
SURE = 0.8
MIN_GROWTH = 0.015  # of the expected number of links, in a round
GUESS = {
    "bias": -4,
    "meaning lead": 6,
    "spelling lead": 4,
    "translation lead": 2,
    "values lead": 9,
    "numbers differ": -3,
    "telling": 2,
    "log singling": 2,
    "two steps": 3,
    "roles": 1,
    "missed": -3,
    "through others": 4,
    "against others": -3,
    "apart in others": -1,
}


class EntityRounds:
    """`known` are the entities' classes under the known links, and `meaning` their names' vectors, if they have any."""

    def __init__(
        self,
        graph: TrainingGraph,
        network: Network,
        known: Rows,
        meaning: Tensor | None,
        without: tuple[Part, ...],
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self.graph, self.network, self.without, self.device, self.rng = graph, network, without, device, rng
        # Guesses that rest on the facts alone only echo each other.
        self_taught = any(len(graphs) > 1 for graphs in start.graphs_with_text(graph))
        policy = Policy(GUESS, "teaching" not in without, self_taught, "third-graphs" not in without)
        self.matcher = Matcher(network.graphs, network.count, known, policy, rng)
        self.views: dict[str, View] = {}
        self.near: list[tuple[Rows, Rows]] = []
        self.numbers: Sparse | None = None
        self.embeddings: Tensor | None = None  # completion's vectors, once there are any
        self.sizes: list[float] = []  # the expected number of new links after each round
        if meaning is not None:
            plain = [texts.plain(name) for name in graph.entities["name"].tolist()]
            self.numbers = texts.numbers(plain)
            self._add_view("meaning", meaning)
            self._add_view("spelling", texts.spelling(plain))
        if len(graph.attributes):
            self._add_view("values", texts.values(graph.attributes, network.size))

    def _add_view(self, name: str, vectors: Vectors) -> None:
        self.views[name] = View(vectors, self.network.graphs, self.network.count, self.device)
        self.near.append(self.views[name].near)

    def grow(self, most: int) -> None:
        """Rounds until the links stop growing."""
        for _ in range(most):
            before = self.matcher.chances.sum()
            self.advance(hopeful=True)
            if self.matcher.chances.sum() <= (1 + MIN_GROWTH) * before:
                return

    def look_again(self) -> None:
        """Use what the links so far give: the nearest among the entities still alone, and how names translate."""
        matcher = self.matcher
        alone = matcher.free & (matcher.pairs.taken(matcher.links()) < SURE)
        if "spelling" in self.views and "translation" not in self.without:
            spelling = self.views["spelling"].vectors
            assert not isinstance(spelling, Tensor)
            script = texts.own_script(self.graph.entities["name"].tolist())
            self._add_view("translation", translated(script, spelling, matcher.links(SURE), matcher.graphs, self.rng))
        self.near += [search(view.vectors, matcher.graphs, alone, self.device) for view in self.views.values()]

    def advance(self, hopeful: bool = False) -> None:
        began, matcher = time.monotonic(), self.matcher
        overlay = Overlay(self.network, matcher.links())
        implies = start.known_roles(self.graph)
        if self.sizes:
            implies = sp.csr_array(implies.maximum(overlay.implies()))
        elif "hard-overlaps" not in self.without:
            implies = sp.csr_array(implies.maximum(start.overlapping_roles(self.graph)))
        structure = Structure(overlay, implies, self.rng)
        pairs = self._candidates(structure)
        matcher.decide(pairs, structure.features(pairs.x, pairs.y) | self._features(pairs), hopeful)
        self.sizes.append(round(float(matcher.chances.sum()), 1))
        found = f"{int((matcher.chances >= 0.5).sum()):,}"
        log.info("Round %d: %.1f s, %s links", len(self.sizes), time.monotonic() - began, found)

    def _candidates(self, structure: Structure) -> Candidates:
        matcher, graphs = self.matcher, self.matcher.graphs
        taken = matcher.pairs.taken(structure.overlay.links)
        settled = taken > SETTLED
        found = [*self.near, structure.candidates(matcher.free & ~settled, np.where(matcher.free, 1 - 0.4 * taken, 0))]
        x, y = joined(found)
        kept = ~(settled[x, graphs[y]] & settled[y, graphs[x]])
        return matcher.candidates(x[kept], y[kept])

    def _features(self, pairs: Candidates) -> Features:
        x, y = pairs.x, pairs.y
        nothing: Reals = np.zeros(len(x), np.float32)
        features = {"embedding": nothing if self.embeddings is None else pair_products(self.embeddings, x, y)}
        if self.numbers is not None:
            has, same = filled(self.numbers), pair_products(self.numbers, x, y)
            features |= {"numbers": same, "numbers differ": (has[x] & has[y]) * (1 - same)}
            features |= {"one number": nothing + (has[x] ^ has[y]), "translation": nothing, "translation lead": nothing}
        for name, view in self.views.items():
            features[name], features[f"{name} lead"] = view.compare(x, y)
        return features
