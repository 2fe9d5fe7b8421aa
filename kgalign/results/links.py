"""The new links that a run predicts. Reading them needs no torch, if the run stores them."""

from itertools import combinations

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, nonzeros, rows_in
from kgalign.data.dataset import NO_PAIRS, Rows, graph_numbers
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.vocabulary import is_blank
from kgalign.match.resolver import LINK_THRESHOLD, Resolver
from kgalign.match.resolver.constraints import Constraints
from kgalign.store.run import Run
from kgalign.training.joint.stored_links import links_from_tensors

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
    return tables | {"entity": tables["entity"][~has_blank_end & ~rows_in(np.sort(ends), run.rejected)]}


def _warn_of_incomparable_graphs(run: Run) -> None:
    spaces = dict(zip(sorted(run.entities["graph"].unique()), run.tensors["spaces"], strict=True))
    for a, b in combinations(spaces, 2):
        if spaces[a] != spaces[b]:
            log.warning("Nothing ties %s to %s in this run, so no links between them are written", a, b)


def _resolver(run: Run, kind: str) -> Resolver:
    table = run.entities if kind == "entity" else run.relations
    rejected = run.rejected if kind == "entity" else NO_PAIRS
    constraints = Constraints.of_run(run) if kind == "entity" else None
    return Resolver(graph_numbers(table, run.entities), table["canon"].to_numpy(), rejected, constraints=constraints)


def _confident_links(run: Run, kind: str, threshold: float) -> pd.DataFrame:
    """Return the new links that reach the threshold. However low that is, they never contradict each other."""
    resolver = _resolver(run, kind)
    known = resolver.known
    confidences = links_from_tensors(kind, run.tensors, len(known))
    clusters = resolver.clusters(confidences, min(threshold, LINK_THRESHOLD))
    x, y, values = nonzeros(sp.triu(confidences))
    kept = (clusters[x] == clusters[y]) & (known[x] != known[y]) & (values >= threshold)
    table = _link_table(x[kept], y[kept], values[kept])
    return table.assign(confidence=table["score"].astype(object))


def _mutual_best_links(run: Run, kind: str) -> pd.DataFrame:
    """Return the links of one of the papers' methods, except those for which links accepted since leave no room."""
    if f"{kind}_mutual_best" in run.tensors:
        pairs = run.tensors[f"{kind}_mutual_best"]
        scores = run.tensors[f"{kind}_mutual_best_scores"]
    else:
        pairs, scores = _computed_mutual_best(run, kind)
    x, y = pairs.T
    resolver = _resolver(run, kind)
    kept = resolver.unmatched[x, resolver.graphs[y]] & resolver.unmatched[y, resolver.graphs[x]]
    return _link_table(x[kept], y[kept], scores[kept])


def _computed_mutual_best(run: Run, kind: str) -> tuple[Rows, Reals]:
    """Find the links of a run of format 1, which stores only the vectors. This needs torch."""
    import torch

    from kgalign.results.rankers import Rankers

    pairs, scores = Rankers(run).aligner(kind).links(torch.from_numpy(run.tensors["spaces"]))
    return pairs.numpy(), scores.numpy()


def _link_table(start: Rows, end: Rows, scores: Reals) -> pd.DataFrame:
    """Return a table of links that have no confidences."""
    confidences = pd.Series([None] * len(scores), dtype=object)
    scores = scores.astype(np.float64).round(6)
    return pd.DataFrame({"start": start, "end": end, "score": scores, "confidence": confidences, "rank": 1})
