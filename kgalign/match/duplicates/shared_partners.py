"""Duplicates that only another graph shows: entities of one graph that all match the same entity there."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from kgalign.data.arrays import Mask, Reals, group_ranks, group_sums
from kgalign.data.clusters import have_partners
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.finding import FoundDuplicates, GraphWithDuplicates
from kgalign.match.matcher import FittedMatcher
from kgalign.match.resolver import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE, Clustering
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.one_to_one import MAX_LOGIT

LABEL = "other graphs"


def with_shared_partners(
    fitted: FittedMatcher, found: FoundDuplicates, only: Mask | None = None
) -> tuple[FittedMatcher, FoundDuplicates]:
    """Let several entities of a graph that holds duplicates match one partner. They then join one cluster.

    The one that matches best represents it, and keeps the only link to the partner. With `only`, a join must
    concern one of those entities.
    """
    if not found.graphs:
        return fitted, found
    rates = np.zeros(fitted.result.matches.pairs.graph_count)
    rates[list(found.graphs)] = [graph.rate for graph in found.graphs.values()]
    joins = _joins(fitted, _free_matches(fitted, rates), found.graphs)
    if only is not None:
        joins = joins[only[joins[["entity", "first", "partner"]].to_numpy(np.int64)].any(1)]
    if joins.empty:
        return fitted, found

    matches = fitted.result.matches
    probabilities = matches.probabilities.copy()
    probabilities[joins["first_pair"]] = np.maximum(probabilities[joins["first_pair"]], joins["first_probability"])
    moved = np.arange(len(matches.graphs))
    moved[joins["entity"]] = joins["first"]
    is_kept = (moved[matches.x] == matches.x) & (moved[matches.y] == matches.y)
    matches = matches.model_copy(update={"probabilities": probabilities}).where(is_kept)

    x, y = np.sort(joins[["entity", "first"]].to_numpy(np.int64)).T
    links = pd.DataFrame({"x": x, "y": y, "confidence": joins["confidence"].to_numpy()})
    duplicates = Duplicates.of(pd.concat([links, found.duplicates.table]), moved[found.duplicates.representatives])
    attributions = links[["x", "y"]].assign(**{LABEL: joins["log_odds"].round(2).to_numpy(np.float32)})
    evidence = found.evidence | {"entity": [attributions, *found.evidence.get("entity", [])]}
    return (
        replace(fitted, result=fitted.result._replace(matches=matches)),
        found._replace(duplicates=duplicates, evidence=evidence),
    )


def _free_matches(fitted: FittedMatcher, rates: Reals) -> pd.DataFrame:
    """Return the probable partner of each entity of a graph with duplicates, if no other entity competed for it.

    Each row has an `entity` and its `graph`, the `partner`, the position of their `pair`, its `log_odds`, and the
    probability of `passing` the check. The best match of a partner `is_first`. Each further one must be a duplicate,
    so its odds are multiplied by its graph's rate of those.
    """
    stages, matches = fitted.prepared.stages, fitted.result.matches
    pairs = matches.pairs
    logits = matches.logits + fitted.matcher.prior.logits(pairs)
    side, pair = np.nonzero(rates[pairs.graphs[[pairs.x, pairs.y]]] > 0)
    odds = np.exp(logits[pair].clip(-MAX_LOGIT, MAX_LOGIT))
    queries = pairs.queries[side, pair]
    odds /= 1 + group_sums(queries, odds, pairs.query_count)[queries] - odds
    side, pair, odds = side[odds > 1], pair[odds > 1], odds[odds > 1]

    check = stages.check(fitted.result.context)
    passing = check.passing(fitted.matcher.lookalikes, pairs.where(pair), np.ones(len(pair)))
    merits = passing * odds / (1 + odds) + matches.probabilities[pair]
    is_first = group_ranks(pairs.queries[1 - side, pair], merits) == 0
    entities = pairs.candidates(1 - side, pair)
    columns = {
        "entity": entities,
        "graph": pairs.graphs[entities],
        "partner": pairs.candidates(side, pair),
        "pair": pair,
        "log_odds": np.log(odds * np.where(is_first, 1, rates[pairs.graphs[entities]])),
        "passing": passing,
        "is_first": is_first,
    }
    return pd.DataFrame(columns)


def _joins(fitted: FittedMatcher, matches: pd.DataFrame, graphs: dict[int, GraphWithDuplicates]) -> pd.DataFrame:
    """Return each further match that holds, beside the `first` entity that matches its partner."""
    firsts = matches[matches["is_first"]].set_index(["partner", "graph"])
    probabilities = (firsts["passing"] * expit(firsts["log_odds"])).clip(upper=MAX_PREDICTED_CONFIDENCE)
    firsts = pd.DataFrame({"first": firsts["entity"], "first_pair": firsts["pair"], "first_probability": probabilities})
    joins = matches[~matches["is_first"]].join(firsts, on=["partner", "graph"])
    for number, own in joins.groupby("graph"):
        graph = graphs[number]
        if graph.model:
            x, y = np.sort(own[["entity", "first"]].to_numpy(np.int64)).T - graph.first_row
            joins.loc[own.index, "log_odds"] += graph.model.contradictions(x, y)

    joins["confidence"] = joins["passing"] * expit(joins["log_odds"]) * joins["first_probability"]
    joins = joins[joins["confidence"] >= LINK_THRESHOLD].sort_values("confidence", ascending=False, kind="stable")
    joins = joins.drop_duplicates("entity")
    joins = joins[~joins["entity"].isin([*joins["first"], *joins["partner"]])]
    return joins[_are_allowed(fitted, *joins[["entity", "first", "partner"]].to_numpy(np.int64).T)]


def _are_allowed(fitted: FittedMatcher, entities: Rows, firsts: Rows, partners: Rows) -> Mask:
    """Return whether each entity has no other partner, and no rejection or rule keeps it from the cluster."""
    resolver = fitted.prepared.stages.resolver
    clusters = resolver.clusters(fitted.confidences)
    is_free = ~have_partners(clusters, resolver.graphs)[entities] | (clusters[entities] == clusters[partners])
    is_free &= ~have_partners(resolver.known, resolver.graphs)[entities]
    clustering = Clustering(resolver.graphs.tolist(), clusters.tolist(), resolver.rejected, resolver.constraints)
    is_allowed = np.zeros(len(entities), bool)
    for row in np.flatnonzero(is_free):
        if clustering.join(partners[row], firsts[row], allows_duplicates=True) is None:
            is_allowed[row] = clustering.join(partners[row], entities[row], allows_duplicates=True) is None
    return is_allowed
