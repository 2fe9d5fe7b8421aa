"""The best candidates for each of a user's queries."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.ranker import OBJECT, SUBJECT, KnownAnswers
from kgalign.compute.graph import column
from kgalign.compute.search import top_k
from kgalign.data.progress import log, track
from kgalign.data.vocabulary import is_blank
from kgalign.results.rankers import Model, from_run
from kgalign.store.run import Run

QUERY = ["task", "graph", "id", "argument"]


def answer(run: Run, queries: pd.DataFrame, top: int) -> pd.DataFrame:
    """A row for each candidate, in the order of `queries` and best first."""
    model = from_run(run)
    known, found, blank = KnownAnswers(model.facts), [], torch.tensor(is_blank(run.entities["id"]).to_numpy())
    searched = queries["argument"].where(queries["task"].isin(["entity", "relation"]), queries["graph"])
    for (task, graph, other), group in track(list(queries.groupby(["task", "graph", searched])), "Queries"):
        if not model.comparable(graph, other):
            log.warning("Nothing ties %s to %s in this run, so its %s answers are chance", graph, other, task)
        candidates = model.members("relation" if task == "relation" else "entity", other)
        if task == "entity":
            candidates = candidates[~blank[candidates]]
        if len(candidates):
            tops = [top_k(block, top) for block in _scores(model, known, task, group, candidates)]
            scores, places = map(torch.cat, zip(*tops, strict=True))
            # Entities and relations in one numbering, that of `ids` below.
            rows = (candidates[places] + (len(run.entities) if task == "relation" else 0)).int()
            asking = torch.tensor(group.index, dtype=torch.int32)[:, None].expand_as(rows)
            parts = asking, rows, scores, model.confidences(task, scores)
            found.append([part[scores.isfinite()].numpy() for part in parts])
    nothing = *np.empty((2, 0), np.int32), *np.empty((2, 0), np.float32)
    query, candidate, score, confidence = map(np.concatenate, zip(nothing, *found, strict=True))
    order = query.argsort(kind="stable")
    ids = pd.concat([run.entities["id"], run.relations["id"]]).astype("category").array
    table = queries[QUERY].astype("category").take(query[order]).reset_index(drop=True)
    return table.assign(candidate=ids.take(candidate[order]), score=score[order], confidence=confidence[order])


def _scores(model: Model, known: KnownAnswers, task: str, group: pd.DataFrame, candidates: Tensor) -> Iterator[Tensor]:
    rows = column(group, "row")
    if task in model.aligners:
        blocks = model.aligners[task].scores(rows, candidates)
        return (model.unrejected(scores, block, candidates) if task == "entity" else scores for block, scores in blocks)
    end = torch.full_like(rows, OBJECT if task == "object" else SUBJECT)
    blocks = model.completer.scores(torch.stack([rows, column(group, "relation"), end], 1), candidates)
    return (known.struck_from(scores, block, candidates) for block, scores in blocks)
