"""AlignKGC's methods and baselines share one training, and differ in what they merge and in their losses."""

from dataclasses import dataclass
from typing import Literal

from kgalign.data.settings import Method


@dataclass(frozen=True)
class Variant:
    shares_vectors: bool = True
    """Whether the members of a cluster under the known links have one vector."""
    overlap: Literal["jaccard", "equivalence"] | None = None
    """Which of Cypher's overlaps pulls relations together."""
    uses_soft_overlap: bool = False
    """Whether the soft overlap takes over from that one."""
    uses_names: bool = False


VARIANTS: dict[Method, Variant] = {
    "mono": Variant(shares_vectors=False),
    "union": Variant(),
    "jaccard": Variant(overlap="jaccard", uses_names=True),
    "asymmetric": Variant(overlap="equivalence", uses_names=True),
    "soft": Variant(overlap="equivalence", uses_soft_overlap=True, uses_names=True),
}
