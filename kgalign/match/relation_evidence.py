"""The kinds of evidence that two relations are the same, given the links between entities."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.pair_products import Vectors, pair_products
from kgalign.data.arrays import Sparse, concatenate_pairs, group_ranks, nonzeros, sparse_matrix, unit_rows, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.blocking.index import nearest_pairs
from kgalign.match.features.base import Evidence
from kgalign.match.features.third_graphs import transitive_features
from kgalign.match.matches import Context
from kgalign.match.overlap import FactOverlap
from kgalign.match.pairs import Pairs, count_graphs
from kgalign.match.scorer import Features
from kgalign.text.ngrams import spelling_vectors

ENDS = {"subjects": 0, "objects": 2}  # These are the columns of a fact.


class SharedFacts(Evidence):
    """How many facts two relations have in common, exactly and by AlignKGC's soft overlap."""

    label = "shared facts"
    initial_weights = {"overlap": 2.5, "implication": 1, "soft overlap": 1, "shared": 1}

    def __init__(self, overlap: FactOverlap, soft_overlaps: Sparse | None, parameters: BlockingParameters) -> None:
        self._common = sp.csr_array(overlap.common[::2][:, ::2])
        self._comparable = overlap.comparable[::2]
        self._soft_overlaps = soft_overlaps
        adjacency = overlap.adjacency
        x, y, counts = nonzeros(self._common)
        ranks = group_ranks(x * adjacency.graph_count + adjacency.relation_graphs[y], counts)
        self._nearest = x[ranks < parameters.nearest_relations], y[ranks < parameters.nearest_relations]

    def propose(self, context: Context) -> Proposal:
        return self._nearest

    def compute(self, pairs: Pairs, context: Context) -> Features:
        x, y = pairs.x, pairs.y
        common = values_at(self._common, x, y)
        left, right = self._comparable[x, pairs.graphs[y]], self._comparable[y, pairs.graphs[x]]
        soft = np.zeros(len(pairs)) if self._soft_overlaps is None else values_at(self._soft_overlaps, x, y)
        return {
            "overlap": np.sqrt(common / (np.sqrt(left * right) + 1)),
            "implication": np.sqrt(common / (np.minimum(left, right) + 1)),
            "soft overlap": np.sqrt(soft),
            "shared": np.log1p(common) / 3,
        }


class SameAnswers(Evidence):
    """Whether a subject that has both relations has the same objects in them.

    A subject that lacks one says nothing here, so this also suits a relation that one graph seldom states.
    """

    label = "shared facts"
    initial_weights = {"same answers": 2.5, "other answers": -0.5, "gap in answers": -1}

    def __init__(self, overlap: FactOverlap, entity_clusters: Rows) -> None:
        adjacency = overlap.adjacency
        self._common = sp.csr_array(overlap.common[::2][:, ::2])
        self._subjects = _uses(adjacency, entity_clusters[adjacency.facts[:, 0]])
        sizes = np.bincount(adjacency.facts[:, 1], minlength=len(adjacency.relation_graphs))
        self._log_answers = np.log((sizes + 2) / (np.diff(self._subjects.indptr) + 2))
        """The log of the number of objects that a subject of each relation usually has."""

    def compute(self, pairs: Pairs, context: Context) -> Features:
        common = values_at(self._common, pairs.x, pairs.y)
        possible = np.maximum(pair_products(self._subjects, pairs.x, pairs.y), common)
        return {
            "same answers": common / (possible + 1),
            "other answers": (possible - common) / (possible + 1),
            "gap in answers": np.abs(self._log_answers[pairs.x] - self._log_answers[pairs.y]),
        }


class _Cosines(Evidence):
    """Evidence whose features are the cosines of some unit vectors of the relations."""

    def __init__(self, vectors: dict[str, Vectors], nearest: Proposal) -> None:
        self._vectors = vectors
        self._nearest = nearest

    def propose(self, context: Context) -> Proposal:
        return self._nearest

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {name: pair_products(vectors, pairs.x, pairs.y) for name, vectors in self._vectors.items()}


