"""The difference between two runs."""

from dataclasses import dataclass

import pandas as pd

from kgalign.data.notebook import Overview, Shown

GAINED, LOST = "gained", "lost"
JOINED, SPLIT, GROWN, SHRUNK = "joined", "split", "grown", "shrunk"


@dataclass(frozen=True, repr=False)
class Diff(Shown):
    """How the links of entities differ between two runs, and why."""

    old: str
    """The id of the run that is compared from."""
    new: str
    links: pd.DataFrame
    """Each link that was gained or lost.

    The columns are `change`, the `graph`, `id` and `name` of both ends, `confidence_before`, `confidence_after` and
    `reason`. A confidence is missing where the run lacks one of the entities, or gives no confidences.
    """
    clusters: pd.DataFrame
    """Each cluster that is joined from others, is split, has grown by new entities, or has shrunk by deleted ones.

    The columns are `change`, `cluster`, `size`, `members` and `reason`. In `members`, a bar stands between the parts.
    """

    def counts(self) -> dict[str, int]:
        """Return how many links were gained and lost, and how many clusters changed in each way."""
        tables = {"links": (self.links, (GAINED, LOST)), "clusters": (self.clusters, (JOINED, SPLIT, GROWN, SHRUNK))}
        return {
            f"{noun} {change}": int((table["change"] == change).sum())
            for noun, (table, changes) in tables.items()
            for change in changes
        }

    def overview(self) -> Overview:
        tables = {"Links": self.links, "Clusters": self.clusters}
        return Overview(f"From the run {self.old} to {self.new}", self.counts(), tables)
