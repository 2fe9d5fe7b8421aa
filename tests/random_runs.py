"""Small runs with random duplicates and links, in three graphs."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from kgalign.data.clusters import connected_clusters, extended_clusters
from kgalign.match.resolver import Resolver
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.store.run import Run

SIZE = 15
ROWS = np.arange(SIZE)
GRAPHS = ROWS // 5
SEEDS = st.integers(0, 10**6)


def run_of(graphs, inside, across):
    size = len(graphs)
    entities = pd.DataFrame({"graph": graphs.astype(str), "id": np.arange(size).astype(str), "name": ""})
    representatives = connected_clusters(size, inside.at_least(0.5).ends)
    across = ScoredPairs.of(
        Resolver(graphs, np.arange(size)).confidences(across.moved_to(representatives).matrix(size))
    )
    duplicates = Duplicates(representatives=representatives, x=inside.x, y=inside.y, confidences=inside.confidences)
    tensors = duplicates.to_tensors("entity") | {"entity_links": across.ends, "entity_confidences": across.confidences}
    return Run(None, entities.assign(canon=range(size)), None, None, tensors)


def random_run(rng):
    """Each row is compared with one earlier row of its graph, and with some of other graphs."""
    later = np.flatnonzero(ROWS % 5)
    inside = ScoredPairs(later - rng.integers(1, later % 5 + 1), later, rng.uniform(0.1, 0.99, len(later)))
    x, y = rng.integers(SIZE, size=(2, 20))
    across = ScoredPairs(x, y, rng.uniform(0.3, 0.99, len(x))).where(GRAPHS[x] != GRAPHS[y])
    return run_of(GRAPHS, inside, across)


def links_and_clusters(run, threshold=0.5):
    links = RunLinks.of(run, "entity").predicted(threshold)
    return links, extended_clusters(run.entities["canon"].to_numpy(), links.ends)
