"""Taking some entities out of a dataset, as if they were to arrive later."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.dataset import NO_PAIRS, Dataset, TrainingGraph


def withhold(graph: TrainingGraph, is_withheld: Mask) -> tuple[TrainingGraph, Dataset]:
    """Return the graph without these entities, and the entities with their values and facts.

    None of them may have a known link. Then the relations' overlaps owe nothing to them, and stay as they are.
    """
    is_late_fact = is_withheld[graph.facts[:, 0]] | is_withheld[graph.facts[:, 2]]
    is_late_value = is_withheld[graph.attributes["entity"]]
    entities, facts, values = _part(graph, ~is_withheld, ~is_late_fact, ~is_late_value)
    rest = replace(graph, entities=entities, facts=facts, attributes=values)

    is_mentioned = is_withheld | np.isin(np.arange(len(is_withheld)), graph.facts[is_late_fact, ::2])
    entities, facts, values = _part(graph, is_mentioned, is_late_fact, is_late_value)
    columns = ["graph", "id", "name"]
    return rest, Dataset(entities[columns], graph.relations[columns], facts, values, NO_PAIRS, NO_PAIRS)


def _part(
    graph: TrainingGraph, kept_entities: Mask, kept_facts: Mask, kept_values: Mask
) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
    rows = np.cumsum(kept_entities) - 1
    facts = graph.facts[kept_facts]
    facts[:, ::2] = rows[facts[:, ::2]]
    values = graph.attributes[kept_values].reset_index(drop=True)
    return graph.entities[kept_entities].reset_index(drop=True), facts, values.assign(entity=rows[values["entity"]])
