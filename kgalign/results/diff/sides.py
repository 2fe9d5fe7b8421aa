"""Two runs in one numbering of all the entities that either has."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals, values_at
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows, rows_by_id
from kgalign.data.vocabulary import is_blank
from kgalign.match.resolver.run_links import RunLinks
from kgalign.results.links import predicted_links
from kgalign.reviews.link_table import link_rows
from kgalign.store.run import Run


@dataclass(frozen=True)
class Side:
    """One of the two runs. Every entity in its methods and properties is a number of the common numbering."""

    run: Run
    rows: Rows
    """The run's row of each entity, or -1."""

    @cached_property
    def numbers(self) -> Rows:
        """The number of each row of the run."""
        present = np.flatnonzero(self.has)
        return np.asarray(present[self.rows[present].argsort()])

    @cached_property
    def has(self) -> Mask:
        return self.rows >= 0

    @cached_property
    def links(self) -> pd.DataFrame:
        """The `start`, `end`, `status` and `confidence` of the links that an export has."""
        entities = self.run.entities
        if entities.empty:
            return pd.DataFrame({"start": self.numbers, "end": self.numbers, "status": "", "confidence": 1.0})
        links = link_rows(entities, predicted_links(self.run)["entity"].assign(evidence=""))
        ends = links[["start", "end"]].to_numpy(np.int64)
        links = links[["status", "confidence"]].assign(start=self.numbers[ends[:, 0]], end=self.numbers[ends[:, 1]])
        return links[~is_blank(entities["id"]).to_numpy()[ends].any(1)]

    @cached_property
    def labels(self) -> Rows:
        """The first member of each entity's cluster. An entity that the run lacks is alone."""
        return connected_clusters(len(self.rows), self.links[["start", "end"]].to_numpy())

    @cached_property
    def run_links(self) -> RunLinks:
        return RunLinks.of(self.run, "entity")

    def links_missing_in(self, other: "Side") -> pd.DataFrame:
        """Return the links whose ends the other run does not have in one cluster."""
        return self.links[other.labels[self.links["start"]] != other.labels[self.links["end"]]]

    def confidences(self, x: Rows, y: Rows) -> Reals:
        """Return the confidence of pairs that are in two clusters, or NaN. It is 0 if they were no candidates."""
        found = np.full(len(x), np.nan)
        has_both = self.has[x] & self.has[y]
        if self.run.manifest.has_confidences and has_both.any():
            first, second = self.rows[x[has_both]], self.rows[y[has_both]]
            scored, representatives = self.run_links.scored, self.run_links.representatives
            of_representatives = values_at(scored, representatives[first], representatives[second])
            found[has_both] = np.maximum(values_at(scored, first, second), of_representatives)
        return found.round(6)


@dataclass(frozen=True)
class Sides:
    entities: pd.DataFrame
    """The `graph`, `id` and latest `name` of the entities of both runs, sorted. A row is an entity's number."""
    old: Side
    new: Side

    @classmethod
    def of(cls, old: Run, new: Run) -> Self:
        entities = pd.concat([run.entities[["graph", "id", "name"]] for run in (new, old)])
        entities = entities.drop_duplicates(["graph", "id"]).sort_values(["graph", "id"], ignore_index=True)
        return cls(entities, *(Side(run, rows_by_id(run.entities, entities)) for run in (old, new)))

    @cached_property
    def graphs(self) -> Rows:
        return np.asarray(pd.factorize(self.entities["graph"])[0])

    def called(self, numbers: Rows | pd.Series) -> pd.Series:
        """Return GRAPH:ID of each of these entities, under the index of a series."""
        entities = self.entities.take(numbers)
        index = numbers.index if isinstance(numbers, pd.Series) else pd.RangeIndex(len(numbers))
        return (entities["graph"] + ":" + entities["id"]).set_axis(index)
