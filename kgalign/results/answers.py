"""The best candidates for each of a user's queries."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.queries import OBJECT, SUBJECT, make_queries
from kgalign.compute.search import top_k
from kgalign.compute.tensors import equal_positions
from kgalign.data.arrays import nonzeros, symmetric_matrix
from kgalign.data.dataset import empty_table
from kgalign.data.progress import log, track
from kgalign.data.vocabulary import is_blank
from kgalign.results.links import KINDS
from kgalign.results.rankers import Rankers
from kgalign.store.run import Run

QUERY = ["task", "graph", "id", "argument"]
# A candidate is an entity's row, or a relation's row plus the number of entities.
CANDIDATES = {"query": "int32", "candidate": "int32", "score": "float32", "confidence": "float32"}


def answer(run: Run, queries: pd.DataFrame, top: int) -> pd.DataFrame:
    """Return a row for each of the `top` candidates of each query, in the order of `queries` and best first."""
    rankers = Rankers(run)
    searched_graphs = queries["argument"].where(queries["task"].isin(KINDS), queries["graph"])
    tables = [empty_table(CANDIDATES)]
    for (task, graph, searched), group in track(list(queries.groupby(["task", "graph", searched_graphs])), "Queries"):
        if not rankers.are_comparable(graph, searched):
            log.warning("Nothing ties %s to %s in this run, so its %s answers are random", graph, searched, task)
        candidates = _candidates(rankers, task, searched)
        if len(candidates):
            tables.append(_best_candidates(rankers, task, group, candidates, top))
    found = pd.concat(tables, ignore_index=True).sort_values("query", kind="stable", ignore_index=True)

    # Millions of rows repeat a few texts, so those are categories.
    ids = pd.concat([run.entities["id"], run.relations["id"]]).astype("category").array
    table = queries[QUERY].astype("category").take(found["query"]).reset_index(drop=True)
    table = table.assign(candidate=ids.take(found["candidate"]), score=found["score"], confidence=found["confidence"])
    names = pd.concat([run.entities["name"], run.relations["name"]]).astype("category").array
    asked = queries["row"].to_numpy() + np.where(queries["task"] == "relation", len(run.entities), 0)
    return table.assign(name=names.take(asked[found["query"]]), candidate_name=names.take(found["candidate"]))


def _candidates(rankers: Rankers, task: str, graph: str) -> Tensor:
    """Return the rows of a graph that may answer a query of this task."""
    if task not in KINDS:
        return rankers.representatives(graph)
    rows = rankers.members(task, graph)
    if task == "relation":
        return rows
    return rows[~torch.tensor(is_blank(rankers.run.entities["id"].take(rows.numpy())).to_numpy())]


def _best_candidates(rankers: Rankers, task: str, queries: pd.DataFrame, candidates: Tensor, top: int) -> pd.DataFrame:
    """Return a table of CANDIDATES for queries that have the same task and graphs."""
    if task in KINDS:
        confidences_of = rankers.links(task).confidences
        blocks = _link_scores(rankers, task, queries, candidates)
    else:
        confidences_of = rankers.facts.confidences
        blocks = _fact_scores(rankers, task, queries, candidates)
    best = [top_k(block, top) for block in blocks]
    scores = torch.cat([block.scores for block in best])
    rows = candidates[torch.cat([block.rows for block in best])]
    if task == "relation":
        rows += len(rankers.run.entities)

    table = pd.DataFrame(
        {
            "query": np.repeat(queries.index.to_numpy(np.int32), scores.shape[1]),
            "candidate": rows.int().flatten().numpy(),
            "score": scores.flatten().numpy(),
            "confidence": confidences_of(scores).flatten().numpy(),
        }
    )
    return table[np.isfinite(table["score"])]


def _link_scores(rankers: Rankers, kind: str, queries: pd.DataFrame, candidates: Tensor) -> Iterator[Tensor]:
    """Yield the candidates' scores for blocks of the queries. A rejected link has -inf, as has the row itself."""
    run = rankers.run
    pairs = run.rejected if kind == "entity" else run.rejected_relations
    rejected = None
    if len(pairs):
        rejected = symmetric_matrix(pairs[:, 0], pairs[:, 1], 1, len(rankers.graphs[kind]))[:, candidates.numpy()]
    for block, scores in rankers.links(kind).scores(torch.tensor(queries["row"].to_numpy()), candidates):
        scores[equal_positions(block, candidates)] = -torch.inf
        if rejected is not None:
            x, y, _ = nonzeros(rejected[block.numpy()])
            scores[x, y] = -torch.inf
        yield scores


def _fact_scores(rankers: Rankers, task: str, queries: pd.DataFrame, candidates: Tensor) -> Iterator[Tensor]:
    """Yield the candidates' scores for blocks of the queries. A stated or rejected answer has -inf."""
    entities = torch.tensor(rankers.run_links["entity"].representatives[queries["row"]])
    relations = torch.tensor(queries["relation"].to_numpy())
    wanted = OBJECT if task == "object" else SUBJECT
    for block, scores in rankers.facts.scores(make_queries(entities, relations, wanted), candidates):
        yield rankers.excluded_answers.filter(scores, block, candidates)
