"""The evidence for one fact: where it is stated in other words, and the paths between its ends."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.results import Explanation
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews.run_index import Edge, RunIndex

MOST_PATHS = 200


class Statement(NamedTuple):
    """An edge between the fact's two ends, or between their partners in one other graph."""

    graph: str
    subject: int
    edge: Edge
    trust: float  # in its role to imply the fact's
    links: tuple[float, float]  # of the subjects, and of the objects


def statements(view: RunIndex, s: int, r: int, o: int) -> list[Statement]:
    """The strongest first. These are what the rules of `joint` fire on."""
    subjects, objects = ({end: 1.0} | view.partners("entity", end) for end in (s, o))
    found = []
    for subject, chance in subjects.items():
        own = view.edge_rows(subject)
        for edge in map(Edge._make, own[np.isin(own[:, 1], list(objects))].tolist()):
            if (subject, edge) != (s, (2 * r, o)):
                trust = view.trust.get((2 * r, edge.role), 0.0)
                found.append(
                    Statement(view.graphs["entity"][subject], subject, edge, trust, (chance, objects[edge.other]))
                )
    return sorted(found, key=lambda one: -one.trust * one.links[0] * one.links[1])


def paths(view: RunIndex, s: int, o: int) -> Iterator[str]:
    """Of two steps in the merged graph, those through the least connected entities first."""
    classes = view.run.tensors.get("entity_classes", view.run.entities["canon"].to_numpy())
    ends = []
    for end in (s, o):
        members = [end, *(row for row in view.partners("entity", end) if classes[row] == classes[end])]
        edges = np.concatenate([view.edge_rows(row) for row in members])
        ends.append(edges[~np.isin(classes[edges[:, 1]], classes[[s, o]])])
    _, i, j = np.intersect1d(*(classes[edges[:, 1]] for edges in ends), return_indices=True)
    for n in np.argsort(view.degrees[ends[0][i, 1]], kind="stable"):
        (role, between), (back, _) = ends[0][i[n]], ends[1][j[n]]
        yield f"{view.caption(s)} {view.step(Edge(role, between))} {view.step(Edge(back ^ 1, o))}"


def explain_fact(view: RunIndex, s: int, r: int, o: int, written: bool, confidence: float | None) -> Explanation:
    """A fact that was `written` back has its `confidence` from there."""
    graph, own = view.graphs["entity"][s], view.edge_rows(s)
    objects = own[own[:, 0] == 2 * r, 1].tolist()
    if o in objects:
        verdict = f"Stated by {graph}."
    elif written:
        verdict = "Predicted." if confidence is None else f"Predicted, with the confidence {confidence:.2f}."
    else:
        verdict = "Neither stated nor written back from this run; `kgalign predict` ranks any object."
    if not view.rated:
        verdict += f" The method {view.run.manifest.settings.method} ranks by learned vectors; the rest is context."
    rows = [
        (one.graph, f"{view.caption(one.subject)} {view.step(one.edge)}", one.trust, *one.links)
        for one in statements(view, s, r, o)
    ]
    stated = pd.DataFrame(rows, columns=["graph", "fact", "implies this one", "subjects' link", "objects' link"])
    stated = stated if "rules" in view.run.evidence else stated.drop(columns="implies this one")
    through = pd.DataFrame({"path": list(islice(paths(view, s, o), MOST_PATHS))})
    if stated.empty and through.empty and o not in objects:
        verdict += " No fact or short path joins the two, so only embeddings, counts and names can speak for it."
    sections = {
        "Other graphs state": stated[stated["graph"] != graph],
        f"{graph} itself states": stated[stated["graph"] == graph].iloc[:, 1:-2],
        "Paths between the two": through,
        "Other objects that it has": pd.DataFrame({"object": [view.caption(row) for row in objects if row != o]}),
    }
    claim = f"{view.title('entity', s)} {view.arrow(2 * r)} {view.title('entity', o)}"
    return Explanation.of(claim, verdict, confidence, sections)


def brief(view: RunIndex, s: int, r: int, o: int) -> str:
    found, graph = statements(view, s, r, o), view.graphs["entity"][s]
    best = next((one for one in found if min(one.links) >= LINK_THRESHOLD or not view.rated), None)
    path = next(paths(view, s, o), None) if not best or best.trust < LINK_THRESHOLD else None
    parts = [f"path {path}"] if path else []
    if best:
        others = {one.graph for one in found if one.trust >= LINK_THRESHOLD} - {best.graph, graph}
        also = f" (also {', '.join(sorted(others))})" if others else ""
        parts.insert(0, f"{best.graph} states {view.caption(best.subject)} {view.step(best.edge)}{also}")
    return "; ".join(parts) or "embeddings; no fact or short path joins the two"
