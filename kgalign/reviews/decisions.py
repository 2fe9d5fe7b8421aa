"""What people have decided about links, and which of it holds for the entities that a dataset has now.

A decision names its two entities by graph, id and name, so it needs no key and outlasts any ingest. `tracing` keeps
those up to date when the data is replaced.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import (
    column_pairs,
    nonzeros,
    same_cluster_matrix,
    sparse_matrix,
    symmetric_matrix,
    unique_pairs,
)
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import NO_PAIRS, Rows, unreviewed_clusters
from kgalign.match.resolver import LINK_THRESHOLD, Clustering, Resolver
from kgalign.reviews.overruling import KnownLinks
from kgalign.store.run import Run

ACCEPT, REJECT = "accept", "reject"
ENDS = {"x": ["graph", "id", "name"], "y": ["other_graph", "other_id", "other_name"]}
PAIR = [*ENDS["x"], *ENDS["y"]]
COLUMNS = [*PAIR, "decision", "by", "at"]


@dataclass(frozen=True)
class DecisionState:
    decisions: pd.DataFrame  # COLUMNS, the rows `x` and `y`, and why each is `suspended`, or ""
    known: Rows  # the classes under the known links that no rejection overrules
    classes: Rows  # under those and the accepted links
    rejected: Rows  # each member of a rejected link's one class with each of its other, the lower row first

    def active(self, decision: str) -> pd.DataFrame:
        return self.decisions[(self.decisions["suspended"] == "") & (self.decisions["decision"] == decision)]

    def overrules(self, entities: pd.DataFrame) -> bool:
        """Return whether a rejection overrules any known link."""
        return not np.array_equal(self.known, unreviewed_clusters(entities))

    def applied(self, entities: pd.DataFrame) -> pd.DataFrame:
        """Return the entities with the accepted links as known, and without the known links that are overruled."""
        if self.overrules(entities):
            entities = entities.assign(unreviewed=unreviewed_clusters(entities))
        return entities.assign(ingested=self.known, canon=self.classes)


def pair_table(table: pd.DataFrame, x: Rows, y: Rows) -> pd.DataFrame:
    """The columns PAIR for pairs of rows of `table`."""
    ends = (table[ENDS["x"]].take(rows).reset_index(drop=True) for rows in (x, y))
    return pd.concat(ends, axis=1).set_axis(PAIR, axis=1)


def evaluate_decisions(decisions: pd.DataFrame, entities: pd.DataFrame) -> DecisionState:
    """Work out which decisions count. They do so in their order, and one that contradicts an earlier one is suspended.

    A rejection overrules the known link between its two entities, unless other links still join them. For that, its
    cell of the column `known_links` lists the links of their class, as `KnownLinks.of` takes them.
    """
    labels = unreviewed_clusters(entities)
    if decisions.empty:
        return DecisionState(decisions.assign(x=0, y=0, suspended=""), labels, labels, NO_PAIRS)
    decisions = _located(decisions, entities)
    ingested = KnownLinks.of(labels, entities, (link for own in decisions.get("known_links", ()) for link in own))
    overruling = decisions[(decisions["suspended"] == "") & (decisions["decision"] == REJECT)]
    known = ingested.without(overruling[["x", "y"]].to_numpy())
    while True:
        result = _in_order(decisions, entities, known)
        # A rejection that turns out to be suspended overrules nothing.
        is_suspended = result.decisions.loc[overruling.index, "suspended"] != ""
        decisions.loc[overruling.index, "suspended"] = result.decisions["suspended"]
        overruling = overruling[~is_suspended]
        restored = ingested.without(overruling[["x", "y"]].to_numpy())
        if len(restored.links) == len(known.links):
            return result
        known = restored


def _in_order(decisions: pd.DataFrame, entities: pd.DataFrame, known: KnownLinks) -> DecisionState:
    decisions = decisions.copy()
    found = decisions[decisions["suspended"] == ""]
    rows = np.flatnonzero(np.isin(known.labels, known.labels[found[["x", "y"]].to_numpy()]))
    partition = Clustering(entities["graph"].take(rows).tolist(), known.labels[rows].tolist())
    ends = np.searchsorted(rows, found[["x", "y"]].to_numpy()).tolist()
    for number, decision, (x, y) in zip(found.index, found["decision"], ends, strict=True):
        if decision == REJECT and partition.labels[x] == partition.labels[y]:
            decisions.loc[number, "suspended"] = _why_joined(entities, known.chain(rows[x], rows[y]))
        elif decision == REJECT:
            partition.keep_apart(x, y)
        elif clash := partition.join(x, y):
            (a, first), (b, second) = entities[["graph", "id"]].take(rows[list(clash)]).to_numpy()
            cause = "two of one graph" if a == b else "a rejected link"
            decisions.loc[number, "suspended"] = f"it would join {a}:{first} and {b}:{second}, {cause}"
    labels = known.labels.copy()
    labels[rows] = partition.labels
    result = DecisionState(decisions, known.labels, labels, NO_PAIRS)
    x, y = result.active(REJECT)[["x", "y"]].to_numpy().T
    return replace(result, rejected=np.column_stack(unique_pairs(*_between_classes(labels, x, y)[1:])))


def _why_joined(entities: pd.DataFrame, chain: list[int]) -> str:
    if not chain:
        return "known or accepted links make the two the same"
    members = [f"{graph}:{key}" for graph, key in entities[["graph", "id"]].take(chain).to_numpy()]
    links = ", ".join(f"{first} = {second}" for first, second in pairwise(members))
    return (
        f"the known links {links} join the two, and it is unclear which of them is wrong; "
        "reject that one first, or both in one file for --apply"
    )


def _located(decisions: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions with their entities' rows, and suspended if an entity is missing, renamed or lost."""
    decisions = decisions.assign(suspended="")
    table = entities[ENDS["x"]].assign(row=np.arange(len(entities)))
    for (end, (graph, key, name)), lost in zip(ENDS.items(), ("lost", "other_lost"), strict=True):
        now = decisions[[graph, key]].set_axis(["graph", "id"], axis=1).merge(table, how="left")
        now = now.set_axis(decisions.index)
        if lost in decisions:
            decisions["suspended"] = decisions["suspended"].mask(decisions[lost].fillna("") != "", decisions[lost])
        called = decisions[graph] + ":" + decisions[key]
        renamed = called + " is now named '" + now["name"] + "', and no longer '" + decisions[name] + "'"
        cause = renamed.where(now["row"].notna(), "there is no " + called)
        decisions["suspended"] = decisions["suspended"].mask(now["name"] != decisions[name], cause)
        decisions[end] = now["row"].fillna(-1).astype("int64")
    return decisions


