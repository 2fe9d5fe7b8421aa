"""Whether a training fits this machine. The estimate lies a little under the peaks in docs/speed.md."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.settings import NGRAMS, Settings
from kgalign.text.literals import MAX_CHARACTERS

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
# All of these are bytes.
LIBRARIES = 0.9e9
PER_ENTITY_DIMENSION = 36
PER_FACT = 800
PER_CANDIDATE_LIST = 700  # An entity has one list for each other graph.
PER_ENCODED_NAME = 5000
PER_TRANSLATED_NAME = 4500  # This is freed before the embeddings begin.
# The method `joint` compares the attributes' values, and the others only load them.
PER_COMPARED_VALUE = 300
PER_COMPARED_CHARACTER = 20
PER_LOADED_VALUE = 40
PER_LOADED_CHARACTER = 1
STORED_PER_ENTITY_DIMENSION = 8
STORED_PER_FACT = 24


class Size(NamedTuple):
    graphs: int
    entities: int
    facts: int
    values: int = 0
    """The number of the attributes' values."""
    characters: int = 0
    """Their total length, counting only the MAX_CHARACTERS of each that are compared."""

    @classmethod
    def of(cls, graph: TrainingGraph) -> Self:
        values = graph.attributes["value"]
        characters = int(values.str.len().clip(upper=MAX_CHARACTERS).sum()) if len(values) else 0
        return cls(graph.entities["graph"].nunique(), len(graph.entities), len(graph.facts), len(values), characters)


def memory_needed(size: Size, settings: Settings) -> float:
    """Return an estimate of a training's peak memory, in bytes."""
    per_entity = PER_ENTITY_DIMENSION * settings.dimensions
    if settings.method == "joint":
        if settings.text:
            per_entity = max(per_entity, PER_TRANSLATED_NAME)
        per_entity += PER_CANDIDATE_LIST * (size.graphs - 1)
        attributes = PER_COMPARED_VALUE * size.values + PER_COMPARED_CHARACTER * size.characters
    else:
        attributes = PER_LOADED_VALUE * size.values + PER_LOADED_CHARACTER * size.characters
    if settings.text and settings.text_model != NGRAMS:
        per_entity += PER_ENCODED_NAME
    return LIBRARIES + per_entity * size.entities + PER_FACT * size.facts + attributes


def memory_here() -> int:
    """Return the bytes of memory of this machine, or of the container if that has fewer."""
    with suppress(OSError, ValueError):
        return min(int(CONTAINER_LIMIT.read_text()), psutil.virtual_memory().total)
    return psutil.virtual_memory().total


def require_room(size: Size, settings: Settings, folder: Path) -> None:
    """Raise an error if the training would not fit in memory, or its run not in `folder`."""
    require_memory(size, settings)
    _require_disk(size, settings, folder)


def require_memory(size: Size, settings: Settings) -> None:
    needed = memory_needed(size, settings)
    available = memory_here()
    if needed > available:
        raise KgalignError(
            f"training needs about {needed / 1e9:,.1f} GB of memory, and this machine has {available / 1e9:,.1f}; "
            f"{_smaller_settings(size, settings, available)}ingest fewer or smaller graphs, "
            "or export and train on a larger machine"
        )


def _smaller_settings(size: Size, settings: Settings, available: int) -> str:
    """Return advice on the first smaller settings that would fit, or nothing if none would."""
    changes: dict[str, dict[str, object]] = {"--set dimensions=50": {"dimensions": 50}}
    if settings.method == "joint":
        changes["--set dimensions=50 --text-model ngrams"] = {"dimensions": 50, "text_model": NGRAMS}
    for options, change in changes.items():
        needed = memory_needed(size, settings.model_copy(update=change))
        if needed <= available:
            return f"try {options} ({needed / 1e9:,.1f} GB), "
    return ""


def _require_disk(size: Size, settings: Settings, folder: Path) -> None:
    needed = STORED_PER_ENTITY_DIMENSION * size.entities * settings.dimensions + STORED_PER_FACT * size.facts
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    free = shutil.disk_usage(existing).free
    if needed > free:
        raise KgalignError(
            f"the run needs at least {needed / 1e6:,.1f} MB in {folder}, where {free / 1e6:,.1f} are free; "
            "make room, or name another place with --output"
        )
