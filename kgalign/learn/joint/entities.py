"""Rounds of entity alignment. Each proposes candidates, gathers the evidence, and decides all links anew."""

import time
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.core.arrays import NO_ROWS, Reals, Sparse, joined
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.literals import plain
from kgalign.core.progress import log
from kgalign.core.settings import Part
from kgalign.core.vocabulary import is_blank
from kgalign.learn.joint import start, texts
from kgalign.learn.joint.judge import Features
from kgalign.learn.joint.matcher import Matcher, Policy
from kgalign.learn.joint.matching import Candidates
from kgalign.learn.joint.network import Network, Overlay
from kgalign.learn.joint.pairs import Vectors, pair_products
from kgalign.learn.joint.structure import Structure
from kgalign.learn.joint.translation import translated
from kgalign.learn.joint.values.evidence import ValueEvidence
from kgalign.learn.joint.values.kinds import Kinds
from kgalign.learn.joint.views import NamesView, View, filled, search

SETTLED = 0.98  # a seat with so likely a partner looks for no other
SURE = 0.8
LARGE = 30_000  # entities of a graph, from which short n-grams are too common to find candidates by
GUESS = {
    "bias": -4,
    "meaning lead": 6,
    "spelling lead": 4,
    "translation lead": 2,
    "values lead": 4,
    "fields": 3.5,
    "part and whole": -2,
    "types clash": -5,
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


class Meaning(NamedTuple):
    """A text model's vectors of `start.all_names`."""

    vectors: Tensor
    brief: Tensor  # reduced, to search by


class EntityRounds:
    def __init__(
        self,
        graph: TrainingGraph,
        network: Network,
        meaning: Meaning | None,
        without: tuple[Part, ...],
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self.graph, self.network, self.without, self.device, self.rng = graph, network, without, device, rng
        # Guesses that rest on the facts alone only echo each other.
        self_taught = len(start.graphs_with_text(graph)) > 1
        policy = Policy(GUESS, "teaching" not in without, self_taught, "third-graphs" not in without)
        blank, untypical = is_blank(graph.entities["id"]).to_numpy(), start.shared_iris(graph) | start.accepted(graph)
        known = graph.entities["canon"].to_numpy()
        self.matcher = Matcher(network.graphs, network.count, known, policy, rng, blank, untypical, graph.rejected)
        self.views: dict[str, View] = {}
        self.near: list[tuple[Rows, Rows]] = []
        self.numbers: Sparse | None = None
        self.embeddings: Tensor | None = None  # completion's vectors, once there are any
        self.sizes: list[float] = []  # the expected number of new links after each round
        if ((names := start.all_names(graph)) != "").any():
            words = [plain(name) for name in names.tolist()]
            self.numbers = texts.numbers(words[: network.size])
            if meaning:
                self._add_view("meaning", *meaning, names.index.to_numpy())
            spelling, large = texts.spelling(words), np.bincount(network.graphs).max() > LARGE
            self._add_view("spelling", spelling, texts.long_grams(words) if large else spelling, names.index.to_numpy())
        whole = Network(graph.facts, network.graphs, network.role_graphs[::2]) if len(graph.attributes) else None
        self.values = ValueEvidence(graph, whole, device, rng) if whole and start.has_values(graph) else None
        self.kinds = Kinds(graph, whole) if whole else None
        self.near += [self.values.view.near] if self.values else []
        self.use(network)

    def use(self, network: Network) -> None:
        """Take these facts from now on."""
        self.network, self._telling = network, self.values.without_parts(network) if self.values else network

    def _add_view(self, name: str, vectors: Vectors, keys: Vectors, owners: Rows = NO_ROWS) -> None:
        place = self.network.graphs, self.network.count, self.device
        self.views[name] = (
            NamesView(vectors, owners, *place, keys) if len(owners) > self.network.size else View(vectors, *place, keys)
        )
        self.near.append(self.views[name].near)

    def spelling(self) -> Sparse | None:
        """Of each entity's first name."""
        vectors = self.views["spelling"].vectors if "spelling" in self.views else None
        assert not isinstance(vectors, Tensor)
        return vectors

    def look_again(self) -> None:
        """Use what the links so far give: the nearest among the entities still alone, and how names translate."""
        matcher = self.matcher
        alone = matcher.free & (matcher.pairs.taken(matcher.links()) < SURE)
        if (spelling := self.spelling()) is not None and "translation" not in self.without:
            script = texts.own_script(self.graph.entities["name"].tolist())
            vectors = translated(script, spelling, matcher.links(SURE), matcher.graphs, self.rng)
            self._add_view("translation", vectors, vectors)
        views = [*self.views.values(), *([self.values.view] if self.values else [])]
        self.near += [search(view.keys, matcher.graphs, alone, self.device) for view in views]

    def advance(self, hopeful: bool = False, explained: bool = False) -> None:
        began, matcher = time.monotonic(), self.matcher
        overlay = Overlay(self._telling, matcher.links())
        implies = start.known_roles(self.graph)
        if self.sizes:
            implies = sp.csr_array(implies.maximum(overlay.implies()))
        elif "hard-overlaps" not in self.without:
            implies = sp.csr_array(implies.maximum(start.overlapping_roles(self.graph)))
        structure = Structure(overlay, implies, self.rng)
        pairs = self._candidates(structure, explained)
        matcher.decide(
            pairs, structure.features(pairs.x, pairs.y) | self._features(pairs, overlay.links), hopeful, explained
        )
        self.sizes.append(round(float(matcher.chances.sum()), 1))
        found = f"{int((matcher.chances >= 0.5).sum()):,}"
        log.info("Round %d: %.1f s, %s links", len(self.sizes), time.monotonic() - began, found)

    def _candidates(self, structure: Structure, explained: bool) -> Candidates:
        """A sure link's rivals are no longer weighed, until its runner-up is wanted for the record."""
        matcher, graphs = self.matcher, self.matcher.graphs
        taken = matcher.pairs.taken(structure.overlay.links)
        settled = taken > SETTLED
        found = [*self.near, structure.candidates(matcher.free & ~settled, np.where(matcher.free, 1 - 0.4 * taken, 0))]
        x, y = joined(found)
        kept = ~(settled[x, graphs[y]] & settled[y, graphs[x]])
        return matcher.candidates(*joined([(x[kept], y[kept]), *([matcher.runners_up()] if explained else [])]))

    def _features(self, pairs: Candidates, links: Sparse) -> Features:
        x, y = pairs.x, pairs.y
        nothing: Reals = np.zeros(len(x), np.float32)
        features = {"embedding": nothing if self.embeddings is None else pair_products(self.embeddings, x, y)}
        if self.numbers is not None:
            has, same = filled(self.numbers), pair_products(self.numbers, x, y)
            features |= {"numbers": same, "numbers differ": (has[x] & has[y]) * (1 - same)}
            features |= {"one number": nothing + (has[x] ^ has[y]), "translation": nothing, "translation lead": nothing}
        for name, view in self.views.items():
            features[name], features[f"{name} lead"] = view.compare(x, y)
        if self.values:
            links = links if self.sizes else sp.csr_array(links.maximum(self.values.first_links()))
            features |= self.values.features(links, x, y)
        return features | ({"types clash": self.kinds.clash(links, x, y)} if self.kinds else {})
