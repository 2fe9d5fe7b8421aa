"""With three graphs or more, two rows' links to the other graphs are evidence about them."""

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import values_at
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs, best_link_by_graph
from kgalign.match.scorer import Features


class ThirdGraphs(EntityEvidence):
    """Whether two entities are linked to the same entities elsewhere."""

    label = "other graphs"
    initial_weights = {"through others": 4, "against others": -3, "apart in others": -1}
    is_transitive = True

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return len(entities.graph_names) > 2 and "third-graphs" not in entities.settings.without

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return transitive_features(pairs, context)


def transitive_features(pairs: Pairs, context: Context) -> Features:
    """Count the paths of two links from a pair's one row: to its other row, and to anything else in that graph.

    Only links that owe nothing to these features count, or three wrong links would prove each other.
    """
    x, y = pairs.x, pairs.y
    known = context.resolver.known_links
    links = sp.csr_array(known + context.direct_links)
    linked = best_link_by_graph(links, pairs.graphs)
    paths_between = values_at(sp.csr_array(links @ links), x, y)
    paths_with_known = values_at(sp.csr_array(known @ links + links @ known), x, y)
    paths_into_graph = links @ linked
    paths_elsewhere = paths_into_graph[x, pairs.graphs[y]] + paths_into_graph[y, pairs.graphs[x]] - 2 * paths_between
    graphs_with_both = (linked[x] * linked[y]).sum(1)
    return {
        "through others": np.log1p(paths_between),
        "through known": np.log1p(paths_with_known),
        "against others": np.log1p(np.maximum(paths_elsewhere, 0)) / 2,
        "apart in others": np.log1p(np.maximum(graphs_with_both - paths_between, 0)),
    }
