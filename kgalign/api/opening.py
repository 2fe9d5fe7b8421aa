"""How the functions of the API reach a server, a dataset and its run.

`server` is the Neo4j to use. Left out, it is the one that NEO4J_URI names, or else kgalign's own, which starts on first
need. Layers are imported where they are used: torch is slow to load, and an export trains with no driver installed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Predictions
from kgalign.graphdb.server import Server, named_server
from kgalign.reviews.decisions import COLUMNS, DecisionState, apply_decisions, evaluate_decisions
from kgalign.reviews.run_index import RunIndex
from kgalign.reviews.summaries import with_evidence
from kgalign.store import files
from kgalign.store.run import Run, find_run

if TYPE_CHECKING:
    from kgalign.graphdb.database import Database
    from kgalign.graphdb.headers import Header

AnyPath = str | Path


@contextmanager
def connected(server: Server | None, writing: bool = False) -> Iterator["Database"]:
    from kgalign.graphdb.database import connect
    from kgalign.graphdb.local import LocalServer

    files.tidy_home()
    server = server or named_server() or LocalServer().start().server
    with connect(server) as database:
        if writing:
            log.info("Writing to Neo4j at %s", server)
        yield database


@dataclass(frozen=True)
class Opened:
    """A dataset's run, as the decisions up to now leave it."""

    header: "Header"
    run: Run
    decided: DecisionState

    def is_current(self, database: "Database") -> bool:
        """Say whether the dataset's decisions are still those that this was opened with."""
        from kgalign.graphdb import decisions

        return bool(decisions.read(database, self.header.name)[COLUMNS].equals(self.decided.decisions[COLUMNS]))

    def view(self) -> RunIndex:
        if self.run.manifest.settings.method == "joint":
            return RunIndex(self.run, {})
        from kgalign.results.links import predicted_links

        return RunIndex(self.run, predicted_links(self.run))

    def predictions(self, facts: int | None, min_confidence: float | None, new_to_all: bool = False) -> Predictions:
        """Return the run's links, facts and implications, each with the evidence that explains it."""
        if facts is not None and facts < 0:
            raise KgalignError("facts must be 0 or more")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise KgalignError("min_confidence must lie between 0 and 1")
        from kgalign.results.predictions import propose

        found = propose(self.run, facts, min_confidence, new_to_all)
        links = {"entity": found.entity_links, "relation": found.relation_links}
        return with_evidence(RunIndex(self.run, links), found)


def opened(database: "Database", dataset: str, run: AnyPath | None, vectors: bool = True) -> Opened:
    from kgalign.graphdb import catalogue, decisions, reading

    header = catalogue.require(database, dataset)
    found = find_run(header.source, run, vectors)
    if header.benchmark:
        names = found.relations["key"].map(reading.relation_names(database, header)).astype("str")
        found = replace(found, relations=found.relations.assign(name=names))
    decided = evaluate_decisions(decisions.read(database, dataset), found.entities)
    return Opened(header, apply_decisions(found, decided), decided)
