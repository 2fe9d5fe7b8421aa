"""What `writeback` proposes: the best links, the most probable new facts, and which relations imply which."""

import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.ranker import OBJECT, KnownAnswers
from kgalign.complete.reranker import Reranker
from kgalign.complete.rules import Rules
from kgalign.compute.search import sorted_tensor_join, top_k
from kgalign.data.arrays import rows_in, same_cluster_matrix, symmetric_matrix
from kgalign.data.clusters import extended_clusters, merged_facts
from kgalign.data.parameters.matching import NeighbourParameters
from kgalign.data.progress import track
from kgalign.data.results import Predictions
from kgalign.match.adjacency import Adjacency
from kgalign.match.overlap import FactOverlap
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.papers.alignkgc.signatures import implications
from kgalign.papers.alignment import Aligner
from kgalign.results.links import link_table, predicted_links
from kgalign.results.rankers import Model, from_run
from kgalign.store.run import Run

FACTS_MOST, FACTS_SHARE = 1000, 0.1  # for each graph, by default
ASKED, ASKED_FOR_EACH = 6000, 4  # questions that are put to the model for one graph, and for each fact wanted
OBJECTS = 3  # at most, for one subject and relation


def propose(
    run: Run, facts_per_graph: int | None, min_confidence: float | None = None, new_to_all: bool = False
) -> Predictions:
    """`new_to_all` leaves out the facts that another graph states. Those are the surest, and would fill the limit."""
    model = from_run(run)
    links = predicted_links(run, min_confidence)
    known, tops = KnownAnswers(model.facts), []
    rules = model.completer.rules if isinstance(model.completer, Reranker) else None
    for graph in track(model.graphs, "New facts"):
        size = int(torch.isin(model.facts[:, 0], model.members("entity", graph)).sum())
        count = min(FACTS_MOST, int(FACTS_SHARE * size)) if facts_per_graph is None else facts_per_graph
        questions = _questions(model, graph, links["entity"], links["relation"]) if count else model.facts[:0]
        if len(questions) > (most := max(ASKED, ASKED_FOR_EACH * count)):
            rules = rules or _rules(model, links["entity"])
            promise = torch.from_numpy(rules.promise(questions[:, 0].numpy(), 2 * questions[:, 1].numpy()))
            questions = questions[promise.argsort(descending=True, stable=True)[:most].sort().values]
        tops.append(_best_facts(model, known, graph, questions).assign(graph=graph, limit=count))
    facts = pd.concat(tops, ignore_index=True)
    facts = _stated_nowhere(run, links, facts) if new_to_all else facts
    within = facts.groupby("graph").cumcount() < facts["limit"]
    unrated = facts["confidence"].isna() & (min_confidence is None)
    sure = facts["confidence"] >= (LINK_THRESHOLD if min_confidence is None else min_confidence)
    facts = facts[within & (unrated | sure)].drop(columns=["graph", "limit"]).reset_index(drop=True)
    ranker, pairs = model.aligners["entity"], links["entity"][["start", "end"]].to_numpy()
    implied = implications(run.facts, ranker.graphs.numpy(), ranker.classes.numpy(), pairs)
    return Predictions(links["entity"], links["relation"], _rounded(facts), implied)


def mutual_best_links(run: Run, graph_pairs: list[tuple[int, int]]) -> dict[str, pd.DataFrame]:
    """Return the links of a run that has no confidences, for "entity" and for "relation"."""
    tables = {}
    for kind, aligner in from_run(run).aligners.items():
        assert isinstance(aligner, Aligner)
        nothing = aligner.graphs[:0], aligner.graphs[:0], torch.empty(0)
        found = [aligner.links(a, b) for a, b in track(graph_pairs, f"{kind.capitalize()} links")]
        start, end, score = (torch.cat(parts).numpy() for parts in zip(nothing, *found, strict=True))
        tables[kind] = link_table(start, end, score, are_confidences=False)
    return tables


def _stated_nowhere(run: Run, links: dict[str, pd.DataFrame], facts: pd.DataFrame) -> pd.DataFrame:
    linked = [
        extended_clusters(table["canon"].to_numpy(), links[kind][["start", "end"]].to_numpy())
        for kind, table in (("entity", run.entities), ("relation", run.relations))
    ]
    new = merged_facts(facts[["start", "relation", "end"]].to_numpy(), *linked)
    return facts[~rows_in(new, merged_facts(run.facts, *linked))]


def _table(**columns: Tensor) -> pd.DataFrame:
    return pd.DataFrame({name: values.numpy() for name, values in columns.items()})


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    scores, confidences = (table[name].astype("float64").round(6) for name in ("score", "confidence"))
    return table.assign(score=scores, confidence=confidences.astype(object).where(confidences.notna(), None))


def _rules(model: Model, links: pd.DataFrame) -> Rules:
    """For a method that has none of its own."""
    entities, relations = model.aligners["entity"], model.aligners["relation"]
    found = symmetric_matrix(links["start"].to_numpy(), links["end"].to_numpy(), 1, len(entities.graphs))
    network = Adjacency(model.facts.numpy(), entities.graphs.numpy(), relations.graphs.numpy())
    return Rules(FactOverlap(network, found + same_cluster_matrix(entities.classes.numpy()), NeighbourParameters()))


def _questions(model: Model, graph: str, entity_links: pd.DataFrame, relation_links: pd.DataFrame) -> Tensor:
    """(n, 3): ask for an object wherever this graph, or by way of the links another one, gives the subject one."""
    s = _partners(model, "entity", graph, entity_links)[model.facts[:, 0]]
    r = _partners(model, "relation", graph, relation_links)[model.facts[:, 1]]
    size = len(model.completer.relations)
    codes = (s * size + r)[(s >= 0) & (r >= 0)].unique()
    return torch.stack([codes // size, codes % size, torch.full_like(codes, OBJECT)], 1)


def _partners(model: Model, kind: str, graph: str, links: pd.DataFrame) -> Tensor:
    """For every row, the one of `graph` that it is, or is linked to; -1 for none."""
    members, known = model.members(kind, graph), model.aligners[kind].classes
    partners = torch.full_like(known, -1)
    pairs = torch.tensor(links[["start", "end"]].to_numpy())
    for x, y in (pairs.T, pairs.flip(1).T):
        partners[x[torch.isin(y, members)]] = y[torch.isin(y, members)]
    own, order = known[members].sort(stable=True)
    rows, found = sorted_tensor_join(known, own)
    partners.scatter_reduce_(0, rows, members[order[found]], "amax", include_self=False)
    partners[members] = members
    return partners


def _best_facts(model: Model, known: KnownAnswers, graph: str, questions: Tensor) -> pd.DataFrame:
    """Best first."""
    candidates, tops = model.members("entity", graph), []
    for block, scores in model.completer.scores(questions, candidates):
        # ComplEx often scores an entity highly as its own object, which a graph seldom means.
        scores.scatter_(1, torch.searchsorted(candidates, block[:, :1].contiguous()), -torch.inf)
        tops.append(top_k(known.struck_from(scores, block, candidates), OBJECTS))
    scores, places = map(torch.cat, zip(*tops, strict=True))
    order = scores.flatten().argsort(descending=True, stable=True)[: int(scores.isfinite().sum())]
    row, rank = order // scores.shape[1], order % scores.shape[1]
    start, relation, _ = questions[row].T
    end, score = candidates[places[row, rank]], scores[row, rank]
    confidence = model.confidences("object", score)
    return _table(start=start, relation=relation, end=end, score=score, confidence=confidence, rank=rank + 1)
