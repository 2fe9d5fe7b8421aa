"""Telling the user how a dataset's rules bear on a training."""

import numpy as np

from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.progress import log
from kgalign.data.rules.changes import refuse_contradictions, warn_of_gone_columns
from kgalign.data.settings import Settings
from kgalign.match.resolver.constraints import Constraints


def check_rules(graph: TrainingGraph, settings: Settings) -> None:
    """Log the rules, warn of any that cannot do what it says, and refuse those that a replace made contradictory."""
    if not graph.rules:
        return
    if settings.method != "joint":
        log.warning("The method %s does not heed the dataset's rules about columns; joint does", settings.method)
        return
    refuse_contradictions(graph.rules)
    for rule in graph.rules:
        log.info("Rule: %s", rule)
        if not settings.text and rule.kind != "ignore" and any(column.role == "name" for column in rule.columns):
            log.warning("--no-text hides the names, so the rule `%s` does not apply to them", rule)
    warn_of_gone_columns(graph.rules)


def warn_of_disjoint_columns(constraints: Constraints | None, graphs: Rows) -> None:
    """Warn of each rule under which no two graphs share a value, as its columns are probably spelled differently."""
    if constraints is None:
        return
    for rule, values in constraints.values.items():
        rows, numbers = values.nonzero()
        by_graph = np.unique(np.column_stack([numbers, graphs[rows]]), axis=0)
        has_several_graphs = len(np.unique(by_graph[:, 1])) > 1
        if has_several_graphs and len(np.unique(numbers)) == len(by_graph):
            log.warning("The columns of the rule `%s` share no value, so no two entities with values are linked", rule)
