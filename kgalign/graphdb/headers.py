"""The KgaDataset node, which says what a dataset holds and whether it is in use."""

from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from kgalign.data.errors import KgalignError, check_format
from kgalign.data.nodes import Origin
from kgalign.data.rules.headings import HEADINGS_BY_GRAPH, Headings
from kgalign.data.rules.rule import RULES, Rule
from kgalign.data.source import Source
from kgalign.graphdb.database import Reader

FORMAT = 2  # An update gives a dataset this format, in which the keys of its entities may have gaps.
INGESTED_FORMAT = 1
COLOURS = [f"KgaGraph{number}" for number in range(1, 9)]  # cypher/style.grass colours these labels.
ORIGINS = TypeAdapter(dict[str, Origin])


class Header(BaseModel):
    """The properties of a KgaDataset node."""

    name: str
    uid: str
    fingerprint: str
    format: int = INGESTED_FORMAT
    state: Literal["incoming", "ready", "switching", "outgoing"] = "incoming"
    steps: list[str] | None = None
    """What is left to do of a switch that is committed."""
    benchmark: bool
    graphs: list[str]
    entities: int
    key_limit: int = Field(default_factory=lambda given: given["entities"])
    """Every entity's key is lower, and the next new entity gets this one. No key is used twice."""
    sorted_keys: int = Field(default_factory=lambda given: given["entities"])
    """The keys below this are the ingest's, and follow the order of graph and id."""
    relations: int
    relation_key_limit: int = Field(default_factory=lambda given: given["relations"])
    """Every relation's key is lower."""
    facts: int
    nodes: str = "{}"
    """The `origins` as JSON, since a property cannot hold a map."""
    value_types: str = "[]"
    """The rows of `Details.value_types` as JSON."""
    details: str | None = None
    """A digest of the Details, if they are stored."""
    rules: str = "[]"
    """The `column_rules` as JSON."""
    headings: str = "{}"
    """The `headings_by_graph` as JSON."""

    @property
    def column_rules(self) -> tuple[Rule, ...]:
        return RULES.validate_json(self.rules)

    @property
    def headings_by_graph(self) -> dict[str, Headings]:
        return HEADINGS_BY_GRAPH.validate_json(self.headings)

    @property
    def origins(self) -> dict[str, Origin]:
        return ORIGINS.validate_json(self.nodes)

    @property
    def source(self) -> Source:
        return Source(name=self.name, uid=self.uid, fingerprint=self.fingerprint)

    @property
    def data_mark(self) -> str:
        """A short name for this version of the data, which no spreadsheet takes for a number."""
        return f"data-{self.fingerprint[:10]}"

    @property
    def labels(self) -> dict[str, str]:
        """The label of each graph's entities, for Browser's style."""
        return {graph: COLOURS[number % len(COLOURS)] for number, graph in enumerate(self.graphs)}

    @property
    def in_use(self) -> bool:
        return self.state in ("ready", "switching")


def incoming(name: str) -> str:
    """Return the `dataset` of what is staged for this name. No user's name holds a tab."""
    return f"{name}\tincoming"


def outgoing(name: str) -> str:
    return f"{name}\toutgoing"


def read(database: Reader, dataset: str) -> Header | None:
    """Return the header as it is now, in whatever state."""
    if not (records := database.read("common/dataset", dataset=dataset)):
        return None
    check_format(records[0]["header"].get("format"), FORMAT, f"the dataset {dataset!r}")
    return Header(**records[0]["header"])


def require_unchanged(database: Reader, header: Header) -> None:
    """Raise an error if the ingested data is no longer that of `header`. A writeback or a rule does not change it."""
    now = read(database, header.name)
    mutable = {"state", "steps", "rules", "headings"}
    if not (now and now.in_use and now.model_dump(exclude=mutable) == header.model_dump(exclude=mutable)):
        raise KgalignError(f"the dataset {header.name!r} was updated, replaced or dropped meanwhile; try again")
