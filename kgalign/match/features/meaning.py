"""Evidence from what names mean, by a multilingual text model."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.search import principal_directions
from kgalign.data.errors import KgalignError
from kgalign.data.settings import NGRAMS
from kgalign.match.blocking.index import Index
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.text.centring import centred, graph_means
from kgalign.text.encoder import encode
from kgalign.text.ngrams import Keyed, digests

CHECKED_NAMES = 8  # This many saved names are encoded again beside new ones, to notice that the model has changed.
MIN_COSINE_TO_SAVED = 0.9  # The same model in another precision stays above this.


class MeaningModel(Keyed):
    """Its `digests` are those of the names that were encoded."""

    vectors: np.ndarray
    """Their vectors. With these, only new names need the text model."""
    means: np.ndarray
    """The mean vector of each graph's names, shape (graphs, d)."""
    projection: np.ndarray
    """The principal directions of the centred vectors, shape (d, search dimensions)."""


class Meaning(EntityEvidence):
    """The cosine of two names' vectors, each centred within its graph."""

    label = "names"
    initial_weights = {"meaning margin": 3.6}
    saved_as = MeaningModel
    index: Index

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names and entities.settings.text_model != NGRAMS

    def __init__(self, entities: Entities, learned: MeaningModel | None, others: EvidenceCollection) -> None:
        parameters = entities.parameters
        rows, names = entities.names.mask(entities.names == "").factorize()
        encoded = _encode(names.tolist(), entities.settings.text_model, entities.device, learned)
        raw = encoded[rows]
        raw[rows < 0] = 0
        owners = entities.names.index.to_numpy()
        graphs = torch.from_numpy(entities.graphs[owners])
        if learned:
            means = torch.from_numpy(learned.means)
        else:
            means = graph_means(raw, graphs, len(entities.graph_names), entities.settings.centring_prior)
        vectors = centred(raw, graphs, means).float()
        learned = learned or MeaningModel(
            digests=digests(names.tolist()),
            vectors=encoded.numpy(),
            means=means.numpy(),
            projection=principal_directions(vectors, parameters.names.search_dimensions).numpy(),
        )
        super().__init__(entities, learned, others)

        reduced = normalize(vectors @ torch.from_numpy(learned.projection))
        self.reduced_vectors = reduced[: len(entities)]
        """A short unit vector of each entity's first name, or zeros."""
        self.vectors = vectors
        """A unit row, or zeros, for each of `entities.names`. The index holds the same tensor."""
        self.index = Index("meaning", vectors, entities, reduced, owners)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        cosines, margins = self.index.compare(pairs.x, pairs.y)
        return {"meaning": cosines, "meaning margin": margins}


def search_vectors(names: list[str], graph: int, learned: MeaningModel, model: str, device: torch.device) -> Tensor:
    """Return the `reduced_vectors` that these names would have in the graph with this number."""
    graphs = torch.full((len(names),), graph)
    vectors = centred(_encode(names, model, device, learned), graphs, torch.from_numpy(learned.means))
    return normalize(vectors.float() @ torch.from_numpy(learned.projection))


def _encode(names: list[str], model: str, device: torch.device, learned: MeaningModel | None) -> Tensor:
    """Return the vectors of distinct names, from the saved ones where it has them."""
    if learned is None:
        return encode(names, model, device)
    rows = learned.rows_of(digests(names))
    vectors = torch.from_numpy(learned.vectors[rows])
    new = np.flatnonzero(rows < 0)
    if not len(new):
        return vectors
    checked = np.flatnonzero(rows >= 0)[:CHECKED_NAMES]
    encoded = encode([names[row] for row in (*new, *checked)], model, device)
    if not _are_alike(encoded[len(new) :], vectors[checked]):
        raise KgalignError(f"the text model {model} has changed since this run was trained; train again")
    vectors[new] = encoded[: len(new)]
    return vectors


def _are_alike(now: Tensor, saved: Tensor) -> bool:
    if now.shape != saved.shape:
        return False
    return bool((torch.linalg.vecdot(now.float(), saved.float()) > MIN_COSINE_TO_SAVED).all())
