"""A user's own nodes in Neo4j, as the source of a graph."""

from dataclasses import dataclass

import pandas as pd
from pydantic import BaseModel

SCHEME = "neo4j:"  # A source that begins with this names a label.


class Origin(BaseModel, frozen=True):
    """How to find an entity's node again."""

    keys: dict[str, str]
    """For each label, the property that tells its nodes apart."""

    def entity_id(self, label: str, key: str) -> str:
        return key if len(self.keys) == 1 else f"{label}:{key}"


@dataclass(frozen=True)
class Nodes:
    """The nodes of some labels, and the edges among them. `node`, `start` and `end` are Neo4j's element ids."""

    labels: pd.DataFrame
    """A row of `node` and `label` for each label of a node. `chosen` is the first wanted label that the node has."""
    properties: pd.DataFrame
    """A row of `node`, `property`, `value` and `type` for each value or item of a list. Values are text."""
    edges: pd.DataFrame
    """The columns `start`, `type` and `end`."""
    edge_properties: pd.DataFrame
    """The columns of `properties`, with `edge` in place of `node`. It is a label in the index of `edges`."""
