"""Duplicates that only another graph shows: entities of one graph that all match the same entity there."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals, group_ranks, group_sums
from kgalign.data.clusters import have_partners
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.finding import FoundDuplicates
from kgalign.match.matcher import FittedMatcher
from kgalign.match.resolver import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE, Clustering
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.one_to_one import MAX_LOGIT

LABEL = "other graphs"


def with_shared_partners(fitted: FittedMatcher, found: FoundDuplicates) -> tuple[FittedMatcher, FoundDuplicates]:
    """Let several entities of a graph that holds duplicates match one partner. They then join one cluster.

    The one that matches best represents it, and keeps the only link to the partner.
    """
    if not found.repeat_rates.any():
        return fitted, found
    claims = _claims(fitted, found.repeat_rates)
    joins = _joins(fitted, claims)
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


def _claims(fitted: FittedMatcher, repeat_rates: Reals) -> pd.DataFrame:
    """Return the probable partners of the entities of graphs with duplicates, if partners could be shared.

    Each row has an `entity`, its `partner`, the position of their `pair`, and the `probability` of the match. That is
    lower for all but the best claim to a partner, since each further one must be a duplicate.
    """
    stages, matches = fitted.prepared.stages, fitted.result.matches
    pairs = matches.pairs
    logits = matches.logits + fitted.matcher.prior.recounted(stages.resolver).logits(pairs)
    odds = np.exp(logits.clip(-MAX_LOGIT, MAX_LOGIT))
    side, pair = np.nonzero(repeat_rates[pairs.graphs[[pairs.x, pairs.y]]] > 0)
    queries = pairs.queries[side, pair]
    rivals = 1 + group_sums(queries, odds[pair], pairs.query_count)[queries] - odds[pair]
    is_probable = odds[pair] > rivals
    side, pair, own_odds = side[is_probable], pair[is_probable], (odds[pair] / rivals)[is_probable]

    check = stages.check(fitted.result.context)
    passing = check.passing(fitted.matcher.lookalikes, pairs.where(pair), np.ones(len(pair)))
    entities, partners = pairs.candidates(1 - side, pair), pairs.candidates(side, pair)
    is_first = (
        group_ranks(pairs.queries[1 - side, pair], passing * own_odds / (1 + own_odds) + matches.probabilities[pair])
        == 0
    )
    own_odds = own_odds * np.where(is_first, 1, repeat_rates[pairs.graphs[entities]])
    columns = {
        "entity": entities,
        "partner": partners,
        "graph": pairs.graphs[entities],
        "pair": pair,
        "log_odds": np.log(own_odds),
        "probability": (passing * own_odds / (1 + own_odds)).clip(max=MAX_PREDICTED_CONFIDENCE),
        "is_first": is_first,
    }
    return pd.DataFrame(columns)


def _joins(fitted: FittedMatcher, claims: pd.DataFrame) -> pd.DataFrame:
    """Return each further claim that holds, beside the `first` claim to its partner."""
    firsts = claims[claims["is_first"]].set_index(["partner", "graph"])[["entity", "pair", "probability"]]
    firsts.columns = ["first", "first_pair", "first_probability"]
    joins = claims[~claims["is_first"]].join(firsts, on=["partner", "graph"])
    joins["confidence"] = joins["probability"] * joins["first_probability"]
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
    apart = Clustering(range(len(clusters)), range(len(clusters)), resolver.rejected, resolver.constraints)
    is_allowed = np.zeros(len(entities), bool)
    for row in np.flatnonzero(is_free):
        is_allowed[row] = not (apart.join(firsts[row], partners[row]) or apart.join(firsts[row], entities[row]))
    return is_allowed
