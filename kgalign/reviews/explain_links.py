"""The evidence for and against one link between the rows x and y."""

from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pandas as pd

from kgalign.data.arrays import values_at
from kgalign.data.dataset import ingested_clusters
from kgalign.data.results import Explanation
from kgalign.data.vocabulary import NAMES, TYPE, ending
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews import explain_rules
from kgalign.reviews.decisions import DecisionState
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED
from kgalign.reviews.run_index import Edge, RunIndex
from kgalign.reviews.summaries import link_summaries

Sections = dict[str, pd.DataFrame]
WEIGHTS = "What the method weighed, in log-odds over an average non-match"
NO_LOOKALIKES = pd.DataFrame(columns=["x", "y", "reason", "probability"])
PATH = "The links that join the two"
CLUSTER = "Others in their cluster"
KNOWN_VERDICT = "Known from the ingest."


def explain_entity_link(
    index: RunIndex, decided: DecisionState, attributes: pd.DataFrame, x: int, y: int
) -> Explanation:
    """Explain the link between two entities. `attributes` must hold those of both."""
    values = _compared_values(index, x, y)
    lookalike = _rows_of_pair(index.run.evidence.get("lookalikes", NO_LOOKALIKES), x, y)
    rules = explain_rules.RuleExplainer(index)
    sections = {
        explain_rules.HEADING: rules.table(attributes, x, y),
        "Names and types": _names_and_types(index, attributes, x, y),
        "Matching neighbours": _matching_neighbours(index, x, y),
        "Matching relations": _matching_relations(index, x, y),
        "Values that count in favour": values[values["log-odds"] > 0],
        "Both are linked to": _common_partners(index, x, y),
        "Against: they may only look alike": lookalike[["reason", "probability"]],
        "Against: values that differ": values[values["log-odds"] < 0],
        "Against: neighbours whose partner has no fact with the other": _unshared_neighbours(index, x, y),
        "Against: linked to different entities": _conflicting_partners(index, x, y),
    }
    verdict = _decided_verdict(index, decided, x, y)
    if verdict is None and (reason := rules.reason(x, y)):
        strength = index.strength("entity", x, y) or 0.0
        verdict = f"{_predicted_verdict(index, strength)} {reason}"
    return _explanation(index, "entity", x, y, verdict, sections)


def explain_relation_link(index: RunIndex, x: int, y: int) -> Explanation:
    """Explain the link between two relations by those facts of x whose ends have partners in the graph of y."""
    facts = index.run.facts
    graph = index.graphs["relation"][y]
    ends_of_y = set(map(tuple, facts[facts[:, 1] == y][:, ::2].tolist()))
    shared = []
    lacking = []
    for s, _, o in facts[facts[:, 1] == x].tolist():
        counterparts = set(product(index.counterparts("entity", s, graph), index.counterparts("entity", o, graph)))
        if counterparts & ends_of_y:
            shared.append((index.caption(s), index.caption(o)))
        elif counterparts:
            lacking.append((index.caption(s), index.caption(o)))
    columns = ["subject", "object"]
    sections = {
        "Facts that both state": pd.DataFrame(shared, columns=columns),
        f"Against: facts that {graph} lacks, though it has both ends": pd.DataFrame(lacking, columns=columns),
    }
    clusters = index.run.relations["canon"]
    return _explanation(index, "relation", x, y, KNOWN_VERDICT if clusters[x] == clusters[y] else None, sections)


def _explanation(index: RunIndex, kind: str, x: int, y: int, verdict: str | None, sections: Sections) -> Explanation:
    """Add what explanations of both kinds have. With no `verdict` from the ingest or a review, give the run's."""
    strength = index.strength(kind, x, y)
    path = _path(index, kind, x, y)
    verdict = verdict or _predicted_verdict(index, strength)
    if len(path):
        verdict += f" It follows from a path of {len(path)} links."
    if index.has_confidences and kind not in index.run.evidence:
        verdict += " This run keeps no weights; train again to see them."
    claim = f"{index.title(kind, x)} = {index.title(kind, y)}"
    confidence = (strength or 0.0) if index.has_confidences else None
    first = {PATH: path, WEIGHTS: _weights(index, kind, x, y)}
    last = {CLUSTER: _other_members(index, kind, x, y), "Runner-up": _runners_up(index, kind, x, y)}
    return Explanation.of(claim, verdict, confidence, first | sections | last)


def _share_a_cluster_with_duplicates(index: RunIndex, kind: str, x: int, y: int) -> bool:
    links = index.run_links[kind]
    return links.has_paths(x) and bool(links.paths.labels[x] == links.paths.labels[y])


