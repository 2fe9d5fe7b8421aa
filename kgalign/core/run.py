"""A run: what training leaves behind, and its folder. The folder appears whole or not at all, and holds no pickle."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open

from kgalign.core import files
from kgalign.core.dataset import NO_PAIRS, Rows
from kgalign.core.errors import KgalignError
from kgalign.core.manifests import damage_reported, read_manifest
from kgalign.core.settings import Settings
from kgalign.core.source import Source

FORMAT = 1
CHECKPOINTS = "checkpoints"
MANIFEST, LEXICON, EVIDENCE = "run.json", "lexicon.parquet", ".evidence.parquet"


class Manifest(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=lambda: f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{token_hex(2)}")
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    source: Source
    settings: Settings
    figures: dict[str, Any]

    def check_trained_on(self, source: Source) -> None:
        if self.source.fingerprint != source.fingerprint:
            raise KgalignError(f"the run {self.id} was trained on other data than {source.name!r} holds; train again")


@dataclass(frozen=True)
class Run:
    manifest: Manifest
    entities: pd.DataFrame  # as in the TrainingGraph, in the order of the tensors' rows
    relations: pd.DataFrame
    facts: Rows
    tensors: dict[str, np.ndarray]
    lexicon: pd.DataFrame | None = None  # the translations that JEANS induced
    evidence: dict[str, pd.DataFrame] = field(default_factory=dict)  # that `joint` weighed; see docs/architecture.md

    @property
    def rejected(self) -> Rows:
        """Pairs of entities that are not to be proposed, the lower row first."""
        return self.tensors.get("rejected", NO_PAIRS)

    def save(self, folder: Path) -> None:
        with files.atomically(folder) as draft:
            draft.mkdir()
            self.entities.to_parquet(draft / "entities.parquet")
            self.relations.to_parquet(draft / "relations.parquet")
            if self.lexicon is not None:
                self.lexicon.to_parquet(draft / LEXICON)
            for name, table in self.evidence.items():
                table.to_parquet(draft / f"{name}{EVIDENCE}", index=False)
            try:
                safetensors.numpy.save_file({"facts": self.facts, **self.tensors}, draft / "tensors.safetensors")
            except SafetensorError as error:
                raise KgalignError(f"cannot write {folder}: {error}") from error
            (draft / MANIFEST).write_text(self.manifest.model_dump_json(indent=2), "utf-8")


def load_run(folder: Path, vectors: bool = True) -> Run:
    """Without its `vectors`, a `joint` run opens at once and still has its links. Any other needs them for those."""
    manifest = read_manifest(folder / MANIFEST, Manifest, FORMAT)
    vectors |= manifest.settings.method != "joint"
    with damage_reported(folder):
        with safe_open(folder / "tensors.safetensors", "numpy") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names if vectors or not name.endswith("_vectors")}
        entities, relations = (pd.read_parquet(folder / f"{name}.parquet") for name in ("entities", "relations"))
        lexicon = pd.read_parquet(folder / LEXICON) if (folder / LEXICON).exists() else None
        evidence = {path.name.removesuffix(EVIDENCE): pd.read_parquet(path) for path in folder.glob(f"*{EVIDENCE}")}
        return Run(manifest, entities, relations, tensors.pop("facts"), tensors, lexicon, evidence)


def runs_folder(source: Source) -> Path:
    """Named by the dataset's uid, so that two servers' datasets of one name keep their runs apart."""
    return files.home() / "runs" / source.uid


def find_run(source: Source, wanted: str | Path | None, vectors: bool = True) -> Run:
    """The run with this id or in this folder; with neither, the latest one that was trained on the present data."""
    if wanted is not None:
        own = runs_folder(source) / wanted
        folder = own if (own / MANIFEST).is_file() else Path(wanted)
        if not (folder / MANIFEST).is_file():
            raise KgalignError(f"{str(wanted)!r} is neither a run of {source.name!r} nor a run's folder")
    else:
        found = {path.parent: read_manifest(path, Manifest, FORMAT) for path in _manifests(source)}
        if not found:
            raise KgalignError(f"the dataset {source.name!r} has no run yet; make one with `kgalign train`")
        folder = max(
            found, key=lambda path: (found[path].source.fingerprint == source.fingerprint, found[path].created)
        )
    run = load_run(folder, vectors)
    run.manifest.check_trained_on(source)
    return run


def list_runs(source: Source) -> list[Manifest]:
    """The oldest first."""
    return sorted((read_manifest(path, Manifest, FORMAT) for path in _manifests(source)), key=lambda run: run.created)


def delete_runs(source: Source) -> None:
    """And what interrupted trainings have left."""
    folder = runs_folder(source)
    for own in (*(path.parent for path in _manifests(source)), *folder.glob(CHECKPOINTS), *folder.glob(".kgalign-*")):
        shutil.rmtree(own)
    with suppress(OSError):
        folder.rmdir()


def _manifests(source: Source) -> list[Path]:
    return list(runs_folder(source).glob(f"*/{MANIFEST}"))
