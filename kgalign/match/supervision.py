"""What the matcher can learn from: known links, and else names and values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.clusters import connected_graphs
from kgalign.data.dataset import NO_PAIRS, Rows, TrainingGraph, graph_numbers, ingested_clusters
from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import is_iri
from kgalign.match.entities import Entities, entities_with_values


def graphs_with_text(graph: TrainingGraph) -> Rows:
    """Return the numbers of the graphs that have names or attribute values."""
    graphs = graph_numbers(graph.entities, graph.entities)
    return np.union1d(graphs[graph.entities["name"] != ""], graphs[entities_with_values(graph)])


def comparable_graphs(graph: TrainingGraph) -> Rows:
    """Give one label to the graphs that known links connect, or that have names or values to be compared by."""
    graphs = graph_numbers(graph.entities, graph.entities)
    return connected_graphs(graphs, graph.entities["canon"].to_numpy(), [graphs_with_text(graph)])


def require_something_to_learn(graph: TrainingGraph, uses_names: bool) -> None:
    labels = comparable_graphs(graph)
    name = graph.source.name
    if len(labels) == 1 and not len(graph.facts) and not len(graphs_with_text(graph)):
        lacking = "no facts, names or values" if uses_names else "no facts or values, while --no-text hides any names"
        raise KgalignError(f"the dataset {name!r} has one graph with {lacking}, so there is nothing to find")
    if len(set(labels)) == len(labels) > 1:
        lacking = "names or attribute values" if uses_names else "attribute values, while --no-text hides any names"
        raise KgalignError(
            f"the dataset {name!r} gives nothing to start from: no entity link is known, and no two graphs have "
            f"{lacking}. Add one of these, or use --method mono to complete each graph alone"
        )


def for_matching(entities: Entities) -> Entities:
    """Return the entities less what matching a lone graph has no use for: values, and with no facts names."""
    if len(entities.graph_names) > 1:
        return entities
    graph = entities.graph if len(entities.graph.facts) else entities.graph.nameless()
    return replace(entities, graph=replace(graph, attributes=graph.attributes[:0]))


def has_untypical_links(graph: TrainingGraph) -> Mask:
    """Return whether an entity's known links are no fair sample of all links, and so must not train the scorer.

    Entities with one IRI in two graphs are mostly terms of a vocabulary that both cite. A review asks about hard cases.
    """
    entities = graph.entities
    shares_iri = entities.duplicated(["id", "canon"], keep=False) & is_iri(entities["id"])
    ingested = pd.Series(ingested_clusters(entities))
    is_accepted = ingested.groupby(entities["canon"].to_numpy()).transform("nunique") > 1
    return np.asarray(shares_iri.to_numpy() | is_accepted.to_numpy())


def unrepresentative_terms(is_term: Mask, is_untypical: Mask) -> Mask:
    """Return the terms whose links are unlike most: those that two ontologies share, or all among more instances.

    Graphs in two languages often have one schema. Its equal names would make any translation pass for a look-alike.
    """
    are_minority = is_term.sum() < (~is_term).sum()
    return is_term if are_minority else is_term & is_untypical


def before_review(graph: TrainingGraph) -> TrainingGraph:
    """Return the graph that the scorer trains on: it has no decisions, unless there is little else to start from.

    Each round builds on the last, so a small change early on moves many doubtful links either way, by more than the
    decisions improve them. Brought in after training, the decisions change only what they bear on.
    """
    clusters, labels = pd.factorize(ingested_clusters(graph.entities))
    ingested_links = len(clusters) - len(labels)
    accepted_links = len(labels) - graph.entities["canon"].nunique()
    overlaps = graph.overlaps.assign(shared=graph.overlaps.get("ingested", graph.overlaps["shared"])).dropna()
    before = replace(graph, entities=graph.entities.assign(canon=clusters), overlaps=overlaps, rejected=NO_PAIRS)

    all_have_text = len(graphs_with_text(graph)) == graph.entities["graph"].nunique()
    has_enough = ingested_links >= accepted_links or all_have_text
    is_as_connected = np.array_equal(comparable_graphs(before), comparable_graphs(graph))
    return before if has_enough and is_as_connected else graph
