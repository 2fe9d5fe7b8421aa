"""Whether a training fits this machine. The estimate lies a little under the peaks in docs/speed.md."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from kgalign.core.dataset import TrainingGraph
from kgalign.core.errors import KgalignError
from kgalign.core.literals import MAX_CHARACTERS
from kgalign.core.settings import NGRAMS, Settings

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
# Bytes: of the libraries; for each dimension of an entity; for a fact; for an entity's candidates in one other graph.
BASE, DIMENSION, FACT, SEAT = 0.9e9, 36, 800, 700
NAME, TRANSLATION = 5000, 4500  # for a name's vectors, and to translate it, which is over before the embeddings begin
# For an attribute's value and for each of its characters: to compare them as `joint` does, and only to hold them.
COMPARED, HELD = (300, 20), (40, 1)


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
    seats = size.entities * (size.graphs - 1) * joint
    names = size.entities * (settings.text and settings.text_model != NGRAMS)
    each = max(DIMENSION * settings.dimensions, TRANSLATION * (joint and settings.text))
    per_value, per_character = COMPARED if joint else HELD
    attributes = per_value * size.values + per_character * size.characters
    return BASE + each * size.entities + FACT * size.facts + SEAT * seats + NAME * names + attributes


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
