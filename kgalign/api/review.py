"""Looking into predictions, and deciding on them.

An entity is named by its id or its name, with GRAPH: before either where that is needed.
"""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.api.dataset import OpenDataset
from kgalign.api.decision_store import DecisionStore, read_nodes
from kgalign.api.open_run import check_named
from kgalign.data.dataset import rows_by_id
from kgalign.data.errors import InputError, KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Explanation
from kgalign.graphdb import catalogue
from kgalign.graphdb import decisions as stored_decisions
from kgalign.graphdb import verdicts as stored_verdicts
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.server import Server
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.results.links import predicted_links
from kgalign.reviews import lookup
from kgalign.reviews.case_table import CaseTable, describe_cases
from kgalign.reviews.cases import rank_cases
from kgalign.reviews.decisions import ACCEPT, COLUMNS, ENDS, REJECT, DecisionState, evaluate_decisions
from kgalign.reviews.run_index import scored_pairs, title
from kgalign.reviews.sample import Outcome
from kgalign.reviews.splitting import SPLIT, split_rejections
from kgalign.reviews.verdicts import ENTITY, FACT, RELATION, UNSURE, VERDICT_COLUMNS, Case, evaluate_verdicts
from kgalign.store import files
from kgalign.store.run_lookup import list_runs

Decision = Literal["accept", "reject", "unsure"]
DEFAULT_CASES = 300
SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv", ".txt")


def explain(dataset: str, *named: str, run: AnyPath | None = None, server: Server | None = None) -> list[Explanation]:
    """Explain one entity's best links, the link or the path between two, or a subject, relation and object.

    If no entity has the first name, one or two relations are meant.
    """
    check_named(named)
    is_fact = len(named) == 3
    return OpenDataset(dataset, choose_server(server), run, vectors=False, with_attributes=is_fact).explain(named)


