"""All that a merge knows about the graphs."""

from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from kgalign.data.dataset import Details
from kgalign.data.rules.rule import Rule
from kgalign.store.run import Run


@dataclass(frozen=True)
class Sources:
    """Every row number in it is one of the run's."""

    run: Run
    graphs: list[str]
    """The graphs' names, in the order in which the user gave them."""
    attributes: pd.DataFrame
    """The columns `entity`, `attribute` and `value`."""
    details: Details = field(default_factory=Details)
    rules: tuple[Rule, ...] = ()
    own_graphs: Collection[str] = ()
    """The graphs that were read from a user's own nodes."""

    def naming_places(self, graphs: pd.Series) -> pd.Series:
        """Return each graph's place in naming labels, types and properties. A user's own nodes come first."""
        order = sorted(self.graphs, key=lambda graph: graph not in self.own_graphs)
        return pd.Series(pd.Index(order).get_indexer(graphs), graphs.index)
