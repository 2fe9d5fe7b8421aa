"""What `writeback` proposes: the best links, the most probable new facts, and which relations imply which."""

import pandas as pd

from kgalign.data.arrays import rows_in
from kgalign.data.clusters import extended_clusters, merged_facts
from kgalign.data.dataset import Rows
from kgalign.data.progress import track
from kgalign.data.results import Predictions
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.papers.alignkgc.signatures import implications
from kgalign.results.links import predicted_links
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

    facts = _found_facts(FactSearch(rankers, entity_links, relation_links), run, facts_per_graph)
    if new_to_all:
        facts = _stated_nowhere(facts, run, entity_links, relation_links)
    facts = _within_limits(facts)

    parameters = run.manifest.settings.completion.proposals
    known = run.entities["canon"].to_numpy()
    implied = implications(run.facts, rankers.graphs["entity"], known, entity_links, parameters)
    return Predictions(links["entity"], links["relation"], _rounded(_confident(facts, min_confidence)), implied)


def fact_search(run: Run) -> FactSearch:
    """Return the search for new facts that `propose` makes by default."""
    return FactSearch(Rankers(run), *_default_links(run))


def facts_to_review(search: FactSearch, run: Run) -> pd.DataFrame:
    """Return the new facts that a writeback or a merge takes by default, the least sure first."""
    found = _found_facts(search, run, None)
    new_to_all = _stated_nowhere(found, run, *_default_links(run))
    facts = pd.concat([_within_limits(found), _within_limits(new_to_all)]).drop_duplicates(["start", "relation", "end"])
    return _confident(facts, None).sort_values("confidence", kind="stable")


def _default_links(run: Run) -> tuple[Rows, Rows]:
    links = predicted_links(run)
    return links["entity"][["start", "end"]].to_numpy(), links["relation"][["start", "end"]].to_numpy()


def _found_facts(search: FactSearch, run: Run, facts_per_graph: int | None) -> pd.DataFrame:
    """Return each graph's new facts, best first, with their `graph` and the `limit` of how many to take from it."""
    tables = []
    for graph in track(sorted(run.entities["graph"].unique()), "New facts"):
        limit = _default_limit(run, graph) if facts_per_graph is None else facts_per_graph
        tables.append(search.best_facts(graph, limit).assign(graph=graph, limit=limit))
    return pd.concat(tables, ignore_index=True)


def _within_limits(facts: pd.DataFrame) -> pd.DataFrame:
    return facts[facts.groupby("graph").cumcount() < facts["limit"]].drop(columns=["graph", "limit"])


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
