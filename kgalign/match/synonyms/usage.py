"""Evidence from how the relations of one graph are used, once each cluster of entities is one entity."""

import numpy as np
import scipy.sparse as sp

from kgalign.compute.sparse_search import largest_products
from kgalign.data.arrays import Reals, Sparse, pair_codes, sparse_matrix, unit_rows, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.scorer import Features

MAX_TRAITS = 200  # Entities are described by this many of the commonest roles, and of the commonest types.
PAIR_SMOOTHING = 2  # This is added to two counts of pairs of facts before they are divided.
HALF_TRUST_FACTS = 5  # With this many facts, what is seen of a relation's ends counts half.


class Usage:
    """The facts of a graph's relations.

    `facts` has no repeats, and numbers the relations from 0. `types` is 1 where an entity has a type, shape
    (entities, types).
    """

    def __init__(self, facts: Rows, relation_count: int, types: Sparse) -> None:
        subjects, relations, objects = facts.T
        self._sizes = np.bincount(relations, minlength=relation_count)

        both_ways = np.r_[pair_codes(subjects, objects), pair_codes(objects, subjects)]
        codes, columns = np.unique(both_ways, return_inverse=True)
        shape = relation_count, len(codes)
        self._entity_pairs = sparse_matrix(relations, columns[: len(facts)], 1, shape)
        reversed_pairs = sparse_matrix(relations, columns[len(facts) :], 1, shape)
        self._shared = sp.csr_array(self._entity_pairs @ self._entity_pairs.T)
        self._reversed = sp.csr_array(self._entity_pairs @ reversed_pairs.T)

        shape = relation_count, types.shape[0]
        self._ends = [sparse_matrix(relations, end, 1, shape) for end in (subjects, objects)]
        self._roles = sp.csr_array(sp.vstack(self._ends).sign().T)
        self._types = types

    def propose(self, parameters: BlockingParameters) -> Proposal:
        vectors = unit_rows(self._entity_pairs)
        return largest_products(vectors, sp.csr_array(vectors.T), parameters.nearest_relations + 1, threads=1)

    def compare_facts(self, x: Rows, y: Rows) -> Features:
        """Return how far two relations join the same entities, in the same direction or only in the other."""
        smaller = np.minimum(self._sizes[x], self._sizes[y])
        shared = values_at(self._shared, x, y)
        only_reversed = np.maximum(values_at(self._reversed, x, y) - shared, 0)
        return {
            "shared_facts": np.sqrt(shared / (smaller + 1)),
            "reversed_facts": np.sqrt(only_reversed / (smaller + 1)),
        }

    def compare_ends(self, x: Rows, y: Rows) -> Features:
        """Return the ways in which two relations' subjects, or their objects, differ."""
        smaller = np.minimum(self._sizes[x], self._sizes[y])
        trust = smaller / (smaller + HALF_TRUST_FACTS)
        return {
            "different_answers": np.max([self._conflict(ends, x, y) for ends in self._ends], 0),
            "separate_ends": np.max([self._separation(ends, x, y) for ends in self._ends], 0),
            "other_roles": trust * (1 - self._role_similarities(x, y).min(0)),
            "other_types": 1 - self._type_similarities(x, y).min(0),
            "size": trust,
        }

    def _conflict(self, ends: Sparse, x: Rows, y: Rows) -> Reals:
        """Return the log of how much more often an entity has both relations with different partners than expected.

        This is high for "born in" and "died in". It is 0 for two names of a relation that has many objects anyway.
        """
        having_both = values_at(sp.csr_array(ends.sign() @ ends.sign().T), x, y)
        disagreeing = np.maximum(having_both - values_at(self._shared, x, y), 0)
        return _log_excess(disagreeing, self._expected_meetings(ends, x, y))

    def _separation(self, ends: Sparse, x: Rows, y: Rows) -> Reals:
        """Return the log of how much less often two relations' facts meet at one entity than expected."""
        meetings = values_at(sp.csr_array(ends @ ends.T), x, y)
        return _log_excess(self._expected_meetings(ends, x, y), meetings)

    def _expected_meetings(self, ends: Sparse, x: Rows, y: Rows) -> Reals:
        """Return how many pairs of a fact of each relation would share an end, if the two were one relation.

        Each fact would then take either name at random, so this follows from the pairs under one name that do.
        """
        repeats = ends.multiply(ends).sum(axis=1) - self._sizes
        left, right = self._sizes[x], self._sizes[y]
        return np.asarray((repeats[x] + repeats[y]) * left * right / np.maximum(left**2 + right**2, 1))

    def _role_similarities(self, x: Rows, y: Rows) -> Reals:
        """Return how alike two relations' subjects, and objects, are in their other roles, shape (2, pairs)."""
        common = _commonest_columns(self._roles)
        similarities = []
        for end, ends in enumerate(self._ends):
            counts = (ends.sign() @ unit_rows(self._roles[:, common])).toarray()
            own_roles = end * len(self._sizes) + np.array([x, y])
            is_other = (common != own_roles[:, :, None]).all(0)
            similarities.append(_bhattacharyya(counts[x] * is_other, counts[y] * is_other))
        return np.array(similarities)

    def _type_similarities(self, x: Rows, y: Rows) -> Reals:
        """Return how alike two relations' subjects, and objects, are in their stated types, shape (2, pairs)."""
        types = self._types[:, _commonest_columns(self._types)]
        counts = [(ends @ types).toarray() for ends in self._ends]
        return np.array([_bhattacharyya(own[x], own[y]) for own in counts])


def _log_excess(count: Reals, other_count: Reals) -> Reals:
    """Return the log of the ratio of two smoothed counts, or 0 where the first is the lower."""
    return np.asarray(np.log((count + PAIR_SMOOTHING) / (other_count + PAIR_SMOOTHING)).clip(0))


def _commonest_columns(table: Sparse) -> Rows:
    return np.asarray(np.argsort(-table.sum(axis=0), kind="stable")[:MAX_TRAITS])


def _bhattacharyya(left: Reals, right: Reals) -> Reals:
    """Return the overlap of the distributions that two rows of counts give, or 1 where either row is empty."""
    scale = np.sqrt(left.sum(1) * right.sum(1))
    return np.asarray(np.divide(np.sqrt(left * right).sum(1), scale, out=np.ones_like(scale), where=scale > 0))
