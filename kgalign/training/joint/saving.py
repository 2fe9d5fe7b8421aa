"""All that a joint run keeps so that it can match the entities that come later."""

from dataclasses import replace

import numpy as np

from kgalign.match.blocking.saved_index import GraphIndex, Tokeniser
from kgalign.match.duplicates.graphs import alone
from kgalign.match.duplicates.saved import SavedGraph
from kgalign.match.entities import Entities
from kgalign.match.features.fields import Fields
from kgalign.match.features.values import Values
from kgalign.match.matcher import FittedMatcher
from kgalign.match.pairs import Pairs
from kgalign.match.saved import SavedMatching


def saved_matching(
    given: Entities, name_columns: dict[str, str], graphs: list[SavedGraph], fitted: FittedMatcher
) -> SavedMatching:
    """Return the saved matching of these entities, which are as they were before their duplicates were collapsed."""
    _observe_every_field(fitted)
    result = fitted.result
    matched = fitted.prepared.evidence.entities
    return SavedMatching(
        matcher=fitted.matcher,
        census=matched.census_of_whole(),
        graphs=graphs,
        indexes=[_index(given, number, saved, fitted) for number, saved in enumerate(graphs)],
        name_columns=name_columns,
        uses_names=given.settings.text,
        representatives=matched.representatives,
        matches=result.matches,
        links=result.context.links,
        direct_links=result.context.direct_links,
    )


def _observe_every_field(fitted: FittedMatcher) -> None:
    """Check one pair in each two corresponding fields, so that the census notes all that any later check needs."""
    fields = fitted.prepared.evidence.find(Fields)
    if fields is None:
        return
    comparisons = [fields.comparison(pair.left, pair.right) for pair in fields.learned.pairs]
    x, y = np.array([[own.left.holders[0], own.right.holders[0]] for own in comparisons], np.int64).reshape(-1, 2).T
    fields.observe(Pairs(x, y, fields.entities.graphs), fitted.result.context)


def _index(given: Entities, number: int, saved: SavedGraph, fitted: FittedMatcher) -> GraphIndex:
    """Index one graph. Its values are read as they are beside the other graphs, which may settle a date's order."""
    parameters = given.parameters
    is_large = bool(np.bincount(given.graphs).max() > parameters.names.long_ngrams_from)
    if values := fitted.prepared.evidence.find(Values):
        reading = Tokeniser.of(values.descriptions.readings, number, is_large, given.rule_readings)
    else:
        own = saved.model.parts.values if saved.model else None
        reading = Tokeniser.of(own.readings if own else None, 0, is_large, given.rule_readings)
    tables = alone(given, number)[1].graph
    return GraphIndex.of(replace(tables, rules=given.graph.rules), reading, parameters)
