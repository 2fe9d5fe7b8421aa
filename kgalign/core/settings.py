"""What a user may choose about an ingest and about a training run."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from kgalign.core.errors import KgalignError

Method = Literal["mono", "union", "jaccard", "asymmetric", "soft", "joint"]
# The parts of the joint method that can be left out, to measure what each is worth.
Part = Literal["teaching", "translation", "third-graphs", "hard-overlaps", "feedback", "soft-overlap", "reranker"]


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Like the constructor, with a KgalignError of one line for a bad value."""
        try:
            return cls(**values)
        except ValidationError as error:
            causes = (f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors())
            raise KgalignError("; ".join(causes)) from None


class Split(Choices):
    """What an ingest holds out. A share left at None is 0.3 and 0 on a benchmark, and 1 on the user's own files."""

    known_links: float | None = Field(default=None, ge=0, le=1)
    known_relation_links: float | None = Field(default=None, ge=0, le=1)
    split_facts: bool = False
    seed: int = Field(default=0, ge=0)


class Settings(Choices):
    """Saved with the run. docs/methods.md explains each."""

    method: Method = "joint"
    text: bool = True
    text_model: str = Field(default="sentence-transformers/LaBSE", min_length=1)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:(0|[1-9]\d?))?)$")
    seed: int = Field(default=0, ge=0, lt=2**63)

    dimensions: int = Field(default=200, ge=1, le=4096)
    negatives: int = Field(default=2000, ge=1)
    batch_size: int = Field(default=1000, ge=1)
    learning_rate: float = Field(default=0.2, gt=0)
    regularisation: float = Field(default=0.035, ge=0)
    relation_weight: float = Field(default=100, ge=0)
    name_weight: float = Field(default=1, ge=0)
    max_epochs: int = Field(default=40, ge=1)
    patience: int = Field(default=2, ge=1)
    without: tuple[Part, ...] = ()

    @field_validator("without", mode="before")
    @classmethod
    def _listed(cls, parts: object) -> object:
        return [part.strip() for part in parts.split(",") if part.strip()] if isinstance(parts, str) else parts
