"""The rules over paths and between traits that predict a fact, in words and with the stated facts that fit them."""

from typing import NamedTuple

import numpy as np

from kgalign.complete.path_graph import NAME
from kgalign.complete.path_rules import Grounding, PathRules
from kgalign.complete.traits import NO_TRAIT, Traits
from kgalign.data.vocabulary import TYPE, ending_of
from kgalign.reviews import wording
from kgalign.reviews.run_index import Edge, RunIndex


class FiredRule(NamedTuple):
    """A rule that predicts one fact."""

    rule: str
    support: int
    """The number of the counted `cases` in which it held."""
    cases: int
    grounds: str
    """The facts and values that fit its body here."""
    strength: float
    """Its confidence, or a little less if its path is long."""

    @property
    def sentence(self) -> str:
        return f"{self.rule} in {self.support:,} of {self.cases:,} cases checked. Here: {self.grounds}."


def fired_rules(index: RunIndex, s: int, r: int, o: int, limit: int) -> list[FiredRule]:
    """Return the surest rules over paths and between traits that predict the fact (s, r, o), the surest first."""
    if index.path_rules is None or index.traits is None:
        return []
    fact = _Fact(index, index.path_rules, index.traits, s, r, o)
    return sorted(fact.path_rules(limit) + fact.trait_rules(), key=lambda fired: -fired.strength)[:limit]


class _Fact:
    """One fact, with its ends and its relation as the graph of paths has them."""

    def __init__(self, index: RunIndex, rules: PathRules, traits: Traits, s: int, r: int, o: int) -> None:
        self._index = index
        self._rules = rules
        self._traits = traits
        self._graph = rules.graph
        self._own_graph = index.graphs["entity"][s]
        self._r, self._o = r, o
        self._subject, self._object = self._graph.nodes[[s, o]].tolist()
        self._role = int(self._graph.roles[2 * r])

    def path_rules(self, limit: int) -> list[FiredRule]:
        groundings = self._rules.groundings(self._subject, self._role, self._object)
        return [self._path_rule(grounding) for grounding in groundings[:limit]]

    def trait_rules(self) -> list[FiredRule]:
        """Return the surest rule from another trait of the subject, if having this fact is a trait."""
        traits, walker = self._traits, self._graph.walker
        (head,) = traits.of_edges(np.array([self._role]), np.array([self._object]))
        _, bodies = traits.of_nodes(np.array([self._subject]))
        bodies = bodies[bodies != head]
        if head == NO_TRAIT or not len(bodies):
            return []
        support, cases = traits.counts(bodies, np.full_like(bodies, head))
        confidences = traits.confidences(support, cases)
        best = confidences.argmax()
        if not support[best]:
            return []
        group = traits.groups[bodies[best]]
        step = self._step(self._subject, int(walker.group_roles[group]) ^ 1, int(walker.group_nodes[group]))
        predicted = self._index.step(Edge(2 * self._r, self._o))
        rule = f"What has “{step.role}: {step.end}” also has “{predicted}”"
        return [FiredRule(rule, int(support[best]), int(cases[best]), step.fact, float(confidences[best]))]

    def _path_rule(self, grounding: Grounding) -> FiredRule:
        steps = list(map(self._step, grounding.stops, grounding.roles, grounding.stops[1:]))
        path = " → ".join(f"“{step.role}”" for step in steps)
        rule = f"The path {path} ends where “{self._index.role(2 * self._r)}” does"
        grounds = " and ".join(step.fact for step in steps)
        return FiredRule(rule, *self._rules.counts(grounding.rule), grounds, grounding.strength)

    def _step(self, start: int, role: int, end: int) -> "_Step":
        """Return a stated fact or value that is this edge between two nodes, from the fact's own graph if possible."""
        if role >= self._graph.first_value_role:
            return self._value_step(start, role, end)
        index = self._index
        for member in self._members(start):
            edges = index.edge_rows(member)
            fits = (self._graph.roles[edges[:, 0]] == role) & (self._graph.nodes[edges[:, 1]] == end)
            if fits.any():
                edge = Edge(*edges[fits][0].tolist())
                fact = self._quoted(index.fact(member, edge), member)
                return _Step(index.role(edge.role), index.caption(edge.neighbour), fact)
        raise AssertionError("every edge between two clusters comes from a fact")

    def _value_step(self, start: int, role: int, end: int) -> "_Step":
        graph = self._graph
        column_number = (role - graph.first_value_role) // 2
        column = graph.columns[column_number]
        heading = {NAME: "name", TYPE: "type"}.get(column) or ending_of(column)
        holder, node = sorted((start, end))
        value = graph.values[node - graph.first_value]
        value = ending_of(value) if column == TYPE else value
        member = next(member for member in self._members(holder) if graph.has_value(member, column_number, node))
        fact = wording.fact(self._index.caption(member), heading, value)
        return _Step(wording.role(heading, is_incoming=bool(role % 2)), value, self._quoted(fact, member))

    def _quoted(self, fact: str, member: int) -> str:
        graph = self._index.graphs["entity"][member]
        return f"“{fact}”" if graph == self._own_graph else f"“{fact}” in {graph}"

    def _members(self, node: int) -> list[int]:
        graphs = self._index.graphs["entity"]
        return sorted(self._graph.members(node).tolist(), key=lambda member: graphs[member] != self._own_graph)


class _Step(NamedTuple):
    """One edge in words."""

    role: str
    end: str
    fact: str
