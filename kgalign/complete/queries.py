"""Queries for the missing end of a fact, and the answers that are already known.

A query is a row of three numbers: the entity that is given, the relation, and which end is wanted.
"""

import numpy as np
import torch
from torch import Tensor

from kgalign.compute.tensors import to_array
from kgalign.data.arrays import pair_codes, sorted_join
from kgalign.data.dataset import Rows

OBJECT = 0
SUBJECT = 1


def make_queries(entities: Tensor, relations: Tensor, wanted: int) -> Tensor:
    """Return queries (n, 3) that all ask for the OBJECT, or all for the SUBJECT."""
    return torch.stack([entities, relations, torch.full_like(relations, wanted)], 1)


def queries_of(entities: Rows, roles: Rows) -> Tensor:
    """Return the queries (n, 3) that ask where an edge in each role leads from each entity."""
    return torch.from_numpy(np.column_stack([entities, *np.divmod(roles, 2)]))


def object_queries(facts: Tensor) -> tuple[Tensor, Tensor]:
    """Return each fact's query for its object (n, 3), and the answers (n,)."""
    subjects, relations, objects = facts.T
    return make_queries(subjects, relations, OBJECT), objects.contiguous()


def both_queries(facts: Tensor) -> tuple[Tensor, Tensor]:
    """Return the facts' queries for their objects and then those for their subjects (2n, 3), and the answers (2n,)."""
    subjects, relations, objects = facts.T
    queries = [make_queries(subjects, relations, OBJECT), make_queries(objects, relations, SUBJECT)]
    return torch.cat(queries), torch.cat([objects, subjects])


def query_roles(queries: Tensor) -> Tensor:
    """Return each query's relation with its direction, numbered as the roles of an `Adjacency` are."""
    return 2 * queries[:, 1] + queries[:, 2]


class KnownAnswers:
    """This index gives the answers that some facts hold for any query."""

    def __init__(self, facts: Tensor) -> None:
        queries, answers = both_queries(facts)
        codes = _codes(queries)
        order = np.argsort(codes)
        self._codes = codes[order]
        self._answers = to_array(answers)[order]

    def filter(self, scores: Tensor, queries: Tensor, candidates: Tensor) -> Tensor:
        """Set `scores` (n, m) to -inf, in place, wherever one of the sorted `candidates` is a known answer."""
        rows, found = sorted_join(_codes(queries), self._codes)
        scores[rows, np.searchsorted(to_array(candidates), self._answers[found])] = -torch.inf
        return scores


def _codes(queries: Tensor) -> Rows:
    return pair_codes(to_array(queries[:, 0]), to_array(query_roles(queries)))
