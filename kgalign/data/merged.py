"""The merged graph as nodes and edges with properties, and the names that kgalign keeps for itself in it."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

Properties = dict[str, Any]
"""Each value is a text, an integer, a float, a boolean, a date or a datetime, or a list of one of those."""

ID = "id"
NAME = "name"
ALIASES = "aliases"
MARK = "kgalign"  # Every edge that kgalign makes in Neo4j has this property.
OWN_PREFIX = "kga_"  # This begins the key of every other property that no source gave.
SOURCES = "kga_sources"
CONFIDENCE = "kga_confidence"
FORMER_IDS = "kga_former_ids"
PREDICTED = "kga_predicted"
EVIDENCE = "kga_evidence"
# These parallel lists have an item for every value that a source gives, by its column in the table of provenance.
PROVENANCE = {"property": "kga_keys", "value": "kga_values", "source": "kga_rows", "chosen": "kga_chosen"}

OWN_LABELS = re.compile(r"Kga(Dataset|Entity|Relation|Run|Lock|Decision|Verdict|Journal|Merged?|Retired|Graph\d)")
HISTORY = ["id", "since", "sources", "former_sources"]


@dataclass(frozen=True)
class PropertyGraph:
    nodes: pd.DataFrame
    """The columns `id`, `labels` and `properties`."""
    edges: pd.DataFrame
    """The columns `id`, `start`, `type`, `end` and `properties`. The ends are ids of nodes."""
    history: pd.DataFrame
    """The columns HISTORY for every id that was ever given, and the list of the nodes that it leads to `now`.

    `since` is when it was first given. Its node has the `sources`, and once had the `former_sources`. An id with no
    sources is retired, and has no row in `nodes`.
    """


@dataclass(frozen=True)
class Published:
    """What a merge did in Neo4j."""

    server: str
    prefix: str
    """This stands before every label and edge type."""
    labels: dict[str, int]
    """The number of nodes with each label, the commonest first."""
    changed_nodes: int
    changed_edges: int
    """The number of edges that were added or deleted."""


def no_history() -> pd.DataFrame:
    return pd.DataFrame(columns=HISTORY, dtype=object)


def unreserved_label(label: str) -> str:
    """Return the label, with an underscore after it if it would pass for one of kgalign's own."""
    return f"{label}_" if OWN_LABELS.fullmatch(label) else label
