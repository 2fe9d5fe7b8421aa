"""The decisions that split an entity off its present cluster, or join two clusters."""

import numpy as np
import pandas as pd

from kgalign.api.live.dataset import LiveDataset
from kgalign.data.clusters import first_members
from kgalign.data.dataset import Rows
from kgalign.data.errors import KgalignError
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import ACCEPT, pair_table
from kgalign.reviews.splitting import split_rejections


def cluster_of(live: LiveDataset, row: int) -> tuple[Rows, ScoredPairs]:
    """Return the sorted members of an entity's present cluster, and the predicted links among them."""
    labels, predicted = live.present_links()
    is_member = labels == labels[row]
    return np.flatnonzero(is_member), predicted.where(is_member[predicted.x])


def splitting(live: LiveDataset, row: int) -> pd.DataFrame:
    """Return the rejections that take an entity out of its cluster."""
    members, links = cluster_of(live, row)
    if len(members) == 1:
        raise KgalignError("this record is linked to no other, so there is nothing to split it from")
    entities = live.trained.run.entities.take(members).reset_index(drop=True)
    entities["canon"] = first_members(live.links.known[members])
    inside = ScoredPairs(members.searchsorted(links.x), members.searchsorted(links.y), links.confidences)
    return split_rejections(entities, inside, pd.Series([members.searchsorted(row)])).assign(comment="")


def joined_size(live: LiveDataset, x: int, y: int) -> int:
    return len(np.union1d(cluster_of(live, x)[0], cluster_of(live, y)[0]))


def joining(live: LiveDataset, x: int, y: int) -> pd.DataFrame:
    """Return the acceptances that make all members of two entities' clusters one thing.

    The two entities' own pair would not do, as an accepted partner takes the place of a predicted one.
    """
    members = np.r_[x, y, cluster_of(live, x)[0], cluster_of(live, y)[0]]
    others = members[~pd.Series(live.links.known[members]).duplicated()][1:]
    table = pair_table(live.trained.run.entities, np.full_like(others, x), others)
    return table.assign(decision=ACCEPT, split="", comment="")
