"""Looking into predictions, and deciding on them.

An entity is named by its id or its name, with GRAPH: before either where that is needed.
"""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.api.dataset import OpenDataset
from kgalign.api.open_run import check_named
from kgalign.data.dataset import rows_by_id
from kgalign.data.errors import InputError, KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Explanation
from kgalign.graphdb import catalogue, reading
from kgalign.graphdb import decisions as stored_decisions
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.server import Server
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.links import predicted_links
from kgalign.reviews import lookup
from kgalign.reviews.cases import describe_cases, rank_cases
from kgalign.reviews.decisions import ACCEPT, COLUMNS, ENDS, REJECT, DecisionState, evaluate_decisions, pair_table
from kgalign.reviews.run_index import scored_pairs, title
from kgalign.reviews.splitting import SPLIT, split_rejections
from kgalign.store import files
from kgalign.store.run_lookup import list_runs

Decision = Literal["accept", "reject"]
DEFAULT_CASES = 300
SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv", ".txt")


def explain(dataset: str, *named: str, run: AnyPath | None = None, server: Server | None = None) -> list[Explanation]:
    """Explain one entity's best links, the link or the path between two, or a subject, relation and object.

    If no entity has the first name, one or two relations are meant.
    """
    check_named(named)
    return OpenDataset(dataset, choose_server(server), run, vectors=False).explain(named)


