"""The KgaMerge node, which says what a merged graph holds and whether it is whole."""

from typing import Literal

from pydantic import BaseModel

from kgalign.data.errors import check_format
from kgalign.graphdb.database import Database

FORMAT = 1


class MergeHeader(BaseModel):
    """The properties of a KgaMerge node."""

    dataset: str
    format: int = FORMAT
    state: Literal["ready", "switching", "removing"] = "ready"
    run: str
    options: str
    """The options that the merge was given, as JSON."""
    prefix: str = ""
    labels: list[str] = []
    """The labels that kgalign has put on the nodes. While the graph is switching, they include the old ones."""
    types: list[str] = []
    keys: list[str] = []
    """The same for the keys of the nodes' properties."""


def all_headers(database: Database) -> dict[str, MergeHeader]:
    """Return the header of each merged graph that this release can read, by its dataset's name."""
    found = [record["header"] for record in database.read("merge/headers")]
    return {header["dataset"]: MergeHeader(**header) for header in found if header.get("format") == FORMAT}


def read_header(database: Database, name: str) -> MergeHeader | None:
    for (header,) in database.read("merge/headers"):
        if header["dataset"] == name:
            check_format(header.get("format"), FORMAT, f"the merged graph {name!r}")
            return MergeHeader(**header)
    return None
