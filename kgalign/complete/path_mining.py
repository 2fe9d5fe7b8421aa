"""Learning rules over paths, bottom-up as AnyBURL does (Meilicke et al., 2019).

The paths between the ends of some facts suggest rules. Each rule is then counted on a sample of its cases.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.complete.path_graph import NO_STEP, PathGraph
from kgalign.complete.path_rules import BODY, fire
from kgalign.complete.walks import Walker
from kgalign.data.arrays import (
    expand_ranges,
    group_ranks,
    group_sums,
    nonzeros,
    pair_codes,
    range_pairs,
    sorted_join,
    sparse_matrix,
    split_by_size,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import PathParameters
from kgalign.store.run import PATH_ROLES

BLOCK_PAIRS = 2**21  # This many pairs of edges are tried at once.
BLOCK_WALKS = 2**16  # This many walks are counted at once.


class _Joins(NamedTuple):
    """Paths between the ends of facts."""

    facts: Rows
    steps: list[Rows]
    """The edges of each path, in their order."""


class _Edges:
    """A walker's edges, sorted by their source. Those that single out their ends best come first."""

    def __init__(self, walker: Walker, rng: np.random.Generator) -> None:
        groups, targets, _ = nonzeros(walker.targets)
        sources, roles = walker.group_nodes[groups], walker.group_roles[groups]
        fan_out = walker.group_sizes[groups]
        fan_in = walker.group_sizes[walker.groups(targets, roles ^ 1)]
        order = np.lexsort((rng.random(len(groups)), fan_out * fan_in, sources))
        self.sources, self.roles, self.targets = sources[order], roles[order], targets[order]
        self.fan_out, self.fan_in = fan_out[order], fan_in[order]
        self.degrees = np.bincount(sources, minlength=walker.node_count)
        self.starts = np.cumsum(self.degrees) - self.degrees

        codes = pair_codes(self.sources, self.targets)
        self._by_ends = np.argsort(codes, kind="stable")
        self._codes = codes[self._by_ends]
        self._arcs = sparse_matrix(sources, targets, 1, (walker.node_count, walker.node_count))
        self.inverses = np.empty(len(codes), np.int64)
        """The same edge as seen from its target."""
        self.inverses[np.lexsort((self.roles, codes))] = np.lexsort((self.roles ^ 1, self.sources, self.targets))

    def between(self, x: Rows, y: Rows) -> tuple[Rows, Rows]:
        """List the edges from x to y for each pair of nodes. Return the pair's index and the edge."""
        joined = np.flatnonzero(values_at(self._arcs, x, y))
        pairs, positions = sorted_join(pair_codes(x[joined], y[joined]), self._codes)
        return joined[pairs], self._by_ends[positions]


def mine_path_rules(graph: PathGraph, parameters: PathParameters, rng: np.random.Generator) -> pd.DataFrame:
    """Return the rules as a run stores them: their PATH_ROLES, `support`, `cases` and `walk_precision`."""
    rules = _counted(graph.walker, _suggested(graph, parameters, rng), parameters, rng)
    is_sure_enough = rules["support"] >= parameters.min_confidence * rules["cases"]
    rules = rules[is_sure_enough & (rules["support"] >= parameters.min_support)].reset_index(drop=True)
    return rules.assign(**{column: graph.stored_roles(rules[column].to_numpy()) for column in PATH_ROLES})


