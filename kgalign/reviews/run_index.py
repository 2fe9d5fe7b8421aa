"""A run's facts and links, arranged for looking up one entity at a time."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Sparse, nonzeros
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import captions, ending
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.store.run import Run


class Edge(NamedTuple):
    """A fact as seen from one of its ends. For the relation r, the role is 2r at the subject, and else 2r + 1."""

    role: int
    neighbour: int


def title(graph: str, entity_id: str, name: str) -> str:
    """Return how an entity or a relation is shown to a user: its name, if it has one, and its graph and id."""
    return f"{name} ({graph}:{entity_id})" if name else f"{graph}:{entity_id}"


def scored_pairs(links: pd.DataFrame) -> ScoredPairs:
    """Return a table of links with the columns `start`, `end` and `score` as pairs."""
    return ScoredPairs(links["start"].to_numpy(), links["end"].to_numpy(), links["score"].to_numpy(np.float32))


class RunIndex:
    """An index of a run. Wherever a method takes a `kind`, that is "entity" or "relation".

    A link's strength is its confidence, or its score in a run that has no confidences. Such a run does not store its
    links, so `predicted` must give those of each kind, with the columns `start`, `end` and `score`.
    """

    def __init__(self, run: Run, predicted: Mapping[str, pd.DataFrame]) -> None:
        self.run = run
        self.settings = run.manifest.settings
        self.has_confidences = run.manifest.has_confidences
        self.strength_name = "confidence" if self.has_confidences else "score"
        self.tables = {"entity": run.entities, "relation": run.relations}
        self.graphs = {kind: table["graph"].to_numpy(object) for kind, table in self.tables.items()}
        self.run_links = {kind: self._run_links(kind, predicted) for kind in self.tables}
        self.links = {kind: links.scored for kind, links in self.run_links.items()}
        """The strengths of the pairs that were scored themselves. `candidates` has those that follow from them too."""
        self._entity_captions = captions(run.entities).to_numpy(object)
        self._relation_captions = ending(captions(run.relations)).to_numpy(object)

        subjects, relations, objects = run.facts.T
        owners = np.r_[subjects, objects]
        edges = np.column_stack([np.r_[2 * relations, 2 * relations + 1], np.r_[objects, subjects]])
        self._edges: Rows = edges[np.argsort(owners, kind="stable")]
        self.degrees = np.bincount(owners, minlength=len(run.entities))
        self._edge_ends = np.cumsum(self.degrees)

    def _run_links(self, kind: str, predicted: Mapping[str, pd.DataFrame]) -> RunLinks:
        links = RunLinks.of(self.run, kind)
        if self.has_confidences:
            return links
        return replace(links, stored=scored_pairs(predicted[kind]))

    @cached_property
    def _rule_confidences(self) -> dict[tuple[int, int], float]:
        rules = self.run.evidence.get("rules")
        if rules is None:
            return {}
        roles = zip(rules["head"].tolist(), rules["body"].tolist(), strict=True)
        return dict(zip(roles, rules["trust"], strict=True))

    def rule_confidence(self, head: int, body: int) -> float:
        """Return the confidence of the rule that an edge in the role `body` implies one in the role `head`."""
        if head == body:
            return 1.0
        return self._rule_confidences.get((head, body), 0.0)

    def edge_rows(self, entity: int) -> Rows:
        """Return the role and the neighbour of each of an entity's edges, shape (edges, 2)."""
        end = self._edge_ends[entity]
        return self._edges[end - self.degrees[entity] : end]

    def edges(self, *entities: int) -> list[Edge]:
        """Return the entities' distinct edges. Those to neighbours of low degree say most, and so come first."""
        rows = np.concatenate([self.edge_rows(entity) for entity in entities])
        order = np.argsort(self.degrees[rows[:, 1]], kind="stable")
        return list(dict.fromkeys(map(Edge._make, rows[order].tolist())))

    def candidates(self, kind: str, row: int, graph: str | None = None, threshold: float = -np.inf) -> dict[int, float]:
        """Return a row's candidates in one graph or in all, with their strengths, the best first."""
        has_paths = self.run_links[kind].has_paths(row)
        links = self._strengths(kind, np.array([row])) if has_paths else self.links[kind]
        position = 0 if has_paths else row
        span = slice(links.indptr[position], links.indptr[position + 1])
        kept = links.data[span] >= threshold
        found = zip(links.indices[span][kept].tolist(), links.data[span][kept].tolist(), strict=True)
        wanted = [(other, strength) for other, strength in found if graph in (None, self.graphs[kind][other])]
        return dict(sorted(wanted, key=itemgetter(1), reverse=True))

    def strength(self, kind: str, x: int, y: int) -> float | None:
        """Return the strength of any pair, or None if it is no candidate and follows from none."""
        _, others, strengths = nonzeros(self._strengths(kind, np.array([x])))
        return float(strengths[others == y][0]) if y in others else None

    def _strengths(self, kind: str, rows: Rows) -> Sparse:
        return self.run_links[kind].confidences(rows)

    def duplicates(self, kind: str, row: int) -> list[int]:
        """Return a row, and after it the other members of its cluster in its own graph."""
        if not self.run_links[kind].has_paths(row):
            return [row]
        return [row, *self.partners(kind, row, self.graphs[kind][row])]

    def counterparts(self, kind: str, row: int, graph: str) -> dict[int, float]:
        """Return a row's partners in a graph. In its own graph, it is one of them itself."""
        itself = {row: 1.0} if self.graphs[kind][row] == graph else {}
        return itself | self.partners(kind, row, graph)

    def possible_partners(self, kind: str, row: int, graph: str | None = None) -> dict[int, float]:
        """Return those of a row's candidates that are probable enough to be evidence for other links and facts."""
        return self.candidates(kind, row, graph, self._threshold(linked_only=False))

    def partners(self, kind: str, row: int, graph: str | None = None) -> dict[int, float]:
        """Return those of a row's candidates that it is linked to."""
        return self.candidates(kind, row, graph, self._threshold(linked_only=True))

    def neighbours_partners(self, edges: list[Edge], graph: str, linked_only: bool) -> list[tuple[Edge, int, float]]:
        """Return each edge with each possible counterpart of its neighbour in a graph, and that strength.

        All neighbours are looked up at once, since a hub has very many.
        """
        neighbours = np.array([edge.neighbour for edge in edges], np.int64)
        positions, partners, strengths = nonzeros(self._strengths("entity", neighbours))
        kept = np.flatnonzero(strengths >= self._threshold(linked_only))
        kept = kept[self.graphs["entity"][partners[kept]] == graph]
        kept_edges = [edges[position] for position in positions[kept]]
        themselves = [(edge, edge.neighbour, 1.0) for edge in edges if self.graphs["entity"][edge.neighbour] == graph]
        return themselves + list(zip(kept_edges, partners[kept].tolist(), strengths[kept].tolist(), strict=True))

    def _threshold(self, linked_only: bool) -> float:
        # A run with no confidences has only the candidates that it links.
        if not self.has_confidences:
            return -np.inf
        return LINK_THRESHOLD if linked_only else self.settings.matching.min_link_evidence

    def caption(self, entity: int) -> str:
        return str(self._entity_captions[entity])

    def title(self, kind: str, row: int) -> str:
        table = self.tables[kind]
        return title(table["graph"].iat[row], table["id"].iat[row], table["name"].iat[row])

    def headings(self, x: int, y: int) -> list[str]:
        """Return what heads the columns of two entities: their graphs, and their ids as well if they are of one."""
        graphs = [str(graph) for graph in self.graphs["entity"][[x, y]]]
        if graphs[0] != graphs[1]:
            return graphs
        return [f"{graphs[0]}:{self.run.entities['id'].iat[row]}" for row in (x, y)]

    def arrow(self, role: int) -> str:
        """Return a role as text, such as `-maker->` or `<-maker-`."""
        relation = self._relation_captions[role // 2]
        return f"<-{relation}-" if role % 2 else f"-{relation}->"

    def step(self, edge: Edge) -> str:
        """Return an edge as text, such as `-maker-> Lumo`."""
        return f"{self.arrow(edge.role)} {self.caption(edge.neighbour)}"
