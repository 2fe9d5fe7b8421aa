"""What a joint training ends with, and the run that is made of it."""

from dataclasses import dataclass

import pandas as pd

from kgalign.data.dataset import TrainingGraph
from kgalign.data.results import Figures
from kgalign.match import supervision
from kgalign.match.duplicates.finding import FoundDuplicates
from kgalign.match.entities import Entities
from kgalign.match.feedback.selection import most_informative
from kgalign.match.matcher import FittedMatcher
from kgalign.match.relations import RelationLinks
from kgalign.match.shown_evidence import link_evidence
from kgalign.match.summary import summarise
from kgalign.match.synonyms.search import Synonyms
from kgalign.store.run import Manifest, Run
from kgalign.store.state import Arrays
from kgalign.training.joint.fact_model import FactModel
from kgalign.training.joint.findings import Findings
from kgalign.training.joint.reranking import mine_rules
from kgalign.training.joint.saving import saved_matching
from kgalign.training.joint.stored_links import links_to_tensors


@dataclass(frozen=True)
class Outcome:
    entities: Entities
    """The entities as they were given, with their duplicates."""
    name_columns: dict[str, str]
    """The attribute that served as the names, for each graph that had none."""
    found: FoundDuplicates
    synonyms: Synonyms
    fitted: FittedMatcher
    relations: RelationLinks
    findings: Findings
    epoch_figures: Figures
    fact_model: FactModel | None
    reranker_figures: Figures
    """The reranker's figures on held-out facts, if there were any."""

    def to_run(self, tables: TrainingGraph) -> Run:
        """Return the run of a training on these tables."""
        settings = self.entities.settings.model_copy(update={"text": self.entities.has_names})
        manifest = Manifest(
            source=tables.source,
            settings=settings,
            figures=self._figures(),
            rules=tables.rules,
            headings=tables.headings,
        )
        return Run(
            manifest,
            tables.entities,
            tables.relations,
            tables.facts,
            self._tensors(),
            evidence=self._evidence_tables(),
            attributes=tables.attributes,
            matcher=saved_matching(self.entities, self.name_columns, self.found.saved, self.fitted).to_arrays(),
        )

    def _figures(self) -> Figures:
        by_task = {
            "object": self.reranker_figures,
            "entity": self.fitted.validation,
            "relation": self.relations.validation,
        }
        validation = {task: dict(figures) for task, figures in by_task.items() if figures}
        reliability = {task: figures.pop("bins") for task, figures in validation.items()}
        learned = summarise(self.fitted, self.found.duplicates)
        synonym_count = int(self.synonyms.duplicates.is_link.sum())
        learned |= {"name_columns": self.name_columns, "duplicates": self.found.figures, "synonyms": synonym_count}
        has_text = self.entities.has_names or self.entities.has_values
        return self.epoch_figures | {
            "links_by_round": self.fitted.result.links_by_round,
            "learned": learned if len(self.entities.graph_names) > 1 or has_text else None,
            "reliability": reliability,
            "slice": validation,  # Stored runs and `evaluate` fix this name for the figures on the holdouts.
            **(self.fact_model.figures() if self.fact_model else {}),
        }

    def _tensors(self) -> Arrays:
        duplicates = self.found.duplicates
        tensors = self.findings.shared_with(duplicates.representatives).to_tensors() | duplicates.to_tensors("entity")
        tensors |= links_to_tensors("relation", self.relations.resolver.confidences(self.relations.links))
        tensors |= self.synonyms.duplicates.to_tensors("relation")
        # Only graphs with the same label in "spaces" can be compared.
        tensors["spaces"] = supervision.comparable_graphs(self.entities.graph)
        if self.entities.constraints:
            tensors["constraints"] = self.entities.constraints.cells
        if self.fact_model:
            tensors |= self.fact_model.tensors()
        return tensors

    def _evidence_tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables from which `explain` shows why a link or a fact was predicted."""
        rules = mine_rules(self.fitted.prepared.stages.adjacency, self.findings.entity_links, self.entities.settings)
        tables = link_evidence(self.fitted) | {"relation": self.relations.attributions, "rules": rules.table()}
        if self.fact_model:
            tables |= self.fact_model.evidence()
        # Decisions add little to what many known links have taught.
        if self.fitted.validation.get("n", 0) < self.entities.parameters.fitting.enough_links:
            tables["cases"] = most_informative(self.fitted.prepared.stages, self.fitted.result.matches)
        for name, parts in (self.found.evidence | {"relation": [self.synonyms.attributions]}).items():
            table = pd.concat([*([tables[name]] if name in tables else []), *parts], ignore_index=True)
            # The two kinds of link have no attributions for each other's labels.
            tables[name] = table.drop_duplicates(["x", "y"]).fillna(0) if name in ("entity", "relation") else table
        return tables
