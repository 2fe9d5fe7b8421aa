"""The evidence for and against one link between the rows x and y."""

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
from kgalign.reviews.neighbours import compared_edge_rows, compared_facts, shared_neighbours
from kgalign.reviews.reasons import compared_values, link_reasons, link_weights, runners_up
from kgalign.reviews.run_index import Edge, RunIndex
from kgalign.reviews.summaries import links_in_words
from kgalign.reviews.wording import decision_in_words

Sections = dict[str, pd.DataFrame]
WEIGHTS = "What the method weighed, in log-odds over an average non-match"
PATH = "The links that join the two"
CLUSTER = "Others in their cluster"
KNOWN_VERDICT = "Known from the ingest."


def explain_entity_link(
    index: RunIndex, decided: DecisionState, attributes: pd.DataFrame, x: int, y: int
) -> Explanation:
    """Explain the link between two entities. `attributes` must hold those of both."""
    values = _compared_values(index, x, y)
    lookalike = pd.DataFrame(index.evidence_of("lookalikes", x, y), columns=["reason", "probability"])
    rules = explain_rules.RuleExplainer(index)
    sections = {
        explain_rules.HEADING: rules.table(attributes, x, y),
        "Names and types": _names_and_types(index, attributes, x, y),
        "Matching neighbours": _matching_neighbours(index, x, y),
        "Matching relations": _matching_relations(index, x, y),
        "Values that count in favour": values[values["log-odds"] > 0],
        "Both are linked to": _common_partners(index, x, y),
        "Against: they may only look alike": lookalike,
        "Against: values that differ": values[values["log-odds"] < 0],
        "Against: neighbours whose partner has no fact with the other": _unshared_neighbours(index, x, y),
        "Against: linked to different entities": _conflicting_partners(index, x, y),
    }
    verdict = _decided_verdict(index.run.entities, decided, x, y)
    if verdict is None and (reason := rules.reason(x, y)):
        strength = index.strength("entity", x, y) or 0.0
        verdict = f"{_predicted_verdict(index, strength)} {reason}"
    return _explanation(index, "entity", x, y, verdict, sections)


def explain_relation_link(index: RunIndex, decided: DecisionState, x: int, y: int) -> Explanation:
    """Explain the link between two relations by those facts of x whose ends have partners in the graph of y."""
    graph = index.graphs["relation"][y]
    shared, lacking = ([list(map(index.caption, ends)) for ends in own.tolist()] for own in compared_facts(index, x, y))
    columns = ["subject", "object"]
    sections = {
        "Facts that both state": pd.DataFrame(shared, columns=columns),
        f"Against: facts that {graph} lacks, though it has both ends": pd.DataFrame(lacking, columns=columns),
    }
    return _explanation(index, "relation", x, y, _decided_verdict(index.run.relations, decided, x, y), sections)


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
    is_weighed = kind in index.run.evidence and verdict != KNOWN_VERDICT
    reasons = [reason.text for reason in link_reasons(index, kind, x, y)] if is_weighed else []
    return Explanation.of(
        claim, verdict, confidence, first | sections | last, [own for own in reasons if own not in verdict]
    )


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
        "evidence": np.where(status == PREDICTED, links_in_words(index.run, kind, starts, ends), ""),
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


def _decided_verdict(table: pd.DataFrame, decided: DecisionState, x: int, y: int) -> str | None:
    """Return what the ingest or a review says about a link, if either says anything."""
    decisions = decided.decisions
    about_pair = decisions[(decisions["suspended"] == "") & decisions[["x", "y"]].isin([x, y]).all(axis=1)]
    if len(about_pair):
        return decision_in_words(about_pair.iloc[0])
    ingested = ingested_clusters(table)
    if ingested[x] == ingested[y]:
        return KNOWN_VERDICT
    if decided.clusters[x] == decided.clusters[y]:
        return "Follows from accepted links."
    if (decided.rejected == sorted((x, y))).all(1).any():
        return "Ruled out by a rejected link."
    return None


def _weights(index: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    weights = pd.DataFrame(link_weights(index, kind, x, y).items(), columns=["evidence", "log-odds"])
    return weights.round(2).sort_values("log-odds", ascending=False)


def _runners_up(index: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    rows = [(index.title(kind, end), index.title(kind, best), own) for end, best, own in runners_up(index, kind, x, y)]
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
    rows = [(index.step(edge), index.step(other), strength) for edge, other, strength in shared_neighbours(index, x, y)]
    return pd.DataFrame(rows, columns=[*index.headings(x, y), "their link"])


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
        neighbours_of_other = representatives[compared_edge_rows(index, other, end)[:, 1]]
        edges = compared_edge_rows(index, end, other)
        positions, partners, _ = index.counterparts_of(edges[:, 1], graphs[other], linked_only=True)
        is_unshared = (representatives[partners] == partners) & ~np.isin(partners, neighbours_of_other)
        for edge, partner in zip(edges[positions[is_unshared]].tolist(), partners[is_unshared], strict=True):
            rows.append((graphs[end], index.step(Edge(*edge)), index.caption(partner)))
    return pd.DataFrame(rows, columns=["graph", "fact", "partner"])


def _matching_relations(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    roles_of_y = set(compared_edge_rows(index, y, x)[:, 0].tolist())
    rows = []
    for role in np.unique(compared_edge_rows(index, x, y)[:, 0]).tolist():
        relation, direction = divmod(role, 2)
        for partner, strength in index.counterparts("relation", relation, index.graphs["entity"][y]).items():
            other_role = 2 * partner + direction
            if other_role in roles_of_y:
                rows.append((index.role(role), index.role(other_role), strength))
    return pd.DataFrame(rows, columns=[*index.headings(x, y), "their link"])


def _compared_values(index: RunIndex, x: int, y: int) -> pd.DataFrame:
    rows = [
        (f"{own.field}: {own.value}", f"{own.other_field}: {own.other_value}", own.weight)
        for own in compared_values(index, x, y)
    ]
    return pd.DataFrame(rows, columns=[*index.headings(x, y), "log-odds"])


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
