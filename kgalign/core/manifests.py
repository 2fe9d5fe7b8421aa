"""Reading the folders that kgalign wrote, with a clear error for a damaged or newer one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel
from safetensors import SafetensorError

from kgalign.core.errors import KgalignError, check_format

M = TypeVar("M", bound=BaseModel)


@contextmanager
def damage_reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise KgalignError(f"{folder} is damaged or incomplete: {str(error).splitlines()[0]}") from error


def read_manifest(path: Path, model: type[M], known_format: int) -> M:
    with damage_reported(path.parent):
        content = json.loads(path.read_bytes())
        check_format(content["format"], known_format, str(path.parent))
        return model.model_validate(content)
