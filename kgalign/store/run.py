"""A run: what training leaves behind, and its folder. The folder appears whole or not at all, and holds no pickle."""

import hashlib
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open

from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.settings import Settings
from kgalign.data.source import Source
from kgalign.store import drafts, files
from kgalign.store.manifests import DamageError, StoredFolder, damage_reported, require_sound_facts, write_manifest
from kgalign.store.state import Arrays

FORMAT = 2
CHECKPOINTS = "checkpoints"
CLAIMS = "kgalign-trainings"  # in the home
MANIFEST, TENSORS, LEXICON, EVIDENCE = "run.json", "tensors.safetensors", "lexicon.parquet", ".evidence.parquet"
MATCHER, ATTRIBUTES = "matcher.safetensors", "attributes.parquet"
ID_TIME, ID = "%Y%m%d-%H%M%S", re.compile(r"(\d{8}-\d{6})-[0-9a-f]{4}")
LARGE = 50_000_000  # bytes of tensors, below which reading and checking them all takes no time worth saving


class Manifest(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=lambda: f"{datetime.now(UTC):{ID_TIME}}-{token_hex(2)}")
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
    attributes: pd.DataFrame | None = None  # entity, attribute, value; like `matcher`, read only on request
    matcher: Arrays = field(default_factory=dict)

    @property
    def rejected(self) -> Rows:
        """Pairs of entities that are not to be proposed, the lower row first."""
        return self.tensors.get("rejected", NO_PAIRS)

    def save(self, folder: Path) -> None:
        tensors = {name: np.asarray(array, order="C") for name, array in {"facts": self.facts, **self.tensors}.items()}
        with files.atomically(folder, private=True) as draft:
            draft.mkdir()
            self.entities.to_parquet(draft / "entities.parquet")
            self.relations.to_parquet(draft / "relations.parquet")
            if self.lexicon is not None:
                self.lexicon.to_parquet(draft / LEXICON)
            for name, table in self.evidence.items():
                table.to_parquet(draft / f"{name}{EVIDENCE}", index=False)
            if self.attributes is not None:
                self.attributes.to_parquet(draft / ATTRIBUTES, index=False)
            checksums = {f"{TENSORS}/{name}": _tensor_checksum(array) for name, array in tensors.items()}
            try:
                safetensors.numpy.save_file(tensors, draft / TENSORS)
                if self.matcher:
                    safetensors.numpy.save_file(self.matcher, draft / MATCHER)
                    checksums[MATCHER] = files.file_checksum(draft / MATCHER)
            except SafetensorError as error:
                raise KgalignError(f"cannot write {folder}: {error}") from error
            write_manifest(draft / MANIFEST, self.manifest, checksums)


def load_run(folder: Path, vectors: bool = True, with_matcher: bool = False) -> Run:
    """Read a run, and check all that is read against its checksum.

    Without its `vectors`, a large `joint` run opens at once and still has its links. Any other needs them for those.
    """
    stored = StoredFolder(folder / MANIFEST, Manifest, FORMAT)
    with damage_reported(folder):
        whole = vectors or stored.manifest.settings.method != "joint" or (folder / TENSORS).stat().st_size < LARGE
        tensors = _read_tensors(stored, whole)
        entities, relations = stored.table("entities.parquet"), stored.table("relations.parquet")
        names = stored.tables()
        lexicon = stored.table(LEXICON) if LEXICON in names else None
        evidence = {name.removesuffix(EVIDENCE): stored.table(name) for name in names if name.endswith(EVIDENCE)}
        run = Run(stored.manifest, entities, relations, tensors.pop("facts"), tensors, lexicon, evidence)
        if with_matcher and MATCHER in stored.checksums:
            stored.verify(MATCHER, files.file_checksum(folder / MATCHER))
            matcher = safetensors.numpy.load_file(folder / MATCHER)
            run = replace(run, attributes=stored.table(ATTRIBUTES), matcher=matcher)
        if not stored.checksums:
            _refuse_plain_damage(run)
    return run


def _read_tensors(stored: StoredFolder[Manifest], with_vectors: bool) -> dict[str, np.ndarray]:
    listed = [name.removeprefix(f"{TENSORS}/") for name in stored.checksums if name.startswith(f"{TENSORS}/")]
    with safe_open(stored.folder / TENSORS, "numpy") as file:
        names = listed or file.keys()
        tensors = {name: file.get_tensor(name) for name in names if with_vectors or not name.endswith("_vectors")}
    if stored.checksums:
        for name, array in tensors.items():
            stored.verify(f"{TENSORS}/{name}", _tensor_checksum(array))
    return tensors


def _tensor_checksum(array: np.ndarray) -> str:
    """Each tensor has its own checksum, so that a reader need not hash the ones that it leaves out."""
    digest = hashlib.sha256(f"{array.dtype.name} {list(array.shape)}\n".encode())
    digest.update(array.reshape(-1).data)
    return digest.hexdigest()


