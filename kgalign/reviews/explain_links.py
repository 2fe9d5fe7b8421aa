"""The evidence for one link."""

from collections import defaultdict

import numpy as np
import pandas as pd

from kgalign.data.dataset import ingested_clusters
from kgalign.data.results import Explanation
from kgalign.data.vocabulary import NAMES, TYPE, ending
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews.decisions import DecisionState
from kgalign.reviews.run_index import RunIndex

Sections = dict[str, pd.DataFrame]
WEIGHTS = "What the method weighed, in log-odds over an average also-ran"


def explain_entity_link(
    view: RunIndex, decided: DecisionState, attributes: pd.DataFrame, x: int, y: int
) -> Explanation:
    """`attributes` are those of the two, by key."""
    sides = [str(graph) for graph in view.graphs["entity"][[x, y]]]
    through, elsewhere = _third_graphs(view, x, y)
    values = _values(view, x, y)
    sections = {
        "Names and types": _names(view, attributes, (x, y), sides),
        "Matching neighbours": _neighbours(view, x, y, sides),
        "Matching relations": _relations(view, x, y, sides),
        "Matching values": values[values["log-odds"] > 0],
        "Both are linked to": through,
        "Against: values that differ": values[values["log-odds"] < 0],
        "Against: neighbours whose partner has no fact with the other": _missing(view, x, y),
        "Against: linked to different entities": elsewhere,
    }
    return _explanation(view, "entity", x, y, _decision(view, decided, x, y), sections)


def explain_relation_link(view: RunIndex, x: int, y: int) -> Explanation:
    facts, graph = view.run.facts, view.graphs["relation"][y]
    own, others = (facts[facts[:, 1] == relation][:, ::2].tolist() for relation in (x, y))
    theirs, shared, missed = set(map(tuple, others)), list[tuple[str, str]](), list[tuple[str, str]]()
    for s, o in own:
        ends = [next(iter(view.partners("entity", end, graph, LINK_THRESHOLD)), None) for end in (s, o)]
        if None not in ends:
            (shared if tuple(ends) in theirs else missed).append((view.caption(s), view.caption(o)))
    sections = {
        "Facts that both state": pd.DataFrame(shared, columns=["subject", "object"]),
        f"Against: facts that {graph} lacks, though it has both ends": pd.DataFrame(
            missed, columns=["subject", "object"]
        ),
    }
    canon = view.run.relations["canon"]
    return _explanation(view, "relation", x, y, "Known from the ingest." * bool(canon[x] == canon[y]), sections)


def _explanation(view: RunIndex, kind: str, x: int, y: int, settled: str, sections: Sections) -> Explanation:
    value = view.candidates(kind, x).get(y)
    if settled:
        verdict = settled
    elif not view.rated:
        verdict = "Not predicted." if value is None else f"Predicted, with the score {value:.2f}."
        verdict += f" The method {view.run.manifest.settings.method} ranks by learned vectors; the rest is context."
    elif value is None:
        verdict = "Not predicted: nothing made this pair a candidate, or a known link rules it out."
    else:
        verdict = f"{'Predicted' if value >= LINK_THRESHOLD else 'Not predicted'}, with the confidence {value:.2f}."
    if view.rated and kind not in view.run.evidence:
        verdict += " This run keeps no weights; train again to see them."
    claim = f"{view.title(kind, x)} = {view.title(kind, y)}"
    sections = {WEIGHTS: _weights(view, kind, x, y)} | sections | {"Runner-up": _rivals(view, kind, x, y)}
    return Explanation.of(claim, verdict, (value or 0.0) if view.rated else None, sections)


def _decision(view: RunIndex, decided: DecisionState, x: int, y: int) -> str:
    table, known = decided.decisions, ingested_clusters(view.run.entities)
    own = table[(table["suspended"] == "") & table[["x", "y"]].isin([x, y]).all(axis=1)]
    for decision, by, at in own[["decision", "by", "at"]].to_numpy():
        return f"{decision.capitalize()}ed by {by} at {at}."
    if known[x] == known[y]:
        return "Known from the ingest."
    if decided.classes[x] == decided.classes[y]:
        return "Follows from accepted links."
    return "Ruled out by a rejected link." * bool((decided.rejected == sorted((x, y))).all(1).any())


def _of_pair(table: pd.DataFrame, x: int, y: int) -> pd.DataFrame:
    return table[(table["x"] == min(x, y)) & (table["y"] == max(x, y))].drop(columns=["x", "y"])


