"""What reviewers have decided about links, and which of it holds for the entities that a dataset has now.

A decision names its two entities by graph, id and name, so it outlasts any ingest. `tracing` keeps those up to date
when the data is replaced, and `tracing_by_id` when it is updated.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from kgalign.data.arrays import column_pairs, rows_in, unique_pairs
from kgalign.data.clusters import member_matrix
from kgalign.data.dataset import NO_PAIRS, Rows, rows_by_id, unreviewed_clusters
from kgalign.data.node_index import end_keys, keys_of
from kgalign.match.resolver import Clustering
from kgalign.reviews.overruling import KnownLinks

ACCEPT = "accept"
REJECT = "reject"
# A decision has these columns for each of its two entities.
ENDS = {"x": ["graph", "id", "name"], "y": ["other_graph", "other_id", "other_name"]}
PAIR = [*ENDS["x"], *ENDS["y"]]
COLUMNS = [*PAIR, "decision", "by", "at"]
# `split` is the mark that the decisions of one split share. `duplicates` says that an acceptance was made although it
# joins two other entities of one graph. Without that, it is suspended when other links would have it do so.
OPTIONAL_COLUMNS = {"split": "", "duplicates": False}


@dataclass(frozen=True)
class DecisionState:
    """What a dataset's decisions mean for one table of its entities."""

    decisions: pd.DataFrame
    """The COLUMNS and OPTIONAL_COLUMNS, the entities' rows `x` and `y`, and two texts that may be empty.

    `suspended` says why a decision does not count. `joins` names two entities of one graph that an acceptance has made
    the same, besides its own two.
    """
    known: Rows
    """Each entity's cluster under the ingested links that no rejection overrules."""
    clusters: Rows
    """Each entity's cluster under those and the accepted links."""
    rejected: Rows
    """Every pair between the two clusters of a rejected link, with its lower row first."""

    def active(self, decision: str) -> pd.DataFrame:
        """Return the acceptances, or the rejections, that are not suspended."""
        return _active(self.decisions, decision)

    def splits(self) -> list[tuple[int, Rows]]:
        """Return each entity that was split off, with the rows that it was parted from. The nearest comes first."""
        rejections = _split_rejections(self.decisions)
        return [(int(own["x"].iat[0]), own["y"].to_numpy()) for _, own in rejections.groupby("split", sort=False)]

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


def end_rows(table: pd.DataFrame, pairs: pd.DataFrame) -> tuple[Rows, Rows]:
    """Return the rows of a table that have the graph and id of each pair's first end, and of its other, or -1."""
    others = pairs[["other_graph", "other_id"]].set_axis(["graph", "id"], axis=1)
    return rows_by_id(table, pairs), rows_by_id(table, others)


def pairs_between_clusters(labels: Rows, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows]:
    """Pair each member of the cluster of x with each member of the cluster of y, for each such pair of rows.

    Return the position of the given pair, and the two members.
    """
    return column_pairs(member_matrix(labels), labels[x], labels[y])


def evaluate_decisions(decisions: pd.DataFrame, entities: pd.DataFrame) -> DecisionState:
    """Work out which decisions count. They do so in their order, and one that contradicts an earlier one is suspended.

    A rejection overrules the known link between its two entities, unless other links still join them. For that, its
    cell of the column `known_links` lists the links of their cluster, as `KnownLinks.of` takes them.
    """
    labels = unreviewed_clusters(entities)
    missing = {column: default for column, default in OPTIONAL_COLUMNS.items() if column not in decisions}
    decisions = decisions.assign(**missing, joins="")
    if decisions.empty:
        return DecisionState(decisions.assign(x=0, y=0, suspended=""), labels, labels, NO_PAIRS)
    decisions = _without_split_acceptances(located(decisions, entities))
    # The rejections in one cluster all list the same links.
    links_by_cluster = {links[0]: links for links in decisions.get("known_links", ()) if links}
    named_links = [link for links in links_by_cluster.values() for link in links]
    ingested = KnownLinks.of(labels, entities, named_links)
    overruling = _active(decisions, REJECT)
    known = ingested.without(overruling[["x", "y"]].to_numpy())
    while True:
        state = _evaluate_in_order(decisions, entities, known)
        if not len(ingested.links):
            return state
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


def _split_rejections(decisions: pd.DataFrame) -> pd.DataFrame:
    rejections = _active(decisions, REJECT)
    return rejections[rejections["split"] != ""]


def _without_split_acceptances(decisions: pd.DataFrame) -> pd.DataFrame:
    """Suspend each acceptance whose two entities a split has parted. It counts again if the split is taken back."""
    parted = np.sort(_split_rejections(decisions)[["x", "y"]].to_numpy())
    if not len(parted):
        return decisions
    accepted = _active(decisions, ACCEPT)
    overruled = accepted.index[rows_in(np.sort(accepted[["x", "y"]].to_numpy()), parted)]
    decisions.loc[overruled, "suspended"] = "one of the two was split off from the other; --rejoin takes that back"
    return decisions


