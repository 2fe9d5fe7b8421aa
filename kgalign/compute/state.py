"""A training's objects as bytes, for its own checkpoint and for the other processes of its own team."""

import pickle
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor


class _Writer(pickle.Pickler):
    """Tensors go straight to the file, and come back on the reader's own device."""

    def persistent_id(self, value: object) -> str | None:
        return "device" if isinstance(value, torch.device) and value.type != "cpu" else None

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, torch.Generator):
            return _generator, (value.get_state(), value.device)
        if type(value) is Tensor and value.dtype != torch.bfloat16:
            return _tensor, (value.detach().cpu().numpy(), value.device, value.requires_grad)
        return NotImplemented


def _generator(state: Tensor, device: torch.device) -> torch.Generator:
    return torch.Generator(device).set_state(state)


def _tensor(array: np.ndarray, device: torch.device, learned: bool) -> Tensor:
    return torch.from_numpy(np.require(array, requirements="W")).to(device).requires_grad_(learned)


def write(value: object, file: BinaryIO) -> None:
    _Writer(file, protocol=5).dump(value)


def read(file: BinaryIO, device: torch.device) -> Any:
    class Reader(pickle.Unpickler):
        def persistent_load(self, name: str) -> torch.device:
            return device

    return Reader(file).load()
