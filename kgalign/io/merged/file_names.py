"""The names of a merged graph's files."""

import re
from collections.abc import Iterable

NODES = "nodes-"  # This begins the name of each label's table.
BESIDE_THE_GRAPH = ("properties", "provenance", "former_ids", "edges")
"""With the tables of the labels, these repeat in other forms what the plain folder's four tables hold."""
MAX_CHARACTERS = 40


def node_file_stems(labels: Iterable[str]) -> dict[str, str]:
    """Return a name for each label's file that is safe and distinct on any file system."""
    stems = {}
    taken = set()
    for label in sorted(labels):
        start = NODES + re.sub(r"\W", "_", label)[:MAX_CHARACTERS]
        stem = start
        number = 1
        while stem.casefold() in taken:
            number += 1
            stem = f"{start}-{number}"
        taken.add(stem.casefold())
        stems[label] = stem
    return stems
