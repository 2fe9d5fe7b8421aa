"""A run's ranks on a dataset's held-out facts and links, by the rules in docs/benchmarks.md."""

import numpy as np
import pandas as pd
import torch

from kgalign.complete.ranker import KnownAnswers
from kgalign.data.arrays import rows_in
from kgalign.data.clusters import extended_clusters, merged_facts
from kgalign.data.dataset import HeldOut, Rows
from kgalign.data.metrics import rank_figures
from kgalign.data.progress import track
from kgalign.data.results import Figures
from kgalign.papers.alignment import Aligner
from kgalign.results.link_ranker import LinkRanker
from kgalign.results.rankers import Model, from_run
from kgalign.store.run import Run

FREQUENT = 500  # facts of two linked relations together


def evaluate(run: Run, held_out: HeldOut, detailed: bool = False) -> Figures:
    """For each task that has held-out answers, the figures of each group of them. `detailed` adds finer groups."""
    model = from_run(run)
    validation, test, relation_links = held_out.validation_facts, held_out.test_facts, held_out.relation_links
    figures = {
        "object": _facts(run, model, validation, test, relation_links, detailed),
        "entity": _entities(run, model, held_out.links, detailed),
        "relation": _relations(run, model, relation_links, detailed),
    }
    return {task: groups for task, groups in figures.items() if groups}


def _grouped(ranks: pd.Series, groups: object) -> Figures:
    return {str(name): rank_figures(part) for name, part in ranks.groupby(groups)}


def _facts(run: Run, model: Model, validation: Rows, test: Rows, relation_links: Rows, detailed: bool) -> Figures:
    if not len(test := test[~rows_in(test, run.facts)]):
        return {}
    true = KnownAnswers(torch.tensor(np.concatenate([run.facts, validation, test])))
    ranks = pd.Series(model.completer.ranks(torch.tensor(test), true).numpy())
    linked = run.entities["canon"].to_numpy(), extended_clusters(run.relations["canon"].to_numpy(), relation_links)
    own = run.entities["graph"].to_numpy()[test[:, 0]]
    graphs = _grouped(ranks, own)
    mean = pd.DataFrame(graphs).drop("n").mean(axis=1).round(2).to_dict()
    seen = np.where(rows_in(merged_facts(test, *linked), merged_facts(run.facts, *linked)), "seen", "unseen")
    return {**graphs, "mean": mean} | _grouped(ranks, seen) | (_grouped(ranks, own + ", " + seen) if detailed else {})


def _entities(run: Run, model: Model, links: Rows, detailed: bool) -> Figures:
    # A review gives answers away.
    known = run.entities["canon"].to_numpy()
    reviewed = (known[links[:, 0]] == known[links[:, 1]]) | np.isin(links, run.rejected).any(1)
    if not len(links := links[~reviewed]):
        return {}
    asked = _link_ranks(model.aligners["entity"], links)
    names, pairs = run.entities["name"].to_numpy(), _pair_names(model, asked)
    figures = {"all": rank_figures(asked["rank"])}
    if (differ := names[asked["row"]] != names[asked["answer"]]).any():
        figures["names differ"] = rank_figures(asked["rank"][differ])
    figures |= _grouped(asked["rank"], pairs)
    if detailed:
        figures |= _grouped(asked["rank"][differ], pairs[differ] + ", names differ")
        figures["among held-out entities"] = rank_figures(asked["rank among asked"])
    return figures


def _relations(run: Run, model: Model, links: Rows, detailed: bool) -> Figures:
    sizes = np.bincount(run.facts[:, 1], minlength=len(run.relations))
    if not len(links := links[sizes[links].all(axis=1)]):
        return {}
    asked = _link_ranks(model.aligners["relation"], links)
    frequent = sizes[asked["row"]] + sizes[asked["answer"]] >= FREQUENT
    ranks, kinds = asked["rank"], np.where(frequent, "frequent", "rare")
    return _grouped(ranks, kinds) | (_grouped(ranks, _pair_names(model, asked) + ", " + kinds) if detailed else {})


def _pair_names(model: Model, asked: pd.DataFrame) -> np.ndarray:
    first, second = np.array(model.graphs, object)[np.sort(asked[["own", "other"]].to_numpy()).T]
    return np.asarray(first + "-" + second)


def _link_ranks(aligner: Aligner | LinkRanker, links: Rows) -> pd.DataFrame:
    """Each link asked in both directions, against the whole other graph: `row`, its best `answer`, and its `rank`."""
    row, answer = np.concatenate([links, links[:, ::-1]]).T
    graphs = aligner.graphs.numpy()
    asked = pd.DataFrame({"row": row, "answer": answer, "own": graphs[row], "other": graphs[answer]})
    asked[["rank", "rank among asked"]] = 0
    for (_, other), group in track(list(asked.groupby(["own", "other"])), "Links"):
        candidates = (aligner.graphs == other).nonzero()[:, 0]
        places, ranks = torch.searchsorted(candidates, torch.tensor(group["answer"].to_numpy())), []
        answers = places.unique()
        for block, scores in aligner.scores(torch.tensor(group["row"].to_numpy()), candidates):
            right, places = places[: len(block), None], places[len(block) :]
            ahead = scores >= scores.gather(1, right)
            ranks.append(torch.stack([ahead.count_nonzero(1), ahead[:, answers].count_nonzero(1)], 1))
        asked.loc[group.index, ["rank", "rank among asked"]] = torch.cat(ranks).numpy()
    return asked.sort_values("rank").drop_duplicates(["row", "other"], ignore_index=True)