def _weights(view: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    own = _of_pair(view.run.evidence.get(kind, pd.DataFrame(columns=["x", "y"])), x, y).astype(float).round(2)
    return own.melt(var_name="evidence", value_name="log-odds").sort_values("log-odds", ascending=False)


def _rivals(view: RunIndex, kind: str, x: int, y: int) -> pd.DataFrame:
    rows = []
    for own, other in ((x, y), (y, x)):
        rivals = view.candidates(kind, own, view.graphs[kind][other])
        rivals.pop(other, None)
        rows += [(view.title(kind, own), view.title(kind, rival), rivals[rival]) for rival in list(rivals)[:1]]
    return pd.DataFrame(rows, columns=["for", "candidate", view.measure])


def _names(view: RunIndex, attributes: pd.DataFrame, ends: tuple[int, int], sides: list[str]) -> pd.DataFrame:
    rows = []
    for side, (key, name) in zip(sides, view.run.entities[["key", "name"]].take(ends).to_numpy(), strict=True):
        own = attributes[attributes["entity"] == key]
        names = filter(None, [name, *own["value"][own["attribute"].isin(NAMES)]])
        rows.append((side, "; ".join(names), "; ".join(ending(own["value"][own["attribute"] == TYPE]))))
    table = pd.DataFrame(rows, columns=["graph", "names", "types"])
    table = table.loc[:, (table != "").any()]
    return table if table.shape[1] > 1 else table[:0]


def _neighbours(view: RunIndex, x: int, y: int, sides: list[str]) -> pd.DataFrame:
    """For each two linked neighbours, the two facts whose relations agree best."""
    theirs, best = defaultdict(list), dict[tuple[int, int], tuple[float, str, str, float]]()
    for edge in view.edges(y):
        theirs[edge.other].append(edge)
    for edge, partner, value in view.neighbours_partners(x, sides[1]):
        for other in theirs.get(partner, ()):
            row = view.trust.get((edge.role, other.role), 0), view.step(edge), view.step(other), value
            best[edge.other, partner] = max(row, best.get((edge.other, partner), row))
    return pd.DataFrame([row[1:] for row in best.values()], columns=[*sides, "their link"])


def _missing(view: RunIndex, x: int, y: int) -> pd.DataFrame:
    rows, graphs = [], view.graphs["entity"]
    for own, other in ((x, y), (y, x)):
        theirs = set(view.edge_rows(other)[:, 1].tolist())
        for edge, partner, _ in view.neighbours_partners(own, graphs[other], LINK_THRESHOLD):
            if partner not in theirs:
                rows.append((graphs[own], view.step(edge), view.caption(partner)))
    return pd.DataFrame(rows, columns=["graph", "fact", "partner"])


def _relations(view: RunIndex, x: int, y: int, sides: list[str]) -> pd.DataFrame:
    own, theirs = (np.unique(view.edge_rows(end)[:, 0]).tolist() for end in (x, y))
    rows = [
        (view.arrow(role), view.arrow(2 * partner + role % 2), value)
        for role in own
        for partner, value in view.partners("relation", role // 2, sides[1], LINK_THRESHOLD).items()
        if 2 * partner + role % 2 in theirs
    ]
    return pd.DataFrame(rows, columns=[*sides, "their link"])


def _values(view: RunIndex, x: int, y: int) -> pd.DataFrame:
    if "values" not in view.run.evidence:
        return pd.DataFrame({"log-odds": []})
    own, (first, second) = _of_pair(view.run.evidence["values"], x, y), view.graphs["entity"][sorted((x, y))]
    cells = {first: own["field"] + ": " + own["value"], second: own["other field"] + ": " + own["other value"]}
    return pd.DataFrame(cells)[view.graphs["entity"][[x, y]]].assign(**{"log-odds": own["weight"]})


def _third_graphs(view: RunIndex, x: int, y: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    graphs = view.graphs["entity"]
    left, right = ({graphs[row]: row for row in view.partners("entity", end, None, LINK_THRESHOLD)} for end in (x, y))
    both = [(left[graph], right[graph]) for graph in sorted(left.keys() & right.keys())]
    same = [view.title("entity", a) for a, b in both if a == b]
    other = [(view.title("entity", a), view.title("entity", b)) for a, b in both if a != b]
    return pd.DataFrame({"entity": same}), pd.DataFrame(other, columns=graphs[[x, y]])