class Review:
    """A reviewer's access to a dataset's decisions, which `review` opens. Each decision is stored at once.

    Only `cases` and `save` need a run.
    """

    def __init__(self, database: Database, dataset: str, by: str | None) -> None:
        self.server = database.server
        self._database = database
        self._by = by
        self._header = catalogue.require(database, dataset)
        self._entities = reading.entities(database, self._header)

    def cases(self, limit: int = DEFAULT_CASES, run: AnyPath | None = None) -> pd.DataFrame:
        """Return undecided links, the most informative first."""
        if limit < 1:
            raise KgalignError("limit must be 1 or more")
        opened = OpenDataset(self._header.name, self.server, run, vectors=False)
        cases = rank_cases(opened.index).head(limit)
        return describe_cases(opened.index, cases, opened.attributes(cases[["x", "y"]].to_numpy()))

    def decisions(self) -> pd.DataFrame:
        """Return all decisions, the oldest first.

        `suspended` says why one does not count, and is empty if it does. `split` says whether a split made it.
        """
        decisions = self._decided().decisions
        return decisions[[*COLUMNS, "suspended"]].assign(split=decisions["split"] != "")

    def decide(self, entity: str, other: str, decision: Decision) -> str:
        """Accept or reject a link, and return it as text, with its entities' names and ids."""
        if decision not in (ACCEPT, REJECT):
            raise KgalignError(f"the decision is {decision!r}, expected {ACCEPT} or {REJECT}")
        pair = self._pair(entity, other)
        self._record(pair.assign(decision=decision, split=""))
        return " = ".join(title(*pair.loc[0, columns]) for columns in ENDS.values())

    def split(self, entity: str, run: AnyPath | None = None) -> int:
        """Take one entity out of its cluster for good, and return the number of members that stay together.

        The cluster is that of the known links and the run, if there is one. `rejoin` takes this back.
        """
        row = lookup.one_row(self._entities, entity)
        rejections = self._split_rejections(self._entities.take([row]), run)
        if rejections.empty:
            raise KgalignError(f"{title(*self._entities.loc[row, ENDS['x']])} has no link, so it is in no cluster")
        self._record(rejections)
        return len(rejections)

    def rejoin(self, entity: str) -> None:
        """Take back all that was decided by splitting an entity off. If it is gone, name it as GRAPH:ID."""
        table = stored_decisions.read(self._database, self._header.name)
        listed = table[table["graph"] + ":" + table["id"] == entity]
        named = listed.iloc[0] if len(listed) else self._entities.loc[lookup.one_row(self._entities, entity)]
        if not stored_decisions.forget_splits(
            self._database, self._header, self._entities, named["graph"], named["id"]
        ):
            raise KgalignError(f"{entity!r} has not been split off")

    def forget(self, entity: str, other: str) -> None:
        """Take a decision back. If one of its entities is gone, name both as GRAPH:ID."""
        table = stored_decisions.read(self._database, self._header.name)
        first = table["graph"] + ":" + table["id"]
        second = table["other_graph"] + ":" + table["other_id"]
        listed = table[((first == entity) & (second == other)) | ((first == other) & (second == entity))]
        pair = listed if len(listed) else self._pair(entity, other)
        if not stored_decisions.forget(self._database, self._header, self._entities, pair):
            raise KgalignError(f"there is no decision about {entity!r} and {other!r}")

    def save(self, output: AnyPath, limit: int = DEFAULT_CASES, run: AnyPath | None = None) -> int:
        """Write the `cases` to a new .xlsx, .csv or .tsv file, and return how many there are."""
        from kgalign.io.review_sheet import save_cases

        path = Path(output)
        files.require_new_file(path)
        if path.suffix.lower() not in SHEET_SUFFIXES:
            raise KgalignError(f"{path}: end the file's name in .xlsx, .csv or .tsv")
        cases = self.cases(limit, run)
        save_cases(cases, path, self._data_version)
        return len(cases)

    def apply(self, file: AnyPath, encoding: str = "utf-8", run: AnyPath | None = None) -> dict[str, int]:
        """Store all of a sheet's decisions, or none. Return how many rows `accept`, `reject` and `split`.

        `new` is the number of decisions that were not there yet. A split makes one for each member of its cluster.
        """
        from kgalign.io.review_sheet import read_decisions

        table = read_decisions(Path(file), self._entities, self._data_version, encoding)
        is_split = table["decision"] == SPLIT
        decisions = table[~is_split].assign(split="")
        leaving = self._not_split_yet(table[is_split])
        if len(leaving):
            decisions = pd.concat([decisions, self._split_rejections(leaving, run)])
        try:
            new = self._record(decisions)
        except stored_decisions.Contradiction as error:
            raise InputError(Path(file), error.label, str(error)) from None
        counts = {decision: int((table["decision"] == decision).sum()) for decision in (ACCEPT, REJECT, SPLIT)}
        return counts | {"new": new}

    @property
    def _data_version(self) -> str:
        """A short name for this version of the data, which no spreadsheet takes for a number."""
        return f"data-{self._header.fingerprint[:10]}"

    def _decided(self) -> DecisionState:
        return evaluate_decisions(stored_decisions.read(self._database, self._header.name), self._entities)

    def _not_split_yet(self, leaving: pd.DataFrame) -> pd.DataFrame:
        """Leave out the entities that were split off before, so that a sheet may be applied twice."""
        if leaving.empty:
            return leaving
        is_done = np.isin(rows_by_id(self._entities, leaving), [entity for entity, _ in self._decided().splits()])
        if is_done.any():
            log.warning(
                "Entities that were split off before: %s. `--split` takes one out of a new cluster", is_done.sum()
            )
        return leaving[~is_done]

    def _split_rejections(self, leaving: pd.DataFrame, run: AnyPath | None) -> pd.DataFrame:
        """Return the rejections that split off the entities with these graphs and ids, under the table's labels."""
        source = self._header.source
        if run or any(manifest.source.fingerprint == source.fingerprint for manifest in list_runs(source)):
            reviewed = OpenDataset(self._header.name, self.server, run, vectors=False).run
            entities = reviewed.entities
            predicted = scored_pairs(predicted_links(reviewed)["entity"])
        else:
            entities = self._decided().applied(self._entities)
            predicted = ScoredPairs.joined()
        return split_rejections(entities, predicted, pd.Series(rows_by_id(entities, leaving), leaving.index))

    def _pair(self, entity: str, other: str) -> pd.DataFrame:
        x, y = lookup.link_ends(self._entities, entity, other)
        return pair_table(self._entities, np.array([x]), np.array([y]))

    def _record(self, table: pd.DataFrame) -> int:
        signed = table.assign(by=self._by or getpass.getuser())
        return stored_decisions.record(self._database, self._header, self._entities, signed)


@contextmanager
def review(dataset: str, *, by: str | None = None, server: Server | None = None) -> Iterator[Review]:
    """Open a dataset's decisions. `by` is the reviewer's name, and by default that of the user who is logged in."""
    with connect(choose_server(server)) as database:
        yield Review(database, dataset, by)
