"""OWL's class expressions as plain facts: "a subclass of what is part of some hand" becomes "part of hand"."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from kgalign.data.vocabulary import BLANK, OWL, RDF, SUBCLASS_OF, is_blank
from kgalign.io.sources.rdf.selection import edges_with, is_literal
from kgalign.io.sources.statements import text_table

EQUIVALENT_CLASS = f"{OWL}equivalentClass"
INTERSECTION = f"{OWL}intersectionOf"
UNIONS = (f"{OWL}unionOf", f"{OWL}disjointUnionOf")
ON_PROPERTY = f"{OWL}onProperty"
FILLERS = tuple(OWL + name for name in ("someValuesFrom", "allValuesFrom", "hasValue", "onClass"))
MAX_COUNTS = (f"{OWL}qualifiedCardinality", f"{OWL}maxQualifiedCardinality")
FIRST = f"{RDF}first"
REST = f"{RDF}rest"

Fact = tuple[str, str, str]


def implied_facts(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the `subject`, `predicate` and `object` of what class expressions say about classes that have an IRI."""
    expressions = _Expressions(triples)
    facts: list[Fact] = []
    for subject, predicate, node in _rows(edges_with(triples, SUBCLASS_OF, EQUIVALENT_CLASS)):
        if node.startswith(BLANK):
            facts += expressions.conditions(subject, node)
            if predicate == EQUIVALENT_CLASS:
                facts += expressions.subclasses(subject, node)
    for subject in edges_with(triples, INTERSECTION, *UNIONS)["subject"].unique().tolist():
        if not subject.startswith(BLANK):
            facts += expressions.conditions(subject, subject)
            facts += expressions.subclasses(subject, subject)
    table = text_table(["subject", "predicate", "object"], *zip(*facts, strict=True))
    return table[~is_blank(table["subject"]) & ~is_blank(table["predicate"]) & ~is_blank(table["object"])]


class _Expressions:
    """The nodes of a graph's class expressions and lists. A malformed one may lead in a circle."""

    def __init__(self, triples: pd.DataFrame) -> None:
        self._objects = defaultdict[str, dict[str, str]](dict)
        for node, predicate, end in _rows(
            edges_with(triples, INTERSECTION, *UNIONS, ON_PROPERTY, *FILLERS, FIRST, REST)
        ):
            self._objects[node][predicate] = end
        counts = triples[triples["predicate"].isin(MAX_COUNTS) & is_literal(triples)]
        self._denials = set(counts["subject"][counts["object"] == "0"])

    def conditions(self, subject: str, expression: str) -> Iterator[Fact]:
        """Yield the superclasses and the restrictions of a class whose members all satisfy the expression."""
        waiting = [expression]
        seen = {expression}
        while waiting:
            node = waiting.pop()
            objects = self._objects[node]
            if ON_PROPERTY in objects and node not in self._denials:
                yield from ((subject, objects[ON_PROPERTY], objects[name]) for name in FILLERS if name in objects)
            for member in self._members(node, INTERSECTION):
                if not member.startswith(BLANK):
                    yield subject, SUBCLASS_OF, member
                elif member not in seen:
                    seen.add(member)
                    waiting.append(member)

    def subclasses(self, subject: str, expression: str) -> Iterator[Fact]:
        """Yield the subclasses of a class that equals the expression, which are the members of a union."""
        for union in UNIONS:
            yield from ((member, SUBCLASS_OF, subject) for member in self._members(expression, union))

    def _members(self, node: str, operator: str) -> Iterator[str]:
        seen = set()
        cell = self._objects[node].get(operator)
        while cell and cell not in seen and FIRST in self._objects[cell]:
            seen.add(cell)
            yield self._objects[cell][FIRST]
            cell = self._objects[cell].get(REST)


def _rows(triples: pd.DataFrame) -> Iterator[Fact]:
    return zip(triples["subject"].tolist(), triples["predicate"].tolist(), triples["object"].tolist(), strict=True)
