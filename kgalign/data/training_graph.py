"""What a method may see of a dataset that is in no database. It is what `graphdb.reading` would read back."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import OVERLAPS, Dataset, Rows, TrainingGraph
from kgalign.data.rules.rule import Rule
from kgalign.data.source import Source


def training_graph_of(dataset: Dataset, source: Source, rules: tuple[Rule, ...] = ()) -> TrainingGraph:
    entities = dataset.entities.assign(canon=connected_clusters(len(dataset.entities), dataset.links))
    relations = dataset.relations.assign(canon=connected_clusters(len(dataset.relations), dataset.relation_links))
    return TrainingGraph(
        source,
        entities,
        relations.assign(name="") if dataset.benchmark else relations,
        dataset.facts,
        dataset.attributes,
        _overlaps(dataset.facts, entities["canon"].to_numpy(), pd.factorize(relations["graph"])[0]),
        rules=rules,
        headings=dataset.headings,
    )


def _overlaps(facts: Rows, clusters: Rows, relation_graphs: Rows) -> pd.DataFrame:
    """Return the overlaps of the hard SO-signatures (AlignKGC, eq. 3-9), as cypher/read/overlap_measures does."""
    subjects, relations, objects = facts.T
    pairs, distinct_pairs = pd.factorize(clusters[subjects] * len(clusters) + clusters[objects])
    shape = (len(distinct_pairs), len(relation_graphs))
    signatures = csr_array((np.ones(len(facts), bool), (pairs, relations)), shape=shape).astype(np.int64)
    common = (signatures.T @ signatures).tocoo()
    sizes = common.diagonal()
    is_across = relation_graphs[common.row] != relation_graphs[common.col]
    left = common.row[is_across]
    right = common.col[is_across]
    shared = common.data[is_across]
    measures = {
        "jaccard": shared / (sizes[left] + sizes[right] - shared),
        "implies": shared / sizes[left],
        "equivalence": shared / np.maximum(sizes[left], sizes[right]),
    }
    table = pd.DataFrame({"left": left, "right": right, "shared": shared, **measures}).astype(OVERLAPS)
    return table.sort_values(["left", "right"], ignore_index=True)
