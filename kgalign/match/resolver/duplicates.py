"""The rows that are one thing inside a graph, and how a run stores them."""

from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.arrays import NO_ROWS, Mask
from kgalign.data.clusters import first_members
from kgalign.data.dataset import Rows
from kgalign.match.resolver.one_to_one import LINK_THRESHOLD
from kgalign.store.state import Arrays, State


class Duplicates(State):
    """The clusters inside each graph, of entities or of relations.

    With the known links, the pairs whose confidence reaches LINK_THRESHOLD form a spanning tree of each cluster. Each
    such link is the most similar pair across the two parts that it joins, and has the confidence that those are one
    thing. The other pairs lie between two clusters, and are kept for review and for explanations.
    """

    representatives: np.ndarray
    """The row that stands for each row's cluster. Only a representative has new links to other graphs."""
    x: np.ndarray
    y: np.ndarray
    """The two rows of each pair, of which x is the lower."""
    confidences: np.ndarray

    @classmethod
    def known(cls, graphs: Rows, known: Rows) -> Self:
        """Return only the duplicates that the `known` clusters hold. The first of each represents them."""
        representatives = first_members(known, graphs)
        return cls(representatives=representatives, x=NO_ROWS, y=NO_ROWS, confidences=np.empty(0, np.float32))

    @classmethod
    def of(cls, table: pd.DataFrame, representatives: Rows) -> Self:
        """Return the duplicates with the pairs of a `table`. Of a pair that it repeats, the first row counts."""
        table = table.drop_duplicates(["x", "y"])
        x, y = table[["x", "y"]].to_numpy(np.int64).T
        return cls(representatives=representatives, x=x, y=y, confidences=table["confidence"].to_numpy(np.float32))

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y, "confidence": self.confidences})

    @property
    def is_link(self) -> Mask:
        """Whether each pair is a link of a spanning tree."""
        return np.asarray(self.confidences >= LINK_THRESHOLD)

    @property
    def is_representative(self) -> Mask:
        return np.asarray(self.representatives == np.arange(len(self.representatives)))

    def to_tensors(self, kind: str) -> Arrays:
        """Return the tensors that a run stores. `kind` is "entity" or "relation"."""
        return {
            f"{kind}_representatives": self.representatives.astype(np.int32),
            f"{kind}_duplicates": np.column_stack([self.x, self.y]).astype(np.int32),
            f"{kind}_duplicate_confidences": self.confidences.astype(np.float32),
        }

    @classmethod
    def from_tensors(cls, kind: str, tensors: Arrays, graphs: Rows, known: Rows) -> Self:
        """Return what `to_tensors` stored. A run of a method that looks for no duplicates has only the known ones."""
        if f"{kind}_representatives" not in tensors:
            return cls.known(graphs, known)
        x, y = tensors[f"{kind}_duplicates"].astype(np.int64).T
        representatives = tensors[f"{kind}_representatives"].astype(np.int64)
        return cls(representatives=representatives, x=x, y=y, confidences=tensors[f"{kind}_duplicate_confidences"])
