"""A run's facts and links, arranged for looking up one entity at a time."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kgalign.complete.path_rules import PathRules
from kgalign.complete.traits import Traits
from kgalign.data.arrays import Mask, Reals, Sparse, decode_pairs, nonzeros, pair_codes, sparse_matrix
from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import captions, ending
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews import wording
from kgalign.store.run import PATH_RULES, Run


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
        self._added_edges: dict[int, Rows] = {}
        self._clusters_in: dict[str, Mask] = {}
        self._sorted_evidence: dict[str, tuple[Rows, Rows]] = {}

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

    @cached_property
    def path_rules(self) -> PathRules | None:
        """The rules over paths, if the run has any. They see its values only if those are loaded."""
        if PATH_RULES not in self.run.evidence:
            return None
        return PathRules.of_run(self.run, self.run.tensors["entity_classes"][self.run_links["entity"].representatives])

    @cached_property
    def traits(self) -> Traits | None:
        return Traits(self.path_rules.graph.walker, self.settings.completion.traits) if self.path_rules else None

    def edge_rows(self, entity: int) -> Rows:
        """Return the role and the neighbour of each of an entity's edges, shape (edges, 2)."""
        end = self._edge_ends[entity]
        stated = self._edges[end - self.degrees[entity] : end]
        return np.concatenate([self._added_edges[entity], stated]) if entity in self._added_edges else stated

    def state_also(self, facts: Rows) -> None:
        """Count these facts (n, 3) as edges too, in the place of any that were given so before."""
        added: dict[int, list[Edge]] = {}
        for s, r, o in facts.tolist():
            added.setdefault(s, []).append(Edge(2 * r, o))
            added.setdefault(o, []).append(Edge(2 * r + 1, s))
        self._added_edges = {entity: np.array(edges) for entity, edges in added.items()}

    def distinct_edge_rows(self, *entities: int) -> Rows:
        """Return the entities' distinct edges. Those to neighbours of low degree say most, and so come first."""
        rows = np.concatenate([self.edge_rows(entity) for entity in entities])
        rows = rows[np.argsort(self.degrees[rows[:, 1]], kind="stable")]
        return np.column_stack(decode_pairs(pd.unique(pair_codes(*rows.T))))

    def relation_ends(self, relation: int) -> Rows:
        """Return the subject and the object of each of a relation's facts, shape (facts, 2)."""
        return np.asarray(self.run.facts[self._facts_by_relation[[relation]].indices][:, ::2])

    @cached_property
    def _facts_by_relation(self) -> Sparse:
        relations = self.run.facts[:, 1]
        return sparse_matrix(relations, np.arange(len(relations)), 1, (len(self.run.relations), len(relations)))

    @cached_property
    def entity_clusters(self) -> Rows:
        """Each entity's cluster under the known and the predicted links."""
        links = self.run_links["entity"]
        return links.paths.labels if self.has_confidences else extended_clusters(links.known, links.stored.ends)

    def clusters_in(self, graph: str) -> Mask:
        """Return, for each label of `entity_clusters`, whether that cluster has a member in this graph."""
        if graph not in self._clusters_in:
            is_present = np.zeros(len(self.entity_clusters), bool)
            is_present[self.entity_clusters[self.graphs["entity"] == graph]] = True
            self._clusters_in[graph] = is_present
        return self._clusters_in[graph]

    def sort_evidence(self) -> None:
        """Index the evidence about pairs. That takes longer than to search it for a few, and far less than for many."""
        for name, table in self.run.evidence.items():
            if "x" in table and name not in self._sorted_evidence:
                codes = pair_codes(*table[["x", "y"]].to_numpy(np.int64).T)
                order = np.argsort(codes, kind="stable")
                self._sorted_evidence[name] = (codes[order], order)

    def evidence_of(self, name: str, x: int, y: int) -> list[dict[str, Any]]:
        """Return the other columns of the rows that a table of evidence has about one pair."""
        table = self.run.evidence.get(name)
        if table is None:
            return []
        x, y = sorted((int(x), int(y)))
        if name in self._sorted_evidence:
            codes, order = self._sorted_evidence[name]
            code = int(pair_codes(np.array(x), np.array(y)))
            rows = order[codes.searchsorted(code) : codes.searchsorted(code, "right")]
        else:
            rows = np.flatnonzero((table["x"] == x) & (table["y"] == y))
        columns = {column: table[column].array for column in table.columns.drop(["x", "y"])}
        return [{column: cells[row] for column, cells in columns.items()} for row in rows.tolist()]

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

    def counterparts_of(self, entities: Rows, graph: str, linked_only: bool) -> tuple[Rows, Rows, Reals]:
        """List the possible counterparts of some entities in a graph. Return each one's position, row and strength.

        All are looked up at once, since a hub has very many neighbours.
        """
        positions, partners, strengths = nonzeros(self._strengths("entity", entities))
        kept = np.flatnonzero(strengths >= self._threshold(linked_only))
        kept = kept[self.graphs["entity"][partners[kept]] == graph]
        own = np.flatnonzero(self.graphs["entity"][entities] == graph)
        return (
            np.r_[own, positions[kept]],
            np.r_[entities[own], partners[kept]],
            np.r_[np.ones(len(own)), strengths[kept]],
        )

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

    def relation_caption(self, relation: int) -> str:
        return str(self._relation_captions[relation])

    def role(self, role: int) -> str:
        """Return a role as text, such as "maker" or "maker of"."""
        return wording.role(self.relation_caption(role // 2), is_incoming=bool(role % 2))

    def step(self, edge: Edge) -> str:
        """Return an edge as text, such as "maker: Lumo"."""
        return f"{self.role(edge.role)}: {self.caption(edge.neighbour)}"

    def fact(self, entity: int, edge: Edge) -> str:
        """Return the fact that an entity's edge stands for as text, with its subject first."""
        subject, other = (edge.neighbour, entity) if edge.role % 2 else (entity, edge.neighbour)
        return wording.fact(self.caption(subject), self.relation_caption(edge.role // 2), self.caption(other))
