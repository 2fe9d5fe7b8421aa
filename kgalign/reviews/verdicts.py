"""Verdicts: what reviewers have said of facts and of links between relations, and which cases they are unsure of.

Like a decision, a verdict names its two ends by graph, id and name. It counts while both have that id and that name.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from kgalign.data.arrays import rows_in
from kgalign.data.dataset import Rows, TrainingGraph, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.data.node_index import Key, NodeIndex
from kgalign.reviews.decisions import ACCEPT, COLUMNS, REJECT, DecisionState, evaluate_decisions, located

UNSURE = "unsure"
ENTITY = "entity"
RELATION = "relation"
FACT = "fact"
MAX_COMMENT_LENGTH = 2000
# `kind` is ENTITY or RELATION for a link. A FACT runs from the first end to the other, under the id `relation`.
VERDICT_COLUMNS = [*COLUMNS, "comment", "kind", "relation"]


class Case(NamedTuple):
    """Something to decide: a link between two entities or two relations, or a fact."""

    kind: str
    graph: str
    id: str
    other_graph: str
    other_id: str
    relation: str = ""

    @classmethod
    def of(cls, kind: str, table: pd.DataFrame, x: int, y: int, relation: str = "") -> Self:
        """Return the case between two rows of a table of entities or relations."""
        graphs, ids = table["graph"].array, table["id"].array
        return cls(kind, graphs[x], ids[x], graphs[y], ids[y], relation)

    @property
    def ends(self) -> list[Key]:
        return [(self.graph, self.id), (self.other_graph, self.other_id)]

    @property
    def identity(self) -> tuple[str, tuple[Key, ...], str]:
        """This is the same for both directions of a link."""
        return self.kind, tuple(self.ends if self.kind == FACT else sorted(self.ends)), self.relation

    def rows(self, nodes: NodeIndex) -> tuple[int, int]:
        """Return the rows of the two ends. Raise an error if they cannot be those of a case."""
        noun = RELATION if self.kind == RELATION else ENTITY
        x, y = (nodes.require(end, noun) for end in self.ends)
        if self.kind == FACT and self.graph != self.other_graph:
            raise KgalignError("the subject, relation and object of a fact must be of one graph")
        if self.kind != FACT and x == y:
            raise KgalignError(f"the two are one and the same {noun}, and a link joins two")
        return x, y

    def relation_row(self, relations: NodeIndex) -> int:
        return relations.require((self.graph, self.relation), RELATION)


@dataclass(frozen=True)
class VerdictState:
    """What a dataset's verdicts mean for its tables of entities and relations."""

    relation_links: DecisionState
    """The links between relations that are accepted or rejected."""
    facts: pd.DataFrame
    """The facts that are accepted or rejected, with the rows `x`, `r` and `y`, and why any is `suspended`."""

    @property
    def suspended(self) -> pd.Series:
        """Why each acceptance or rejection does not count, or "" if it does."""
        return pd.concat([self.facts["suspended"], self.relation_links.decisions["suspended"]]).astype("str")

    def fact_rows(self, decision: str) -> Rows:
        """Return the accepted facts or the rejected ones, less any that is suspended, shape (facts, 3)."""
        own = self.facts[(self.facts["suspended"] == "") & (self.facts["decision"] == decision)]
        return np.asarray(own[["x", "r", "y"]].to_numpy(np.int64))

    def new_facts(self, stated: Rows) -> Rows:
        """Return the accepted facts that are not among the `stated` ones."""
        accepted = self.fact_rows(ACCEPT)
        return accepted[~rows_in(accepted, stated[np.isin(stated[:, 0], accepted[:, 0])])]


def evaluate_verdicts(verdicts: pd.DataFrame, entities: pd.DataFrame, relations: pd.DataFrame) -> VerdictState:
    """Work out which verdicts count. Links between relations follow the rules of those between entities."""
    certain = verdicts[verdicts["decision"] != UNSURE]
    relation_links = evaluate_decisions(certain[certain["kind"] == RELATION].assign(duplicates=True), relations)

    facts = certain[certain["kind"] == FACT]
    if facts.empty:
        return VerdictState(relation_links, facts.assign(x=0, r=0, y=0, suspended=""))
    facts = located(facts, entities).assign(r=rows_by_id(relations, facts.assign(id=facts["relation"])))
    is_gone = facts["r"] < 0
    facts.loc[is_gone, "suspended"] = "there is no relation " + facts["relation"][is_gone]
    return VerdictState(relation_links, facts)


def for_training(graph: TrainingGraph, state: VerdictState, held_out: Rows) -> TrainingGraph:
    """Return the graph with the accepted facts and relation links as given. A `held_out` fact stays out of it."""
    accepted = state.new_facts(np.concatenate([graph.facts, held_out]))
    links = state.relation_links
    return replace(
        graph,
        facts=np.concatenate([graph.facts, accepted]),
        accepted_facts=accepted,
        relations=links.applied(graph.relations) if len(links.active(ACCEPT)) else graph.relations,
        rejected_relations=links.rejected,
    )


def decision_moments(decisions: pd.DataFrame, verdicts: pd.DataFrame) -> Rows:
    """Return the moment of each acceptance and each rejection, of any kind."""
    is_certain = (verdicts["decision"] != UNSURE).to_numpy()
    return np.concatenate([decisions["moment"].to_numpy(np.int64), verdicts["moment"].to_numpy()[is_certain]])


def has_effect(verdicts: pd.DataFrame) -> bool:
    """Return whether any verdict accepts or rejects something."""
    return bool(verdicts["decision"].isin([ACCEPT, REJECT]).any())
