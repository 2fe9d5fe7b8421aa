"""The merged record of one cluster, with where each value comes from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgalign.data.merged import NAME
from kgalign.data.rules.rule import Rule
from kgalign.results.merge.choice import Choices
from kgalign.results.merge.nodes import node_values
from kgalign.results.merge.sources import Sources
from kgalign.store.run import Run


class MergedValue(NamedTuple):
    value: str
    is_chosen: bool
    sources: list[str]
    """GRAPH:ID of each member that has it."""


def merged_record(
    run: Run, members: list[int], graphs: list[str], rules: Sequence[Rule]
) -> dict[str, list[MergedValue]]:
    """Return the values of each property under the default rules, the chosen ones first.

    The run's attributes must include the members'. The rest of the data has no part in this, so a whole merge may
    join more fields, or keep as a list what is one value here.
    """
    assert run.attributes is not None
    table = run.entities.take(members)
    ranked = sorted(zip(map(graphs.index, table["graph"]), table["id"], members, strict=True))
    rows = [row for *_, row in ranked]
    entities = run.entities[["graph", "id", "name"]].take(rows).reset_index(drop=True)
    entities = entities.assign(**{"class": ""}, source=entities["graph"] + ":" + entities["id"], rank=entities.index)
    attributes = run.attributes[np.isin(run.attributes["entity"], rows)]
    attributes = attributes.assign(entity=np.array([rows.index(row) for row in attributes["entity"]], np.int64))
    values = node_values(Sources(run, graphs, attributes, rules=tuple(rules)), entities, Choices({}, graphs))

    record: dict[str, dict[str, MergedValue]] = {}
    columns = (values[column].tolist() for column in ("property", "value", "same", "chosen", "source"))
    for key, value, same, is_chosen, source in zip(*columns, strict=True):
        # A name that is not chosen comes again as an alias.
        if key == NAME and not is_chosen:
            continue
        # Two spellings of one value share a line.
        record.setdefault(key, {}).setdefault(same or value, MergedValue(value, is_chosen, [])).sources.append(source)
    return {key: sorted(own.values(), key=lambda value: not value.is_chosen) for key, own in record.items()}
