"""What `writeback` proposes: the best links, the most probable new facts, and which relations imply which."""

from itertools import combinations

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.core.errors import KgalignError
from kgalign.core.progress import log, track
from kgalign.core.results import Predictions
from kgalign.core.run import Run
from kgalign.core.vocabulary import is_blank
from kgalign.learn.completion import OBJECT, Answers
from kgalign.learn.joint.links import EVEN, LinkRanker
from kgalign.learn.model import Model, from_run
from kgalign.learn.search import join
from kgalign.learn.signatures import implications

FACTS_MOST, FACTS_SHARE = 1000, 0.1  # for each graph, by default
OBJECTS = 3  # at most, for one subject and relation


def propose(run: Run, facts_per_graph: int | None, min_confidence: float | None = None) -> Predictions:
    if min_confidence is not None and (method := run.manifest.settings.method) != "joint":
        raise KgalignError(f"the run {run.manifest.id} is of the method {method}, which gives no confidences")
    model, least = from_run(run), EVEN if min_confidence is None else min_confidence
    pairs = []
    for a, b in combinations(model.graphs, 2):
        if model.comparable(a, b):
            pairs.append((model.graphs.index(a), model.graphs.index(b)))
        else:
            log.warning("Nothing ties %s to %s in this run, so no links between them are written", a, b)
    entity_links, relation_links = _entity_links(run, model, pairs, least), _links(model, "relation", pairs, least)
    known = Answers(model.facts)
    facts = []
    for graph in track(model.graphs, "New facts"):
        questions = _questions(model, graph, entity_links, relation_links)
        size = int(torch.isin(model.facts[:, 0], model.members("entity", graph)).sum())
        count = min(FACTS_MOST, int(FACTS_SHARE * size)) if facts_per_graph is None else facts_per_graph
        best = _best_facts(model, known, graph, questions if count else questions[:0], count)
        unrated = best["confidence"].isna() & (min_confidence is None)
        facts.append(best[unrated | (best["confidence"] >= least)])
    entities, relations = run.entities["key"].to_numpy(), run.relations["key"].to_numpy()
    ranker = model.aligners["entity"]
    links = entity_links[["start", "end"]].to_numpy()
    implied = implications(run.facts, ranker.graphs.numpy(), ranker.classes.numpy(), links)
    return Predictions(
        _keyed(entity_links, start=entities, end=entities),
        _keyed(relation_links, start=relations, end=relations),
        _keyed(pd.concat(facts, ignore_index=True), start=entities, relation=relations, end=entities),
        implied.assign(start=relations[implied["start"]], end=relations[implied["end"]]),
    )


def links_between(run: Run, a: str, b: str) -> pd.DataFrame:
    """The ids in `a` and in `b`, and a measure: 1 for a known link, and the score of one that `propose` would write."""
    model, entities = from_run(run), run.entities
    pairs = [(model.graphs.index(a), model.graphs.index(b))] * model.comparable(a, b)
    found, (left, right) = _entity_links(run, model, pairs, EVEN), (entities[entities["graph"] == g] for g in (a, b))
    found = pd.concat([found, found.rename(columns={"start": "end", "end": "start"})], ignore_index=True)
    found = found.assign(id_x=found["start"].map(left["id"]), id_y=found["end"].map(right["id"]))
    links = pd.concat([left.merge(right, on="canon").assign(score=1.0), found])[["id_x", "id_y", "score"]]
    return links.dropna().sort_values(["id_x", "id_y"])


def _entity_links(run: Run, model: Model, pairs: list[tuple[int, int]], least: float) -> pd.DataFrame:
    links, blank = _links(model, "entity", pairs, least), is_blank(run.entities["id"]).to_numpy()
    return links[~blank[links["start"]] & ~blank[links["end"]]]


def _table(**columns: Tensor) -> pd.DataFrame:
    return pd.DataFrame({name: values.numpy() for name, values in columns.items()})


def _keyed(table: pd.DataFrame, **keys: np.ndarray) -> pd.DataFrame:
    """With Neo4j's keys in place of the run's rows, in the columns named."""
    scores, confidences = (table[name].astype("float64").round(6) for name in ("score", "confidence"))
    rows = {name: key[table[name]] for name, key in keys.items()}
    return table.assign(**rows, score=scores, confidence=confidences.astype(object).where(confidences.notna(), None))


def _links(model: Model, kind: str, pairs: list[tuple[int, int]], least: float) -> pd.DataFrame:
    if isinstance(aligner := model.aligners[kind], LinkRanker):
        start, end, score = aligner.links(least)
    else:
        nothing = model.facts[:0, 0], model.facts[:0, 0], torch.empty(0)
        found = [aligner.links(a, b) for a, b in track(pairs, f"{kind.capitalize()} links")]
        start, end, score = map(torch.cat, zip(nothing, *found, strict=True))
    return _table(start=start, end=end, score=score, confidence=model.confidences(kind, score)).assign(rank=1)


def _questions(model: Model, graph: str, entity_links: pd.DataFrame, relation_links: pd.DataFrame) -> Tensor:
    """(n, 3): ask for an object wherever this graph, or by way of the links another one, gives the subject one."""
    s = _partners(model, "entity", graph, entity_links)[model.facts[:, 0]]
    r = _partners(model, "relation", graph, relation_links)[model.facts[:, 1]]
    size = len(model.completer.relations)
    codes = (s * size + r)[(s >= 0) & (r >= 0)].unique()
    return torch.stack([codes // size, codes % size, torch.full_like(codes, OBJECT)], 1)


def _partners(model: Model, kind: str, graph: str, links: pd.DataFrame) -> Tensor:
    """For every row, the one of `graph` that it is, or is linked to; -1 for none."""
    members, classes = model.members(kind, graph), model.aligners[kind].classes
    partners = torch.full_like(classes, -1)
    pairs = torch.tensor(links[["start", "end"]].to_numpy())
    for x, y in (pairs.T, pairs.flip(1).T):
        partners[x[torch.isin(y, members)]] = y[torch.isin(y, members)]
    own, order = classes[members].sort(stable=True)
    rows, found = join(classes, own)
    partners.scatter_reduce_(0, rows, members[order[found]], "amax", include_self=False)
    partners[members] = members
    return partners


def _best_facts(model: Model, known: Answers, graph: str, questions: Tensor, count: int) -> pd.DataFrame:
    candidates, tops = model.members("entity", graph), []
    for block, scores in model.completer.scores(questions, candidates):
        # ComplEx often scores an entity highly as its own object, which a graph seldom means.
        scores.scatter_(1, torch.searchsorted(candidates, block[:, :1].contiguous()), -torch.inf)
        tops.append(known.struck_from(scores, block, candidates).topk(min(OBJECTS, len(candidates))))
    scores, places = torch.cat([top.values for top in tops]), torch.cat([top.indices for top in tops])
    best = scores.flatten().argsort(descending=True, stable=True)[: min(count, int(scores.isfinite().sum()))]
    row, rank = best // scores.shape[1], best % scores.shape[1]
    start, relation, _ = questions[row].T
    end, score = candidates[places[row, rank]], scores[row, rank]
    confidence = model.confidences("object", score)
    return _table(start=start, relation=relation, end=end, score=score, confidence=confidence, rank=rank + 1)
