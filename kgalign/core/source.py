"""How a dataset is told from every other."""

import re

from pydantic import BaseModel, ConfigDict, Field

from kgalign.core.errors import KgalignError


class Source(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    uid: str = Field(pattern="^[0-9a-f]+$")  # lasts from the first ingest to the drop; names the folder of its runs
    fingerprint: str  # of what was ingested


def check_name(name: str) -> None:
    """The store relies on this: its names for unfinished work hold a tab, and so are no dataset's."""
    if not re.fullmatch(r"\S(.{0,198}\S)?", name) or not name.isprintable():
        raise KgalignError(f"{name!r} cannot name a dataset: use 1 to 200 printable characters, no space at an end")
