"""All that is worked out once for a run that stays open. It is as the training saved it."""

from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.api.dataset import OpenDataset
from kgalign.api.decision_store import read_nodes
from kgalign.api.diff import diff
from kgalign.api.live.later import Later
from kgalign.api.live.search import EntitySearch
from kgalign.data.dataset import Rows, rows_by_id
from kgalign.data.node_index import NodeIndex
from kgalign.data.vocabulary import is_blank
from kgalign.graphdb import reading
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.server import Server
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.cases import rank_cases, rank_relation_cases
from kgalign.reviews.run_index import RunIndex
from kgalign.reviews.side_by_side import field_caption
from kgalign.store.run import Run
from kgalign.store.run_lookup import find_run

MAX_EXAMPLES = 12


class LiveRun:
    """A `joint` run as its training saved it, so its evidence and its confidences are the model's own."""

    def __init__(self, name: str, run_id: str, server: Server) -> None:
        opened = OpenDataset(name, server, run_id, vectors=False, with_attributes=True)
        self.header = opened.header
        self.run = opened.named_run
        self.index = RunIndex(self.run, {})
        self.index.sort_evidence()
        self.entities = NodeIndex(self.run.entities)
        self.relations = NodeIndex(self.run.relations)
        with connect(server) as database:
            self.stored = read_nodes(database, self.header)
        stored = self.stored.entities.table
        self.keys: Rows = stored["key"].to_numpy()[rows_by_id(stored, self.run.entities)]
        """The key in Neo4j of each of the run's entities."""
        self.search = EntitySearch(self.run.entities, self.run.attributes, self.index.degrees)
        cases = rank_cases(self.index)
        self.entity_cases = ScoredPairs(*(cases[column].to_numpy() for column in ("x", "y", "strength")))
        self.relation_cases = rank_relation_cases(self.index)

        self.examples = _examples(self.index)
        """A few entities to start exploring from."""

        self.with_matcher = Later(self._load_matcher, "Loading the model")
        self.changes = Later(lambda: diff(name, new=run_id, server=server), "Comparing this run with the one before")

    @cached_property
    def fields_by_graph(self) -> dict[str, dict[str, str]]:
        """Each graph's attributes by their captions, in the order of the graphs."""
        fields: dict[str, dict[str, str]] = {graph: {} for graph in self.header.graphs}
        for graph, attribute in self.run.attributes_by_graph():
            fields[graph].setdefault(field_caption(attribute), attribute)
        return fields

    def attributes(self, database: Database, rows: list[int]) -> pd.DataFrame:
        """Read `entity`, `attribute` and `value` of the entities in these rows, with any that a rule ignores."""
        keys = self.keys[rows]
        values = reading.attributes(database, self.header, keys)
        row_by_key = dict(zip(keys.tolist(), rows, strict=True))
        return values.assign(entity=np.array([row_by_key[key] for key in values["entity"]], np.int64))

    def _load_matcher(self) -> Run:
        return find_run(self.header.source, self.run.manifest.id, with_matcher=True)


def _examples(index: RunIndex) -> list[int]:
    """Return a member of each of the largest clusters, and of those the ones with most facts."""
    labels = index.entity_clusters
    order = np.lexsort((-index.degrees, -np.bincount(labels)[labels]))
    order = order[~is_blank(index.run.entities["id"]).to_numpy()[order]]
    return list(order[~pd.Series(labels[order]).duplicated()][:MAX_EXAMPLES].tolist())