def _evaluate_in_order(decisions: pd.DataFrame, entities: pd.DataFrame, known: KnownLinks) -> DecisionState:
    """Apply the decisions to the known links one by one, and suspend each that the resolver's rules refuse."""
    decisions = decisions.copy()
    pending = decisions[decisions["suspended"] == ""]
    ends = pending[["x", "y"]].to_numpy()
    # Only the members of the clusters that a decision touches take part.
    rows = np.flatnonzero(np.isin(known.labels, known.labels[ends]))
    clustering = Clustering(entities["graph"].take(rows).tolist(), known.labels[rows].tolist())
    positions = np.searchsorted(rows, ends).tolist()
    for decision, (x, y) in zip(pending.itertuples(), positions, strict=True):
        number = decision.Index
        if decision.decision == REJECT and clustering.labels[x] == clustering.labels[y]:
            decisions.loc[number, "suspended"] = _why_joined(entities, known.chain(rows[x], rows[y]))
        elif decision.decision == REJECT:
            clustering.keep_apart(x, y)
        else:
            duplicates = clustering.new_duplicates(x, y) if decision.graph != decision.other_graph else None
            if duplicates and not decision.duplicates:
                decisions.loc[number, "suspended"] = (
                    f"it would join {_both(entities, rows, duplicates)}, two of one graph"
                )
            elif conflict := clustering.join(x, y, allows_duplicates=True):
                decisions.loc[number, "suspended"] = f"it would join {_both(entities, rows, conflict)}, a rejected link"
            elif duplicates:
                decisions.loc[number, "joins"] = _both(entities, rows, duplicates)

    labels = known.labels.copy()
    labels[rows] = clustering.labels
    rejections = _active(decisions, REJECT)[["x", "y"]].to_numpy()
    rejections = rejections[~pd.DataFrame(labels[rejections]).duplicated()]
    _, first, second = pairs_between_clusters(labels, rejections[:, 0], rejections[:, 1])
    return DecisionState(decisions, known.labels, labels, np.column_stack(unique_pairs(first, second)))


def _both(entities: pd.DataFrame, rows: Rows, positions: tuple[int, int]) -> str:
    """Return the graphs and ids of the two entities at these positions in `rows`, as text."""
    (graph, entity_id), (other_graph, other_id) = entities[["graph", "id"]].take(rows[list(positions)]).to_numpy()
    return f"{graph}:{entity_id} and {other_graph}:{other_id}"


def _why_joined(entities: pd.DataFrame, chain: list[int]) -> str:
    if not chain:
        return "known or accepted links make the two the same; take one back, or --split one entity off"
    members = [f"{graph}:{entity_id}" for graph, entity_id in entities[["graph", "id"]].take(chain).to_numpy()]
    links = ", ".join(f"{first} = {second}" for first, second in pairwise(members))
    return (
        f"the known links {links} join the two, and it is unclear which of them is wrong; "
        "reject that one first, or both in one file for --apply, or --split one entity off"
    )


def located(decisions: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions with their entities' rows, and suspended if an entity is missing, renamed or lost."""
    # Lists are quicker than tables here, as one decision at a time is the usual case.
    keys = end_keys(decisions)
    possible = np.flatnonzero(entities["id"].isin([entity_id for _, entity_id in keys]))
    found = entities.take(possible)
    present = dict(zip(keys_of(found), zip(possible.tolist(), found["name"].tolist(), strict=True), strict=True))
    names = decisions["name"].tolist() + decisions["other_name"].tolist()
    lost = [own for column in ("lost", "other_lost") for own in _texts(decisions, column)]

    rows = []
    causes = []
    for key, name, why_lost in zip(keys, names, lost, strict=True):
        row, present_name = present.get(key, (-1, None))
        rows.append(row)
        if present_name is None:
            causes.append(f"there is no {':'.join(key)}")
        elif present_name != name:
            causes.append(f"{':'.join(key)} is now named '{present_name}', and no longer '{name}'")
        else:
            causes.append(why_lost)
    x, y = np.array(rows, np.int64).reshape(2, -1)
    suspended = [second or first for first, second in zip(causes[: len(x)], causes[len(x) :], strict=True)]
    return decisions.assign(suspended=pd.array(suspended, "str"), x=x, y=y)


def _texts(table: pd.DataFrame, column: str) -> list[str]:
    """Return a column's texts, with "" wherever the cell or the whole column is missing."""
    cells = table[column].tolist() if column in table else [""] * len(table)
    return [cell if isinstance(cell, str) else "" for cell in cells]
