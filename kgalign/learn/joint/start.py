"""What the joint method has to start from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.core.arrays import Mask, Sparse, cells, mates, matrix
from kgalign.core.classes import tied_graphs
from kgalign.core.dataset import NO_PAIRS, Rows, TrainingGraph, ingested_classes
from kgalign.core.errors import KgalignError
from kgalign.core.vocabulary import NAMES, TYPE, is_blank, is_iri
from kgalign.learn.graph import graph_numbers

MOST_NAMES = 8  # of an entity


def all_names(graph: TrainingGraph) -> pd.Series:
    """Indexed by entity: each one's name, which may be empty, and then the further names. A blank node has none."""
    blank, others = is_blank(graph.entities["id"]), graph.attributes[graph.attributes["attribute"].isin(NAMES)]
    others = others[~blank.to_numpy()[others["entity"]]].groupby("entity").head(MOST_NAMES - 1)
    return pd.concat([graph.entities["name"].mask(blank, ""), others.set_index("entity")["value"]])


def has_values(graph: TrainingGraph) -> bool:
    """Besides the names and types of entities."""
    return bool(len(_with_values(graph)))


def _with_values(graph: TrainingGraph) -> Rows:
    of_blanks = np.flatnonzero(is_blank(graph.entities["id"]) & (graph.entities["name"] != ""))
    return np.asarray(np.r_[graph.attributes["entity"][~graph.attributes["attribute"].isin([*NAMES, TYPE])], of_blanks])


def graphs_with_text(graph: TrainingGraph) -> Rows:
    """Those that have names or attribute values."""
    graphs = graph_numbers(graph.entities, graph.entities).numpy()
    return np.union1d(graphs[graph.entities["name"] != ""], graphs[_with_values(graph)])


def shared_iris(graph: TrainingGraph) -> Mask:
    """Entities that are linked because they have one IRI. Mostly these are terms of a vocabulary that graphs cite."""
    return np.asarray(graph.entities.duplicated(["id", "canon"], keep=False) & is_iri(graph.entities["id"]))


def accepted(graph: TrainingGraph) -> Mask:
    """Entities of classes that a review has joined. It asks about the hard cases, so those are no sample of all."""
    parts = pd.Series(ingested_classes(graph.entities)).groupby(graph.entities["canon"].to_numpy())
    return np.asarray(parts.transform("nunique") > 1)


def unreviewed(graph: TrainingGraph) -> TrainingGraph:
    """What the rehearsal sees: no decisions, unless the method could hardly start without them.

    Rounds feed on each other, so a small change early on moves many doubtful links either way, by more than the
    decisions improve them. Brought in late, the decisions change only what they bear on.
    """
    classes = pd.factorize(ingested_classes(graph.entities))[0]
    ingested, decided = len(classes) - classes.max() - 1, classes.max() + 1 - graph.entities["canon"].nunique()
    overlaps = graph.overlaps.assign(shared=graph.overlaps.get("ingested", graph.overlaps["shared"])).dropna()
    before = replace(graph, entities=graph.entities.assign(canon=classes), overlaps=overlaps, rejected=NO_PAIRS)
    enough = ingested >= decided or len(graphs_with_text(graph)) == graph.entities["graph"].nunique()
    return before if enough and np.array_equal(spaces(before), spaces(graph)) else graph


def spaces(graph: TrainingGraph) -> Rows:
    """(graphs,) labels. Graphs with one label are tied by known links, or by having names or values."""
    graphs = graph_numbers(graph.entities, graph.entities).numpy()
    return tied_graphs(graphs, graph.entities["canon"].to_numpy(), [graphs_with_text(graph)])


def require_a_start(graph: TrainingGraph, text: bool) -> None:
    labels, name = spaces(graph), graph.source.name
    if len(labels) == 1 and not len(graph.facts):
        raise KgalignError(f"the dataset {name!r} has one graph and no facts, so there is nothing to align or complete")
    if len(set(labels)) == len(labels) > 1:
        lacking = "names or attribute values" if text else "attribute values, while --no-text hides any names"
        raise KgalignError(
            f"the dataset {name!r} gives nothing to start from: no entity link is known, and no two graphs have "
            f"{lacking}. Add one of these, or use --method mono to complete each graph alone"
        )


def known_roles(graph: TrainingGraph) -> Sparse:
    """(roles, roles) 1 under a known relation link."""
    return _both_ways(mates(graph.relations["canon"].to_numpy()))


def overlapping_roles(graph: TrainingGraph) -> Sparse:
    """(roles, roles) the column's share of all that the row's relation has in common with that graph, by Cypher."""
    left, right, shared = (graph.overlaps[name].to_numpy() for name in ("left", "right", "shared"))
    totals = graph.overlaps.groupby([left, graph.relations["graph"].to_numpy()[right]])["shared"].transform("sum")
    implies = shared / (totals.to_numpy() + 1)
    return _both_ways(matrix(left, right, implies, (len(graph.relations), len(graph.relations))))


def _both_ways(relations: Sparse) -> Sparse:
    i, j, strength = cells(relations)
    roles = 2 * relations.shape[0]
    return matrix(np.r_[2 * i, 2 * i + 1], np.r_[2 * j, 2 * j + 1], np.r_[strength, strength], (roles, roles))