def missing(
    dataset: str,
    entity: str,
    *,
    top: int = 20,
    min_confidence: float = 0.1,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> pd.DataFrame:
    """Return the likeliest facts that are missing about one entity, across all relations, each with its reason.

    The entity is given by its id or name, and may be either end of a fact.
    """
    return OpenDataset(dataset, choose_server(server), run).missing(entity, top, min_confidence)


class Review:
    """A reviewer's access to a dataset's decisions, which `review` opens. Each decision is stored at once.

    Only `cases` and `save` need a run.
    """

    def __init__(self, database: Database, dataset: str, by: str | None) -> None:
        self.server = database.server
        self._database = database
        self._by = by
        self._header = catalogue.require(database, dataset)
        self._nodes = read_nodes(database, self._header)
        self._entities = self._nodes.entities.table
        self._relations = self._nodes.relations.table

    def cases(self, limit: int = DEFAULT_CASES, run: AnyPath | None = None) -> pd.DataFrame:
        """Return undecided links, the most informative first. Those that someone is unsure of come last."""
        return self._case_table(limit, run).with_lines()

    def decisions(self) -> pd.DataFrame:
        """Return all acceptances and rejections of links between entities, the oldest first.

        `suspended` says why one does not count, and is empty if it does. `split` says whether a split made it.
        """
        decisions = self._decided().decisions
        return decisions[[*COLUMNS, "suspended"]].assign(split=decisions["split"] != "", comment=decisions["comment"])

    def verdicts(self) -> pd.DataFrame:
        """Return all else that reviewers have said, the oldest first: of facts, of relations, or that they are unsure.

        `kind` is "fact", "relation" or "entity". A fact has the id of its `relation` too.
        """
        stored = stored_verdicts.read(self._database, self._header.name)
        state = evaluate_verdicts(stored, self._entities, self._relations)
        return stored[VERDICT_COLUMNS].assign(suspended=state.suspended.reindex(stored.index, fill_value=""))

    def decide(self, entity: str, other: str, decision: Decision, comment: str = "") -> str:
        """Accept or reject a link, or be "unsure" of it. Return it as text, with its ends' names and ids.

        If no entity has the first name, two relations are meant.
        """
        case = self._link(entity, other)
        self._store.decide(case, decision, comment)
        pair = self._store.named([case])
        return " = ".join(title(*pair.loc[0, columns]) for columns in ENDS.values())

    def decide_fact(self, subject: str, relation: str, other: str, decision: Decision, comment: str = "") -> None:
        """Accept a fact, which then counts as stated, or reject it, so that it is never proposed."""
        self._store.decide(self._fact(subject, relation, other), decision, comment)

    def forget_fact(self, subject: str, relation: str, other: str) -> None:
        """Take the decision about a fact back."""
        if not self._store.forget_verdicts(self._fact(subject, relation, other)):
            raise KgalignError("there is no decision about this fact")

    def split(self, entity: str, run: AnyPath | None = None) -> int:
        """Take one entity out of its cluster for good, and return the number of members that stay together.

        The cluster is that of the known links and the run, if there is one. `rejoin` takes this back.
        """
        row = lookup.one_row(self._entities, entity)
        rejections = self._split_rejections(self._entities.take([row]), run)
        if rejections.empty:
            raise KgalignError(f"{title(*self._entities.loc[row, ENDS['x']])} has no link, so it is in no cluster")
        self._store.record_links(rejections.assign(comment=""))
        return len(rejections)

    def rejoin(self, entity: str) -> None:
        """Take back all that was decided by splitting an entity off. If it is gone, name it as GRAPH:ID."""
        table = stored_decisions.read(self._database, self._header.name)
        listed = table[table["graph"] + ":" + table["id"] == entity]
        named = listed.iloc[0] if len(listed) else self._entities.loc[lookup.one_row(self._entities, entity)]
        if not stored_decisions.forget_splits(
            self._database, self._header, self._nodes.entities, named["graph"], named["id"]
        ):
            raise KgalignError(f"{entity!r} has not been split off")

    def forget(self, entity: str, other: str) -> None:
        """Take a decision back. If one of its entities is gone, name both as GRAPH:ID."""
        table = stored_decisions.read(self._database, self._header.name)
        first = table["graph"] + ":" + table["id"]
        second = table["other_graph"] + ":" + table["other_id"]
        listed = table[((first == entity) & (second == other)) | ((first == other) & (second == entity))]
        case = None if len(listed) else self._link(entity, other)
        if case is None or case.kind == ENTITY:
            pair = listed if case is None else self._store.named([case])
            if stored_decisions.forget(self._database, self._header, self._nodes.entities, pair):
                return
        if case is None or not self._store.forget_verdicts(case):
            raise KgalignError(f"there is no decision about {entity!r} and {other!r}")

    def save(self, output: AnyPath, limit: int = DEFAULT_CASES, run: AnyPath | None = None) -> int:
        """Write the `cases` to a new .xlsx, .csv or .tsv file, and return how many there are."""
        from kgalign.io.review_sheet import save_cases

        path = Path(output)
        files.require_new_file(path)
        if path.suffix.lower() not in SHEET_SUFFIXES:
            raise KgalignError(f"{path}: end the file's name in .xlsx, .csv or .tsv")
        cases = self._case_table(limit, run)
        save_cases(cases, path, self._header.data_mark)
        return len(cases.pairs)

    def apply(
        self, file: AnyPath, encoding: str = "utf-8", run: AnyPath | None = None, overwrite: bool = True
    ) -> dict[str, int]:
        """Store all of a sheet's decisions, or none. Return how many rows `accept`, `reject`, `split` and are `unsure`.

        `new` is the number of decisions that were not there yet. A split makes one for each member of its cluster.
        Without `overwrite`, a row that contradicts the stored decision on its own pair is an error.
        """
        from kgalign.io.review_sheet import read_decisions

        table = read_decisions(Path(file), self._entities, self._header.data_mark, encoding)
        decisions = table[table["decision"].isin([ACCEPT, REJECT])].assign(split="")
        leaving = self._not_split_yet(table[table["decision"] == SPLIT])
        if len(leaving):
            rejections = self._split_rejections(leaving, run)
            decisions = pd.concat([decisions, rejections.assign(comment=leaving["comment"][rejections.index].array)])
        try:
            new = len(replace(self._store, overwrites=overwrite).record_links(decisions))
        except stored_decisions.Contradiction as error:
            raise InputError(Path(file), error.label, str(error)) from None
        unsure = table[table["decision"] == UNSURE]
        if len(unsure):
            new += len(self._store.record_verdicts(unsure.assign(kind=ENTITY, relation="")))
        counts = {own: int((table["decision"] == own).sum()) for own in (ACCEPT, REJECT, SPLIT, UNSURE)}
        return counts | {"new": new}

    @cached_property
    def _store(self) -> DecisionStore:
        return DecisionStore(self._database, self._header, self._nodes, self._by or getpass.getuser())

    def _case_table(self, limit: int, run: AnyPath | None) -> CaseTable:
        if limit < 1:
            raise KgalignError("limit must be 1 or more")
        opened = OpenDataset(self._header.name, self.server, run, vectors=False)
        cases = rank_cases(opened.index)
        is_unsure = opened.judgements.outcomes(cases["x"].to_numpy(), cases["y"].to_numpy()) == Outcome.UNSURE
        cases = cases.take(np.argsort(is_unsure, kind="stable")[:limit])
        return describe_cases(opened.index, cases, opened.attributes(cases[["x", "y"]].to_numpy()))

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

    def _link(self, first: str, second: str) -> Case:
        is_of_relations = not lookup.find_rows(self._entities, first) and lookup.find_rows(self._relations, first)
        kind, table = (RELATION, self._relations) if is_of_relations else (ENTITY, self._entities)
        return Case.of(kind, table, *lookup.link_ends(table, first, second, kind))

    def _fact(self, *texts: str) -> Case:
        s, r, o = lookup.fact_rows(self._entities, self._relations, texts)
        return Case.of(FACT, self._entities, s, o, self._relations["id"].iat[r])


@contextmanager
def review(dataset: str, *, by: str | None = None, server: Server | None = None) -> Iterator[Review]:
    """Open a dataset's decisions. `by` is the reviewer's name, and by default that of the user who is logged in."""
    with connect(choose_server(server)) as database:
        yield Review(database, dataset, by)
