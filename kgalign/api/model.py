"""Looking records up with a trained model. Once it is loaded, that needs no database."""

import threading
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kgalign.data.dataset import TrainingGraph, no_rows, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.data.notebook import Overview, Shown
from kgalign.data.rules.headings import Headings
from kgalign.io import lookups
from kgalign.match.lookups.answers import Answers, AskedRecords
from kgalign.match.lookups.lookup import Lookup
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews import wording
from kgalign.reviews.link_table import cluster_names
from kgalign.reviews.summaries import weights_summary
from kgalign.store.run import Run

BATCH_RECORDS = 5000  # This many records are compared at once. More would share more candidates, and take more memory.
NO_MATCH = "nothing is like it"


class Model(Shown):
    """A run that answers which entity a record is. Threads may share it, and take turns."""

    def __init__(self, run: Run) -> None:
        """The run must have been loaded `with_matcher`."""
        self.run_id = run.manifest.id
        self._run = run
        self._lookup = Lookup(run)
        self.graphs = self._lookup.matcher.graph_names
        self._lock = threading.Lock()
        named = run.entities[["graph", "id", "name"]].assign(cluster=cluster_names(run.entities, self._lookup.clusters))
        self._answer_columns = named.astype("str").set_axis(
            ["other_graph", "other_id", "other_name", "cluster"], axis=1
        )

    def match(self, records: Any, graph: str | None = None, top: int = 3, *, encoding: str = "utf-8") -> pd.DataFrame:
        """Return the `top` entities that each record may be, best first. Nothing is stored.

        `records` is a table, a file, a dict or a list of dicts, with any of the columns of `graph`. A row has the
        record's `id`, then `other_graph`, `other_id`, `other_name`, `cluster`, `confidence`, `match` and `evidence`.
        A record with no candidate has one row, with no `other_id` and the confidence 0.
        """
        read, found = self._answers(records, graph, top, encoding)
        return self._table(read, found)

    def candidates(self, records: list[dict[str, Any]], graph: str | None, top: int) -> list[list[dict[str, Any]]]:
        """Return what `match` does as a list for each record, in their order, which is empty if nothing is like it.

        A candidate has `graph`, `id`, `name`, `cluster`, `confidence`, `match`, and the `evidence` in plain words.
        A column that the graph lacks is refused, since a misspelt one would hide a value that contradicts.
        """
        listed: list[list[dict[str, Any]]] = [[] for _ in records]
        read, found = self._answers(records if any(records) else [], graph, top, "utf-8")
        for column in read.unknown_columns:
            if (self._graph(graph), column) not in self._attributes:
                raise KgalignError(f"{self._graph(graph)} has no column {column!r}")
        named = (
            self._answer_columns.take(found.rows).astype(object).rename(columns=lambda own: own.removeprefix("other_"))
        )
        entities = named.where(named.notna(), None).to_dict("records")
        for entity, record, _, confidence, weights, doubt in zip(entities, *found, strict=True):
            rounded = float(confidence.round(6))
            evidence = wording.weights_in_words(weights, doubt)
            answer = {"confidence": rounded, "match": rounded >= LINK_THRESHOLD, "evidence": evidence}
            listed[read.lines[record] - 1].append(entity | answer)
        return listed

    @cached_property
    def _attributes(self) -> set[tuple[str, str]]:
        """Each graph's name with each of its attributes, also those that a rule ignores."""
        ruled = {(column.graph, column.heading) for rule in self._run.manifest.rules for column in rule.columns}
        return ruled | set(self._run.attributes_by_graph())

    def _answers(self, records: Any, graph: str | None, top: int, encoding: str) -> tuple[lookups.Records, Answers]:
        if type(top) is not int or top < 1:
            raise KgalignError("top must be a whole number, 1 or more")
        graph = self._graph(graph)
        read = lookups.read_records(records, graph, self._run.manifest.headings.get(graph, Headings()), encoding)
        parts = []
        for start in range(0, len(read.ids), BATCH_RECORDS):
            with self._lock:
                found = self._lookup.answers(self._batch(read, graph, start), top)
            parts.append(found._replace(records=found.records + start))
        return read, Answers.joined(*parts)

    def overview(self) -> Overview:
        figures = {"run": self.run_id, "graphs": ", ".join(self.graphs), "entities": len(self._run.entities)}
        return Overview(f"Model of {self._run.manifest.source.name}", figures)

    def _graph(self, graph: str | None) -> str:
        if graph is None and len(self.graphs) == 1:
            return self.graphs[0]
        if not isinstance(graph, str) or graph not in self.graphs:
            raise KgalignError(f"say whose columns the records have: graph must be one of {', '.join(self.graphs)}")
        return graph

    def _batch(self, read: lookups.Records, graph: str, start: int) -> AskedRecords:
        """Return BATCH_RECORDS records from this one on, as the matcher sees them."""
        run = self._run
        names = read.names[start : start + BATCH_RECORDS]
        ids = read.ids[start : start + BATCH_RECORDS] if read.has_ids else [""] * len(names)
        entities = pd.DataFrame({"graph": graph, "id": ids, "name": names}, dtype="str")
        tables = TrainingGraph(
            run.manifest.source,
            entities,
            run.relations,
            no_rows(3),
            _of_batch(read.attributes, start),
            rules=run.manifest.rules,
        )
        facts = no_rows(3)
        if len(read.facts):
            stated = _of_batch(read.facts, start).assign(graph=graph)
            relations = rows_by_id(run.relations, stated.assign(id=stated["relation"]))
            facts = np.column_stack(
                [stated["entity"], relations, rows_by_id(run.entities, stated.assign(id=stated["object"]))]
            )
        return AskedRecords(self.graphs.index(graph), self._lookup.matcher.visible(tables), facts[(facts >= 0).all(1)])

    def _table(self, read: lookups.Records, found: Answers) -> pd.DataFrame:
        unanswered = np.setdiff1d(np.arange(len(read.ids)), found.records)
        records = np.r_[found.records, unanswered]
        order = np.argsort(records, kind="stable")
        rows = np.r_[found.rows, np.full(len(unanswered), -1)][order]
        confidences = np.r_[found.confidences, np.zeros(len(unanswered))][order].round(6)
        evidence = [*map(_evidence, found.weights, found.reasons), *[NO_MATCH] * len(unanswered)]
        columns = {
            "id": pd.array(read.ids, "str").take(records[order]),
            **{name: own.array.take(rows, allow_fill=True) for name, own in self._answer_columns.items()},
            "confidence": confidences,
            "match": confidences >= LINK_THRESHOLD,
            "evidence": pd.array([evidence[position] for position in order], "str"),
        }
        return pd.DataFrame(columns, copy=False)


def _of_batch(table: pd.DataFrame, start: int) -> pd.DataFrame:
    """Return the lines of a table that are about one batch, whose `entity` then counts from its first record."""
    positions = table["entity"].to_numpy() - start
    is_inside = (positions >= 0) & (positions < BATCH_RECORDS)
    return table if start == 0 and is_inside.all() else table[is_inside].assign(entity=positions[is_inside])


def _evidence(weights: dict[str, float], reason: str) -> str:
    summary = weights_summary(weights)
    return f"{summary}; {reason}" if reason else summary
