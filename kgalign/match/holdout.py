"""Known links that are hidden while the scorer trains, so that it learns from finding them again."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import Mask, Sparse, same_cluster_matrix, scaled_rows
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import FittingParameters


class LinkHoldout(NamedTuple):
    visible: Rows
    """Each row's cluster under the links that stay known."""
    training: Sparse
    """The hidden links that train the scorer."""
    validation: Sparse
    """The hidden links that measure it."""

    @classmethod
    def draw(
        cls, clusters: Rows, parameters: FittingParameters, rng: np.random.Generator, kept: Mask | bool = False
    ) -> Self:
        """Take some linked rows out of their known `clusters`, but none that is to be `kept`."""
        is_linked = np.bincount(clusters)[clusters] > 1
        linked = rng.permutation(np.flatnonzero(is_linked & np.logical_not(kept)))
        taken_out = linked[: min(parameters.max_holdout, int(parameters.holdout_share * len(linked)))]
        visible = clusters.copy()
        visible[taken_out] = len(clusters) + np.arange(len(taken_out))
        hidden = sp.csr_array(same_cluster_matrix(clusters) - same_cluster_matrix(visible))

        # A cluster goes to one side whole, since its links follow from each other.
        for_validation = np.isin(clusters, clusters[taken_out[: int(parameters.validation_share * len(taken_out))]])
        _, labels = np.unique(visible, return_inverse=True)
        return cls(labels, _only_rows(hidden, ~for_validation), _only_rows(hidden, for_validation))


def _only_rows(links: Sparse, kept: Mask) -> Sparse:
    links = scaled_rows(links, kept.astype(np.float32)).copy()
    links.eliminate_zeros()
    return links
