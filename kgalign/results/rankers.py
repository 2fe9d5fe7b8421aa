"""The rankers of a run's links and facts. Each is built when it is first used."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.path_rules import PathRules
from kgalign.complete.queries import KnownAnswers
from kgalign.complete.ranker import NO_GRAPH, FactRanker
from kgalign.complete.reranker import Reranker
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows, graph_numbers
from kgalign.data.errors import KgalignError
from kgalign.data.rules.cells import visible_names
from kgalign.match.adjacency import Adjacency
from kgalign.match.resolver.run_links import RunLinks
from kgalign.papers.alignment import Aligner
from kgalign.papers.jeans.translation import TranslationalRanker
from kgalign.papers.links import Links
from kgalign.papers.profiles import entity_profiles, relation_profiles
from kgalign.results.link_ranker import LinkRanker
from kgalign.store.run import Run
from kgalign.training.joint.fact_model import FactModel
from kgalign.training.joint.findings import Findings
from kgalign.training.joint.reranking import make_shortlister


class Rankers:
    """A `kind` is "entity" or "relation".

    Facts are ranked in the graphs without their duplicates, where a representative has the facts of all its cluster.
    """

    def __init__(self, run: Run) -> None:
        # A NaN compares false with everything, and would rank first.
        if not all(np.isfinite(array).all() for array in run.tensors.values()):
            raise KgalignError(f"the run {run.manifest.id} holds numbers that are not finite; train again")
        self.run = run
        self.graph_names: list[str] = sorted(run.entities["graph"].unique())
        self._tables = {"entity": run.entities, "relation": run.relations}
        self.graphs = {kind: graph_numbers(table, run.entities) for kind, table in self._tables.items()}
        """For each kind, the number of each row's graph."""
        self.run_links = {kind: RunLinks.of(run, kind) for kind in self._tables}
        self._link_rankers: dict[str, Aligner | LinkRanker] = {}

    def members(self, kind: str, graph: str) -> Tensor:
        """Return the rows of a graph's entities, or of its relations."""
        return torch.from_numpy(np.flatnonzero(self.graphs[kind] == self.graph_names.index(graph)))

    def representatives(self, graph: str) -> Tensor:
        """Return the rows of the entities that stand for a graph's clusters. Only they are the ends of new facts."""
        return torch.from_numpy(np.flatnonzero(self._candidate_graphs == self.graph_names.index(graph)))

    def between_representatives(self, facts: Rows) -> Rows:
        """Return the distinct facts (n, 3) that result from putting each entity's representative in its place."""
        links = self.run_links["entity"]
        if not links.has_duplicates:
            return facts
        moved = merged_facts(facts, links.representatives, np.arange(len(self.run.relations)))
        return np.asarray(moved[~pd.DataFrame(moved).duplicated()])

    def are_comparable(self, a: str, b: str) -> bool:
        """Say whether anything in the run ties two graphs together."""
        spaces = self.run.tensors["spaces"]
        return bool(spaces[self.graph_names.index(a)] == spaces[self.graph_names.index(b)])

    def links(self, kind: str) -> Aligner | LinkRanker:
        """Return the ranker of a graph's entities, or of its relations, as partners."""
        if kind not in self._link_rankers:
            is_joint = self.run.manifest.settings.method == "joint"
            self._link_rankers[kind] = self._link_ranker(kind) if is_joint else self.aligner(kind)
        return self._link_rankers[kind]

    @cached_property
    def facts(self) -> FactRanker:
        """The ranker of `representatives` as the missing end of a fact."""
        settings = self.run.manifest.settings
        graphs = torch.tensor(self._candidate_graphs)
        if model := FactModel.of(self.run):
            return self._reranker(model, graphs)
        entities = self._tensor("entity_vectors")
        relations = self._tensor("relation_vectors")
        if settings.method == "jeans":
            return TranslationalRanker(entities, relations, graphs, settings.jeans.losses.fact_inverse_temperature)
        return FactRanker(entities, relations, graphs)

    @cached_property
    def stated_facts(self) -> Rows:
        """The run's facts, `between_representatives`."""
        return self.between_representatives(self.run.facts)

    @cached_property
    def excluded_answers(self) -> KnownAnswers:
        """The answers that are never proposed, since they are stated or a reviewer has rejected them."""
        rejected = self.between_representatives(self.run.rejected_facts)
        return KnownAnswers(torch.tensor(np.concatenate([self.stated_facts, rejected])))

    @cached_property
    def adjacency(self) -> Adjacency:
        return Adjacency(self.stated_facts, self.graphs["entity"], self.graphs["relation"])

    def aligner(self, kind: str) -> Aligner:
        """Return the ranker of links of a run by one of the papers' methods."""
        bonuses = None
        if f"{kind}_matches" in self.run.tensors:
            bonuses = Links(self._tensor(f"{kind}_matches"), self._tensor(f"{kind}_bonuses"))
        graphs = torch.tensor(self.graphs[kind])
        clusters = torch.tensor(self._tables[kind]["canon"].to_numpy())
        return Aligner(self._tensor(f"{kind}_profiles"), graphs, clusters, self._tensor(f"{kind}_best"), bonuses)

    def _reranker(self, model: FactModel, graphs: Tensor) -> Reranker:
        run = self.run
        settings = run.manifest.settings
        findings = self._findings_of_representatives()
        paths = PathRules.of_run(run, findings.entity_clusters[self.run_links["entity"].representatives])
        names = visible_names(run.manifest.rules, run.entities) if "spelling" in model.scorer.features else None
        shortlister = make_shortlister(findings, self.adjacency, names, paths, settings, graphs, self.excluded_answers)
        return Reranker(shortlister, model.scorer, model.truth)

    def _link_ranker(self, kind: str) -> LinkRanker:
        findings = self._findings
        facts = torch.tensor(self.run.facts)
        if kind == "entity":
            clusters = torch.from_numpy(findings.entity_clusters)
            profiles = entity_profiles(findings.entity_vectors, findings.name_vectors, facts, clusters)
        else:
            profiles = relation_profiles(findings.relation_vectors, findings.entity_vectors, facts)
        return LinkRanker(self.run_links[kind], profiles, torch.tensor(self.graphs[kind]))

    @cached_property
    def _findings(self) -> Findings:
        return Findings.from_tensors(self.run.tensors)

    def _findings_of_representatives(self) -> Findings:
        """Return the findings as the reranker learned from them: only representatives have links or share a cluster."""
        links = self.run_links["entity"]
        if not links.has_duplicates:
            return self._findings
        rows = np.arange(len(links.graphs))
        labels = np.where(links.duplicates.is_representative, self._findings.entity_clusters, len(rows) + rows)
        clusters = pd.factorize(labels)[0]
        return replace(self._findings, entity_links=links.between_representatives, entity_clusters=clusters)

    @cached_property
    def _candidate_graphs(self) -> Rows:
        """The number of each representative's graph, and NO_GRAPH for every other entity."""
        return np.where(self.run_links["entity"].duplicates.is_representative, self.graphs["entity"], NO_GRAPH)

    def _tensor(self, name: str) -> Tensor:
        return torch.from_numpy(self.run.tensors[name])
