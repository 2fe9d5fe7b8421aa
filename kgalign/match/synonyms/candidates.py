"""The pairs of one graph's relations that may be synonyms, with their features."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Sparse, concatenate_pairs, sparse_matrix, unique_pairs
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import TYPE
from kgalign.match.entities import Entities
from kgalign.match.scorer import Features
from kgalign.match.synonyms.names import Names
from kgalign.match.synonyms.usage import Usage

NAMES_LABEL = "names"


class Candidates(NamedTuple):
    x: Rows
    y: Rows
    """The two relations' rows, of which x is the lower."""
    features: dict[str, Features]
    """The features, under the labels that explanations show."""

    @property
    def is_opposed(self) -> Mask:
        """Whether the names of each pair say that it is two relations."""
        return self.features[NAMES_LABEL]["opposed"] > 0


def compare_relations(entities: Entities, entity_clusters: Rows, rows: Rows) -> Candidates:
    """Return the candidates among the relations in these `rows`, which are all those of one graph."""
    subjects, relations, objects = entities.graph.facts[np.isin(entities.graph.facts[:, 1], rows)].T
    facts = np.column_stack([entity_clusters[subjects], np.searchsorted(rows, relations), entity_clusters[objects]])
    facts = pd.DataFrame(facts[facts[:, 0] != facts[:, 2]]).drop_duplicates().to_numpy()
    usage = Usage(facts, len(rows), _cluster_types(entities, entity_clusters))
    names = Names(entities.graph.relations["name"].take(rows).tolist(), entities)

    blocking = entities.parameters.blocking
    x, y = concatenate_pairs([names.propose(blocking), usage.propose(blocking)])
    x, y = unique_pairs(x[x != y], y[x != y])
    features = {
        NAMES_LABEL: names.compute(x, y),
        "shared facts": usage.compare_facts(x, y),
        "subjects and objects": usage.compare_ends(x, y),
    }
    return Candidates(rows[x], rows[y], features)


def _cluster_types(entities: Entities, entity_clusters: Rows) -> Sparse:
    """Return 1 where a member of a cluster has a stated type, shape (clusters, types)."""
    attributes = entities.graph.attributes
    stated = attributes[attributes["attribute"] == TYPE]
    numbers, types = stated["value"].factorize()
    shape = int(entity_clusters.max()) + 1, len(types)
    return sparse_matrix(entity_clusters[stated["entity"]], numbers, 1, shape).sign()