class SharedEnds(_Cosines):
    """Whether two relations have the same subjects, and the same objects, in any of their facts."""

    label = "subjects and objects"
    initial_weights = {"subjects": 0.5, "objects": 1.5}

    def __init__(self, adjacency: Adjacency, entity_clusters: Rows, parameters: BlockingParameters) -> None:
        vectors: dict[str, Vectors] = {
            end: unit_rows(_uses(adjacency, entity_clusters[adjacency.facts[:, column]]))
            for end, column in ENDS.items()
        }
        nearest = [_nearest_relations(own, adjacency, parameters) for own in vectors.values()]
        super().__init__(vectors, concatenate_pairs(nearest))

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {name: np.sqrt(cosines) for name, cosines in super().compute(pairs, context).items()}


class NamesOfEnds(_Cosines):
    """Whether two relations' subjects, and their objects, have names of similar meaning."""

    label = "subjects and objects"
    initial_weights = {"names of subjects": 1, "names of objects": 0.5}

    def __init__(self, adjacency: Adjacency, name_vectors: Tensor, parameters: BlockingParameters) -> None:
        super().__init__(*_mean_ends("names", name_vectors, adjacency, parameters))


class EmbeddingsOfEnds(_Cosines):
    """Whether two relations' subjects, and their objects, have similar embeddings in ComplEx."""

    label = "embeddings"
    initial_weights = {"embeddings of subjects": 2, "embeddings of objects": 1}

    def __init__(self, adjacency: Adjacency, embeddings: Tensor, parameters: BlockingParameters) -> None:
        super().__init__(*_mean_ends("embeddings", embeddings, adjacency, parameters))


class RelationNames(_Cosines):
    label = "names"
    initial_weights = {"spelling": 4}

    def __init__(self, adjacency: Adjacency, names: list[str], parameters: BlockingParameters) -> None:
        vectors = spelling_vectors(names)
        super().__init__({"spelling": vectors}, _nearest_relations(vectors, adjacency, parameters))


class Sizes(Evidence):
    """Two relations' numbers of facts."""

    label = "sizes"
    initial_weights = {"size gap": -0.5, "smaller size": -3}

    def __init__(self, adjacency: Adjacency) -> None:
        graphs = adjacency.relation_graphs
        sizes = np.bincount(adjacency.facts[:, 1], minlength=len(graphs))
        self._log_sizes = np.log1p(sizes)
        # A relation of a graph with four times the facts is expected to have twice as many.
        self._relative_sizes = self._log_sizes - np.log1p(np.bincount(graphs, sizes))[graphs] / 2

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {
            "size gap": np.abs(self._relative_sizes[pairs.x] - self._relative_sizes[pairs.y]) / 3,
            "smaller size": np.minimum(self._log_sizes[pairs.x], self._log_sizes[pairs.y]) / 5,
        }


class RelationsOfThirdGraphs(Evidence):
    """Whether two relations are linked to the same relations elsewhere."""

    label = "other graphs"
    initial_weights = {"through others": 3}
    is_transitive = True

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return transitive_features(pairs, context)


def _uses(adjacency: Adjacency, ends: Rows) -> Sparse:
    """Return the square root of how many of each relation's facts have each of the `ends`."""
    shape = len(adjacency.relation_graphs), adjacency.entity_count
    return sparse_matrix(adjacency.facts[:, 1], ends, 1, shape).sqrt()


def _mean_ends(
    title: str, entity_vectors: Tensor, adjacency: Adjacency, parameters: BlockingParameters
) -> tuple[dict[str, Vectors], Proposal]:
    """Return each relation's mean subject and mean object as unit vectors, and the nearest relations by both."""
    means = {
        f"{title} of {end}": normalize(
            torch.from_numpy(_uses(adjacency, adjacency.facts[:, column]) @ entity_vectors.numpy())
        )
        for end, column in ENDS.items()
    }
    return dict(means), _nearest_relations(torch.cat(list(means.values()), 1), adjacency, parameters)


def _nearest_relations(vectors: Vectors, adjacency: Adjacency, parameters: BlockingParameters) -> Proposal:
    graphs = adjacency.relation_graphs
    everywhere = np.ones((len(graphs), count_graphs(graphs)), bool)
    return nearest_pairs(vectors, graphs, everywhere, parameters.nearest_relations, parameters, torch.device("cpu"))
