"""The matcher that a run keeps, and the excerpts of the run's entities that it compares."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch

from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.arrays import Reals, expand_ranges, positions_in
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows, TrainingGraph, graph_numbers, no_rows
from kgalign.data.errors import KgalignError
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.saved_index import GraphIndex
from kgalign.match.census import Census, SavedCensus
from kgalign.match.duplicates.graphs import collapsed, inside_graph
from kgalign.match.duplicates.saved import SavedGraph
from kgalign.match.entities import Entities, Newcomers
from kgalign.match.features.collection import restored_evidence
from kgalign.match.features.mentions import Mentions
from kgalign.match.matcher import IndexedEntities, Matcher
from kgalign.match.matches import Context, Matches
from kgalign.match.name_columns import with_name_columns
from kgalign.match.supervision import for_matching
from kgalign.store.run import Run
from kgalign.store.state import State


class SavedMatching(State):
    """What a run keeps of its matching. Rows are those of the run's own table of entities."""

    matcher: Matcher
    census: SavedCensus
    graphs: list[SavedGraph]
    indexes: list[GraphIndex]
    """Both lists are in the order of the graphs' names."""
    uses_names: bool
    name_columns: dict[str, str]
    """The attribute that serves as the names, for each graph that has none."""
    representatives: np.ndarray | None
    """The row that stood for each entity and its duplicates when the matches were scored, if there were any."""
    matches: Matches
    links: sp.csr_array
    """With `direct_links`, these are the links so far from which the matches were scored."""
    direct_links: sp.csr_array

    @classmethod
    def of(cls, run: Run) -> Self:
        """Read the matcher of a run that was loaded `with_matcher`."""
        require_matcher(run)
        saved = cls.from_arrays(run.matcher or {})
        matcher = saved.matcher.model_copy(update={"evidence": restored_evidence(saved.matcher.evidence)})
        return saved.model_copy(update={"matcher": matcher})


def require_matcher(run: Run) -> None:
    """Raise an error unless the run can match entities that its training never saw."""
    manifest = run.manifest
    if manifest.settings.method != "joint":
        raise KgalignError(
            f"the run {manifest.id} is of the method {manifest.settings.method}, which cannot match new records; "
            "train again with the method joint"
        )
    if run.matcher is None:
        raise ValueError("load the run with `with_matcher=True`")
    if not any(name.startswith("/indexes/") for name in run.matcher):
        raise KgalignError(f"the run {manifest.id} keeps no matcher, so it cannot match new records; train again")


class RunMatcher:
    """A run's matcher, with the run's entities. It needs no database."""

    def __init__(self, run: Run, saved: SavedMatching | None = None) -> None:
        self.run = run
        self.saved = saved or SavedMatching.of(run)
        self.settings = run.manifest.settings
        self.device = choose_device("auto")
        self.graph_names: list[str] = sorted(run.entities["graph"].unique())
        self.graphs = graph_numbers(run.entities, run.entities)
        self.first_rows = self.graphs.searchsorted(np.arange(len(self.graph_names) + 1))
        """The first row of each graph, and then the number of rows."""

    @property
    def has_facts(self) -> bool:
        """Whether the matcher has learned from facts. Their evidence reaches far, and no excerpt can hold it."""
        return bool(self.saved.census.figures["has facts"])

    @property
    def reaches_far(self) -> bool:
        """Whether a pair's evidence across graphs rests on other entities' links, by facts or by mentions."""
        return self.has_facts or Mentions.__name__ in self.saved.matcher.evidence

    def with_saved(self, **changes: object) -> "RunMatcher":
        """Return the matcher with other values in these fields of `saved`."""
        changed = copy(self)
        changed.saved = self.saved.model_copy(update=changes)
        return changed

    def tables(self, rows: Rows, with_facts: bool = True) -> TrainingGraph:
        """Return the entities in these sorted rows with their values, and the facts and rejections among them."""
        run = self.run
        assert run.attributes is not None
        starts = self._value_starts
        owners, positions = expand_ranges(starts[rows], starts[rows + 1] - starts[rows])
        facts = no_rows(3)
        if with_facts and len(run.facts):
            facts = merged_facts(
                run.facts, positions_in(rows, np.arange(len(self.graphs))), np.arange(len(run.relations))
            )
        rejected = positions_in(rows, run.rejected)
        entities = run.entities[["graph", "id", "name"]].take(rows).reset_index(drop=True)
        return TrainingGraph(
            run.manifest.source,
            entities.assign(canon=np.unique(run.entities["canon"].to_numpy()[rows], return_inverse=True)[1]),
            run.relations,
            facts[(facts >= 0).all(1)],
            run.attributes.take(positions).reset_index(drop=True).assign(entity=owners),
            rejected=rejected[(rejected >= 0).all(1)],
            rules=run.manifest.rules,
        )

    def visible(self, tables: TrainingGraph) -> TrainingGraph:
        """Return the tables as the matcher sees them."""
        tables = tables.without_ignored() if tables.rules else tables
        return with_name_columns(tables if self.saved.uses_names else tables.nameless(), self.saved.name_columns)

    def inside(self, graph: int, tables: TrainingGraph, census: Census) -> Entities:
        """Return the `visible` entities of one graph, ready to be compared with each other."""
        name = self.graph_names[graph]
        is_own = self._relation_graphs == graph
        rules = [rule.within(name) for rule in tables.rules]
        own = replace(
            tables,
            relations=tables.relations if is_own.all() else tables.relations[is_own].reset_index(drop=True),
            facts=merged_facts(tables.facts, np.arange(len(tables.entities)), np.cumsum(is_own) - 1),
            rules=tuple(rule for rule in rules if rule.columns),
        )
        adjacency = Adjacency(own.facts, np.zeros(len(own.entities), np.int64), np.zeros(is_own.sum(), np.int64))
        return Entities(own, adjacency, self._settings_inside, self.device, census)

    def prepare(
        self, tables: TrainingGraph, representatives: Rows, census: Census, newcomers: Newcomers | None = None
    ) -> IndexedEntities:
        """Index the `visible` entities of all graphs, with each cluster of duplicates as one."""
        entities = Entities(tables, Adjacency.of(tables), self.settings, self.device, census, newcomers)
        return self.saved.matcher.prepare(for_matching(collapsed(entities, representatives)))

    def rescore(self) -> Reals:
        """Compute the log-odds of a training's own candidates anew. They are `saved.matches.logits`, to rounding."""
        saved = self.saved
        rows = np.arange(len(self.graphs))
        with repeatable(self.device):
            representatives = rows if saved.representatives is None else saved.representatives
            prepared = self.prepare(self.visible(self.tables(rows)), representatives, Census(saved.census))
            context = Context(prepared.stages.adjacency, prepared.stages.resolver, saved.links, saved.direct_links)
            return saved.matcher.score(prepared, saved.matches.pairs, context)

    @cached_property
    def name_vectors(self) -> torch.Tensor:
        """The text model's reduced vector of each entity's name, in a run that has them."""
        return torch.from_numpy(self.run.tensors["name_vectors"]).float()

    @cached_property
    def _value_starts(self) -> Rows:
        assert self.run.attributes is not None
        return np.asarray(self.run.attributes["entity"].to_numpy().searchsorted(np.arange(len(self.graphs) + 1)))

    @cached_property
    def _relation_graphs(self) -> Rows:
        return graph_numbers(self.run.relations, self.run.entities)

    @cached_property
    def _settings_inside(self) -> Settings:
        return inside_graph(self.settings)
