"""The API for looking into predictions and deciding on them.

An entity is named by its id or its name, with GRAPH: before either where that is needed.
"""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from kgalign.api.opening import AnyPath, Opened, connected, opened
from kgalign.data.errors import InputError, KgalignError
from kgalign.data.results import Explanation
from kgalign.graphdb import catalogue, reading
from kgalign.graphdb import decisions as stored
from kgalign.graphdb.database import Database
from kgalign.graphdb.server import Server
from kgalign.reviews import cases, lookup
from kgalign.reviews import explain_facts as facts
from kgalign.reviews import explain_links as links
from kgalign.reviews.decisions import ACCEPT, COLUMNS, ENDS, REJECT, evaluate_decisions, pair_table
from kgalign.reviews.run_index import RunIndex, title
from kgalign.store import files

Decision = Literal["accept", "reject"]
CASES = 300


def explain(dataset: str, *named: str, run: AnyPath | None = None, server: Server | None = None) -> list[Explanation]:
    """Of one entity's best link in each other graph, of the link between two, or of a subject, relation and object.

    Where no entity is called so, one or two relations are meant.
    """
    if not 1 <= len(named) <= 3:
        raise KgalignError("name an entity, two entities, or a subject, a relation and an object")
    with connected(server) as database:
        found = opened(database, dataset, run, vectors=False)
        view, entities, relations = found.view(), found.run.entities, found.run.relations
        if len(named) == 3:
            return [_explain_fact(database, found, view, *lookup.fact_rows(entities, relations, named))]
        if not lookup.matches(entities, named[0]) and lookup.matches(relations, named[0]):
            return [links.explain_relation_link(view, x, y) for x, y in lookup.pairs(view, "relation", named)]
        pairs = lookup.pairs(view, "entity", named)
        values = reading.attributes(database, found.header, entities["key"].to_numpy()[np.array(pairs)])
    return [links.explain_entity_link(view, found.decided, values, x, y) for x, y in pairs]


def _explain_fact(database: Database, found: Opened, view: RunIndex, s: int, r: int, o: int) -> Explanation:
    keys = found.run.entities["key"][s], found.run.relations["key"][r], found.run.entities["key"][o]
    written = reading.written_confidences(database, found.header, found.run.manifest.id, *map(int, keys))
    return facts.explain_fact(view, s, r, o, bool(written), next(iter(written), None))


class Review:
    """A dataset's decisions. Each is stored at once, in the name of `by`. `review` makes one of these."""

    def __init__(self, database: Database, dataset: str, by: str | None) -> None:
        self.server = database.server
        self._database = database
        self._by = by
        self._header = catalogue.require(database, dataset)
        self._entities = reading.entities(database, self._header)

    def cases(self, limit: int = CASES, run: AnyPath | None = None) -> pd.DataFrame:
        """Undecided links, the most informative first."""
        if limit < 1:
            raise KgalignError("limit must be 1 or more")
        view = opened(self._database, self._header.name, run, vectors=False).view()
        ranked = cases.ranked(view).head(limit)
        keys = view.run.entities["key"].to_numpy()[ranked[["x", "y"]].to_numpy()]
        return cases.described(view, ranked, reading.attributes(self._database, self._header, keys))

    def decisions(self) -> pd.DataFrame:
        """The oldest first. `suspended` says why one does not count, and is empty if it does."""
        found = evaluate_decisions(stored.read(self._database, self._header.name), self._entities)
        return found.decisions[[*COLUMNS, "suspended"]]

    def decide(self, entity: str, other: str, decision: Decision) -> str:
        """Returns the link, with its entities' names and ids."""
        if decision not in (ACCEPT, REJECT):
            raise KgalignError(f"the decision is {decision!r}, expected {ACCEPT} or {REJECT}")
        self._record((pair := self._pair(entity, other)).assign(decision=decision))
        return " = ".join(title(*pair.loc[0, columns]) for columns in ENDS.values())

    def forget(self, entity: str, other: str) -> None:
        """Take a decision back. If one of its entities is gone, name both as GRAPH:ID."""
        table = stored.read(self._database, self._header.name)
        first, second = (table[graph] + ":" + table[key] for graph, key, _ in ENDS.values())
        listed = table[((first == entity) & (second == other)) | ((first == other) & (second == entity))]
        pair = listed if len(listed) else self._pair(entity, other)
        if not stored.forget(self._database, self._header, self._entities, pair):
            raise KgalignError(f"there is no decision about {entity!r} and {other!r}")

    def save(self, output: AnyPath, limit: int = CASES, run: AnyPath | None = None) -> int:
        """Write `cases` to a new .xlsx, .csv or .tsv file. Returns how many there are."""
        from kgalign.io.review_sheet import save_cases

        files.require_new_file(path := Path(output))
        if path.suffix.lower() not in (".xlsx", ".csv", ".tsv", ".txt"):
            raise KgalignError(f"{path}: end the file's name in .xlsx, .csv or .tsv")
        save_cases(found := self.cases(limit, run), path, self._mark)
        return len(found)

    def apply(self, file: AnyPath, encoding: str = "utf-8") -> dict[str, int]:
        """Store all of a spreadsheet's decisions, or none. Counts those to `accept` and `reject`, and the `new`."""
        from kgalign.io.review_sheet import read_decisions

        table = read_decisions(Path(file), self._entities, self._mark, encoding)
        try:
            new = self._record(table)
        except stored.Contradiction as error:
            raise InputError(Path(file), error.label, str(error)) from None
        return {decision: int((table["decision"] == decision).sum()) for decision in (ACCEPT, REJECT)} | {"new": new}

    @property
    def _mark(self) -> str:
        """A short name for this version of the data, which no spreadsheet takes for a number."""
        return f"data-{self._header.fingerprint[:10]}"

    def _pair(self, entity: str, other: str) -> pd.DataFrame:
        x, y = lookup.link_ends(self._entities, entity, other)
        return pair_table(self._entities, np.array([x]), np.array([y]))

    def _record(self, table: pd.DataFrame) -> int:
        return stored.record(
            self._database, self._header, self._entities, table.assign(by=self._by or getpass.getuser())
        )


@contextmanager
def review(dataset: str, *, by: str | None = None, server: Server | None = None) -> Iterator[Review]:
    """`by` is the reviewer's name, and by default that of the user who is logged in."""
    with connected(server) as database:
        yield Review(database, dataset, by)
