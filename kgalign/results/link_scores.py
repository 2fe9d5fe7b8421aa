"""Any tool's links against a reference."""

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.metrics import rank_figures
from kgalign.data.results import Figures

ENDS, SIDES = ["subject", "object"], ["graph", "other_graph"]
TURNED = {"subject": "object", "object": "subject", "graph": "other_graph", "other_graph": "graph"}


def score_links(predicted: pd.DataFrame, reference: pd.DataFrame, least: float | None) -> Figures:
    """Both are as `readers.scored` gives them. With `least`, only links of that confidence or score are claimed."""
    reference = reference[reference["claimed"]]
    if reference.empty:
        raise KgalignError("the reference holds no links")
    if least is not None and predicted["confidence"].isna().all():
        raise KgalignError("the predictions have no confidences for --min-confidence to go by")
    key, (predicted, reference) = [*SIDES, *ENDS], _comparable(predicted, reference)
    reference = reference[key].drop_duplicates()
    ranked = predicted.sort_values("confidence", ascending=False, kind="stable")
    ranked = ranked.merge(reference.assign(right=True), how="left").assign(right=lambda table: table["right"].notna())
    claimed = ranked[ranked["claimed"] if least is None else ranked["confidence"] >= least].drop_duplicates(key)
    covered = [
        claimed[[*SIDES, end]].merge(reference[[*SIDES, end]].drop_duplicates(), how="left", indicator=True)
        for end in ENDS
    ]
    judged = int(((covered[0]["_merge"] == "both") | (covered[1]["_merge"] == "both")).sum())
    right = int(claimed["right"].sum())
    shares = {
        "precision": right / max(len(claimed), 1),
        "recall": right / len(reference),
        "f1": 2 * right / (len(claimed) + len(reference)),
        "precision_where_covered": right / max(judged, 1),
    }
    figures = {"predicted": len(claimed), "reference": len(reference), "right": right}
    figures_in_percent = {name: round(100 * share, 2) for name, share in shares.items()}
    return figures | figures_in_percent | _ranking(ranked.drop_duplicates(key), reference)


def _ranking(ranked: pd.DataFrame, reference: pd.DataFrame) -> Figures:
    """Each of the reference's subjects is a query. Ties count against."""
    query = [*SIDES, "subject"]
    if ranked["confidence"].isna().any() or not ranked.duplicated(query).any():
        return {}
    ranked = ranked.assign(rank=ranked.groupby(query)["confidence"].rank(method="max", ascending=False))
    best = ranked[ranked["right"]].groupby(query, as_index=False)["rank"].min()
    return {
        "ranking": rank_figures(reference[query].drop_duplicates().merge(best, how="left")["rank"].fillna(float("inf")))
    }


def _comparable(predicted: pd.DataFrame, reference: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions for the reference's pairs of graphs, in its direction."""
    own, theirs = (set(table[SIDES].to_numpy().ravel()) - {""} for table in (predicted, reference))
    if theirs and (theirs <= own or (own and own <= theirs)):
        reference = _forwards(reference, reference)
        return _forwards(predicted, reference).merge(reference[SIDES].drop_duplicates()), reference
    if len(own) > 2 or len(theirs) > 2:
        listed = ", ".join(sorted(own if len(own) > 2 else theirs))
        raise KgalignError(
            f"one file has links among {listed}; name two of these in the other's header, or export a --pair"
        )
    predicted, reference = (
        _forwards(table, table).assign(graph="", other_graph="") for table in (predicted, reference)
    )
    turned = predicted.rename(columns=TURNED)
    # A link may run either way, unless the two graphs use the same ids. Then the whole file runs one way.
    if set(reference["subject"]).isdisjoint(reference["object"]) or not len(predicted):
        back = sum(turned[end].map(set(reference[end]).__contains__).astype(int) for end in ENDS)
        forth = sum(predicted[end].map(set(reference[end]).__contains__).astype(int) for end in ENDS)
        return pd.concat([predicted[forth >= back], turned[forth < back]]), reference
    return max(predicted, turned, key=lambda table: len(table[ENDS].merge(reference[ENDS]))), reference


def _forwards(table: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """Each two graphs in the order in which `model` first has them."""
    first: dict[frozenset[str], tuple[str, ...]] = {}
    for pair in model[SIDES].drop_duplicates().itertuples(index=False, name=None):
        first.setdefault(frozenset(pair), pair)
    backwards = {pair[::-1] for pair in first.values() if pair[0] != pair[1]}
    turn = pd.Series([pair in backwards for pair in table[SIDES].itertuples(index=False, name=None)], table.index, bool)
    return pd.concat([table[~turn], table[turn].rename(columns=TURNED)])
