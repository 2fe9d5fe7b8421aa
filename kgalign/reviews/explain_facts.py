"""The evidence for one fact: where it is stated in other words, its rules, and the paths between its ends."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.results import Explanation
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.reviews import wording
from kgalign.reviews.fact_rules import fired_rules
from kgalign.reviews.run_index import Edge, RunIndex
from kgalign.reviews.wording import Reason

MAX_PATHS = 200
MAX_REASONS = 4  # This many statements, rules and paths are put into sentences.
MIN_STRONG_RULE = 0.5  # A rule with this confidence speaks for a fact.


class Statement(NamedTuple):
    """An edge between the fact's two ends, or between their duplicates or their partners in another graph."""

    graph: str
    subject: int
    edge: Edge
    rule_confidence: float
    """The confidence of the rule that such an edge implies the fact."""
    subject_link: float
    """The strength of the link between the two subjects, or 1 if they are one entity."""
    object_link: float

    def text(self, index: RunIndex) -> str:
        return index.fact(self.subject, self.edge)


def explain_fact(index: RunIndex, fact: tuple[int, int, int], written: list[float | None], said: str) -> Explanation:
    """Explain a fact. If it is `written` back, that list has its confidence. `said` is any reviewer's verdict."""
    s, r, o = fact
    confidence = written[0] if written else None
    graph = index.graphs["entity"][s]
    edges = index.edge_rows(s)
    objects = edges[edges[:, 0] == 2 * r, 1].tolist()
    stated = _statement_table(index, _statements(index, s, r, o))
    paths = pd.DataFrame({"path": list(islice(_paths(index, s, o), MAX_PATHS))})

    if said:
        verdict = said
    elif o in objects:
        verdict = f"Stated by {graph}."
    elif restated := _stated_by_duplicates(index, s, r, o):
        verdict = f"Stated by {graph} in other words: {restated.text(index)}."
    elif written:
        verdict = "Predicted." if confidence is None else f"Predicted, with the confidence {confidence:.2f}."
    else:
        verdict = "Neither stated nor written back from this run; `kgalign predict` ranks any object."
    if not index.has_confidences:
        verdict += f" The method {index.settings.method} ranks by learned vectors; the rest is context."
    reasons = [reason.text for reason in fact_reasons(index, s, r, o)]

    in_own_graph = stated["graph"] == graph
    sections = {
        "Other graphs state": stated[~in_own_graph],
        f"{graph} itself states": stated[in_own_graph].drop(columns=["graph", "subjects' link", "objects' link"]),
        "Paths between the two": paths,
        "Other objects that it has": pd.DataFrame({"object": [index.caption(row) for row in objects if row != o]}),
    }
    claim = wording.fact(index.title("entity", s), index.relation_caption(r), index.title("entity", o))
    return Explanation.of(claim, verdict, confidence, sections, reasons)


def fact_reasons(index: RunIndex, s: int, r: int, o: int, limit: int = MAX_REASONS) -> list[Reason]:
    """Return sentences about the fact (s, r, o): its `limit` best grounds, and then any other object."""
    grounds = [
        (statement.rule_confidence, _statement_in_words(index, statement))
        for statement in _linked_statements(index, s, r, o)[:limit]
    ]
    # The fact in other words is the easiest reason to check, so a strong one comes before any longer rule.
    strong = [ground for ground in grounds if ground[0] >= MIN_STRONG_RULE]
    others = [ground for ground in grounds if ground[0] < MIN_STRONG_RULE]
    if len(strong) < limit:
        others += [(fired.strength, fired.sentence) for fired in fired_rules(index, s, r, o, limit)]
    grounds = [*strong, *sorted(others, key=lambda ground: -ground[0])][:limit]
    reasons = [Reason(text, int(confidence >= MIN_STRONG_RULE)) for confidence, text in grounds]
    if not reasons:
        reasons = [Reason(f"A short path joins the two: {path}.", 0) for path in islice(_paths(index, s, o), limit)]
    return (reasons or [Reason(_base_rate(index, r, o), 0)]) + _other_objects(index, s, r, o)


def fact_summary(index: RunIndex, s: int, r: int, o: int) -> str:
    """Return the best evidence for the fact (s, r, o) in one line."""
    return fact_reasons(index, s, r, o, limit=1)[0].text


def _statement_in_words(index: RunIndex, statement: Statement) -> str:
    text = f"{statement.graph} states “{statement.text(index)}”."
    if "rules" not in index.run.evidence:
        return text
    return f"{text} Such a fact implies this one in {wording.percentage(statement.rule_confidence)} of cases."


