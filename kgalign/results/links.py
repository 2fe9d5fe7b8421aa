"""The new links that a run predicts. Reading them needs no torch, if the run stores them."""

from itertools import combinations

import numpy as np
import pandas as pd

from kgalign.data.arrays import Reals, rows_in
from kgalign.data.dataset import Rows
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.vocabulary import is_blank
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.store.run import Run

KINDS = ("entity", "relation")


def predicted_links(run: Run, min_confidence: float | None = None) -> dict[str, pd.DataFrame]:
    """Return tables of `start`, `end`, `score`, `confidence` and `rank`, for "entity" and for "relation"."""
    method = run.manifest.settings.method
    if min_confidence is not None and method != "joint":
        raise KgalignError(f"the run {run.manifest.id} is of the method {method}, which gives no confidences")
    _warn_of_incomparable_graphs(run)
    if method == "joint":
        threshold = LINK_THRESHOLD if min_confidence is None else min_confidence
        tables = {kind: _confident_links(run, kind, threshold) for kind in KINDS}
    else:
        tables = {kind: _mutual_best_links(run, kind) for kind in KINDS}
    ends = tables["entity"][["start", "end"]].to_numpy()
    has_blank_end = is_blank(run.entities["id"]).to_numpy()[ends].any(1)
    entity_links = _not_rejected(tables["entity"][~has_blank_end], run.rejected)
    return {"entity": entity_links, "relation": _not_rejected(tables["relation"], run.rejected_relations)}


def _not_rejected(links: pd.DataFrame, rejected: Rows) -> pd.DataFrame:
    return links[~rows_in(np.sort(links[["start", "end"]].to_numpy()), rejected)]


def _warn_of_incomparable_graphs(run: Run) -> None:
    spaces = dict(zip(sorted(run.entities["graph"].unique()), run.tensors["spaces"], strict=True))
    for a, b in combinations(spaces, 2):
        if spaces[a] != spaces[b]:
            log.warning("Nothing ties %s to %s in this run, so no links between them are written", a, b)


def _confident_links(run: Run, kind: str, threshold: float) -> pd.DataFrame:
    table = _link_table(RunLinks.of(run, kind).predicted(threshold))
    return table.assign(confidence=table["score"].astype(object))


def _mutual_best_links(run: Run, kind: str) -> pd.DataFrame:
    """Return the links of one of the papers' methods, except those for which links accepted since leave no room."""
    if f"{kind}_mutual_best" in run.tensors:
        pairs = run.tensors[f"{kind}_mutual_best"]
        scores = run.tensors[f"{kind}_mutual_best_scores"]
    else:
        pairs, scores = _computed_mutual_best(run, kind)
    return _link_table(RunLinks.of(run, kind).resolved(ScoredPairs(pairs[:, 0], pairs[:, 1], scores)))


def _computed_mutual_best(run: Run, kind: str) -> tuple[Rows, Reals]:
    """Find the links of a run of format 1, which stores only the vectors. This needs torch."""
    import torch

    from kgalign.results.rankers import Rankers

    pairs, scores = Rankers(run).aligner(kind).links(torch.from_numpy(run.tensors["spaces"]))
    return pairs.numpy(), scores.numpy()


def _link_table(links: ScoredPairs) -> pd.DataFrame:
    """Return a table of links that have scores and no confidences."""
    scores = links.confidences.astype(np.float64).round(6)
    confidences = pd.Series([None] * len(scores), dtype=object)
    return pd.DataFrame({"start": links.x, "end": links.y, "score": scores, "confidence": confidences, "rank": 1})
