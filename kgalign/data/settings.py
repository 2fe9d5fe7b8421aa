"""What a user may choose about an ingest and about a training run."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, TypeAdapter, field_validator, model_validator

from kgalign.data.choices import Choices
from kgalign.data.parameters.completion import CompletionParameters
from kgalign.data.parameters.matching import MatchingParameters

Method = Literal["mono", "union", "jaccard", "asymmetric", "soft", "jeans", "joint"]
# The parts of a method that can be left out, to measure what each is worth.
JointPart = Literal["teaching", "translation", "third-graphs", "hard-overlaps", "soft-overlap", "reranker"]
JeansPart = Literal["gcn", "text", "graph", "self-learning"]
Part = Literal[JointPart, JeansPart]
TableKind = Literal["entities", "triples", "edges"]

MBERT = "google-bert/bert-base-multilingual-cased"
NGRAMS = "ngrams"  # in place of a text model: names are compared by their spelling alone
JOINT: dict[str, Any] = {"negatives": 500}
JEANS: dict[str, Any] = {"dimensions": 128, "negatives": 256, "batch_size": 2048, "learning_rate": 0.01}
# Appendix D of AlignKGC. It gives no dimensions or epochs, so those are from its authors' code.
PAPER: dict[str, Any] = {
    "dimensions": 180,
    "negatives": 2000,
    "batch_size": 500,
    "learning_rate": 0.8,
    "regulariser": "l2",
    "regularisation": 0.02,
    "reciprocal": False,
    "initial_spread": 0.05,
    "relation_weight": 500,
    "name_weight": 1000,
    "max_epochs": 70,
    "patience": 70,
}


class Split(Choices):
    """What an ingest holds out. A share left at None is 0.3 and 0 on a benchmark, and 1 on the user's own files."""

    known_links: float | None = Field(default=None, ge=0, le=1)
    known_relation_links: float | None = Field(default=None, ge=0, le=1)
    split_facts: bool = False
    relation_names: bool = False
    seed: int = Field(default=0, ge=0)


class Columns(Choices):
    """What a user states about a graph's tables, or the properties of its nodes. The rest is guessed.

    A column may be given as TABLE.COLUMN, and then holds for that table alone.
    """

    id: str | tuple[str, ...] | None = None  # Several columns of one table make its id together.
    name: str | tuple[str, ...] | None = None  # Several are joined in this order.
    relations: tuple[str, ...] = ()
    foreign_keys: dict[str, str] = {}  # For a column, the TABLE or TABLE.COLUMN that it points into, or "" for none.
    kind: TableKind | dict[str, TableKind] | None = None  # Of all the tables, or of each by its name.
    edges: tuple[str, str] | tuple[str, str, str] | None = None  # The columns of the start, the end and the relation.

    @property
    def id_columns(self) -> tuple[str, ...]:
        return (self.id,) if isinstance(self.id, str) else self.id or ()

    @property
    def name_columns(self) -> tuple[str, ...]:
        return (self.name,) if isinstance(self.name, str) else self.name or ()

    def named(self) -> list[str]:
        """Return every column that is mentioned."""
        return [*self.id_columns, *self.name_columns, *self.relations, *self.foreign_keys, *(self.edges or ())]

    def kind_of(self, table: str) -> TableKind | None:
        if not isinstance(self.kind, dict):
            return self.kind
        return {name.casefold(): kind for name, kind in self.kind.items()}.get(table.casefold(), self.kind.get(""))


class Settings(Choices):
    """Saved with the run. docs/methods.md explains each."""

    method: Method = "joint"
    preset: Literal["paper"] | None = None
    text: bool = True
    text_model: str = Field(default="sentence-transformers/LaBSE", min_length=1)
    fine_tune: bool = False
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:(0|[1-9]\d?))?)$")
    seed: int = Field(default=0, ge=0, lt=2**63)

    dimensions: int = Field(default=200, ge=1, le=4096)
    negatives: int = Field(default=2000, ge=1)
    batch_size: int = Field(default=1000, ge=1)
    learning_rate: float = Field(default=0.2, gt=0)
    regulariser: Literal["n3", "l2"] = "n3"
    regularisation: float = Field(default=0.035, ge=0)
    reciprocal: bool = True
    initial_spread: float = Field(default=1e-3, gt=0)
    relation_weight: float = Field(default=100, ge=0)
    name_weight: float = Field(default=1, ge=0)
    centring_prior: float = Field(default=20, gt=0)
    max_epochs: int = Field(default=40, ge=1)
    patience: int = Field(default=2, ge=1)
    without: tuple[Part, ...] = ()

    matching: MatchingParameters = MatchingParameters()
    completion: CompletionParameters = CompletionParameters()

    @property
    def reads_text(self) -> bool:
        """Whether the method learns from a corpus."""
        return self.method == "jeans" and self.text and "text" not in self.without

    @field_validator("without", mode="before")
    @classmethod
    def _listed(cls, parts: object) -> object:
        return [part.strip() for part in parts.split(",") if part.strip()] if isinstance(parts, str) else parts

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any) -> Any:
        """Those that depend on the method, the preset or fine-tuning."""
        if not isinstance(given, dict):
            return given
        defaults = {"jeans": JEANS, "joint": JOINT}.get(
            str(given.get("method", "joint")), PAPER if given.get("preset") else {}
        )
        tuned = TypeAdapter(bool).validate_python(given.get("fine_tune", False))
        return defaults | ({"text_model": MBERT} if tuned else {}) | given

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.preset and self.method in ("joint", "jeans"):
            raise ValueError("the preset is for AlignKGC's methods; add one, such as --method soft")
        if self.fine_tune and not (self.text and self.method in ("jaccard", "asymmetric", "soft")):
            raise ValueError("--fine-tune is for the methods jaccard, asymmetric and soft, with names")
        if self.text_model == NGRAMS and self.method != "joint":
            raise ValueError(f"--text-model {NGRAMS} is for the method joint")
        parts = get_args(JeansPart if self.method == "jeans" else JointPart)
        if foreign := [part for part in self.without if part not in parts]:
            raise ValueError(f"without: {foreign[0]} is no part of the method {self.method}")
        return self
