"""The overlap of relations' SO-signatures under any entity links, known or found (AlignKGC, eq. 6 and section 5.3)."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import Rows

MIN_SHARED, MIN_BELIEF = 2, 0.2


def implications(facts: Rows, graphs: Rows, known: Rows, links: Rows) -> pd.DataFrame:
    """The `overlaps` that are worth writing: `score` is the belief in start ⇒ end, and `converse` in end ⇒ start.

    Eq. 6 divides by all of a relation's pairs. A pair with an end that the other graph lacks speaks neither for nor
    against, and is left out here.
    """
    found = overlaps(facts, graphs, known, links)
    found["score"] = (found["shared"] / found.pop("comparable")).round(6)
    converses = found.drop(columns="shared").rename(columns={"start": "end", "end": "start", "score": "converse"})
    found = found[(found["shared"] >= MIN_SHARED) & (found["score"] >= MIN_BELIEF)]
    return found.merge(converses, on=["start", "end"])


def overlaps(facts: Rows, graphs: Rows, known: Rows, links: Rows) -> pd.DataFrame:
    """A row for each two relations of different graphs that share an SO pair, in both directions.

    `graphs` and `known` are each entity's graph and class, and `links` (n, 2) further pairs of entities. The columns
    are `start`, `end`, `shared`, and `comparable`: the start's pairs whose ends both have a partner in the end's graph.
    """
    found = [np.empty((0, 4), np.int64)]
    for a, b in combinations(np.unique(graphs), 2):
        # Only this pair's links: chains through other graphs could join two entities of one graph.
        own = links[np.isin(graphs[links], (a, b)).all(1)]
        labels = extended_clusters(known, own)
        in_both = np.isin(labels, labels[graphs == a]) & np.isin(labels, labels[graphs == b])
        kept = facts[np.isin(graphs[facts[:, 0]], (a, b)) & in_both[facts[:, ::2]].all(1)]
        if not len(kept):
            continue
        s, r, o = kept.T
        _, pair = np.unique(labels[s] * len(labels) + labels[o], return_inverse=True)
        shape = r.max() + 1, pair.max() + 1
        left, right = (
            csr_array((np.ones(rows.sum(), bool), (r[rows], pair[rows])), shape=shape).astype(np.int64)
            for rows in (graphs[s] == a, graphs[s] == b)
        )
        shared, sizes = (left @ right.T).tocoo(), (left + right).sum(axis=1)
        for start, end in ((shared.row, shared.col), (shared.col, shared.row)):
            found.append(np.column_stack([start, end, shared.data, sizes[start]]))
    return pd.DataFrame(np.concatenate(found), columns=["start", "end", "shared", "comparable"])
