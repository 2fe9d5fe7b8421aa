"""The links of a run while an update revises them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, unordered_pair_codes
from kgalign.data.clusters import extended_clusters, first_members, have_partners
from kgalign.data.dataset import Rows, graph_numbers
from kgalign.match.matches import Matches
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.store.run import Run

ABOUT_ENTITIES = ("entity", "values", "lookalikes", "cases")  # These tables of evidence are about pairs of entities.
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class RevisedLinks:
    graphs: Rows
    known: Rows
    inside: ScoredPairs
    """The trees of duplicates, and the doubtful pairs between them."""
    across: ScoredPairs
    """The predicted pairs of representatives."""
    representatives: Rows
    matches: Matches
    evidence: Tables

    @classmethod
    def of(cls, run: Run, matches: Matches) -> Self:
        graphs = graph_numbers(run.entities, run.entities)
        known = run.entities["canon"].to_numpy()
        duplicates = Duplicates.from_tensors("entity", run.tensors, graphs, known)
        x, y = run.tensors["entity_links"].astype(np.int64).T
        across = ScoredPairs(x, y, run.tensors["entity_confidences"]).where(known[x] != known[y])
        inside = ScoredPairs(duplicates.x, duplicates.y, duplicates.confidences)
        return cls(graphs, known, inside, across, duplicates.representatives, matches, run.evidence)

    def clusters(self, min_confidence: float = LINK_THRESHOLD) -> Rows:
        """Return the clusters across all graphs."""
        pairs = ScoredPairs.joined(self.inside.at_least(LINK_THRESHOLD), self.across.at_least(min_confidence))
        return extended_clusters(self.known, pairs.ends)

    def duplicates(self, known: Rows) -> Rows:
        """Return the clusters inside each graph, given these `known` ones."""
        return extended_clusters(first_members(known, self.graphs), self.inside.at_least(LINK_THRESHOLD).ends)

    def have_partners(self, known: Rows) -> Mask:
        """Return whether each entity has a link of its own into another graph, or one among the `known` clusters."""
        has_partner = have_partners(known, self.graphs).copy()
        has_partner[self.across.at_least(LINK_THRESHOLD).ends] = True
        return has_partner

    def rejected_duplicates(self, rejected: Rows) -> Mask:
        """Return the entities that a rejection parts from a duplicate. Of a split, that is only the one that leaves."""
        pairs = rejected[self.representatives[rejected[:, 0]] == self.representatives[rejected[:, 1]]]
        counts = np.bincount(pairs.ravel(), minlength=len(self.graphs))[pairs]
        return np.isin(np.arange(len(self.graphs)), pairs[counts == counts.max(1, keepdims=True)])

    def with_confirmed(self, earlier: "RevisedLinks", decided: Rows) -> Self:
        """Keep the earlier links that an acceptance confirms, which count again if that is withdrawn."""
        pairs = earlier.across.at_least(LINK_THRESHOLD)
        is_confirmed = (decided[pairs.x] == decided[pairs.y]) & (self.representatives[pairs.ends] == pairs.ends).all(1)
        return replace(self, across=ScoredPairs.joined(self.across, pairs.where(is_confirmed)).distinct())

    def without(self, is_dropped: Mask) -> Self:
        """Return the links less every pair of these entities."""
        evidence = {
            name: _where(table, ~(is_dropped[table["x"]] | is_dropped[table["y"]])) if name in ABOUT_ENTITIES else table
            for name, table in self.evidence.items()
        }
        inside = self.inside.without(is_dropped)
        return replace(self.without_across(is_dropped), inside=inside, evidence=evidence)

    def without_across(self, is_dropped: Mask) -> Self:
        """Return the links less these entities' pairs with other graphs."""
        matches = self.matches.where(~is_dropped[self.matches.x] & ~is_dropped[self.matches.y])
        return replace(self, across=self.across.without(is_dropped), matches=matches)

    def with_duplicates(self, table: pd.DataFrame) -> Self:
        """Add pairs `x`, `y` and `confidence` inside graphs. They take the place of any earlier ones."""
        new = ScoredPairs(table["x"].to_numpy(), table["y"].to_numpy(), table["confidence"].to_numpy(np.float32))
        is_replaced = np.isin(unordered_pair_codes(self.inside.x, self.inside.y), unordered_pair_codes(new.x, new.y))
        return replace(self, inside=ScoredPairs.joined(self.inside.where(~is_replaced), new))

    def with_evidence(self, tables: Tables) -> Self:
        """Add lines to the tables of evidence. All earlier lines about a pair that has new weights go."""
        explained = _codes(tables["entity"])
        evidence = dict(self.evidence)
        for name, new in tables.items():
            old = evidence.get(name, new[:0])
            table = pd.concat([_where(old, ~np.isin(_codes(old), explained)), new], ignore_index=True)
            # The two kinds of link have no weights for each other's labels.
            evidence[name] = table.fillna(0) if name == "entity" else table
        return replace(self, evidence=evidence)


def _codes(table: pd.DataFrame) -> Rows:
    return unordered_pair_codes(table["x"].to_numpy(np.int64), table["y"].to_numpy(np.int64))


def _where(table: pd.DataFrame, is_kept: Mask) -> pd.DataFrame:
    return table if is_kept.all() else table[is_kept].reset_index(drop=True)
