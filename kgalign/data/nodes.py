"""A user's own nodes in Neo4j, as the source of a graph."""

from dataclasses import dataclass

import pandas as pd
from pydantic import BaseModel

SCHEME = "neo4j:"  # begins a source that names a label


class Origin(BaseModel, frozen=True):
    """How to find an entity's node again."""

    keys: dict[str, str]  # for each label, the property that tells its nodes apart

    def entity_id(self, label: str, key: str) -> str:
        return key if len(self.keys) == 1 else f"{label}:{key}"


@dataclass(frozen=True)
class Nodes:
    """Those of some labels, each under the first of them that it has. `node`, `start` and `end` are element ids."""

    labels: pd.DataFrame  # node, chosen, label: a row for each label of a node
    properties: pd.DataFrame  # node, property, value, type: the value as text, with a row for each item of a list
    edges: pd.DataFrame  # start, type, end
    edge_properties: pd.DataFrame  # edge, property, value, type: `edge` is a label of the index of `edges`
