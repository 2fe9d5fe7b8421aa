"""A run with its dataset, wherever that is kept. Nothing here needs Neo4j's driver."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.errors import KgalignError
from kgalign.data.results import Explanation, Predictions
from kgalign.results.links import predicted_links
from kgalign.results.missing import missing_facts
from kgalign.reviews import lookup
from kgalign.reviews.decisions import DecisionState
from kgalign.reviews.explain_facts import explain_fact
from kgalign.reviews.explain_links import explain_entity_link, explain_relation_link
from kgalign.reviews.link_table import link_rows, named_links
from kgalign.reviews.run_index import RunIndex
from kgalign.reviews.summaries import links_with_evidence, with_evidence
from kgalign.reviews.verdicts import VerdictState
from kgalign.reviews.wording import decision_in_words
from kgalign.store.run import Run


class OpenRun(ABC):
    """What a run answers about a dataset in Neo4j, or in memory. Every row number in it is one of the run's."""

    graphs: list[str]
    """The graphs' names, in the order in which the user gave them."""

    @property
    @abstractmethod
    def run(self) -> Run:
        """The run as the decisions leave it."""

    @property
    @abstractmethod
    def decided(self) -> DecisionState: ...

    @property
    @abstractmethod
    def verdicts(self) -> VerdictState: ...

    @abstractmethod
    def attributes(self, rows: Rows) -> pd.DataFrame:
        """Return `entity`, `attribute` and `value` for the entities in these rows."""

    def written_confidences(self, s: int, r: int, o: int) -> list[float | None]:
        """Return a list of the fact's confidence if it was written back from this run, and else an empty one."""
        return []

    @cached_property
    def index(self) -> RunIndex:
        """The run's facts and links, for explaining and reviewing them."""
        return RunIndex(self.run, {} if self.run.manifest.has_confidences else predicted_links(self.run))

    def links(self, kind: str, graphs: list[str], min_confidence: float | None = None) -> pd.DataFrame:
        """Return the known, accepted and predicted links of the kind "entity" or "relation", among these graphs."""
        _check_confidence(min_confidence)
        predicted = links_with_evidence(self.run, kind, predicted_links(self.run, min_confidence)[kind])
        if kind == "relation":
            return named_links(
                self.run.relations, link_rows(self.run.relations, predicted, self.verdicts.relation_links), graphs
            )
        return named_links(self.run.entities, link_rows(self.run.entities, predicted, self.decided), graphs)

    def exported_links(
        self, pair: tuple[str, str] | None, relations: bool, min_confidence: float | None
    ) -> pd.DataFrame:
        """Return the links of entities, or of `relations`: all of them, or those of one `pair` of graphs."""
        kind = "relation" if relations else "entity"
        if not pair:
            return self.links(kind, self.graphs, min_confidence)
        if len(pair) != 2 or not all(graph in self.graphs for graph in pair):
            raise pair_error(self.graphs)
        links = self.links(kind, list(dict.fromkeys(pair)), min_confidence)
        return links[(links["graph"] == pair[0]) & (links["other_graph"] == pair[1])].reset_index(drop=True)

    def predictions(self, facts: int | None, min_confidence: float | None, new_to_all: bool = False) -> Predictions:
        """Return the run's links, facts and implications, each with the evidence that explains it."""
        if facts is not None and facts < 0:
            raise KgalignError("facts must be 0 or more")
        _check_confidence(min_confidence)
        from kgalign.results.predictions import propose

        return with_evidence(self.run, propose(self.run, facts, min_confidence, new_to_all))

    def link_predictions(self, min_confidence: float | None) -> Predictions:
        """Return the run's links without their evidence, and no facts or implications. This needs no torch."""
        _check_confidence(min_confidence)
        links = predicted_links(self.run, min_confidence)
        no_edges = links["entity"][:0]
        return Predictions(links["entity"], links["relation"], no_edges.assign(relation=0, evidence=""), no_edges)

    def predictions_to_merge(self, facts: int | None, min_confidence: float | None) -> Predictions:
        """Return the links, and the facts that no graph states."""
        if facts == 0 or (facts is None and not len(self.run.facts)):
            return self.link_predictions(min_confidence)
        return self.predictions(facts, min_confidence, new_to_all=True)

    def explain(self, named: Sequence[str]) -> list[Explanation]:
        """Explain what one, two or three texts name, as `kgalign.explain` does."""
        if len(named) == 3:
            return [self._explain_fact(named)]
        index = self.index
        if not lookup.find_rows(self.run.entities, named[0]) and lookup.find_rows(self.run.relations, named[0]):
            links = lookup.links_to_explain(index, "relation", named)
            return [explain_relation_link(index, self.verdicts.relation_links, x, y) for x, y in links]
        links = lookup.links_to_explain(index, "entity", named)
        attributes = self.attributes(np.array(links))
        return [explain_entity_link(index, self.decided, attributes, x, y) for x, y in links]

    def missing(self, entity: str, top: int, min_confidence: float) -> pd.DataFrame:
        """Return the facts that are probably missing about one entity, as `kgalign.missing` does."""
        _check_confidence(min_confidence)
        return missing_facts(self.index, entity, top, min_confidence)

    def _explain_fact(self, named: Sequence[str]) -> Explanation:
        s, r, o = lookup.fact_rows(self.run.entities, self.run.relations, named)
        # A new fact is written once, between the representatives of its two ends.
        written_s, written_o = self.index.run_links["entity"].representatives[[s, o]].tolist()
        written = self.written_confidences(written_s, r, written_o)
        facts = self.verdicts.facts
        said = facts[(facts["suspended"] == "") & (facts[["x", "r", "y"]] == [s, r, o]).all(axis=1)]
        return explain_fact(self.index, (s, r, o), written, decision_in_words(said.iloc[0]) if len(said) else "")


def check_named(named: Sequence[str]) -> None:
    if not 1 <= len(named) <= 3:
        raise KgalignError("name an entity, two entities, or a subject, a relation and an object")


def pair_error(graphs: list[str]) -> KgalignError:
    return KgalignError(f"an alignment is of two graphs; name two of {', '.join(graphs)} with --pair A,B, or one twice")


def _check_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise KgalignError("min_confidence must lie between 0 and 1")
