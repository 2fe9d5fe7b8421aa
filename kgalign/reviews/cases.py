"""The links to put to a person, those whose answer would teach the next training most first."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, group_maxima, nonzeros, sparse_matrix
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import NAMES, ending, is_blank
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews import summaries as brief
from kgalign.reviews.decisions import pair_table
from kgalign.reviews.run_index import RunIndex

SHOWN = 6  # values, and facts, of an entity
LONGEST = 120  # characters of one
OWN_WORTH = 0.3  # of settling a link itself, where helping one neighbour in need is worth up to 1


def ranked(view: RunIndex) -> pd.DataFrame:
    """`x`, `y` and `value` of each open link that is the first choice of one of its ends.

    An answer is worth more the less it could be foreseen, and the more neighbours it helps that lack a sure partner.
    A yes gives them something to build on and a no does not, so the likelier links count for more.
    """
    entities = view.run.entities
    graphs, known, blank = pd.factorize(entities["graph"])[0], entities["canon"].to_numpy(), is_blank(entities["id"])
    count, (x, y, value) = graphs.max() + 1, nonzeros(sp.triu(view.links["entity"]))
    certain = known[x] == known[y]
    chance = value if view.rated else np.where(certain, 1, LINK_THRESHOLD + 0.49 * pd.Series(value).rank(pct=True))
    seats = np.stack([x * count + graphs[y], y * count + graphs[x]])
    taken = group_maxima(seats.ravel(), np.tile(chance, 2), len(graphs) * count)
    kept = (
        ~certain
        & (chance >= view.run.manifest.settings.matching.min_link_evidence)
        & (taken[seats] == chance).any(0)
        & ~blank.to_numpy()[[x, y]].any(0)
    )
    reach = _reach(view, 1 - taken.reshape(-1, count)).ravel()
    worth = chance**2 * (1 - chance) * (OWN_WORTH + np.sqrt(reach[seats].prod(0)))
    likely = connected_clusters(len(graphs), np.column_stack([x, y])[chance >= LINK_THRESHOLD])
    order = np.flatnonzero(kept)[np.argsort(-worth[kept], kind="stable")]
    # One answer about an entity often settles its other links, so those wait.
    order = order[np.argsort(_repeats(likely[x[order]], likely[y[order]]), kind="stable")]
    return pd.DataFrame({"x": x[order], "y": y[order], "value": value[order].astype(float).round(4)})


def _repeats(x: Rows, y: Rows) -> Rows:
    """1 for each pair with an end that an earlier pair has, unless that one is a repeat itself."""
    seen, found = set[int](), []
    for pair in zip(x.tolist(), y.tolist(), strict=True):
        found.append(not seen.isdisjoint(pair))
        if not found[-1]:
            seen.update(pair)
    return np.array(found, np.int64)


def _reach(view: RunIndex, need: Reals) -> Reals:
    """(entities, graphs): the neighbours' `need` of a partner there. One with many other neighbours counts less."""
    s, _, o = view.run.facts.T
    ties = sparse_matrix(np.r_[s, o], np.r_[o, s], 1, (len(need), len(need))).sign()
    return np.asarray(ties @ (need / np.sqrt(np.diff(ties.indptr).clip(1))[:, None]))


def described(view: RunIndex, cases: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Ranked `cases` as a person needs them. `attributes` are those of their entities, by key."""
    x, y, keys = cases["x"].to_numpy(), cases["y"].to_numpy(), view.run.entities["key"].to_numpy()
    labels = ending(attributes["attribute"]).mask(attributes["attribute"].isin(NAMES), "also named")
    values = (labels + ": " + attributes["value"]).groupby(attributes["entity"]).agg(list)

    def about(own: int, other: int) -> list[str]:
        """Facts that the other entity shares come first."""
        theirs = {partner for row in view.edge_rows(other)[:200, 1] for partner in view.partners("entity", row)}
        edges = sorted(view.edges(own), key=lambda edge: edge.other not in theirs)
        lines = [*values.get(keys[own], [])[: 2 * SHOWN], *map(view.step, edges[:SHOWN])]
        return [" ".join(line[:LONGEST].split()) for line in lines]

    return pair_table(view.run.entities, x, y).assign(
        **{view.measure: cases["value"].to_numpy()},
        evidence=brief.of_links(view.run, "entity", x, y),
        about=list(map(about, x, y)),
        other_about=list(map(about, y, x)),
    )
