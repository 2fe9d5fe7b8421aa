"""An open run with the decisions so far, and the cases that are left."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Final, Literal

import numpy as np
import pandas as pd

from kgalign.api.live.decision_log import DecisionLog
from kgalign.api.live.facts import LiveFacts, Reviewed
from kgalign.api.live.links import LiveLinks
from kgalign.api.live.run import LiveRun
from kgalign.data.arrays import Mask, pair_codes, rows_in, unordered_pair_codes
from kgalign.data.dataset import Rows
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.decisions import Tally
from kgalign.graphdb.server import Server
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import ACCEPT
from kgalign.reviews.reviewed_run import reviewed
from kgalign.reviews.sample import Judgements, Outcome, in_random_order
from kgalign.reviews.verdicts import ENTITY, FACT, RELATION, UNSURE, Case, evaluate_verdicts

if TYPE_CHECKING:
    from kgalign.api.model import Model

SAMPLE: Final = "sample"
Queue = Literal["entity", "relation", "fact", "sample"]
BLOCK = 500  # This many cases at a time are searched for open ones.


class LiveDataset:
    """A run with the decisions so far. A thread must hold `lock` to use anything but `trained`, `facts` and `model`."""

    def __init__(self, name: str, run_id: str, server: Server) -> None:
        self.lock = threading.RLock()
        self.trained = LiveRun(name, run_id, server)
        self.log = DecisionLog(name, self.trained.entities, self.trained.relations)
        self.links = LiveLinks(self.trained.run, self.trained.index.run_links[ENTITY])
        with connect(server) as database:
            changed = self.log.catch_up(database)
        self.links.follow(self.log.decisions, np.r_[changed, self.links.heeded_rows()])
        self.sample = in_random_order(self.trained.run, self.links.trained)
        self.facts = LiveFacts(self.trained.index, self.trained.header.source)
        self.kept: dict[str, tuple[object, Any]] = {}
        """Results that are costly to work out, each with the version of the decisions that it is for."""
        self._stated_version: Tally | None = None
        self._state_accepted_facts()
        self._model: tuple[Tally | None, Model] | None = None
        self._model_lock = threading.Lock()
        self._prepare()

    def catch_up(self, database: Database) -> None:
        changed = self.log.catch_up(database)
        self.links.follow(self.log.decisions, changed)
        self._state_accepted_facts()

    def reviewed(self) -> Reviewed:
        """Return the decisions and verdicts as they are now. This takes the lock itself."""
        with self.lock:
            version = (self.log.version, tuple(self.verdicts(RELATION)["moment"]))
            return Reviewed(self.log.decisions, self.log.verdicts, version)

    def present_links(self) -> tuple[Rows, ScoredPairs]:
        """Return each entity's cluster, and the predicted links, as the decisions leave them."""
        return self.links.present(self.log.decisions)

    def verdicts(self, kind: str) -> pd.DataFrame:
        """Return the verdicts of one kind whose ends are still there."""
        table = self.log.verdicts
        return table[(table["kind"] == kind).to_numpy() & table["present"].to_numpy()]

    def judgements(self, kind: str = ENTITY) -> Judgements:
        """Return what has been said of the links between entities, or between relations."""
        said = self.verdicts(kind)
        is_unsure = (said["decision"] == UNSURE).to_numpy()
        unsure = unordered_pair_codes(said["x"].to_numpy()[is_unsure], said["y"].to_numpy()[is_unsure])
        if kind == ENTITY:
            return Judgements(self.links.known, self.links.rejected, unsure)
        run = self.trained.run
        decided = evaluate_verdicts(said, run.entities, run.relations).relation_links
        return Judgements(decided.clusters, pair_codes(*decided.rejected.T), unsure)

    def open_cases(self, queue: Queue) -> Iterator[Case]:
        """Yield the cases of a queue that nobody has judged, in their order. Those of facts must have been found."""
        run = self.trained.run
        if queue == FACT:
            assert self.facts.cases.latest
            facts = self.facts.cases.latest.facts
            for s, r, o in facts[~rows_in(facts, self.verdicts(FACT)[["x", "r", "y"]].to_numpy())].tolist():
                yield Case.of(FACT, run.entities, s, o, run.relations["id"].iat[r])
            return
        kind = RELATION if queue == RELATION else ENTITY
        pairs = self._pairs(queue)
        judgements = self.judgements(kind)
        for start in range(0, len(pairs.x), BLOCK):
            x, y = pairs.x[start : start + BLOCK], pairs.y[start : start + BLOCK]
            is_open = judgements.outcomes(x, y) == Outcome.OPEN
            for position in np.flatnonzero(is_open & self._are_still_asked(queue, x, y)):
                first, second = self._in_graph_order(kind, x[position], y[position])
                yield Case.of(kind, self.trained.index.tables[kind], first, second)

    def model(self) -> "Model":
        """Return the model for lookups under the present decisions."""
        from kgalign.api.model import Model

        run = self.trained.with_matcher.get()
        with self.lock:
            version, decisions = self.log.version, self.log.decisions
        with self._model_lock:
            if self._model is None or self._model[0] != version:
                self._model = (version, Model(reviewed(run, decisions)))
            return self._model[1]

    def _state_accepted_facts(self) -> None:
        if self._stated_version != self.log.verdict_version:
            self._stated_version = self.log.verdict_version
            facts = self.verdicts(FACT)
            accepted = facts[(facts["decision"] == ACCEPT) & (facts["r"] >= 0)]
            self.trained.index.state_also(accepted[["x", "r", "y"]].to_numpy())

    def _pairs(self, queue: Queue) -> ScoredPairs:
        return {ENTITY: self.trained.entity_cases, RELATION: self.trained.relation_cases, SAMPLE: self.sample}[queue]

    def _are_still_asked(self, queue: Queue, x: Rows, y: Rows) -> Mask:
        """Return whether to ask about each pair. The review skips one whose end has accepted another partner."""
        return self.links.have_room(x, y) if queue == ENTITY else np.ones(len(x), bool)

    def _in_graph_order(self, kind: str, *rows: int) -> list[int]:
        graphs = self.trained.index.graphs[kind]
        return sorted(rows, key=lambda row: self.trained.header.graphs.index(graphs[row]))

    def _prepare(self) -> None:
        """Build the indexes that are otherwise made on their first use, so that no request waits for one."""
        first = np.zeros(1, np.int64)
        for nodes in (self.trained.entities, self.trained.stored.entities):
            nodes.with_clusters(np.r_[first, nodes.rows([("", "")])])
        self.trained.index.strength(ENTITY, 0, 0)
        self.present_links()
