"""Which relations are the same, given the entity links."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.core.arrays import Sparse, at, cells, joined, matrix, places, unit_rows
from kgalign.core.dataset import Rows
from kgalign.core.literals import plain
from kgalign.learn.joint import texts
from kgalign.learn.joint.judge import Features
from kgalign.learn.joint.matcher import Matcher, Policy
from kgalign.learn.joint.network import Overlay
from kgalign.learn.joint.pairs import Vectors, pair_products
from kgalign.learn.joint.views import search

NEAREST = 10
CPU = torch.device("cpu")
GUESS = {
    "bias": -3,
    "overlap": 2.5,
    "implication": 1.5,
    "soft overlap": 1,
    "shared": 1,
    "subjects": 0.5,
    "objects": 1.5,
    "embeddings of subjects": 2,
    "embeddings of objects": 1,
    "names of subjects": 1,
    "names of objects": 0.5,
    "size gap": -0.5,
    "smaller size": -3,
    "spelling": 4,
    "through others": 3,
}
ROUNDS = 3


def match_relations(
    overlay: Overlay,
    classes: Rows,
    vectors: Mapping[str, Tensor],
    soft: Sparse | None,
    known: Rows,
    names: list[str],
    rng: np.random.Generator,
) -> Matcher:
    """`classes` and `vectors` are the entities'. `soft` overlaps, `known` classes and `names` are the relations'."""
    s, r, o = overlay.network.facts.T
    graphs, size = overlay.network.role_graphs[::2], len(known)
    # Relations are too few for the judge to learn from its own guesses: it only grows too sure of them.
    matcher = Matcher(graphs, overlay.network.count, known, Policy(GUESS, self_taught=False), rng)
    views: dict[str, Vectors] = {}
    for end, rows in (("subjects", s), ("objects", o)):
        views[end] = unit_rows(matrix(r, classes[rows], 1, (size, len(classes))).sqrt())
        uses = matrix(r, rows, 1, (size, len(classes))).sqrt()
        views |= {f"{name} of {end}": normalize(torch.from_numpy(uses @ own.numpy())) for name, own in vectors.items()}
    views["spelling"] = texts.spelling([plain(name) for name in names])
    searched: list[Vectors] = [view for view in views.values() if not isinstance(view, Tensor)]
    if dense := [view for view in views.values() if isinstance(view, Tensor)]:
        searched.append(torch.cat(dense, 1))
    found = [search(view, graphs, np.ones((size, matcher.count), bool), CPU, NEAREST) for view in searched]
    shared = sp.csr_array(overlay.shared[::2][:, ::2])
    i, j, count = cells(shared)
    best = places(i * matcher.count + graphs[j], count) < NEAREST
    found.append((i[best], j[best]))

    sizes = np.bincount(r, minlength=size)
    # A relation of a graph with four times the facts is taken to have twice as many.
    scaled = np.log1p(sizes) - np.log1p(np.bincount(graphs, sizes))[graphs] / 2

    def evidence(x: Rows, y: Rows) -> Features:
        both, features = at(shared, x, y), {name: pair_products(view, x, y) for name, view in views.items()}
        left, right = overlay.possible[2 * x, graphs[y]], overlay.possible[2 * y, graphs[x]]
        return features | {
            "subjects": np.sqrt(features["subjects"]),
            "objects": np.sqrt(features["objects"]),
            "overlap": np.sqrt(both / (np.sqrt(left * right) + 1)),
            "implication": np.sqrt(both / (np.minimum(left, right) + 1)),
            "soft overlap": np.zeros(len(x)) if soft is None else np.sqrt(at(soft, x, y)),
            "shared": np.log1p(both) / 3,
            "size gap": np.abs(scaled[x] - scaled[y]) / 3,
            "smaller size": np.log1p(np.minimum(sizes[x], sizes[y])) / 5,
        }

    for number in range(ROUNDS + 1):
        if number == ROUNDS:
            matcher.reveal(known)
        pairs = matcher.candidates(*joined(found))
        matcher.decide(pairs, evidence(pairs.x, pairs.y), explained=number == ROUNDS)
    return matcher
