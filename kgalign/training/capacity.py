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
PER_DIMENSION = 36  # of an entity
PER_FACT = 800
PER_CANDIDATE_LIST = 700  # an entity has one for each other graph
PER_ENCODED_NAME = 5000
PER_TRANSLATED_NAME = 4500  # freed before the embeddings begin
PER_COMPARED_VALUE, PER_COMPARED_CHARACTER = 300, 20  # `joint` compares the attributes' values
PER_LOADED_VALUE, PER_LOADED_CHARACTER = 40, 1  # the other methods only load them


class Size(NamedTuple):
    graphs: int
    entities: int
    facts: int
    values: int = 0  # of attributes
    characters: int = 0  # of those values, up to the MAX_CHARACTERS of each that are compared

    @classmethod
    def of(cls, graph: TrainingGraph) -> Self:
        values = graph.attributes["value"]
        characters = int(values.str.len().clip(upper=MAX_CHARACTERS).sum()) if len(values) else 0
        return cls(graph.entities["graph"].nunique(), len(graph.entities), len(graph.facts), len(values), characters)


def memory_needed(size: Size, settings: Settings) -> float:
    joint = settings.method == "joint"
    candidate_lists = size.entities * (size.graphs - 1) * joint
    names = size.entities * (settings.text and settings.text_model != NGRAMS)
    per_entity = max(PER_DIMENSION * settings.dimensions, PER_TRANSLATED_NAME * (joint and settings.text))
    per_value = PER_COMPARED_VALUE if joint else PER_LOADED_VALUE
    per_character = PER_COMPARED_CHARACTER if joint else PER_LOADED_CHARACTER
    entities = per_entity * size.entities + PER_CANDIDATE_LIST * candidate_lists + PER_ENCODED_NAME * names
    attributes = per_value * size.values + per_character * size.characters
    return LIBRARIES + entities + PER_FACT * size.facts + attributes


def memory_here() -> int:
    with suppress(OSError, ValueError):
        return min(int(CONTAINER_LIMIT.read_text()), psutil.virtual_memory().total)
    return psutil.virtual_memory().total


def require_room(size: Size, settings: Settings, folder: Path) -> None:
    """`folder` is where the run will be saved."""
    if (needed := memory_needed(size, settings)) > (here := memory_here()):
        changes: dict[str, dict[str, object]] = {"--set dimensions=50": {"dimensions": 50}}
        if settings.method == "joint":
            changes["--set dimensions=50 --text-model ngrams"] = {"dimensions": 50, "text_model": NGRAMS}
        smaller = {option: memory_needed(size, settings.model_copy(update=own)) for option, own in changes.items()}
        fitting = [f"try {option} ({own / 1e9:,.1f} GB), " for option, own in smaller.items() if own <= here]
        raise KgalignError(
            f"training needs about {needed / 1e9:,.1f} GB of memory, and this machine has {here / 1e9:,.1f}; "
            f"{''.join(fitting[:1])}ingest fewer or smaller graphs, or export and train on a larger machine"
        )
    needed = 8 * size.entities * settings.dimensions + 24 * size.facts
    free = shutil.disk_usage(next(path for path in (folder, *folder.absolute().parents) if path.exists())).free
    if needed > free:
        raise KgalignError(
            f"the run needs at least {needed / 1e6:,.1f} MB in {folder}, where {free / 1e6:,.1f} are free; "
            "make room, or name another place with --output"
        )
