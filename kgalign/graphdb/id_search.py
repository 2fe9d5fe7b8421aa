"""Narrowing down where the entities with some ids are, since ids have no index: Neo4j would refuse the long ones.

An ingest numbers the entities in the order of graph and id, so a sample of them tells between which keys an id lies.
The entities that updates have added come after those, and are all searched.
"""

from bisect import bisect_right
from collections.abc import Collection

from kgalign.graphdb.database import Reader

MIN_STEP = 16  # A denser sample takes about as long as a search of all entities.
NO_LIMIT = 2**62


def key_spans(database: Reader, dataset: str, wanted: Collection[tuple[str, str]]) -> list[list[int]]:
    """Return the first and the last key of disjoint ranges that hold any entities with these graphs and ids."""
    everywhere = [[0, NO_LIMIT]]
    records = database.read("read/key_sample", dataset=dataset, count=max(len(wanted), 1), min_step=MIN_STEP)
    if not records:
        return everywhere
    sorted_keys, keys, graphs, ids = records[0]
    sample = sorted(zip(keys, zip(graphs, ids, strict=True), strict=True))
    entities = [entity for _, entity in sample]
    if entities != sorted(entities):
        return everywhere
    bounds = [0, *(key for key, _ in sample), sorted_keys]
    blocks = sorted({bisect_right(entities, entity) for entity in wanted})
    return [*([bounds[block], bounds[block + 1] - 1] for block in blocks), [sorted_keys, NO_LIMIT]]