def _refuse_plain_damage(run: Run) -> None:
    """Raise a ValueError for what no sound run holds. It stands in where a run has no checksums."""
    if not any(array.any() for array in run.tensors.values()):
        raise ValueError(f"{TENSORS} holds only zeros")
    require_sound_facts(run.facts, len(run.entities), len(run.relations))
    for kind, table in (("entity", run.entities), ("relation", run.relations)):
        for name in (f"{kind}_vectors", f"{kind}_classes"):
            if len(run.tensors.get(name, table)) != len(table):
                raise ValueError(f"{name} does not fit its table")
        lower, higher = run.tensors.get(f"{kind}_links", NO_PAIRS).T
        if not ((lower >= 0) & (lower < higher) & (higher < len(table))).all():
            raise ValueError(f"{kind}_links does not fit its table")
        if len(lower) and not run.tensors[f"{kind}_confidences"].any():
            raise ValueError(f"{kind}_confidences holds only zeros")
    # Without a fact between two entities, the embeddings may have nothing to tell apart.
    has_structure = (run.facts[:, 0] != run.facts[:, 2]).any()
    if has_structure and "entity_vectors" in run.tensors and not run.tensors["entity_vectors"].any():
        raise ValueError("entity_vectors holds only zeros")


def runs_folder(source: Source) -> Path:
    """Named by the dataset's uid, so that two servers' datasets of one name keep their runs apart."""
    return files.home() / files.RUNS / source.uid


def find_run(source: Source, wanted: str | Path | None, vectors: bool = True) -> Run:
    """The run with this id or in this folder; with neither, the latest one that was trained on the present data."""
    try:
        run = load_run(_latest(source) if wanted is None else _named(source, wanted), vectors)
    except DamageError as error:
        raise DamageError(f"{error}; train again, or name another run with --run") from error
    run.manifest.check_trained_on(source)
    return run


def list_runs(source: Source) -> list[Manifest]:
    """Return the manifests of a dataset's runs, the oldest first, and warn of each that cannot be read."""
    manifests, unreadable = _survey(source)
    _warn_of(unreadable)
    return sorted(manifests.values(), key=lambda manifest: manifest.created)


def _named(source: Source, wanted: str | Path) -> Path:
    given = Path(wanted)
    is_folder = (given / MANIFEST).is_file()
    own = next((folder for folder in _run_folders(source) if folder.name == wanted), None)
    if own and is_folder and not own.samefile(given):
        raise KgalignError(
            f"{wanted!r} is both a run of {source.name!r} and a folder here; "
            f"write ./{wanted} for the folder, or {own} for the other"
        )
    if not own and not is_folder:
        raise KgalignError(f"{str(wanted)!r} is neither a run of {source.name!r} nor a run's folder")
    return own or given


def _latest(source: Source) -> Path:
    """Return the latest run's folder. An older run never stands in for it, as that would overwrite better results."""
    manifests, unreadable = _survey(source)
    if not manifests and not unreadable:
        raise KgalignError(f"the dataset {source.name!r} has no run yet; make one with `kgalign train`")

    def preference(folder: Path) -> tuple[bool, datetime]:
        return manifests[folder].source.fingerprint == source.fingerprint, manifests[folder].created

    latest = max(manifests, key=preference, default=None)
    for folder, error in unreadable.items():
        if latest is None or _when_saved(folder) >= _when_saved(latest):
            raise error
    _warn_of(unreadable)
    return max(manifests, key=preference)


def _when_saved(folder: Path) -> tuple[str, float]:
    """Order runs without their manifests: by the second in the id, then by the time of the oldest file."""
    written = min(path.stat().st_mtime for path in (folder, *folder.iterdir()))
    named = ID.fullmatch(folder.name)
    return named[1] if named else f"{datetime.fromtimestamp(written, UTC):{ID_TIME}}", written


def _survey(source: Source) -> tuple[dict[Path, Manifest], dict[Path, KgalignError]]:
    """Return the manifest of each run's folder and, apart from those, the error of each that cannot be read."""
    manifests, unreadable = {}, {}
    for folder in _run_folders(source):
        try:
            manifests[folder] = StoredFolder(folder / MANIFEST, Manifest, FORMAT).manifest
        except KgalignError as error:
            unreadable[folder] = error
    return manifests, unreadable


def _warn_of(unreadable: dict[Path, KgalignError]) -> None:
    for error in unreadable.values():
        log.warning("Passing over a run: %s", error)


def _run_folders(source: Source) -> list[Path]:
    """A folder that has lost its manifest is still known by its name."""
    folders = sorted(path for path in runs_folder(source).glob("*") if path.is_dir())
    return [folder for folder in folders if ID.fullmatch(folder.name) or (folder / MANIFEST).exists()]


def delete_runs(source: Source) -> None:
    """Delete a dataset's runs and checkpoints, and tell the trainings that are under way to stop."""
    # The claims go first. A training that still finds its claim after saving has saved before the runs are listed.
    for claim in (files.home() / CLAIMS).glob(f"{source.uid}-*"):
        claim.unlink(missing_ok=True)
    delete_with_checkpoints(source, [*_run_folders(source), *runs_folder(source).glob(f"{drafts.PREFIX}*")])


def delete_with_checkpoints(source: Source, folders: list[Path]) -> None:
    """Delete these folders and the checkpoints. A drop and a training may both be at it."""
    # Windows deletes no file that a training has open. That training deletes the checkpoints when it stops.
    shutil.rmtree(runs_folder(source) / CHECKPOINTS, ignore_errors=True)
    for folder in folders:
        if folder.is_symlink():
            continue  # kgalign makes none
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)  # raises the cause if anything is left
    with suppress(OSError):
        runs_folder(source).rmdir()
