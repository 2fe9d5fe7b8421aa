"""What `writeback` proposes: the best links, the most probable new facts, and which relations imply which."""

import pandas as pd

from kgalign.data.arrays import rows_in
from kgalign.data.clusters import extended_clusters, merged_facts
from kgalign.data.dataset import Rows
from kgalign.data.progress import track
from kgalign.data.results import Predictions
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.papers.alignkgc.signatures import implications
from kgalign.results.links import KINDS, predicted_links
from kgalign.results.new_facts import FactSearch
from kgalign.results.rankers import Rankers
from kgalign.store.run import Run


def propose(
    run: Run, facts_per_graph: int | None, min_confidence: float | None = None, new_to_all: bool = False
) -> Predictions:
    """Return the run's links and implications, and the best new facts of each graph.

    `new_to_all` leaves out the facts that another graph states. Those are the surest, and would fill the limit.
    """
    rankers = Rankers(run)
    links = predicted_links(run, min_confidence)
    entity_links = links["entity"][["start", "end"]].to_numpy()
    relation_links = links["relation"][["start", "end"]].to_numpy()

    search = FactSearch(rankers, entity_links, relation_links)
    tables = []
    for graph in track(rankers.graph_names, "New facts"):
        limit = _default_limit(run, graph) if facts_per_graph is None else facts_per_graph
        tables.append(search.best_facts(graph, limit).assign(graph=graph, limit=limit))
    facts = pd.concat(tables, ignore_index=True)
    if new_to_all:
        facts = _stated_nowhere(facts, run, entity_links, relation_links)
    facts = facts[facts.groupby("graph").cumcount() < facts["limit"]].drop(columns=["graph", "limit"])

    parameters = run.manifest.settings.completion.proposals
    known = run.entities["canon"].to_numpy()
    implied = implications(run.facts, rankers.graphs["entity"], known, entity_links, parameters)
    return Predictions(links["entity"], links["relation"], _rounded(_confident(facts, min_confidence)), implied)


def fact_search(run: Run) -> FactSearch:
    """Return the search for new facts that `propose` makes by default."""
    links = predicted_links(run)
    entity_links, relation_links = (links[kind][["start", "end"]].to_numpy() for kind in KINDS)
    return FactSearch(Rankers(run), entity_links, relation_links)


def _default_limit(run: Run, graph: str) -> int:
    parameters = run.manifest.settings.completion.proposals
    fact_count = (run.entities["graph"] == graph).to_numpy()[run.facts[:, 0]].sum()
    return min(parameters.max_facts, int(parameters.max_share * fact_count))


def _stated_nowhere(facts: pd.DataFrame, run: Run, entity_links: Rows, relation_links: Rows) -> pd.DataFrame:
    """Return those of the `facts` that no graph states under the known links and these."""
    entities = extended_clusters(run.entities["canon"].to_numpy(), entity_links)
    relations = extended_clusters(run.relations["canon"].to_numpy(), relation_links)
    new = merged_facts(facts[["start", "relation", "end"]].to_numpy(), entities, relations)
    return facts[~rows_in(new, merged_facts(run.facts, entities, relations))]


def _confident(facts: pd.DataFrame, min_confidence: float | None) -> pd.DataFrame:
    """Return the facts that reach the threshold. Unless the user gave one, those with no confidence stay too."""
    confidences = facts["confidence"]
    if min_confidence is None:
        return facts[confidences.isna() | (confidences >= LINK_THRESHOLD)]
    return facts[confidences >= min_confidence]


def _rounded(facts: pd.DataFrame) -> pd.DataFrame:
    """Return the facts with six decimals, and with None for a missing confidence."""
    scores = facts["score"].astype("float64").round(6)
    confidences = facts["confidence"].astype("float64").round(6)
    confidences = confidences.astype(object).where(confidences.notna(), None)
    return facts.assign(score=scores, confidence=confidences).reset_index(drop=True)
