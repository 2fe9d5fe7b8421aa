"""The facts that an open run predicts, under the decisions on links so far."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from kgalign.api.live.later import Renewed
from kgalign.data.dataset import Rows, empty_table
from kgalign.data.source import Source
from kgalign.reviews.fact_rules import fired_rules
from kgalign.reviews.reviewed_run import apply_verdicts, reviewed
from kgalign.reviews.run_index import RunIndex
from kgalign.reviews.verdicts import FACT, evaluate_verdicts
from kgalign.store.run import Run
from kgalign.store.run_lookup import find_run

if TYPE_CHECKING:
    from kgalign.results.new_facts import FactSearch

NO_FACTS = dict.fromkeys(["start", "relation", "end"], "int64") | {"confidence": "float64"}


class Reviewed(NamedTuple):
    """All decisions and verdicts, and a version that changes with those on links."""

    decisions: pd.DataFrame
    verdicts: pd.DataFrame
    version: object


class FactCases(NamedTuple):
    """The facts that a writeback or a merge would take, the least sure first."""

    facts: Rows
    confidences: np.ndarray


class LiveFacts:
    """Its methods raise NotReady if their first answer takes longer than `patience` seconds."""

    def __init__(self, index: RunIndex, source: Source) -> None:
        self._index = index
        self._run = index.run
        self._source = source
        self._search: Renewed[tuple[Run, FactSearch]] = Renewed("Loading the model of facts")
        self.cases: Renewed[FactCases] = Renewed("Looking for the facts that each graph lacks")

    def find_cases(self, said: Reviewed, patience: float | None) -> FactCases:
        return self.cases.get(said.version, partial(self._find_cases, said), patience)

    def about(self, row: int, said: Reviewed, patience: float | None) -> pd.DataFrame:
        """Return `start`, `relation`, `end` and `confidence` of the facts that an entity may lack, best first."""
        if not len(self._run.facts):
            return empty_table(NO_FACTS)
        _, search = self._search.get(said.version, partial(self._make_search, said), patience)
        return search.facts_about(row)

    def _find_cases(self, said: Reviewed) -> FactCases:
        facts = empty_table(NO_FACTS)
        if len(self._run.facts):
            from kgalign.results.predictions import facts_to_review

            run, search = self._search.get(said.version, partial(self._make_search, said), None)
            facts = facts_to_review(search, run)
        return FactCases(facts[["start", "relation", "end"]].to_numpy(np.int64), facts["confidence"].to_numpy())

    def _make_search(self, said: Reviewed) -> tuple[Run, "FactSearch"]:
        from kgalign.results.predictions import fact_search

        run = reviewed(find_run(self._source, self._run.manifest.id), said.decisions)
        # A verdict on a fact may be taken back without a new search, so the search must still find that fact.
        on_links = said.verdicts[said.verdicts["kind"] != FACT]
        run = apply_verdicts(run, evaluate_verdicts(on_links, run.entities, self._run.relations))
        search = fact_search(run)
        # The first answer builds the rankers, and the first reason the rules. No request should wait for those.
        subject, relation, object_ = self._run.facts[0].tolist()
        search.facts_about(subject)
        fired_rules(self._index, subject, relation, object_, limit=1)
        return run, search
