"""A run's ranks on a dataset's held-out facts and links, by the rules in docs/benchmarks.md."""

import numpy as np
import pandas as pd
import torch

from kgalign.complete.queries import KnownAnswers
from kgalign.compute.tensors import equal_positions
from kgalign.data.arrays import Mask, rows_in
from kgalign.data.clusters import extended_clusters, merged_facts
from kgalign.data.dataset import HeldOut, Rows
from kgalign.data.metrics import pessimistic_ranks, rank_figures
from kgalign.data.progress import track
from kgalign.data.results import Figures
from kgalign.papers.alignment import Aligner
from kgalign.results.link_ranker import LinkRanker
from kgalign.results.rankers import Rankers
from kgalign.store.run import Run

MIN_FREQUENT_FACTS = 500  # Two linked relations count as frequent if together they have this many facts.


def evaluate(run: Run, held_out: HeldOut, detailed: bool = False) -> Figures:
    """Return, for each task that has held-out answers, the figures of each group of them. `detailed` adds finer groups.

    The rows of `held_out` are those of the run's own tables.
    """
    rankers = Rankers(run)
    figures = {
        "object": _fact_figures(rankers, held_out, detailed),
        "entity": _entity_figures(rankers, held_out.links, detailed),
        "relation": _relation_figures(rankers, held_out.relation_links, detailed),
    }
    return {task: groups for task, groups in figures.items() if groups}


def link_ranks(ranker: Aligner | LinkRanker, links: Rows, known: Rows | None = None) -> pd.DataFrame:
    """Rank each link in both directions against the whole of the other end's graph, and keep each query's best answer.

    Other members of the query's true cluster, under the `known` clusters and the links, do not count against an answer.
    The columns are the query's `row` and `graph`, the `answer` and its `other_graph`, the `rank`, and the
    `rank among answers`, for which only the links' own ends are candidates.
    """
    rows, answers = np.concatenate([links, links[:, ::-1]]).T
    graphs = ranker.graphs.numpy()
    clusters = torch.from_numpy(extended_clusters(np.arange(len(graphs)) if known is None else known, links))
    queries = pd.DataFrame({"row": rows, "answer": answers, "graph": graphs[rows], "other_graph": graphs[answers]})
    queries[["rank", "rank among answers"]] = 0
    for (_, other_graph), group in track(list(queries.groupby(["graph", "other_graph"])), "Links"):
        candidates = (ranker.graphs == other_graph).nonzero()[:, 0]
        columns = torch.searchsorted(candidates, torch.tensor(group["answer"].to_numpy()))
        answer_columns = columns.unique()
        sorted_clusters, by_cluster = clusters[candidates].sort()
        ranks = []
        done = 0
        for block, scores in ranker.scores(torch.tensor(group["row"].to_numpy()), candidates):
            answer_cells = torch.arange(len(block)), columns[done : done + len(block)]
            answer_scores = scores[answer_cells]
            asking, positions = equal_positions(clusters[block], sorted_clusters)
            scores[asking, by_cluster[positions]] = -torch.inf
            scores[answer_cells] = answer_scores
            among_all = pessimistic_ranks(scores, answer_scores)
            among_answers = pessimistic_ranks(scores[:, answer_columns], answer_scores)
            ranks.append(torch.stack([among_all, among_answers], 1))
            done += len(block)
        queries.loc[group.index, ["rank", "rank among answers"]] = torch.cat(ranks).numpy()
    return queries.sort_values("rank").drop_duplicates(["row", "other_graph"], ignore_index=True)


def _fact_figures(rankers: Rankers, held_out: HeldOut, detailed: bool) -> Figures:
    run = rankers.run
    test = rankers.between_representatives(held_out.test_facts)
    test = test[~rows_in(test, rankers.stated_facts)]
    if not len(test):
        return {}
    validation = rankers.between_representatives(held_out.validation_facts)
    known = KnownAnswers(torch.tensor(np.concatenate([rankers.stated_facts, validation, test])))
    ranks = pd.Series(rankers.facts.ranks(torch.tensor(test), known).numpy())
    graphs = run.entities["graph"].to_numpy()[test[:, 0]]
    figures = _by_group(ranks, graphs)
    figures["mean"] = pd.DataFrame(figures).drop("n").mean(axis=1).round(2).to_dict()

    # A fact is seen if another graph states it, under the known entity links and all relation links.
    entities = rankers.run_links["entity"].resolver.known
    relations = extended_clusters(run.relations["canon"].to_numpy(), held_out.relation_links)
    is_seen = rows_in(merged_facts(test, entities, relations), merged_facts(rankers.stated_facts, entities, relations))
    kinds = np.where(is_seen, "seen", "unseen")
    figures |= _by_group(ranks, kinds)
    if detailed:
        figures |= _by_group(ranks, graphs + ", " + kinds)
    return figures


def _entity_figures(rankers: Rankers, links: Rows, detailed: bool) -> Figures:
    run = rankers.run
    known = run.entities["canon"].to_numpy()
    is_reviewed = _are_reviewed(links, run.entities, run.rejected)
    if is_reviewed.all():
        return {}
    queries = link_ranks(rankers.links("entity"), links[~is_reviewed], known)
    ranks = queries["rank"]
    pairs = _graph_pair_names(rankers, queries)
    names = run.entities["name"].to_numpy()
    names_differ = names[queries["row"]] != names[queries["answer"]]

    figures = {"all": rank_figures(ranks)}
    if names_differ.any():
        figures["names differ"] = rank_figures(ranks[names_differ])
    figures |= _by_group(ranks, pairs)
    if detailed:
        figures |= _by_group(ranks[names_differ], pairs[names_differ] + ", names differ")
        figures["among held-out entities"] = rank_figures(queries["rank among answers"])
    return figures


def _relation_figures(rankers: Rankers, links: Rows, detailed: bool) -> Figures:
    sizes = np.bincount(rankers.run.facts[:, 1], minlength=len(rankers.run.relations))
    is_reviewed = _are_reviewed(links, rankers.run.relations, rankers.run.rejected_relations)
    links = links[sizes[links].all(axis=1) & ~is_reviewed]
    if not len(links):
        return {}
    queries = link_ranks(rankers.links("relation"), links, rankers.run.relations["canon"].to_numpy())
    is_frequent = sizes[queries["row"]] + sizes[queries["answer"]] >= MIN_FREQUENT_FACTS
    kinds = np.where(is_frequent, "frequent", "rare")
    figures = _by_group(queries["rank"], kinds)
    if detailed:
        figures |= _by_group(queries["rank"], _graph_pair_names(rankers, queries) + ", " + kinds)
    return figures


def _are_reviewed(links: Rows, table: pd.DataFrame, rejected: Rows) -> Mask:
    """Return whether a review has given each link away, so that it must not count."""
    known = table["canon"].to_numpy()
    return np.asarray((known[links[:, 0]] == known[links[:, 1]]) | np.isin(links, rejected).any(1))


def _by_group(ranks: pd.Series, groups: np.ndarray) -> Figures:
    return {str(name): rank_figures(part) for name, part in ranks.groupby(groups)}


def _graph_pair_names(rankers: Rankers, queries: pd.DataFrame) -> np.ndarray:
    """Return a name such as "en-fr" for each query's two graphs, whichever way it asks."""
    first, second = np.array(rankers.graph_names, object)[np.sort(queries[["graph", "other_graph"]].to_numpy()).T]
    return np.asarray(first + "-" + second)
