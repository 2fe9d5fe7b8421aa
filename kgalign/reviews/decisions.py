"""What reviewers have decided about links, and which of it holds for the entities that a dataset has now.

A decision names its two entities by graph, id and name, so it outlasts any ingest. `tracing` keeps those up to date
when the data is replaced.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from kgalign.data.arrays import column_pairs, sparse_matrix, unique_pairs
from kgalign.data.dataset import NO_PAIRS, Rows, unreviewed_clusters
from kgalign.match.resolver import Clustering
from kgalign.reviews.overruling import KnownLinks

ACCEPT = "accept"
REJECT = "reject"
# A decision has these columns for each of its two entities.
ENDS = {"x": ["graph", "id", "name"], "y": ["other_graph", "other_id", "other_name"]}
PAIR = [*ENDS["x"], *ENDS["y"]]
COLUMNS = [*PAIR, "decision", "by", "at"]


@dataclass(frozen=True)
class DecisionState:
    """What a dataset's decisions mean for one table of its entities."""

    decisions: pd.DataFrame
    """The COLUMNS, the entities' rows `x` and `y`, and the reason why a decision is `suspended`, or else ""."""
    known: Rows
    """Each entity's cluster under the ingested links that no rejection overrules."""
    clusters: Rows
    """Each entity's cluster under those and the accepted links."""
    rejected: Rows
    """Every pair between the two clusters of a rejected link, with its lower row first."""

    def active(self, decision: str) -> pd.DataFrame:
        """Return the acceptances, or the rejections, that are not suspended."""
        return _active(self.decisions, decision)

    def overrules(self, entities: pd.DataFrame) -> bool:
        """Return whether a rejection overrules any known link."""
        return not np.array_equal(self.known, unreviewed_clusters(entities))

    def applied(self, entities: pd.DataFrame) -> pd.DataFrame:
        """Return the entities with the accepted links as known, and without the known links that are overruled."""
        if self.overrules(entities):
            entities = entities.assign(unreviewed=unreviewed_clusters(entities))
        return entities.assign(ingested=self.known, canon=self.clusters)


def pair_table(table: pd.DataFrame, x: Rows, y: Rows) -> pd.DataFrame:
    """Return the columns PAIR for pairs of rows of a table of entities or relations."""
    ends = [table[ENDS["x"]].take(rows).reset_index(drop=True) for rows in (x, y)]
    return pd.concat(ends, axis=1).set_axis(PAIR, axis=1)


def pairs_between_clusters(labels: Rows, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows]:
    """Pair each member of the cluster of x with each member of the cluster of y, for each such pair of rows.

    Return the position of the given pair, and the two members.
    """
    members = sparse_matrix(labels, np.arange(len(labels)), 1, (labels.max() + 1, len(labels)))
    return column_pairs(members, labels[x], labels[y])


def evaluate_decisions(decisions: pd.DataFrame, entities: pd.DataFrame) -> DecisionState:
    """Work out which decisions count. They do so in their order, and one that contradicts an earlier one is suspended.

    A rejection overrules the known link between its two entities, unless other links still join them. For that, its
    cell of the column `known_links` lists the links of their cluster, as `KnownLinks.of` takes them.
    """
    labels = unreviewed_clusters(entities)
    if decisions.empty:
        return DecisionState(decisions.assign(x=0, y=0, suspended=""), labels, labels, NO_PAIRS)
    decisions = _located(decisions, entities)
    named_links = [link for links in decisions.get("known_links", ()) for link in links]
    ingested = KnownLinks.of(labels, entities, named_links)
    overruling = _active(decisions, REJECT)
    known = ingested.without(overruling[["x", "y"]].to_numpy())
    while True:
        state = _evaluate_in_order(decisions, entities, known)
        # A rejection that turns out to be suspended overrules nothing.
        causes = state.decisions.loc[overruling.index, "suspended"]
        decisions.loc[overruling.index, "suspended"] = causes
        overruling = overruling[causes == ""]
        restored = ingested.without(overruling[["x", "y"]].to_numpy())
        if len(restored.links) == len(known.links):
            return state
        known = restored


def _active(decisions: pd.DataFrame, decision: str) -> pd.DataFrame:
    return decisions[(decisions["suspended"] == "") & (decisions["decision"] == decision)]


def _evaluate_in_order(decisions: pd.DataFrame, entities: pd.DataFrame, known: KnownLinks) -> DecisionState:
    """Apply the decisions to the known links one by one, and suspend each that the resolver's rules refuse."""
    decisions = decisions.copy()
    pending = decisions[decisions["suspended"] == ""]
    ends = pending[["x", "y"]].to_numpy()
    # Only the members of the clusters that a decision touches take part.
    rows = np.flatnonzero(np.isin(known.labels, known.labels[ends]))
    clustering = Clustering(entities["graph"].take(rows).tolist(), known.labels[rows].tolist())
    positions = np.searchsorted(rows, ends).tolist()
    for number, decision, (x, y) in zip(pending.index, pending["decision"], positions, strict=True):
        if decision == REJECT and clustering.labels[x] == clustering.labels[y]:
            decisions.loc[number, "suspended"] = _why_joined(entities, known.chain(rows[x], rows[y]))
        elif decision == REJECT:
            clustering.keep_apart(x, y)
        elif conflict := clustering.join(x, y):
            decisions.loc[number, "suspended"] = _why_refused(entities, rows[list(conflict)])

    labels = known.labels.copy()
    labels[rows] = clustering.labels
    rejections = _active(decisions, REJECT)
    _, first, second = pairs_between_clusters(labels, rejections["x"].to_numpy(), rejections["y"].to_numpy())
    return DecisionState(decisions, known.labels, labels, np.column_stack(unique_pairs(first, second)))


def _why_refused(entities: pd.DataFrame, conflict: Rows) -> str:
    (graph, entity_id), (other_graph, other_id) = entities[["graph", "id"]].take(conflict).to_numpy()
    cause = "two of one graph" if graph == other_graph else "a rejected link"
    return f"it would join {graph}:{entity_id} and {other_graph}:{other_id}, {cause}"


def _why_joined(entities: pd.DataFrame, chain: list[int]) -> str:
    if not chain:
        return "known or accepted links make the two the same"
    members = [f"{graph}:{entity_id}" for graph, entity_id in entities[["graph", "id"]].take(chain).to_numpy()]
    links = ", ".join(f"{first} = {second}" for first, second in pairwise(members))
    return (
        f"the known links {links} join the two, and it is unclear which of them is wrong; "
        "reject that one first, or both in one file for --apply"
    )


def _located(decisions: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions with their entities' rows, and suspended if an entity is missing, renamed or lost."""
    decisions = decisions.assign(suspended="")
    numbered = entities[ENDS["x"]].assign(row=np.arange(len(entities)))
    for end, prefix in (("x", ""), ("y", "other_")):
        named = decisions[ENDS[end]].set_axis(ENDS["x"], axis=1)
        present = named[["graph", "id"]].merge(numbered, how="left").set_axis(decisions.index)
        decisions[end] = present["row"].fillna(-1).astype("int64")
        if prefix + "lost" in decisions:
            lost = decisions[prefix + "lost"]
            decisions["suspended"] = decisions["suspended"].mask(lost.fillna("") != "", lost)
        called = named["graph"] + ":" + named["id"]
        renamed = called + " is now named '" + present["name"] + "', and no longer '" + named["name"] + "'"
        cause = renamed.where(present["row"].notna(), "there is no " + called)
        decisions["suspended"] = decisions["suspended"].mask(present["name"] != named["name"], cause)
    return decisions
