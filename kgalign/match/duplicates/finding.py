"""Deciding which graphs hold duplicates, and choosing a representative for each cluster."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals, even_sample, group_ranks, group_sums
from kgalign.data.clusters import extended_clusters, first_members, have_partners
from kgalign.data.dataset import Rows
from kgalign.data.parameters.lookalikes import AspectKind
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.match.duplicates import explanation
from kgalign.match.duplicates.candidates import may_be_duplicates, nearest_names
from kgalign.match.duplicates.graphs import alone
from kgalign.match.duplicates.name_levels import NameLevels
from kgalign.match.duplicates.search import GraphDuplicates, search
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.table import Table, any_of
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.one_to_one import MAX_UNLINKED_CONFIDENCE

TELLING_KINDS: tuple[AspectKind, ...] = ("replaced number", "replaced word", "date", "variant", "category")


class FoundDuplicates(NamedTuple):
    duplicates: Duplicates
    repeat_rates: Reals
    """For each graph, the odds that an entity is a further record of a thing. They are 0 if it holds only few."""
    evidence: dict[str, list[pd.DataFrame]]
    """Each searched graph's rows for the run's tables of evidence."""
    figures: list[Figures]
    """What the search has learned about each graph that has any duplicates."""


def find_duplicates(entities: Entities) -> FoundDuplicates:
    """Search each graph that is not stated to be unique."""
    settings = entities.settings
    has_known_partner = have_partners(entities.graph.entities["canon"].to_numpy(), entities.graphs)
    is_stated = np.isin(entities.graph_names, settings.duplicates)
    repeat_rates = is_stated * entities.parameters.duplicates.stated_rate
    tables = [Duplicates.known(entities.graphs, np.arange(len(entities))).table]
    evidence: dict[str, list[pd.DataFrame]] = {}
    figures = []
    for number, name in enumerate(entities.graph_names):
        takes_all = is_stated[number] or len(entities.graph_names) == 1
        rows, own = alone(entities, number)
        if name in settings.unique or not _is_worth_searching(own, takes_all):
            continue
        log.info("Looking for duplicates in %s", name)
        found = search(own, has_known_partner[rows])
        if not len(found.confidences):
            continue
        is_plain, is_confirmed = _judge_links(found)
        plain_share = len(np.union1d(found.scores.x[is_plain], found.scores.y[is_plain])) / len(own)
        takes_all |= plain_share >= entities.parameters.duplicates.min_share
        is_link = found.confidences >= LINK_THRESHOLD
        is_held_back = is_link & ~(takes_all | is_confirmed)
        found = found._replace(confidences=np.where(is_held_back, MAX_UNLINKED_CONFIDENCE, found.confidences))

        repeat_rates[number] = max(repeat_rates[number], takes_all * is_link.sum() / len(own))
        tables.append(
            pd.DataFrame({"x": rows[found.scores.x], "y": rows[found.scores.y], "confidence": found.confidences})
        )
        for kind, table in explanation.tables(found).items():
            evidence.setdefault(kind, []).append(table.assign(x=rows[table["x"]], y=rows[table["y"]]))
        if is_link.any():
            figures.append({"graph": name, "held_back": int(is_held_back.sum())} | explanation.figures(found))

    table = pd.concat(tables)
    representatives = _representatives(entities, table[table["confidence"] >= LINK_THRESHOLD], has_known_partner)
    return FoundDuplicates(Duplicates.of(table, representatives), repeat_rates, evidence, figures)


def _is_worth_searching(entities: Entities, takes_all: bool) -> bool:
    """A search for a few duplicates by names and facts alone would take long, and could confirm none."""
    if np.count_nonzero(may_be_duplicates(entities)) < 2 or not (entities.has_values or entities.has_names):
        return False
    if entities.has_values or takes_all:
        return True
    parameters = entities.parameters.duplicates
    sample = even_sample(len(entities), parameters.sampled_names)
    x, y = nearest_names(entities, sample)
    compared = NameLevels(entities).compare(x[x != y], y[x != y])
    levels = [level for level, rates in parameters.name_levels.items() if rates.max_ratio is None]
    repeated = np.unique(x[x != y][compared.pair[compared.are(*levels)]])
    return len(repeated) >= parameters.min_sampled_share * len(sample)


def _judge_links(found: GraphDuplicates) -> tuple[Mask, Mask]:
    """Return which pairs are plain links, and which are confirmed ones.

    A clean graph has a few rows that read the same, as the issues of a column or one product's listings do, and those
    must not cost it its one-to-one matching with other graphs. A plain link differs in nothing that could tell two
    things apart. It is confirmed by a key, a code, a contact or a date that nothing else has.
    """
    vector = found.model.vector
    rows = np.flatnonzero(found.confidences >= LINK_THRESHOLD)
    links = Pairs(found.scores.x[rows], found.scores.y[rows], vector.entities.graphs)
    observations = vector.observe(links)
    table = Table.of(observations, list(observations), np.arange(len(links)))
    is_plain, is_confirmed = np.zeros((2, len(found.confidences)), bool)
    is_plain[rows] = any_of(table.differs, table.are(*TELLING_KINDS)) < LINK_THRESHOLD
    has_witness = any_of(table.identifies, table.are("key", "code", "contact", "date")) > 0
    is_confirmed[rows] = (is_plain[rows] & has_witness) | found.model.have_equal_keys(links.x, links.y)
    return is_plain, is_confirmed


def _representatives(entities: Entities, links: pd.DataFrame, has_known_partner: Mask) -> Rows:
    """Return for each cluster a member with a known partner, or else one with a name and the most to say."""
    graph = entities.graph
    known = first_members(graph.entities["canon"].to_numpy(), entities.graphs)
    clusters = extended_clusters(known, links[["x", "y"]].to_numpy())
    statements = (
        group_sums(graph.attributes["entity"].to_numpy(np.int64), None, len(entities)) + entities.adjacency.degree
    )
    has_own_words = graph.entities["name"].str.count(r"\w\w+").to_numpy()
    order = np.lexsort((-statements, -has_own_words.clip(max=2), ~has_known_partner))
    best = np.flatnonzero(group_ranks(clusters, -1.0 * np.argsort(order)) == 0)
    representative_of = np.empty(len(entities), np.int64)
    representative_of[clusters[best]] = best
    return representative_of[clusters]
