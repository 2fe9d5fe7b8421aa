"""Adding to a dataset's rules, taking some back, and carrying them over to other data."""

from collections import defaultdict
from collections.abc import Sequence

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.rules.headings import PART_SEPARATOR, Headings
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.rule import Column, Rule, ignored_columns
from kgalign.data.rules.stated import Kind, Named, Rules
from kgalign.data.vocabulary import TYPE

ADVICE = "leave one out, or take a stored one back with `kgalign rules DATASET --forget COLUMN`"


def with_stated(rules: Sequence[Rule], stated: Rules, lookup: ColumnLookup) -> tuple[Rule, ...]:
    """Return the rules with those that a user has stated. One that is there already is not added again."""
    combined = list(rules)
    for kind, named in stated.listed():
        columns = lookup.require(named)
        if kind == "ignore":
            combined += [_ignoring(column, lookup) for column in columns]
        else:
            combined.append(_comparing(kind, columns, lookup))
    distinct = tuple(dict.fromkeys(combined))
    refuse_contradictions(distinct)
    _refuse_ignoring_part_of_name(distinct, lookup)
    return distinct


def without_columns(rules: Sequence[Rule], forgotten: Sequence[Named], lookup: ColumnLookup) -> tuple[Rule, ...]:
    """Return the rules less each that has one of the `forgotten` columns, which may be gone."""
    gone = defaultdict(list)
    for rule in rules:
        for column in rule.gone_columns:
            gone[column.graph].append(column)
    # A gone column has the heading of no present one, but may have that of one that is refused.
    usable = {
        graph: [column for column in columns if column not in lookup.refusals]
        for graph, columns in lookup.columns.items()
    }
    known = ColumnLookup({graph: usable.get(graph, []) + gone[graph] for graph in sorted({*usable, *gone})})

    dropped: set[Rule] = set()
    for named in forgotten:
        columns = known.require(named)
        found = [rule for rule in rules if not set(rule.columns).isdisjoint(columns)]
        if not found:
            raise KgalignError(f"there is no rule about {' or '.join(map(str, columns))}")
        dropped.update(found)
    return tuple(rule for rule in rules if rule not in dropped)


def carried_over(rules: Sequence[Rule], lookup: ColumnLookup) -> tuple[Rule, ...]:
    """Return the rules for the data that replaces theirs. A rule keeps a column that is gone, as it may come back."""
    carried = []
    for rule in rules:
        if rule.kind == "ignore":
            carried.append(_ignoring(lookup.again(rule.columns[0]), lookup))
        else:
            carried.append(Rule(kind=rule.kind, columns=tuple(map(lookup.again, rule.columns))))
    return tuple(dict.fromkeys(carried))


def warn_of_gone_columns(rules: Sequence[Rule]) -> None:
    for rule in rules:
        for column in rule.gone_columns:
            log.warning(
                "%s no longer has the column %r, so the rule `%s` does not apply to it; "
                "state the rule anew, or take it back with `kgalign rules DATASET --forget %s`",
                column.graph,
                column.heading,
                rule,
                column,
            )


def refuse_contradictions(rules: Sequence[Rule]) -> None:
    """Raise an error if a column is both ignored and compared, or is compared with two columns of one graph."""
    ignoring = {column: rule for rule in rules for column in ignored_columns([rule])}
    partners: dict[tuple[Column, str], tuple[Column, Rule]] = {}
    for rule in rules:
        for pair in rule.compared_columns:
            for column, other in (pair, pair[::-1]):
                if column in ignoring:
                    raise KgalignError(f"the rules `{rule}` and `{ignoring[column]}` contradict each other; {ADVICE}")
                partner, earlier = partners.setdefault((column, other.graph), (other, rule))
                if partner != other:
                    raise KgalignError(
                        f"the rules `{earlier}` and `{rule}` contradict each other, as {column} is compared with "
                        f"only one column of {other.graph}; {ADVICE}"
                    )


def _comparing(kind: Kind, columns: list[Column], lookup: ColumnLookup) -> Rule:
    rule = Rule(kind=kind, columns=tuple(columns))
    graphs = [column.graph for column in columns]
    if len(set(graphs)) < len(graphs):
        raise KgalignError(f"the rule `{rule}` has two columns of one graph; name one in each, as GRAPH=COLUMN")
    # In a lone graph, a constraint on one column holds among its duplicates.
    if len(columns) == 1 and not (rule.is_constraint and len(lookup.columns) == 1):
        others = [graph for graph in lookup.columns if graph not in graphs]
        advice = lookup.advice(columns[0].heading, others) if others else "this dataset has no other graph"
        raise KgalignError(
            f"the rule `{rule}` needs a column of another graph, as in {columns[0]},GRAPH=COLUMN; {advice}"
        )
    if kind == "correspond" and any(column.role == "id" for column in columns):
        raise KgalignError(
            f"the rule `{rule}` names ids, which are no evidence; if equal ids mean a link, make it a key"
        )
    return rule


def _ignoring(column: Column, lookup: ColumnLookup) -> Rule:
    """Return the rule that ignores a column, with any types that were copied from it, or the parts of a name."""
    headings = lookup.headings.get(column.graph, Headings())
    copies = [TYPE] if column.heading in headings.types else []
    if column.role == "name":
        copies += [part for name in headings.names if PART_SEPARATOR in name for part in name.split(PART_SEPARATOR)]
    return Rule(kind="ignore", columns=(column, *(Column(graph=column.graph, heading=copy) for copy in copies)))


def _refuse_ignoring_part_of_name(rules: Sequence[Rule], lookup: ColumnLookup) -> None:
    """Raise an error if the matcher would still see an ignored column inside the names."""
    ignored = ignored_columns(rules)
    nameless_graphs = {column.graph for column in ignored if column.role == "name"}
    for column in ignored:
        names = lookup.headings.get(column.graph, Headings()).names
        is_part = any(column.heading in name.split(PART_SEPARATOR) for name in names)
        if is_part and column.graph not in nameless_graphs:
            raise KgalignError(
                f"{column} cannot be ignored alone, as it is a part of the names; ignore {column.graph}=name as a "
                "whole, or ingest again with another --name-column"
            )
