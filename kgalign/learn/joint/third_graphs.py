"""With three graphs or more, two rows' links to the others are evidence about them."""

import numpy as np
import scipy.sparse as sp

from kgalign.core.arrays import Sparse, at, cells
from kgalign.core.dataset import Rows
from kgalign.learn.joint.judge import Features
from kgalign.learn.joint.matching import Candidates

FAINT = 0.1


def candidates(links: Sparse) -> tuple[Rows, Rows]:
    """Pairs that are both linked to one row."""
    return cells(links @ links > FAINT)[:2]


def features(pairs: Candidates, known: Sparse, found: Sparse) -> Features:
    """`found` must owe nothing to these features, or three wrong links would prove each other."""
    x, y, links = pairs.x, pairs.y, sp.csr_array(known + found)
    linked, agree = pairs.taken(links), at(sp.csr_array(links @ links), x, y)
    onward = links @ linked
    elsewhere = onward[x, pairs.graphs[y]] + onward[y, pairs.graphs[x]] - 2 * agree
    return {
        "through others": np.log1p(agree),
        "through known": np.log1p(at(sp.csr_array(known @ links + links @ known), x, y)),
        "against others": np.log1p(np.maximum(elsewhere, 0)) / 2,
        "apart in others": np.log1p(np.maximum((linked[x] * linked[y]).sum(1) - agree, 0)),
    }
