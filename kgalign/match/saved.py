"""The matcher that a run keeps, and matching entities that its training never saw."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.additions import with_additions
from kgalign.data.arrays import Reals, nonzeros
from kgalign.data.dataset import Dataset, Rows, TrainingGraph, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.data.order import in_content_order
from kgalign.data.rules.cells import visible_attributes
from kgalign.match.adjacency import Adjacency
from kgalign.match.duplicates.graphs import collapsed
from kgalign.match.entities import Entities
from kgalign.match.matcher import IndexedEntities, Matcher
from kgalign.match.matches import Context, Matches
from kgalign.match.name_columns import with_name_columns
from kgalign.match.resolver.prior import Prior
from kgalign.match.scorer import Scorer
from kgalign.match.supervision import for_matching
from kgalign.store.run import Run
from kgalign.store.state import State


class SavedMatching(State):
    """What a run keeps of its matching. Rows are those of the run's own table of entities."""

    matcher: Matcher
    uses_names: bool
    name_columns: dict[str, str]
    """The attribute that serves as the names, for each graph that has none."""
    representatives: np.ndarray | None
    """The row that stood for each entity and its duplicates, if there were any."""
    matches: Matches
    links: sp.csr_array
    """With `direct_links`, these are the links so far from which the matches were scored."""
    direct_links: sp.csr_array
    relation_scorer: Scorer
    relation_prior: Prior
    """With `relation_scorer`, this linked the run's relations. `RunMatcher` does not link new relations."""


class RunMatcher:
    """A run's matcher, with the entities that the run was trained on. It needs no database."""

    def __init__(self, run: Run) -> None:
        """The run must have been loaded `with_matcher`."""
        manifest = run.manifest
        if manifest.settings.method != "joint":
            raise KgalignError(
                f"the run {manifest.id} is of the method {manifest.settings.method}, which cannot match new records; "
                "train again with the method joint"
            )
        if run.matcher is None:
            raise ValueError("load the run with `with_matcher=True`")
        if not run.matcher:
            raise KgalignError(f"the run {manifest.id} keeps no matcher, so it cannot match new records; train again")
        self.saved = SavedMatching.from_arrays(run.matcher)
        self._run = run
        self._device = choose_device("auto")

    def rescore(self) -> Reals:
        """Compute the log-odds of the run's own candidates anew. They are `saved.matches.logits`, to rounding."""
        saved = self.saved
        with repeatable(self._device):
            prepared = self._prepare(self._graph, self._representatives)
            context = Context(prepared.stages.adjacency, prepared.stages.resolver, saved.links, saved.direct_links)
            return saved.matcher.score(prepared, saved.matches.pairs, context)

    def match(self, additions: Dataset) -> pd.DataFrame:
        """Match new entities against the run's and against each other. The run stays as it is.

        The facts of `additions` may lead to the run's entities, which it then lists by graph and id. The result has a
        row for each candidate of each new entity, best first: `graph`, `id`, `other_graph`, `other_id`, `confidence`.
        """
        attributes = visible_attributes(self._graph.rules, additions.entities, additions.attributes)
        additions = replace(additions, attributes=attributes)
        graph = in_content_order(with_additions(self._graph, additions))
        old_rows = rows_by_id(graph.entities, self._run.entities)
        is_new = np.ones(len(graph.entities), bool)
        is_new[old_rows] = False
        serial_numbers = np.argsort(np.r_[old_rows, np.flatnonzero(is_new)])
        representatives = np.arange(len(graph.entities))
        representatives[old_rows] = old_rows[self._representatives]
        with repeatable(self._device):
            prepared = self._prepare(graph, representatives, serial_numbers)
            resolver = prepared.stages.resolver
            against = self.saved.matches.renumbered(old_rows, resolver.graphs)
            matches = self.saved.matcher.match(prepared, against, only=is_new).matches

        x, y, confidences = nonzeros(resolver.confidences(matches.links(resolver)))
        kept = is_new[x]
        ids = graph.entities[["graph", "id"]]
        table = ids.take(x[kept]).reset_index(drop=True)
        table[["other_graph", "other_id"]] = ids.take(y[kept]).reset_index(drop=True)
        table["confidence"] = confidences[kept].astype(float).round(6)
        return table.sort_values(["graph", "id", "confidence"], ascending=[True, True, False], ignore_index=True)

    @property
    def _representatives(self) -> Rows:
        saved = self.saved.representatives
        return np.arange(len(self._run.entities)) if saved is None else saved

    @cached_property
    def _graph(self) -> TrainingGraph:
        run = self._run
        assert run.attributes is not None
        return TrainingGraph(
            run.manifest.source,
            run.entities,
            run.relations,
            run.facts,
            run.attributes,
            rejected=run.rejected,
            rules=run.manifest.rules,
        )

    def _prepare(
        self, graph: TrainingGraph, representatives: Rows, serial_numbers: Rows | None = None
    ) -> IndexedEntities:
        settings = self._run.manifest.settings
        graph = graph.without_ignored()
        graph = with_name_columns(graph if self.saved.uses_names else graph.nameless(), self.saved.name_columns)
        entities = Entities(graph, Adjacency.of(graph), settings, self._device, serial_numbers)
        return self.saved.matcher.prepare(for_matching(collapsed(entities, representatives)))
