"""Learned state as safetensors: nested dictionaries of arrays and plain values, with no pickle.

Reading such a file or message runs no code of its writer's.
"""

import json
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
import scipy.sparse as sp
from pydantic import BaseModel, ConfigDict

from kgalign.data.errors import KgalignError

Arrays = dict[str, np.ndarray]
OUTLINE = "outline"  # This array holds the JSON text that says where the other arrays belong.
ARRAY, SPARSE = "$array", "$sparse"


class State(BaseModel):
    """The base of what a training learns and saves.

    A field holds a NumPy array, a `scipy.sparse.csr_array`, a value of JSON, another State, or a list or dictionary
    of these. Tensors are saved as NumPy arrays.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True, extra="forbid", defer_build=True)

    def to_arrays(self) -> Arrays:
        """Return the state as named arrays, one of which holds all the plain values."""
        arrays: Arrays = {}
        outline = json.dumps(_outline(self, "", arrays))
        return arrays | {OUTLINE: np.frombuffer(outline.encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild the state from what `to_arrays` returned. A ValueError or KeyError means that it is damaged."""

        def restore(value: dict[str, Any]) -> Any:
            if ARRAY in value:
                return arrays[value[ARRAY]]
            if SPARSE in value:
                return sp.csr_array(tuple(value[SPARSE]), shape=tuple(value["shape"]))
            return value

        return cls.model_validate(json.loads(arrays[OUTLINE].tobytes(), object_hook=restore))


def save_arrays(arrays: Arrays, path: Path) -> None:
    try:
        safetensors.numpy.save_file(arrays, path)
    except safetensors.SafetensorError as error:
        raise KgalignError(f"cannot write {path}: {error}") from error


def _outline(value: Any, path: str, arrays: Arrays) -> Any:
    """Return the value as JSON can hold it, after moving each array into `arrays` under its path."""
    if isinstance(value, np.ndarray):
        arrays[path] = np.asarray(value, order="C")
        return {ARRAY: path}
    if isinstance(value, sp.csr_array):
        parts = [_outline(getattr(value, part), f"{path}/{part}", arrays) for part in ("data", "indices", "indptr")]
        return {SPARSE: parts, "shape": list(map(int, value.shape))}
    if isinstance(value, BaseModel | dict):
        return {name: _outline(part, f"{path}/{name}", arrays) for name, part in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_outline(part, f"{path}/{number}", arrays) for number, part in enumerate(value)]
    return value
