"""Scoring any tool's links against a reference."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import nonzeros, same_cluster_matrix
from kgalign.data.clusters import connected_clusters
from kgalign.data.errors import KgalignError
from kgalign.data.metrics import rank_figures
from kgalign.data.results import Figures

ENDS = ["subject", "object"]
GRAPHS = ["graph", "other_graph"]
LINK = [*GRAPHS, *ENDS]
REVERSED = {"subject": "object", "object": "subject", "graph": "other_graph", "other_graph": "graph"}


def score_links(predicted: pd.DataFrame, reference: pd.DataFrame, min_confidence: float | None) -> Figures:
    """Return precision, recall and F1, and figures of rank if some entity has several scored candidates.

    Both tables have the columns LINK, a `confidence` or score, and whether the row is `claimed` to be a link.
    With `min_confidence`, the predictions that reach it count as claimed instead. If either table links two entities
    of one graph, links stand for clusters, and every pair that follows from them counts.
    """
    reference = reference[reference["claimed"]]
    if reference.empty:
        raise KgalignError("the reference holds no links")
    if min_confidence is not None and predicted["confidence"].isna().all():
        raise KgalignError("the predictions have no confidences for --min-confidence to go by")
    if min_confidence is not None:
        predicted = predicted.assign(claimed=predicted["confidence"] >= min_confidence)
    predicted, reference = _of_one_graph(predicted, reference)
    if _is_inside(predicted[predicted["claimed"]]).any() or _is_inside(reference).any():
        predicted = _all_pairs(predicted[predicted["claimed"]])
        reference = _all_pairs(reference) if _graph_names(reference) else reference
    predicted, reference = _comparable(predicted, reference)
    reference = reference[LINK].drop_duplicates()
    ranked = predicted.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
    ranked["right"] = _is_in(ranked, reference, LINK)
    claimed = ranked[ranked["claimed"]].drop_duplicates(LINK)

    right = int(claimed["right"].sum())
    covering = pd.concat([reference, reference[_is_inside(reference)].rename(columns=REVERSED)])
    is_covered = _is_in(claimed, covering, [*GRAPHS, "subject"]) | _is_in(claimed, covering, [*GRAPHS, "object"])
    shares = {
        "precision": right / max(len(claimed), 1),
        "recall": right / len(reference),
        "f1": 2 * right / (len(claimed) + len(reference)),
        "precision_where_covered": right / max(int(is_covered.sum()), 1),
    }
    counts = {"predicted": len(claimed), "reference": len(reference), "right": right}
    percentages = {name: round(100 * share, 2) for name, share in shares.items()}
    return counts | percentages | _ranking(ranked.drop_duplicates(LINK), reference)


def _is_inside(links: pd.DataFrame) -> pd.Series:
    """Return whether each link is known to join two entities of one graph."""
    return (links["graph"] == links["other_graph"]) & (links["graph"] != "")


def _of_one_graph(*tables: pd.DataFrame) -> list[pd.DataFrame]:
    """If a table is of a single graph that no other has among several, take all to be of that, whatever they name."""
    names = [_graph_names(table) for table in tables]
    single = next((own for own in names if len(own) == 1), None)
    if single is None or any(len(own) > 1 and single < own for own in names):
        return list(tables)
    return [table.assign(graph=min(single), other_graph=min(single)) for table in tables]


def _all_pairs(links: pd.DataFrame) -> pd.DataFrame:
    """Return each pair that a chain of the links joins, by graph and id, as claimed and with no confidence."""
    if not _graph_names(links):
        return links
    sides = [links[["graph", "subject"]], links[["other_graph", "object"]].set_axis(["graph", "subject"], axis=1)]
    numbers, entities = pd.MultiIndex.from_frame(pd.concat(sides)).factorize(sort=True)
    clusters = connected_clusters(len(entities), numbers.reshape(2, -1).T)
    x, y, _ = nonzeros(sp.triu(same_cluster_matrix(clusters)))
    first = entities[x].to_frame(index=False, name=["graph", "subject"])
    second = entities[y].to_frame(index=False, name=["other_graph", "object"])
    return first.join(second).astype("str").assign(confidence=np.nan, claimed=True)


def _is_in(links: pd.DataFrame, reference: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Return whether the reference has a row that equals each link in these columns."""
    joined = links[columns].merge(reference[columns].drop_duplicates(), how="left", indicator=True)
    return (joined["_merge"] == "both").set_axis(links.index)


