"""The decisions that take one entity out of its cluster.

A split rejects the link between the entity and each other member, so it holds in every later training. Its decisions
share a mark, by which they are taken back together.
"""

from secrets import token_hex

import numpy as np
import pandas as pd

from kgalign.data.arrays import nonzeros
from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import Rows
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import ACCEPT, REJECT, DecisionState, pair_table

SPLIT = "split"
MARK_BYTES = 6


def split_rejections(entities: pd.DataFrame, predicted: ScoredPairs, leaving: pd.Series) -> pd.DataFrame:
    """Return the rejections that split off the `leaving` rows, each under the label that its row has there.

    The clusters are those of the entities' `canon` and the `predicted` links. The first rejection of each split names
    the entity's nearest duplicate that stays, which takes over its links.
    """
    known = entities["canon"].to_numpy()
    graphs = entities["graph"].to_numpy()
    clusters = extended_clusters(known, predicted.ends)
    links = predicted.matrix(len(entities))
    tables = []
    for label, row in leaving.drop_duplicates().items():
        others = np.setdiff1d(np.flatnonzero(clusters == clusters[row]), row)
        _, linked, confidences = nonzeros(links[[row]])
        nearness = (
            pd.Series(confidences, linked).reindex(others, fill_value=0).mask(known[others] == known[row], np.inf)
        )
        others = others[np.lexsort((-nearness, graphs[others] != graphs[row], np.isin(others, leaving)))]
        table = pair_table(entities, np.full_like(others, row), others).set_axis([label] * len(others))
        tables.append(table.assign(decision=REJECT, split=token_hex(MARK_BYTES)))
    return pd.concat(tables)


def bridges(entities: pd.DataFrame, rejections: pd.DataFrame, before: Rows, after: DecisionState) -> pd.DataFrame:
    """Return the acceptances that keep a known cluster together where only an entity that is split off joined it.

    `before` labels the known clusters without the splits' `rejections`, and `after` is the state with them. Each
    acceptance has the other columns of its split's first rejection.
    """
    located = after.decisions[after.decisions["split"].isin(rejections["split"])]
    leaving = located.groupby("split")["x"].first()
    tables = []
    for first in rejections.drop_duplicates("split").to_dict("records"):
        staying = np.setdiff1d(np.flatnonzero(before == before[leaving[first["split"]]]), leaving)
        parts = staying[~pd.Series(after.clusters[staying]).duplicated()]
        table = pair_table(entities, parts[:1].repeat(len(parts[1:])), parts[1:])
        shared = {column: cell for column, cell in first.items() if column not in table}
        tables.append(table.assign(**shared).assign(decision=ACCEPT))
    return pd.concat(tables, ignore_index=True)