def _suggested(graph: PathGraph, parameters: PathParameters, rng: np.random.Generator) -> pd.DataFrame:
    """Return, sorted by head, the rules along which a random walk most often reaches a sampled fact's other end."""
    edges = _Edges(graph.walker, rng)
    facts = np.flatnonzero((edges.roles % 2 == 0) & (edges.roles < graph.first_value_role))
    facts = facts[group_ranks(edges.roles[facts], rng.random(len(facts))) < parameters.facts_per_relation]
    tables = []
    for found, steps in _joins(edges, facts, parameters.max_edges):
        backwards = _Joins(edges.inverses[found], [edges.inverses[step] for step in reversed(steps)])
        tables += [_walks(edges, joins, parameters.max_branching) for joins in (_Joins(found, steps), backwards)]
    rules = pd.concat(tables).groupby(PATH_ROLES, as_index=False).sum()
    rules = rules[rules["facts"] >= parameters.min_support]
    is_best = group_ranks(rules["head"].to_numpy(), rules["promise"].to_numpy()) < parameters.rules_per_role
    return rules.loc[is_best, PATH_ROLES].reset_index(drop=True)


def _joins(edges: _Edges, facts: Rows, max_edges: int) -> Iterator[_Joins]:
    """Yield paths of two and of three steps between the ends of the `facts`, which are edges themselves."""
    x, y = edges.sources[facts], edges.targets[facts]
    x_counts, y_counts = edges.degrees[x].clip(max=max_edges), edges.degrees[y].clip(max=max_edges)
    for block in split_by_size(np.full(len(facts), max_edges**2), BLOCK_PAIRS):
        own, first = expand_ranges(edges.starts[x[block]], edges.degrees[x[block]].clip(max=max_edges**2))
        kept, second = edges.between(edges.targets[first], y[block[own]])
        yield _Joins(facts[block[own[kept]]], [first[kept], second])

        own, first, back = range_pairs(edges.starts[x[block]], x_counts[block], edges.starts[y[block]], y_counts[block])
        kept, second = edges.between(edges.targets[first], edges.targets[back])
        own, first, back = block[own[kept]], first[kept], back[kept]
        is_simple = (edges.targets[first] != y[own]) & (edges.targets[back] != x[own])
        yield _Joins(facts[own[is_simple]], [step[is_simple] for step in (first, second, edges.inverses[back])])


def _walks(edges: _Edges, joins: _Joins, max_branching: int) -> pd.DataFrame:
    """Return the rules that these paths fit, each with the number of `facts` that it explains and its `promise`."""
    branching = np.prod([edges.fan_out[step].astype(np.float64) for step in joins.steps], axis=0)
    body = dict.fromkeys(BODY, NO_STEP) | dict(zip(BODY, (edges.roles[step] for step in joins.steps), strict=False))
    paths = pd.DataFrame({"head": edges.roles[joins.facts], **body, "fact": joins.facts, "probability": 1 / branching})
    probabilities = paths[branching <= max_branching].groupby([*PATH_ROLES, "fact"], sort=False)["probability"].sum()
    return (probabilities**0.5).groupby(PATH_ROLES, sort=False).agg(facts="size", promise="sum").reset_index()


def _counted(walker: Walker, rules: pd.DataFrame, parameters: PathParameters, rng: np.random.Generator) -> pd.DataFrame:
    """Return the rules with their counts, from a sample of the nodes that have each head's role."""
    heads, bodies = rules["head"].to_numpy(), rules[BODY].to_numpy()
    places = group_ranks(walker.group_roles, rng.random(len(walker.group_roles)))
    sample = np.flatnonzero(places < parameters.nodes_per_role)
    walk_counts = np.bincount(heads, minlength=walker.role_count)[walker.group_roles[sample]]
    totals = np.zeros((4, len(rules)))
    for block in split_by_size(walk_counts, BLOCK_WALKS):
        groups = sample[block]
        nodes, roles = walker.group_nodes[groups], walker.group_roles[groups]
        found = fire(walker, heads, bodies, nodes, roles, parameters.max_branching)
        holds = values_at(walker.targets, groups[found.queries], found.ends)
        terms = holds, None, holds * found.probabilities, found.probabilities
        totals += [group_sums(found.rules, term, len(rules)) for term in terms]
    support, cases, right_walks, walks = totals
    return rules.assign(
        support=support.astype(np.int64), cases=cases.astype(np.int64), walk_precision=right_walks / (walks + 1)
    )
