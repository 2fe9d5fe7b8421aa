"""What a user may choose about a training."""

from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

from pydantic import Field, TypeAdapter, field_validator, model_validator

from kgalign.data.choices import Choices
from kgalign.data.errors import KgalignError
from kgalign.data.ingest_options import Columns as Columns
from kgalign.data.ingest_options import Split as Split
from kgalign.data.ingest_options import TableKind as TableKind
from kgalign.data.parameters.alignkgc import AlignKgcParameters
from kgalign.data.parameters.completion import CompletionParameters
from kgalign.data.parameters.jeans import JeansParameters
from kgalign.data.parameters.matching import MatchingParameters
from kgalign.data.parameters.search import SearchParameters

Method = Literal["mono", "union", "jaccard", "asymmetric", "soft", "jeans", "joint"]
# These parts of a method can be left out, to measure what each is worth.
JointPart = Literal["teaching", "translation", "third-graphs", "hard-overlaps", "soft-overlap", "reranker"]
JeansPart = Literal["gcn", "text", "graph", "self-learning"]
Part = Literal[JointPart, JeansPart]

MBERT = "google-bert/bert-base-multilingual-cased"
NGRAMS = "ngrams"  # Given as the text model, this has names compared by their spelling alone.
JOINT_DEFAULTS: dict[str, Any] = {"negatives": 500, "averaging": 0.4, "regularisation": 0.05}
JEANS_DEFAULTS: dict[str, Any] = {"dimensions": 128, "negatives": 256, "batch_size": 2048, "learning_rate": 0.01}
# These are from AlignKGC's appendix D. It gives no dimensions or epochs, so those are from its authors' code.
PAPER_PRESET: dict[str, Any] = {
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


class Settings(Choices):
    """The settings of a training are saved with its run."""

    method: Method = "joint"
    preset: Literal["paper"] | None = None
    text: bool = True
    text_model: str = Field(default="sentence-transformers/LaBSE", min_length=1)
    fine_tune: bool = False
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:(0|[1-9]\d?))?)$")
    seed: int = Field(default=0, ge=0, lt=2**63)
    unique: tuple[str, ...] = ()
    """These graphs hold nothing twice."""
    duplicates: tuple[str, ...] = ()
    """These graphs may hold things twice, however few. For a graph in neither list, the data decides."""

    dimensions: int = Field(default=200, ge=1, le=4096)
    """An embedding has this many numbers, which are complex in ComplEx."""
    negatives: int = Field(default=2000, ge=1)
    """The facts of a batch share this many wrong answers."""
    batch_size: int = Field(default=1000, ge=1)
    """A batch has this many facts at most."""
    learning_rate: float = Field(default=0.2, gt=0)
    """This is Adagrad's rate for ComplEx, and Adam's for JEANS."""
    averaging: float = Field(default=1, gt=0, le=1)
    """ComplEx predicts with a moving average of its vectors, in which the latest epoch has this share."""
    regulariser: Literal["n3", "l2"] = "n3"
    regularisation: float = Field(default=0.035, ge=0)
    """The regulariser has this weight."""
    reciprocal: bool = True
    """Whether a relation has a vector of its own for queries that ask for the subject."""
    initial_spread: float = Field(default=1e-3, gt=0)
    """ComplEx's vectors start with this standard deviation."""
    relation_weight: float = Field(default=100, ge=0)
    """This is AlignKGC's β, the weight of the relation alignment loss against an epoch's completion loss."""
    name_weight: float = Field(default=1, ge=0)
    """AlignKGC's loss on similar names (eq. 17) has this weight."""
    centring_prior: float = Field(default=20, gt=0)
    """A graph's mean vector is shrunk as if this many zero vectors had gone into it too."""
    max_epochs: int = Field(default=40, ge=1)
    """ComplEx trains for this many epochs at most before the final ones, and JEANS for this many rounds."""
    patience: int = Field(default=2, ge=1)
    """ComplEx stops once this many epochs have gained next to nothing."""
    without: tuple[Part, ...] = ()

    matching: MatchingParameters = MatchingParameters()
    completion: CompletionParameters = CompletionParameters()
    alignkgc: AlignKgcParameters = AlignKgcParameters()
    jeans: JeansParameters = JeansParameters()
    search: SearchParameters = SearchParameters()
    """JEANS and the soft overlap search for nearest neighbours with these."""

    @property
    def reads_text(self) -> bool:
        """Whether the method learns from a corpus, if it is given one."""
        return self.method == "joint" or (self.method == "jeans" and self.text and "text" not in self.without)

    def check_graphs(self, graphs: Sequence[str]) -> None:
        """Refuse settings that name any but these graphs."""
        if unknown := {*self.unique, *self.duplicates} - set(graphs):
            raise KgalignError(f"the dataset has no graph {min(unknown)!r}; it has {', '.join(sorted(graphs))}")

    @field_validator("without", "unique", "duplicates", mode="before")
    @classmethod
    def _split_at_commas(cls, parts: object) -> object:
        return [part.strip() for part in parts.split(",") if part.strip()] if isinstance(parts, str) else parts

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: Any) -> Any:
        """Add the defaults that depend on the method, the preset or fine-tuning."""
        if not isinstance(given, dict):
            return given
        method = given.get("method", "joint")
        defaults: dict[str, Any] = {}
        if method == "joint":
            defaults |= JOINT_DEFAULTS
        elif method == "jeans":
            defaults |= JEANS_DEFAULTS
        elif given.get("preset"):
            defaults |= PAPER_PRESET
        if TypeAdapter(bool).validate_python(given.get("fine_tune", False)):
            defaults["text_model"] = MBERT
        return defaults | given

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.preset and self.method in ("joint", "jeans"):
            raise ValueError("the preset is for AlignKGC's methods; add one, such as --method soft")
        if self.fine_tune and not (self.text and self.method in ("jaccard", "asymmetric", "soft")):
            raise ValueError("--fine-tune is for the methods jaccard, asymmetric and soft, with names")
        if self.text_model == NGRAMS and self.method != "joint":
            raise ValueError(f"--text-model {NGRAMS} is for the method joint")
        if (self.unique or self.duplicates) and self.method != "joint":
            raise ValueError("--unique and --duplicates are for the method joint")
        if both := set(self.unique) & set(self.duplicates):
            raise ValueError(f"the graph {min(both)} is given to both --unique and --duplicates")
        parts = get_args(JeansPart if self.method == "jeans" else JointPart)
        if foreign := [part for part in self.without if part not in parts]:
            raise ValueError(f"without: {foreign[0]} is no part of the method {self.method}")
        return self