def _ranking(ranked: pd.DataFrame, reference: pd.DataFrame) -> Figures:
    """Return the figures of rank, with each of the reference's subjects as a query. A tie counts against the answer."""
    query = [*GRAPHS, "subject"]
    if ranked["confidence"].isna().any() or not ranked.duplicated(query).any():
        return {}
    ranked = ranked.assign(rank=ranked.groupby(query)["confidence"].rank(method="max", ascending=False))
    best = ranked[ranked["right"]].groupby(query, as_index=False)["rank"].min()
    ranks = reference[query].drop_duplicates().merge(best, how="left")["rank"]
    return {"ranking": rank_figures(ranks.fillna(float("inf")))}


def _comparable(predicted: pd.DataFrame, reference: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the predictions for the reference's pairs of graphs, and the reference, all in one direction."""
    predicted_graphs = _graph_names(predicted)
    reference_graphs = _graph_names(reference)
    are_nested = reference_graphs <= predicted_graphs or predicted_graphs <= reference_graphs
    if predicted_graphs and reference_graphs and are_nested:
        reference = _directed_like(reference, reference)
        return _directed_like(predicted, reference).merge(reference[GRAPHS].drop_duplicates()), reference

    for graphs in (predicted_graphs, reference_graphs):
        if len(graphs) > 2:
            listed = ", ".join(sorted(graphs))
            raise KgalignError(
                f"one file has links among {listed}; name two of these in the other's header, or export a --pair"
            )
    predicted = predicted[~_is_inside(predicted)]
    reference = reference[~_is_inside(reference)]
    predicted = _directed_like(predicted, predicted).assign(graph="", other_graph="")
    reference = _directed_like(reference, reference).assign(graph="", other_graph="")
    return _directed_by_ids(predicted, reference), reference


def _graph_names(links: pd.DataFrame) -> set[str]:
    return set(links[GRAPHS].to_numpy().ravel()) - {""}


def _directed_by_ids(predicted: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Turn the predictions the way in which their ids fit the reference best, where the graphs' names do not tell.

    Each link may run either way, unless the two graphs use the same ids. Then the whole file runs one way.
    """
    backwards = predicted.rename(columns=REVERSED)
    graphs_share_ids = not set(reference["subject"]).isdisjoint(reference["object"])
    if graphs_share_ids and len(predicted):
        return max(predicted, backwards, key=lambda links: len(links[ENDS].merge(reference[ENDS])))

    def fitting_ends(links: pd.DataFrame) -> pd.Series:
        return _is_in(links, reference, ["subject"]).astype(int) + _is_in(links, reference, ["object"])

    is_backwards = fitting_ends(backwards) > fitting_ends(predicted)
    return pd.concat([predicted[~is_backwards], backwards[is_backwards]])


def _directed_like(links: pd.DataFrame, example: pd.DataFrame) -> pd.DataFrame:
    """Return the links with each two graphs in the order in which `example` first has them."""
    first_orders: dict[frozenset[str], tuple[str, ...]] = {}
    for pair in example[GRAPHS].drop_duplicates().itertuples(index=False, name=None):
        first_orders.setdefault(frozenset(pair), pair)
    wrong_orders = {pair[::-1] for pair in first_orders.values() if pair[0] != pair[1]}
    pairs = links[GRAPHS].itertuples(index=False, name=None)
    is_backwards = pd.Series([pair in wrong_orders for pair in pairs], links.index, bool)
    return pd.concat([links[~is_backwards], links[is_backwards].rename(columns=REVERSED)])
