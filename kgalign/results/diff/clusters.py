"""The clusters that one run has, and the other has in several parts."""

import numpy as np
import pandas as pd

from kgalign.data.diff import GAINED, GROWN, JOINED, LOST, SHRUNK, SPLIT
from kgalign.results.diff.sides import Side, Sides
from kgalign.results.diff.texts import joined


def changed_clusters(sides: Sides, links: pd.DataFrame) -> pd.DataFrame:
    """Return the table of `Diff.clusters`. Each cluster has the most direct reason of its gained or lost links."""
    tables = [
        _made_of_parts(sides, sides.new, sides.old, links[links["change"] == GAINED], (JOINED, GROWN)),
        _made_of_parts(sides, sides.old, sides.new, links[links["change"] == LOST], (SPLIT, SHRUNK)),
    ]
    table = pd.concat(tables)
    order = pd.Index([JOINED, SPLIT, GROWN, SHRUNK]).get_indexer(table["change"])
    return table.take(np.lexsort((-table["size"], order))).reset_index(drop=True)


def _made_of_parts(
    sides: Sides, whole: Side, parted: Side, links: pd.DataFrame, changes: tuple[str, str]
) -> pd.DataFrame:
    """Return the clusters of `whole` that have any of these links.

    Their change is the first of `changes` if the other run has several of their parts, and else the second.
    """
    by_cluster = links.assign(cluster=whole.labels[links["start"]]).sort_values(["rank", "start", "end"])
    reasons = by_cluster.drop_duplicates("cluster").set_index("cluster")["reason"].sort_index()
    numbers = np.flatnonzero(np.isin(whole.labels, reasons.index))
    members = pd.DataFrame({"cluster": whole.labels[numbers], "part": parted.labels[numbers]})
    members["own_part"] = members.groupby(["cluster", "part"]).ngroup()
    parts = members.drop_duplicates("own_part").sort_values("own_part")
    listed_parts = joined(sides.called(numbers).set_axis(members["own_part"]), ", ").set_axis(parts["cluster"])
    lasting_parts = parts["cluster"][parted.has[parts["part"]]].value_counts().reindex(reasons.index, fill_value=0)
    columns = {
        "change": pd.Series(np.where(lasting_parts > 1, *changes), reasons.index, "str"),
        "cluster": sides.called(reasons.index.to_series()),
        "size": members["cluster"].value_counts().sort_index(),
        "members": joined(listed_parts, " | "),
        "reason": reasons,
    }
    return pd.DataFrame(columns)
