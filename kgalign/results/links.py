"""The new links that a run predicts. Reading those of a `joint` run needs no torch."""

from itertools import combinations

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, nonzeros, rows_in, symmetric_matrix
from kgalign.data.dataset import NO_PAIRS, Rows, graph_numbers
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.vocabulary import is_blank
from kgalign.match.resolver import LINK_THRESHOLD, Resolver
from kgalign.store.run import Run


def predicted_links(run: Run, min_confidence: float | None = None) -> dict[str, pd.DataFrame]:
    """Return tables of `start`, `end`, `score`, `confidence` and `rank`, for "entity" and for "relation"."""
    method = run.manifest.settings.method
    if min_confidence is not None and method != "joint":
        raise KgalignError(f"the run {run.manifest.id} is of the method {method}, which gives no confidences")
    graph_pairs = _comparable_graphs(run)
    if method == "joint":
        threshold = LINK_THRESHOLD if min_confidence is None else min_confidence
        tables = {kind: _confident_links(run, kind, threshold) for kind in ("entity", "relation")}
    else:
        from kgalign.results.predictions import mutual_best_links

        tables = mutual_best_links(run, graph_pairs)
    ends = tables["entity"][["start", "end"]].to_numpy()
    has_blank_end = is_blank(run.entities["id"]).to_numpy()[ends].any(1)
    return tables | {"entity": tables["entity"][~has_blank_end & ~rows_in(np.sort(ends), run.rejected)]}


def link_table(start: Rows, end: Rows, scores: Reals, are_confidences: bool) -> pd.DataFrame:
    scores = scores.astype(np.float64).round(6)
    confidences = pd.Series(scores if are_confidences else [None] * len(scores), dtype=object)
    return pd.DataFrame({"start": start, "end": end, "score": scores, "confidence": confidences, "rank": 1})


def _comparable_graphs(run: Run) -> list[tuple[int, int]]:
    names = sorted(run.entities["graph"].unique())
    spaces = run.tensors["spaces"]
    pairs = []
    for a, b in combinations(range(len(names)), 2):
        if spaces[a] == spaces[b]:
            pairs.append((a, b))
        else:
            log.warning("Nothing ties %s to %s in this run, so no links between them are written", names[a], names[b])
    return pairs


def _confident_links(run: Run, kind: str, threshold: float) -> pd.DataFrame:
    """Return the new links that reach the threshold. However low that is, they never contradict each other."""
    table = run.entities if kind == "entity" else run.relations
    known = table["canon"].to_numpy()
    x, y = run.tensors[f"{kind}_links"].T
    confidences = symmetric_matrix(x, y, run.tensors[f"{kind}_confidences"], len(table))
    resolver = Resolver(graph_numbers(table, run.entities), known, run.rejected if kind == "entity" else NO_PAIRS)
    clusters = resolver.clusters(confidences, min(threshold, LINK_THRESHOLD))
    x, y, values = nonzeros(sp.triu(confidences))
    kept = (clusters[x] == clusters[y]) & (known[x] != known[y]) & (values >= threshold)
    return link_table(x[kept], y[kept], values[kept], are_confidences=True)