def _path(index: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    """Return the links that lead from x to y, if the two are in one cluster and have no link of their own."""
    if not _share_a_cluster_with_duplicates(index, kind, x, y) or index.links[kind][x, y]:
        return pd.DataFrame()
    steps = np.array(list(pairwise(index.run_links[kind].paths.path(x, y))))
    if len(steps) == 1:
        return pd.DataFrame()
    starts, ends = steps.T
    known = index.run_links[kind].known
    ingested = ingested_clusters(index.tables[kind])
    status = np.select([ingested[starts] == ingested[ends], known[starts] == known[ends]], [KNOWN, ACCEPTED], PREDICTED)
    columns = {
        "from": [index.title(kind, row) for row in starts],
        "to": [index.title(kind, row) for row in ends],
        "status": status,
        index.strength_name: np.where(status == PREDICTED, values_at(index.links[kind], starts, ends), 1.0),
        "evidence": np.where(status == PREDICTED, link_summaries(index.run, kind, starts, ends), ""),
    }
    return pd.DataFrame(columns).astype({index.strength_name: float})


def _other_members(index: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    """Return the rest of the two rows' cluster, if that holds duplicates, with each member's strength with x."""
    if not _share_a_cluster_with_duplicates(index, kind, x, y):
        return pd.DataFrame()
    rows = [(index.title(kind, row), strength) for row, strength in index.partners(kind, x).items() if row != y]
    return pd.DataFrame(rows, columns=[kind, index.strength_name])


def _predicted_verdict(index: RunIndex, strength: float | None) -> str:
    if not index.has_confidences:
        outcome = "Not predicted." if strength is None else f"Predicted, with the score {strength:.2f}."
        return f"{outcome} The method {index.settings.method} ranks by learned vectors; the rest is context."
    if strength is None:
        return "Not predicted: this pair was no candidate, or a known link or a decision rules it out."
    outcome = "Predicted" if strength >= LINK_THRESHOLD else "Not predicted"
    return f"{outcome}, with the confidence {strength:.2f}."


def _decided_verdict(index: RunIndex, decided: DecisionState, x: int, y: int) -> str | None:
    """Return what the ingest or a review says about a link, if either says anything."""
    decisions = decided.decisions
    about_pair = decisions[(decisions["suspended"] == "") & decisions[["x", "y"]].isin([x, y]).all(axis=1)]
    if len(about_pair):
        decision = about_pair.iloc[0]
        return f"{decision['decision'].capitalize()}ed by {decision['by']} at {decision['at']}."
    ingested = ingested_clusters(index.run.entities)
    if ingested[x] == ingested[y]:
        return KNOWN_VERDICT
    if decided.clusters[x] == decided.clusters[y]:
        return "Follows from accepted links."
    if (decided.rejected == sorted((x, y))).all(1).any():
        return "Ruled out by a rejected link."
    return None


def _compared_edges(index: RunIndex, entity: int, other: int) -> list[Edge]:
    """Return the edges of an entity and of its duplicates, or only its own if the other is one of those."""
    duplicates = index.duplicates("entity", entity)
    return index.edges(entity) if other in duplicates else index.edges(*duplicates)


def _rows_of_pair(evidence: pd.DataFrame, x: int, y: int) -> pd.DataFrame:
    return evidence[(evidence["x"] == min(x, y)) & (evidence["y"] == max(x, y))].drop(columns=["x", "y"])


def _weights(index: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    evidence = index.run.evidence.get(kind, pd.DataFrame(columns=["x", "y"]))
    weights = _rows_of_pair(evidence, x, y).astype(float).round(2)
    return weights.melt(var_name="evidence", value_name="log-odds").sort_values("log-odds", ascending=False)


def _runners_up(index: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    """Return each end's best candidate in the graph of the other end, but for that end and its duplicates."""
    rows = []
    for end, other in ((x, y), (y, x)):
        candidates = index.candidates(kind, end, index.graphs[kind][other])
        for duplicate in index.duplicates(kind, other):
            candidates.pop(duplicate, None)
        if candidates:
            best = next(iter(candidates))
            rows.append((index.title(kind, end), index.title(kind, best), candidates[best]))
    return pd.DataFrame(rows, columns=["for", "candidate", index.strength_name])


def _names_and_types(index: RunIndex, attributes: pd.DataFrame, x: int, y: int) -> pd.DataFrame:
    rows = []
    for entity, graph in zip((x, y), index.headings(x, y), strict=True):
        own = attributes[attributes["entity"] == entity]
        names = [index.run.entities["name"].iat[entity], *own["value"][own["attribute"].isin(NAMES)]]
        types = ending(own["value"][own["attribute"] == TYPE])
        rows.append((graph, "; ".join(filter(None, names)), "; ".join(types)))
    table = pd.DataFrame(rows, columns=["graph", "names", "types"])
    table = table.loc[:, (table != "").any()]
    return table if len(table.columns) > 1 else table.head(0)


def _matching_neighbours(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    """Return, for each two neighbours that may be the same, the two facts whose relations agree best."""
    edges_of_y = defaultdict(list)
    for edge in _compared_edges(index, y, x):
        edges_of_y[edge.neighbour].append(edge)
    best: dict[tuple[int, int], tuple[float, str, str, float]] = {}
    graph = index.graphs["entity"][y]
    for edge, partner, strength in index.neighbours_partners(_compared_edges(index, x, y), graph, linked_only=False):
        neighbours = (edge.neighbour, partner)
        for other in edges_of_y.get(partner, ()):
            row = (index.rule_confidence(edge.role, other.role), index.step(edge), index.step(other), strength)
            best[neighbours] = max(row, best.get(neighbours, row))
    return pd.DataFrame([row[1:] for row in best.values()], columns=[*index.headings(x, y), "their link"])


def _unshared_neighbours(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    """Return the facts of each end whose neighbour is in the other's graph too, and has no fact with the other.

    Duplicates often share out their facts, so two entities of one graph have none.
    """
    graphs = index.graphs["entity"]
    if graphs[x] == graphs[y]:
        return pd.DataFrame()
    representatives = index.run_links["entity"].representatives
    rows = []
    for end, other in ((x, y), (y, x)):
        neighbours_of_other = {representatives[edge.neighbour] for edge in _compared_edges(index, other, end)}
        edges = _compared_edges(index, end, other)
        for edge, partner, _ in index.neighbours_partners(edges, graphs[other], linked_only=True):
            if representatives[partner] == partner and partner not in neighbours_of_other:
                rows.append((graphs[end], index.step(edge), index.caption(partner)))
    return pd.DataFrame(rows, columns=["graph", "fact", "partner"])


def _matching_relations(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    roles_of_y = {edge.role for edge in _compared_edges(index, y, x)}
    rows = []
    for role in sorted({edge.role for edge in _compared_edges(index, x, y)}):
        relation, direction = divmod(role, 2)
        for partner, strength in index.counterparts("relation", relation, index.graphs["entity"][y]).items():
            other_role = 2 * partner + direction
            if other_role in roles_of_y:
                rows.append((index.arrow(role), index.arrow(other_role), strength))
    return pd.DataFrame(rows, columns=[*index.headings(x, y), "their link"])


def _compared_values(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    if "values" not in index.run.evidence:
        return pd.DataFrame({"log-odds": []})
    compared = _rows_of_pair(index.run.evidence["values"], x, y)
    of_lower_row = compared["field"] + ": " + compared["value"]
    of_higher_row = compared["other field"] + ": " + compared["other value"]
    cells = [of_lower_row, of_higher_row] if x < y else [of_higher_row, of_lower_row]
    return pd.concat([*cells, compared["weight"]], axis=1).set_axis([*index.headings(x, y), "log-odds"], axis=1)


def _partners_elsewhere(index: RunIndex, entity: int, other: int) -> list[int]:
    """Return an entity's partners outside its own graph and the other's, by graph. A representative stands for all."""
    graphs = index.graphs["entity"]
    representatives = index.run_links["entity"].representatives
    partners = [row for row in index.partners("entity", entity) if representatives[row] == row]
    return sorted((row for row in partners if graphs[row] not in graphs[[entity, other]]), key=graphs.__getitem__)


def _common_partners(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    partners_of_y = _partners_elsewhere(index, y, x)
    common = [partner for partner in _partners_elsewhere(index, x, y) if partner in partners_of_y]
    return pd.DataFrame({"entity": [index.title("entity", partner) for partner in common]})


def _conflicting_partners(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    """Return the pairs of a partner of x and a partner of y that are two things of one further graph."""
    graphs = index.graphs["entity"]
    rows = [
        (index.title("entity", first), index.title("entity", second))
        for first, second in product(_partners_elsewhere(index, x, y), _partners_elsewhere(index, y, x))
        if first != second and graphs[first] == graphs[second]
    ]
    return pd.DataFrame(rows, columns=index.headings(x, y))
