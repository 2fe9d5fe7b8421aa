"""The candidates of entities that a training never saw, from the indexes that its run keeps."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from kgalign.data.arrays import NO_ROWS, concatenate_pairs, distinct_pairs
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.match.blocking.saved_index import Views
from kgalign.match.features.meaning import Meaning, MeaningModel, search_vectors
from kgalign.match.saved import RunMatcher

BLOCK_QUERIES = 256  # This many names are compared with all others at once.


class CandidateSearch:
    """A search for some `visible` entities of one graph. It gives their positions, each with rows of the run."""

    def __init__(self, matcher: RunMatcher, graph: int, asking: TrainingGraph) -> None:
        self._matcher = matcher
        self._graph = graph
        self._asking = asking
        self._parameters = matcher.settings.matching

    def inside(self) -> tuple[Rows, Rows]:
        """Return the candidates in the entities' own graph. An entity that the run holds is among its own."""
        return _distinct([self._by_tokens(self._graph, self._parameters.duplicates.nearest + 1)])

    def across(self) -> tuple[Rows, Rows]:
        """Return the candidates in all other graphs."""
        others = [graph for graph in range(len(self._matcher.graph_names)) if graph != self._graph]
        k = self._parameters.blocking.nearest_later
        return _distinct([search(graph, k) for graph in others for search in (self._by_tokens, self._by_meaning)])

    def _by_tokens(self, graph: int, k: int) -> tuple[Rows, Rows]:
        positions, rows = self._matcher.saved.indexes[graph].nearest(self._views, k)
        return positions, rows + self._matcher.first_rows[graph]

    def _by_meaning(self, graph: int, k: int) -> tuple[Rows, Rows]:
        if self.name_vectors is None:
            return NO_ROWS, NO_ROWS
        start, stop = self._matcher.first_rows[graph : graph + 2]
        targets = self._matcher.name_vectors[start:stop]
        named = np.flatnonzero(self.name_vectors.any(1))
        k = min(k, len(targets))
        nearest = [(block @ targets.T).topk(k).indices for block in self.name_vectors[named].split(BLOCK_QUERIES)]
        return named.repeat(k), start + torch.cat(nearest).numpy().ravel()

    @cached_property
    def _views(self) -> Views:
        return self._matcher.saved.indexes[self._graph].reading.views(self._asking, self._parameters, is_query=True)

    @cached_property
    def name_vectors(self) -> Tensor | None:
        """The text model's reduced vector of each entity's name, or zeros, if other graphs are searched by those."""
        matcher = self._matcher
        learned: MeaningModel | None = matcher.saved.matcher.evidence.get(Meaning.__name__)
        if learned is None or len(matcher.graph_names) == 1:
            return None
        names = self._asking.entities["name"]
        named = np.flatnonzero(names != "")
        vectors = torch.zeros(len(names), learned.projection.shape[1])
        model = matcher.settings.text_model
        vectors[named] = search_vectors(names.take(named).tolist(), self._graph, learned, model, matcher.device)
        return vectors


def _distinct(parts: list[tuple[Rows, Rows]]) -> tuple[Rows, Rows]:
    return distinct_pairs(*concatenate_pairs(parts))
