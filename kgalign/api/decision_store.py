"""Storing and withdrawing one reviewer's decisions on cases of any kind, which are named by graph and id."""

from dataclasses import dataclass

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.node_index import NodeIndex, end_keys
from kgalign.graphdb import decisions, reading, verdicts
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.verdicts import StoredNodes
from kgalign.reviews.decisions import ACCEPT, PAIR, REJECT
from kgalign.reviews.verdicts import ENTITY, FACT, MAX_COMMENT_LENGTH, RELATION, UNSURE, Case

# A decision is withdrawn only while it is as it was seen, in these columns.
IDENTIFYING = ["pair", "by", "decision"]


def read_nodes(database: Database, header: Header) -> StoredNodes:
    return StoredNodes(NodeIndex(reading.entities(database, header)), NodeIndex(reading.relations(database, header)))


@dataclass(frozen=True)
class DecisionStore:
    """Each method that stores something returns what is new, as a table that `withdraw` takes."""

    database: Database
    header: Header
    nodes: StoredNodes
    by: str
    overwrites: bool = True
    """If this is false, a decision that contradicts the stored one on its case is refused."""

    def decide(self, case: Case, decision: str, comment: str = "") -> pd.DataFrame:
        """Accept or reject a case, or note that the reviewer is unsure of it."""
        if decision not in (ACCEPT, REJECT, UNSURE):
            raise KgalignError(f"the decision is {decision!r}, expected {ACCEPT}, {REJECT} or {UNSURE}")
        table = self.named([case]).assign(decision=decision, comment=comment)
        if case.kind == ENTITY and decision != UNSURE:
            return self.record_links(table.assign(split=""))
        return self.record_verdicts(table.assign(kind=case.kind, relation=case.relation))

    def record_links(self, table: pd.DataFrame) -> pd.DataFrame:
        """Store all or none of these decisions on entities. They have PAIR, `decision`, `comment` and `split`."""
        return decisions.record(self.database, self.header, self.nodes.entities, self._signed(table), self.overwrites)

    def record_verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        """Store all or none of these verdicts. They have PAIR, `decision`, `comment`, `kind` and `relation`."""
        return verdicts.record(self.database, self.header, self.nodes, self._signed(table), self.overwrites)

    def withdraw(self, seen: pd.DataFrame) -> bool:
        """Delete some decisions, or else some verdicts, unless they have changed. Return whether there were any."""
        are_verdicts = "kind" in seen
        if are_verdicts:
            return verdicts.forget(self.database, self.header, self.nodes, seen[IDENTIFYING])

        def chosen(stored: pd.DataFrame) -> pd.DataFrame:
            return stored[stored["pair"].isin(stored[IDENTIFYING].merge(seen[IDENTIFYING])["pair"])]

        return decisions.forget_chosen(self.database, self.header, self.nodes.entities, end_keys(seen), chosen)

    def forget_verdicts(self, case: Case) -> bool:
        """Delete any acceptance or rejection of a fact or of a link of relations, or else this reviewer's doubt."""
        # An acceptance and a rejection have the same key.
        for decision in (ACCEPT, UNSURE):
            keys = verdicts.verdict_keys(pd.DataFrame([case]).assign(by=self.by, decision=decision))
            if verdicts.forget(self.database, self.header, self.nodes, pd.DataFrame({"pair": keys}, dtype="str")):
                return True
        return False

    def named(self, cases: list[Case]) -> pd.DataFrame:
        """Return the columns PAIR of some cases. Refuse any that the dataset cannot have."""
        rows = []
        for case in cases:
            nodes = self.nodes.relations if case.kind == RELATION else self.nodes.entities
            x, y = case.rows(nodes)
            if case.kind == FACT:
                case.relation_row(self.nodes.relations)
            names = nodes.table["name"]
            rows.append((case.graph, case.id, names.iat[x], case.other_graph, case.other_id, names.iat[y]))
        return pd.DataFrame(rows, columns=PAIR, dtype="str")

    def _signed(self, table: pd.DataFrame) -> pd.DataFrame:
        if any(len(comment) > MAX_COMMENT_LENGTH for comment in table["comment"]):
            raise KgalignError(f"a comment may have {MAX_COMMENT_LENGTH:,} characters at most")
        return table.assign(by=self.by)