def _base_rate(index: RunIndex, r: int, o: int) -> str:
    """Return what can be said of a fact that no rule predicts: how common its object is in its relation."""
    count = int((index.edge_rows(o)[:, 0] == 2 * r + 1).sum())
    return (
        f"No rule or short path joins the two, so only similar facts can suggest it. {count:,} of the "
        f"{len(index.relation_ends(r)):,} “{index.relation_caption(r)}” facts have the object {index.caption(o)}."
    )


def _other_objects(index: RunIndex, s: int, r: int, o: int) -> list[Reason]:
    edges = index.edge_rows(s)
    others = edges[(edges[:, 0] == 2 * r) & (edges[:, 1] != o), 1]
    if not len(others):
        return []
    more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
    stated = index.fact(s, Edge(2 * r, others[0]))
    return [Reason(f"{index.graphs['entity'][s]} already states “{stated}”{more}.", 0)]


def _stated_by_duplicates(index: RunIndex, s: int, r: int, o: int) -> Statement | None:
    """Return an edge that is the fact (s, r, o) but for duplicates of its ends or a synonym of its relation."""
    subjects = index.duplicates("entity", s)
    objects = index.duplicates("entity", o)
    roles = [2 * relation for relation in index.duplicates("relation", r)]
    for statement in _statements(index, s, r, o):
        if statement.subject in subjects and statement.edge.role in roles and statement.edge.neighbour in objects:
            return statement
    return None


def _linked_statements(index: RunIndex, s: int, r: int, o: int) -> list[Statement]:
    """Return those statements whose ends are the fact's own or are linked to them, and whose rule has ever held."""
    statements = _statements(index, s, r, o)
    if not index.has_confidences:
        return statements
    return [
        statement
        for statement in statements
        if statement.rule_confidence and min(statement.subject_link, statement.object_link) >= LINK_THRESHOLD
    ]


def _statements(index: RunIndex, s: int, r: int, o: int) -> list[Statement]:
    """Return the edges from which the rules of `joint` infer the fact (s, r, o), the strongest first."""
    subjects = {s: 1.0} | index.possible_partners("entity", s)
    objects = {o: 1.0} | index.possible_partners("entity", o)
    statements = []
    for subject, subject_link in subjects.items():
        graph = index.graphs["entity"][subject]
        edges = index.edge_rows(subject)
        for edge in map(Edge._make, edges[np.isin(edges[:, 1], list(objects))].tolist()):
            if subject == s and edge == Edge(2 * r, o):
                continue
            confidence = index.rule_confidence(2 * r, edge.role)
            statements.append(Statement(graph, subject, edge, confidence, subject_link, objects[edge.neighbour]))
    return sorted(statements, key=lambda each: -each.rule_confidence * each.subject_link * each.object_link)


def _statement_table(index: RunIndex, statements: list[Statement]) -> pd.DataFrame:
    rows = [
        (
            statement.graph,
            statement.text(index),
            statement.rule_confidence,
            statement.subject_link,
            statement.object_link,
        )
        for statement in statements
    ]
    table = pd.DataFrame(rows, columns=["graph", "fact", "implies this one", "subjects' link", "objects' link"])
    return table if "rules" in index.run.evidence else table.drop(columns="implies this one")


def _paths(index: RunIndex, s: int, o: int) -> Iterator[str]:
    """Yield the paths of two steps from s to o in the merged graph, those through entities of low degree first."""
    clusters = index.run.tensors.get("entity_classes", index.run.entities["canon"].to_numpy())
    if clusters[s] == clusters[o]:
        return

    def outward_edges(end: int) -> Rows:
        partners = [row for row in index.possible_partners("entity", end) if clusters[row] == clusters[end]]
        edges = np.concatenate([index.edge_rows(row) for row in (end, *partners)])
        return edges[~np.isin(clusters[edges[:, 1]], clusters[[s, o]])]

    from_subject = outward_edges(s)
    from_object = outward_edges(o)
    _, i, j = np.intersect1d(clusters[from_subject[:, 1]], clusters[from_object[:, 1]], return_indices=True)
    for position in np.argsort(index.degrees[from_subject[i, 1]], kind="stable"):
        first_step = Edge(*from_subject[i[position]])
        # Flipping a role's lowest bit reverses its direction.
        second_step = Edge(from_object[j[position], 0] ^ 1, o)
        yield f"“{index.fact(s, first_step)}” and “{index.fact(first_step.neighbour, second_step)}”"
