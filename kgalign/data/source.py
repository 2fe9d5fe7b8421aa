"""How a dataset is told from every other."""

from pydantic import BaseModel, ConfigDict, Field

from kgalign.data.errors import KgalignError


class Source(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    uid: str = Field(pattern="^[0-9a-f]+$")  # lasts from the first ingest to the drop; names the folder of its runs
    fingerprint: str  # of what was ingested


def check_name(name: str) -> None:
    """The store relies on this: its names for unfinished work hold a tab, and so are no dataset's."""
    if not name.isprintable() or name != name.strip() or not 0 < len(name.encode()) <= 200:
        raise KgalignError(f"{name!r} cannot name a dataset: use 1 to 200 bytes of printable text, no space at an end")
