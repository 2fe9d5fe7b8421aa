"""The queries that may have an answer which their graph lacks, and how strongly rules suggest one."""

import numpy as np
import scipy.sparse as sp

from kgalign.complete.candidate_features import role_given_role
from kgalign.complete.path_rules import PathRules
from kgalign.complete.rules import BLOCK_QUERIES, Rules
from kgalign.compute.sparse_search import pruned_product
from kgalign.data.arrays import Reals, Sparse, group_maxima, nonzeros, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import ProposalParameters
from kgalign.match.adjacency import Adjacency


class OpenQueries:
    """A query is open if its graph or, by way of the links, another one has an answer to it already.

    So is one for a role that often goes with those which the entity has.
    """

    def __init__(
        self, facts: Adjacency, entity_links: Sparse, relation_links: Sparse, parameters: ProposalParameters
    ) -> None:
        """The links are square matrices with 1 for every two entities, or relations, that are the same."""
        self._facts = facts
        self._entity_links = entity_links
        self._parameters = parameters
        role_links = sp.csr_array(sp.kron(relation_links, sp.eye_array(2, dtype=np.float32), "csr"))
        self._has_role = facts.role_degrees.sign()
        self._has_role_elsewhere = sp.csr_array(self._has_role @ role_links)
        shares = sp.csr_array(role_given_role(facts).T)
        self._implied_roles = sp.csr_array(shares.multiply(shares >= parameters.min_expectation))

    def of(self, entities: Rows) -> tuple[Rows, Rows]:
        """Return the entity and the role of each open query about these entities, sorted."""
        graphs = self._facts.graphs[entities]
        stated = self._has_role[entities] + self._entity_links[entities] @ self._has_role_elsewhere
        rows, roles, _ = nonzeros(stated)
        is_own = self._facts.role_graphs[roles] == graphs[rows]
        stated = sparse_matrix(rows[is_own], roles[is_own], 1, stated.shape)
        expected = pruned_product(stated, self._implied_roles, self._parameters.expected_relations)
        rows, roles, _ = nonzeros(sp.csr_array(stated + expected).sorted_indices())
        return entities[rows], roles


def best_rule_support(
    entities: Rows, roles: Rows, rules: Rules, paths: PathRules | None, parameters: ProposalParameters
) -> Reals:
    """Return, for queries of one graph, how strongly any rule supports an answer that is not stated."""
    support = rules.best_support(entities, roles)
    if paths is None:
        return support
    walker = paths.graph.walker
    for start in range(0, len(entities), BLOCK_QUERIES):
        block = slice(start, start + BLOCK_QUERIES)
        nodes, heads = paths.graph.nodes[entities[block]], paths.graph.roles[roles[block]]
        found = paths.fire(nodes, heads, parameters.min_path_confidence)
        groups = walker.groups(nodes, heads)[found.queries]
        is_new = (groups < 0) | (values_at(walker.targets, groups.clip(0), found.ends) == 0)
        best = group_maxima(found.queries, is_new * paths.confidences[found.rules] ** 2, len(nodes))
        support[block] = np.maximum(support[block], best)
    return support
