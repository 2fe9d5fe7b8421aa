"""The summary of an update."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.dataset import empty_table
from kgalign.data.diff import Diff
from kgalign.data.merged import Published
from kgalign.data.notebook import Overview, Shown
from kgalign.data.results import Written
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.switch_steps import PREDICTIONS
from kgalign.reviews.decisions import PAIR, DecisionState

SUSPENDED = dict.fromkeys([*PAIR, "decision", "suspended"], "str")


@dataclass(frozen=True, repr=False)
class Updated(Shown):
    """What an update changed or, in a dry run, would change."""

    changed: bool
    """This is false if the dataset already held this data."""
    added_entities: int
    changed_entities: int
    deleted_entities: int
    added_facts: int
    changed_facts: int
    """The number of facts that got other properties."""
    deleted_facts: int
    known_links: int
    """The number of new known links."""
    not_found: int
    """The number of entities and facts to delete that were not there."""
    diff: Diff | None = None
    """The links gained and lost, and the clusters joined or split. It is None if there is no run, or no change."""
    drift: tuple[str, ...] = ()
    """The ways in which the data has moved so far from what the training saw that it should be repeated."""
    suspended: pd.DataFrame = field(default_factory=lambda: empty_table(SUSPENDED))
    """The decisions that do not count after the change, with the cause in the column `suspended`."""
    run: str | None = None
    """The id of the run that was saved."""
    written: Written | None = None
    """The predicted edges that were written anew, if there has been a writeback."""
    merged: Published | None = None
    """What changed in the merged graph, if there is one that had to follow."""

    @classmethod
    def of(cls, changes: Changes, decided: DecisionState | None = None) -> Self:
        decisions = decided.decisions if decided else empty_table(SUSPENDED)
        return cls(
            changed=not changes.is_empty,
            added_entities=changes.added_count,
            changed_entities=changes.changed_count,
            deleted_entities=len(changes.deleted),
            added_facts=len(changes.added_facts),
            changed_facts=len(changes.revised_facts),
            deleted_facts=len(changes.deleted_facts),
            known_links=len(changes.links),
            not_found=changes.gone_count,
            suspended=decisions.loc[decisions["suspended"] != "", list(SUSPENDED)].reset_index(drop=True),
        )

    def overview(self) -> Overview:
        counts = {name.replace("_", " "): count for name, count in vars(self).items() if type(count) is int and count}
        tables = {"Suspended decisions": self.suspended, "Drift: train again": pd.DataFrame({"drift": self.drift})}
        if self.diff:
            changes = self.diff.overview()
            return Overview("Update", {**counts, **changes.figures}, {**changes.tables, **tables})
        return Overview("Update" if self.changed else "Update, with no change", counts, tables)


def written_counts(run_id: str, tables: Tables, own_edges: int) -> Written:
    """Return how many predicted edges of each kind the tables of a switch hold."""
    counts = {kind: len(tables.get(kind, ())) for kind in PREDICTIONS}
    return Written(run=run_id, own_nodes=own_edges, **counts)