def _between_classes(labels: Rows, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows]:
    """For pairs of rows: the pair's number, and each member of the one's class with each of the other's."""
    return column_pairs(
        sparse_matrix(labels, np.arange(len(labels)), 1, (labels.max() + 1, len(labels))), labels[x], labels[y]
    )


def apply_decisions(run: Run, decided: DecisionState) -> Run:
    """The run's links, less what decisions since its training have ruled out, and with the accepted ones as known."""
    if decided.decisions.empty and "ingested" not in run.entities and not len(run.rejected):
        return run
    tensors = run.tensors | {"rejected": decided.rejected}
    if "entity_confidences" in tensors:
        tensors["entity_links"], tensors["entity_confidences"] = _links_under(run, decided)
    if "entity_classes" in tensors:
        sure = tensors["entity_links"][tensors["entity_confidences"] >= LINK_THRESHOLD]
        tensors["entity_classes"] = _parted(tensors["entity_classes"], sure, decided.rejected)
    return replace(run, entities=decided.applied(run.entities), tensors=tensors)


def _parted(merged: Rows, links: Rows, rejected: Rows) -> Rows:
    """Return the classes of a run's merged graph, where any that holds a rejected pair is made anew from `links`."""
    first, second = merged[rejected].T
    is_wrong = np.isin(merged, first[first == second])
    if not is_wrong.any():
        return merged
    labels = np.where(is_wrong, merged.max() + 1 + connected_clusters(len(merged), links), merged)
    return np.unique(labels, return_inverse=True)[1].astype(merged.dtype)


def _links_under(run: Run, decided: DecisionState) -> tuple[np.ndarray, np.ndarray]:
    labels, size, trained = decided.classes, len(run.entities), run.entities["canon"].to_numpy()
    graphs = pd.factorize(run.entities["graph"])[0]
    (x, y), chance = run.tensors["entity_links"].T.astype(np.int64), run.tensors["entity_confidences"]
    # Only the classes that a decision touches are decided anew.
    old = connected_clusters(size, np.column_stack([x, y])[chance >= LINK_THRESHOLD])
    # That includes a known link that is back because its rejection was forgotten.
    rejoined = np.flatnonzero(pd.Series(trained).groupby(labels).transform("nunique") > 1)
    named = np.r_[decided.active(ACCEPT)[["x", "y"]].to_numpy().ravel(), decided.rejected.ravel(), rejoined]
    touched = np.isin(old, old[named])
    held = np.zeros((labels.max() + 1, graphs.max() + 1), bool)
    held[labels, graphs] = True
    kept = (trained[x] != trained[y]) & ~(held[labels[x]] & held[labels[y]]).any(1)
    kept &= ~np.isin(x << 32 | y, decided.rejected[:, 0] << 32 | decided.rejected[:, 1])
    anew = kept & touched[x] & touched[y]
    # What speaks for one member of a class speaks for them all.
    pair, i, j = _between_classes(labels, x[anew], y[anew])
    best = pd.Series(chance[anew][pair]).groupby(np.minimum(i, j) << 32 | np.maximum(i, j)).max()
    codes, rows = best.index.to_numpy(), np.flatnonzero(touched)
    i, j, apart = (np.searchsorted(rows, part) for part in (codes >> 32, codes & 0xFFFFFFFF, decided.rejected))
    agreed = Resolver(graphs[rows], labels[rows], apart).confidences(symmetric_matrix(i, j, best.to_numpy(), len(rows)))
    i, j, settled = nonzeros(sp.triu(agreed))
    new = labels[rows[i]] != labels[rows[j]]
    a, b, ones = nonzeros(sp.triu(same_cluster_matrix(labels)))
    kept &= ~anew
    ends = np.column_stack([np.r_[x[kept], rows[i[new]], a], np.r_[y[kept], rows[j[new]], b]])
    return ends.astype(np.int32), np.r_[chance[kept], settled[new], ones]
