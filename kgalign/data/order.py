"""An order of entities, relations and facts that owes nothing to their ids or to the order of a file's rows.

Seeded initialisation, batches and ties all follow the row order, and benchmark ids often give the answer away. So rows
are sorted by a hash of their graph, name, values and surroundings (Weisfeiler-Lehman colour refinement). Rows that even
this cannot tell apart are ordered by a hash of graph and id together, which says nothing about any other graph.
Reviews have no part in the order, so that a training after one draws the same holdout, and differs only by it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows, TrainingGraph, unreviewed_clusters

Colours = NDArray[np.uint64]
REFINEMENT_ROUNDS = 6


def in_content_order(graph: TrainingGraph) -> TrainingGraph:
    entity_colours, relation_colours = _refined_colours(graph)
    entities, entity_row = _sorted(graph.entities, entity_colours)
    relations, relation_row = _sorted(graph.relations, relation_colours)
    facts = merged_facts(graph.facts, entity_row, relation_row)
    overlaps = graph.overlaps.assign(**{end: relation_row[graph.overlaps[end]] for end in ("left", "right")})
    attributes = graph.attributes.assign(entity=entity_row[graph.attributes["entity"]])
    return replace(
        graph,
        entities=entities,
        relations=relations,
        facts=facts[np.lexsort(facts.T[::-1])],
        rejected=np.unique(np.sort(entity_row[graph.rejected]), axis=0),
        rejected_relations=np.unique(np.sort(relation_row[graph.rejected_relations]), axis=0),
        accepted_facts=merged_facts(graph.accepted_facts, entity_row, relation_row),
        earlier_duplicates=np.unique(np.sort(entity_row[graph.earlier_duplicates]), axis=0),
        attributes=attributes.sort_values(["entity", "attribute", "value"], ignore_index=True),
        overlaps=overlaps.sort_values(["left", "right"], ignore_index=True),
    )


def _refined_colours(graph: TrainingGraph) -> tuple[Colours, Colours]:
    """Return a hash for each entity and for each relation, which covers its surroundings."""
    s, r, o = graph.facts.T
    entities, relations = (_hash(table[["graph", "name"]]) for table in (graph.entities, graph.relations))
    if len(graph.attributes):
        values = _hash(graph.attributes[["attribute", "value"]])
        entities = _mix(entities, _sums(graph.attributes["entity"].to_numpy(), values, len(entities)))
    for _ in range(REFINEMENT_ROUNDS):
        facts = _mix(entities[s], relations[r], entities[o])
        outgoing = _sums(s, facts, len(entities))
        incoming = _sums(o, facts, len(entities))
        entities = _mix(entities, outgoing, incoming, _cluster_sums(graph.entities, entities))
        relations = _mix(relations, _sums(r, facts, len(relations)), _cluster_sums(graph.relations, relations))
    return entities, relations


def _hash(table: pd.DataFrame) -> Colours:
    return np.asarray(pd.util.hash_pandas_object(table, index=False))


def _mix(*columns: Colours) -> Colours:
    return _hash(pd.DataFrame(dict(enumerate(columns))))


def _sums(owners: Rows, colours: Colours, size: int) -> Colours:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, owners, colours)
    return sums


def _cluster_sums(table: pd.DataFrame, colours: Colours) -> Colours:
    labels: Rows = pd.factorize(unreviewed_clusters(table))[0]
    return _sums(labels, colours, len(table))[labels]


def _sorted(table: pd.DataFrame, colours: Colours) -> tuple[pd.DataFrame, Rows]:
    """Return the table sorted by graph and colour, with clusters numbered from 0, and each old row's new row."""
    order = np.lexsort((_hash(table[["graph", "id"]]), colours, pd.factorize(table["graph"], sort=True)[0]))
    table = table.iloc[order].reset_index(drop=True)
    return table.assign(canon=pd.factorize(table["canon"])[0]), np.argsort(order)
