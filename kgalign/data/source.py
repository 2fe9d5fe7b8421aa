"""How a dataset is told from every other."""

from pydantic import BaseModel, ConfigDict, Field

from kgalign.data.errors import KgalignError

MAX_NAME_BYTES = 200


class Source(BaseModel):
    """The dataset, and the version of its data, that a run or an export comes from."""

    model_config = ConfigDict(frozen=True)

    name: str
    uid: str = Field(pattern="^[0-9a-f]+$")
    """It lasts from the first ingest to the drop, and names the folder of the dataset's runs."""
    fingerprint: str
    """A digest of the data that was ingested."""


def check_name(name: str) -> None:
    """Refuse a name that a dataset cannot have. The names of unfinished work in Neo4j hold a tab, and so are free."""
    if not name.isprintable() or name != name.strip() or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise KgalignError(
            f"{name!r} cannot name a dataset: use 1 to {MAX_NAME_BYTES} bytes of printable text, no space at an end"
        )
