import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kgalign.data.clusters import connected_clusters
from kgalign.match.resolver import Clustering

LINKS = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=15)


@given(LINKS)
def test_a_class_is_named_by_the_lowest_row_that_links_reach(links):
    expected = list(range(12))
    for _ in range(12):
        for x, y in links:
            expected[x] = expected[y] = min(expected[x], expected[y])
    assert connected_clusters(12, np.array(links, np.int64).reshape(-1, 2)).tolist() == expected


@given(LINKS)
def test_a_partition_joins_unless_two_rows_of_one_graph_would_meet(links):
    graphs = [row % 4 for row in range(12)]
    partition = Clustering(graphs, range(12))
    for x, y in links:
        clash = partition.join(x, y)
        assert (partition.labels[x] == partition.labels[y]) == (clash is None)
        assert clash is None or graphs[clash[0]] == graphs[clash[1]]
    assert len(set(zip(partition.labels, graphs, strict=True))) == 12
