"""Searching all graphs for duplicates, and choosing a representative for each cluster."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import NO_ROWS, Mask, group_ranks, group_sums
from kgalign.data.clusters import extended_clusters, first_members, have_partners
from kgalign.data.dataset import Rows
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.match.duplicates import explanation
from kgalign.match.duplicates.evidence import GraphEvidence
from kgalign.match.duplicates.graphs import alone
from kgalign.match.duplicates.model import PairModel
from kgalign.match.duplicates.policy import is_worth_searching, judge
from kgalign.match.duplicates.saved import SavedGraph, SavedPairModel
from kgalign.match.duplicates.search import search
from kgalign.match.entities import Entities
from kgalign.match.resolver import LINK_THRESHOLD, Clustering
from kgalign.match.resolver.duplicates import Duplicates

FULL_NAME_WORDS = 2  # A name with this many words is fit to stand for its cluster.


class GraphWithDuplicates(NamedTuple):
    """A graph that holds many things twice, or is stated to, and that has other graphs beside it."""

    rate: float
    """The prior odds that an entity is a further record of a thing."""
    first_row: int
    model: PairModel | None
    """It compares the graph's rows, counted from that first one. It is None if they have nothing to compare."""


class FoundDuplicates(NamedTuple):
    duplicates: Duplicates
    graphs: dict[int, GraphWithDuplicates]
    evidence: dict[str, list[pd.DataFrame]]
    """Each searched graph's rows for the run's tables of evidence."""
    figures: list[Figures]
    """What the search has learned about each graph that has any duplicates."""
    saved: list[SavedGraph]
    """What the run keeps of each graph."""


def find_duplicates(entities: Entities) -> FoundDuplicates:
    """Search each graph that is not stated to be unique."""
    settings = entities.settings
    is_alone = len(entities.graph_names) == 1
    has_known_partner = have_partners(entities.graph.entities["canon"].to_numpy(), entities.graphs)
    tables = [pd.DataFrame({"x": NO_ROWS, "y": NO_ROWS, "confidence": np.empty(0)})]
    graphs = {}
    evidence: dict[str, list[pd.DataFrame]] = {}
    figures = []
    saved = []
    for number, name in enumerate(entities.graph_names):
        rows, own = alone(entities, number)
        expects_duplicates = is_alone or name in settings.duplicates
        rate = entities.parameters.duplicates.stated_rate if name in settings.duplicates else 0
        found = None
        if name not in settings.unique and is_worth_searching(own, expects_duplicates):
            log.info("Looking for duplicates in %s", name)
            found = search(own, has_known_partner[rows])
        if found:
            verdict = judge(found, expects_duplicates)
            found = found._replace(confidences=verdict.confidences)
            rate = max(rate, verdict.rate)
        if found and len(found.confidences):
            tables.append(found.pairs(rows))
            for kind, table in explanation.tables(found, rows).items():
                evidence.setdefault(kind, []).append(table)
            figures.append({"graph": name, "held_back": verdict.held_back} | explanation.figures(found))
        if rate and not is_alone:
            graphs[number] = GraphWithDuplicates(rate, rows[0], found.model if found else None)
        model = found.model if found else _assumed_model(own)
        saved.append(
            SavedGraph(
                model=SavedPairModel.of(model) if model else None,
                # A lone graph that is still too small to be searched may get its duplicates later.
                is_searched=found is not None or (expects_duplicates and name not in settings.unique),
                expects_duplicates=expects_duplicates,
                shared_rate=rate if number in graphs else 0,
            )
        )

    table = _without_contradictions(pd.concat(tables, ignore_index=True), entities)
    representatives = _representatives(entities, table[table["confidence"] >= LINK_THRESHOLD], has_known_partner)
    figures = [own for own in figures if own["links"] or own["held_back"]]
    return FoundDuplicates(Duplicates.of(table, representatives), graphs, evidence, figures, saved)


def _assumed_model(entities: Entities) -> PairModel | None:
    """Return the model of a graph that is not searched, if its entities have anything to compare."""
    vector = GraphEvidence(entities).comparisons(np.arange(len(entities)))
    return PairModel.assumed(vector) if vector.comparisons else None


def _without_contradictions(pairs: pd.DataFrame, entities: Entities) -> pd.DataFrame:
    """Drop the links that, by way of known links and of other graphs' duplicates, break a rejection or a rule."""
    resolver = entities.resolver
    if not len(resolver.rejected) and not resolver.constraints:
        return pairs
    clustering = Clustering(resolver.graphs.tolist(), resolver.known.tolist(), resolver.rejected, resolver.constraints)
    links = pairs[pairs["confidence"] >= LINK_THRESHOLD].sort_values("confidence", ascending=False, kind="stable")
    refused = []
    for position, x, y in links[["x", "y"]].itertuples():
        larger, smaller = sorted((x, y), key=lambda row: -len(clustering.members(row)))
        if clustering.join(larger, smaller, allows_duplicates=True):
            refused.append(position)
    return pairs.drop(refused)


def _representatives(entities: Entities, links: pd.DataFrame, has_known_partner: Mask) -> Rows:
    """Return for each cluster a member with a known partner, or else one with a full name and the most to say."""
    graph = entities.graph
    known = first_members(graph.entities["canon"].to_numpy(), entities.graphs)
    clusters = extended_clusters(known, links[["x", "y"]].to_numpy())
    value_counts = group_sums(graph.attributes["entity"].to_numpy(np.int64), None, len(entities))
    word_counts = graph.entities["name"].str.count(r"\w\w+").to_numpy().clip(max=FULL_NAME_WORDS)
    order = np.lexsort((-value_counts - entities.adjacency.degree, -word_counts, ~has_known_partner))
    best = np.flatnonzero(group_ranks(clusters, -1.0 * np.argsort(order)) == 0)
    representative_of = np.empty(len(entities), np.int64)
    representative_of[clusters[best]] = best
    return representative_of[clusters]
