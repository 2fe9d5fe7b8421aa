"""Rules over paths of two and three steps: where a path in these roles leads, an edge in that role is likely.

A rule's body is the roles of the path, and its head is the role that it predicts. A case is a node that has some edge
in the head's role, with a node that the body leads to from there. The rule holds in it if such an edge joins the two.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from kgalign.complete.path_graph import NO_STEP, PathGraph
from kgalign.complete.walks import NO_GROUP, Walker
from kgalign.data.arrays import Reals, even_sample, nonzeros, sorted_join, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import PathParameters
from kgalign.store.run import PATH_ROLES, PATH_RULES, Run

BODY = PATH_ROLES[1:]
LENGTHS = (2, 3)
MAX_CHECKED_NODES = 1000  # A rule that is shown as a reason is checked on this many nodes.
THIRD_STEP_DISCOUNT = 0.95  # A longer path is harder to check, so as a reason it must be clearly surer.


class Firings(NamedTuple):
    """A row for each query, each of its rules, and each node to which that rule leads."""

    queries: Rows
    rules: Rows
    ends: Rows
    probabilities: Reals
    """How often a random walk along the rule's body ends there."""


class Grounding(NamedTuple):
    """A rule with one path that fits it."""

    roles: list[int]
    stops: list[int]
    rule: int
    confidence: float

    @property
    def strength(self) -> float:
        """The confidence, or a little less if the path is long."""
        return self.confidence * THIRD_STEP_DISCOUNT ** (len(self.roles) - 2)


def fire(walker: Walker, heads: Rows, bodies: Rows, nodes: Rows, roles: Rows, max_branching: int) -> Firings:
    """Apply the rules with these sorted `heads` (m,) and `bodies` (m, 3) to queries, each of a node and a role."""
    queries, rules = sorted_join(roles, heads)
    found = []
    for length in LENGTHS:
        own = np.flatnonzero(_lengths(bodies)[rules] == length)
        paths = walker.follow(nodes[queries[own]], bodies[rules[own], :length], max_branching)
        shape = len(own), walker.node_count
        walks, ends, probabilities = nonzeros(sparse_matrix(paths.walks, paths.stops[-1], 1 / paths.branching, shape))
        found.append((queries[own[walks]], rules[own[walks]], ends, probabilities))
    return Firings(*map(np.concatenate, zip(*found, strict=True)))


def _lengths(bodies: Rows) -> Rows:
    return np.where(bodies[:, -1] == NO_STEP, 2, 3)


class PathRules:
    def __init__(self, graph: PathGraph, table: pd.DataFrame, parameters: PathParameters) -> None:
        """The `table` is one that `mine_path_rules` has returned, perhaps under other clusters."""
        self.graph = graph
        self.table = table
        self._parameters = parameters
        # Where relations have been merged since, the rule with most cases stands for its equals.
        table = table.assign(**{column: graph.read_roles(table[column].to_numpy()) for column in PATH_ROLES})
        table = table.sort_values(["head", "cases"], ascending=[True, False]).drop_duplicates(PATH_ROLES)
        self._heads: Rows = table["head"].to_numpy()
        self._bodies: Rows = table[BODY].to_numpy()
        self._stored_counts = table[["support", "cases"]].to_numpy(np.int64)
        self._counts: dict[int, tuple[int, int]] = {}
        self.lengths = _lengths(self._bodies)
        self.confidences: Reals = (table["support"] / (table["cases"] + parameters.smoothing)).to_numpy()
        self.walk_precisions: Reals = table["walk_precision"].to_numpy()
        """How often a random walk along each rule's body ends at an answer."""

    @classmethod
    def of_run(cls, run: Run, entity_clusters: Rows) -> Self | None:
        """Return a run's rules, if it has any, on the graph of its facts under these clusters."""
        if PATH_RULES not in run.evidence:
            return None
        graph = PathGraph.of_run(run, entity_clusters)
        return cls(graph, run.evidence[PATH_RULES], run.manifest.settings.completion.paths)

    def fire(self, nodes: Rows, roles: Rows, min_confidence: float = 0) -> Firings:
        """Apply all rules, or those that are this sure, to queries that each give a node and a role."""
        used = np.flatnonzero(self.confidences >= min_confidence)
        found = fire(
            self.graph.walker, self._heads[used], self._bodies[used], nodes, roles, self._parameters.max_branching
        )
        return found._replace(rules=used[found.rules])

    def groundings(self, node: int, role: int, end: int) -> list[Grounding]:
        """Return the rules that predict one edge, the best reason first, each with its path of least branching."""
        found = []
        for length in LENGTHS:
            rules = np.flatnonzero((self._heads == role) & (self.lengths == length))
            starts = np.full(len(rules), node)
            paths = self.graph.walker.follow(starts, self._bodies[rules, :length], self._parameters.max_branching)
            paths = paths.where(paths.stops[-1] == end)
            paths = paths.where(np.argsort(paths.branching, kind="stable"))
            paths = paths.where(np.unique(paths.walks, return_index=True)[1])
            for rule, *stops in np.column_stack([rules[paths.walks], *paths.stops]).tolist():
                roles = self._bodies[rule, :length].tolist()
                found.append(Grounding(roles, stops, rule, float(self.confidences[rule])))
        return sorted(found, key=lambda grounding: -grounding.strength)

    def counts(self, rule: int) -> tuple[int, int]:
        """Return in how many cases a rule holds in the graph as it is now, and the number of cases.

        The stored counts would understate it, as they are from a graph that lacked the facts of the holdout. They
        serve only where the checked nodes give no case.
        """
        if rule not in self._counts:
            walker = self.graph.walker
            groups = np.flatnonzero(walker.group_roles == self._heads[rule])
            first_steps = np.full(len(groups), self._bodies[rule, 0])
            groups = groups[walker.groups(walker.group_nodes[groups], first_steps) != NO_GROUP]
            groups = groups[even_sample(len(groups), MAX_CHECKED_NODES)]
            queries = walker.group_nodes[groups], walker.group_roles[groups]
            found = fire(walker, self._heads[[rule]], self._bodies[[rule]], *queries, self._parameters.max_branching)
            holds = values_at(walker.targets, groups[found.queries], found.ends)
            support, cases = (holds.sum(), len(holds)) if len(holds) else self._stored_counts[rule]
            self._counts[rule] = int(support), int(cases)
        return self._counts[rule]
