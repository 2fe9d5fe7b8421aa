"""A run: what training leaves behind, and the format of its folder.

The folder appears whole or not at all, and holds no pickle. Its arrays refer only to the rows of its own tables of
entities and relations, which name each by graph and id.
"""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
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

from kgalign.data.dataset import NO_PAIRS, Heeded, Rows, no_rows
from kgalign.data.errors import KgalignError
from kgalign.data.rules.headings import Headings
from kgalign.data.rules.rule import Rule
from kgalign.data.settings import Settings
from kgalign.data.source import Source
from kgalign.store import files, migrations, soundness
from kgalign.store.manifests import StoredFolder, damage_reported, write_manifest
from kgalign.store.state import Arrays

FORMAT = 3
MANIFEST = "run.json"
ENTITIES = "entities.parquet"
RELATIONS = "relations.parquet"
ATTRIBUTES = "attributes.parquet"
LEXICON = "lexicon.parquet"
EVIDENCE_SUFFIX = ".evidence.parquet"
TENSORS = "tensors.safetensors"
MATCHER = "matcher.safetensors"
CHECKPOINTS = "checkpoints"  # This folder lies beside a dataset's runs.
PATH_RULES = "path_rules"  # This table of evidence has the rules over paths.
PATH_ROLES = ["head", "first", "second", "third"]  # These of its columns hold roles.
PATH_COLUMNS = "path_columns"  # This figure lists the attributes through whose values those paths may lead.

ID_TIME_FORMAT = "%Y%m%d-%H%M%S"
ID_PATTERN = re.compile(r"(\d{8}-\d{6})-[0-9a-f]{4}")
MIN_SKIPPED_BYTES = 50_000_000  # Smaller tensors are always read and checked, as skipping them would save no time.


def _new_id() -> str:
    return f"{datetime.now(UTC):{ID_TIME_FORMAT}}-{token_hex(2)}"


class GraphDrift(BaseModel):
    """What a training saw of one graph, and what updates have done to it since."""

    entities: int
    linked: int
    """The number of those that had any link."""
    facts: int
    columns: list[str]
    changed: int = 0
    """The number of entities that were added, changed or deleted."""
    changed_facts: int = 0
    added: int = 0
    added_linked: int = 0
    new_columns: list[str] = []
    new_relations: list[str] = []


class Lineage(BaseModel):
    """How a run came from a training by way of updates."""

    trained: str
    """The id of the run that the training saved."""
    previous: str
    """The id of the run that the last update started from."""
    updates: int
    graphs: dict[str, GraphDrift] = {}
    drift: list[str] = []
    """The ways in which the data has moved so far from what the training saw that it should be repeated."""


class Manifest(BaseModel):
    """The content of `run.json`."""

    format: int = FORMAT
    id: str = Field(default_factory=_new_id)
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    source: Source
    settings: Settings
    figures: dict[str, Any]
    rules: tuple[Rule, ...] = ()
    """The rules about columns that the training heeded."""
    headings: dict[str, Headings] = {}
    """How each graph's sources were read. Records that are looked up are read in the same way."""
    lineage: Lineage | None = None
    """A run that an update saved has one."""
    heeded: Heeded | None = None
    """The decisions that the training read, if it read them from Neo4j."""

    @property
    def has_confidences(self) -> bool:
        """Whether the run stores its links with confidences. Other runs rank links by their vectors."""
        return self.settings.method == "joint"

    @property
    def training_id(self) -> str:
        """The id of the run that the training saved. An update's run keeps the model of that one."""
        return self.lineage.trained if self.lineage else self.id

    def successor(self, source: Source, lineage: Lineage | None = None) -> "Manifest":
        """Return the manifest of a new run of this data, with the same model."""
        return self.model_copy(
            update={"id": _new_id(), "created": datetime.now(UTC), "source": source, "lineage": lineage}
        )

    def check_trained_on(self, source: Source) -> None:
        if self.source.fingerprint != source.fingerprint:
            raise KgalignError(f"the run {self.id} was trained on other data than {source.name!r} holds; train again")


@dataclass(frozen=True)
class Run:
    """A trained model with its answers."""

    manifest: Manifest
    entities: pd.DataFrame
    """The columns `graph`, `id`, `name` and `canon`, in the order of the tensors' rows."""
    relations: pd.DataFrame
    """The same columns for relations."""
    facts: Rows
    tensors: dict[str, np.ndarray]
    lexicon: pd.DataFrame | None = None
    """The translations that JEANS induced."""
    evidence: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The tables that explain the links and facts of a `joint` run."""
    attributes: pd.DataFrame | None = None
    """The columns `entity`, `attribute` and `value`. They are loaded for the matcher, for facts, or on request."""
    matcher: Arrays | None = field(default_factory=dict)
    """All that the matcher learned. It is empty if the run keeps none, and None if it was not loaded."""

    def attributes_by_graph(self) -> list[tuple[str, str]]:
        """Return each graph's name with each of its attributes, if those are loaded."""
        if self.attributes is None:
            return []
        graphs = self.entities["graph"].array.take(self.attributes["entity"].to_numpy())
        pairs = self.attributes.assign(graph=graphs)[["graph", "attribute"]].drop_duplicates()
        return list(pairs.itertuples(index=False, name=None))

    @property
    def rejected(self) -> Rows:
        """The pairs of entities that must not be proposed, each with its lower row first."""
        return self.tensors.get("rejected", NO_PAIRS)

    @property
    def rejected_relations(self) -> Rows:
        """The pairs of relations that must not be proposed, each with its lower row first."""
        return self.tensors.get("rejected_relations", NO_PAIRS)

    @property
    def rejected_facts(self) -> Rows:
        """The facts that must not be proposed. Only a run under its verdicts has any."""
        return self.tensors.get("rejected_facts", no_rows(3))

    def save(self, folder: Path) -> None:
        with files.atomically(folder, private=True) as draft:
            draft.mkdir()
            with ThreadPoolExecutor(1) as pool:
                tables_saved = pool.submit(self._save_tables, draft)
                try:
                    checksums = self._save_arrays(draft)
                except SafetensorError as error:
                    raise KgalignError(f"cannot write {folder}: {error}") from error
                tables_saved.result()
            write_manifest(draft / MANIFEST, self.manifest, checksums)

    def _save_tables(self, folder: Path) -> None:
        tables = {
            ENTITIES: self.entities,
            RELATIONS: self.relations,
            ATTRIBUTES: self.attributes,
            LEXICON: self.lexicon,
        }
        tables |= {name + EVIDENCE_SUFFIX: table for name, table in self.evidence.items()}
        for name, table in tables.items():
            if table is not None:
                table.to_parquet(folder / name, index=False)

    def _save_arrays(self, folder: Path) -> dict[str, str]:
        """Write the tensors and the matcher, and return their checksums."""
        tensors = {name: np.asarray(array, order="C") for name, array in {"facts": self.facts, **self.tensors}.items()}
        checksums = {f"{TENSORS}/{name}": _tensor_checksum(array) for name, array in tensors.items()}
        safetensors.numpy.save_file(tensors, folder / TENSORS)
        if self.matcher:
            safetensors.numpy.save_file(self.matcher, folder / MATCHER)
            checksums[MATCHER] = files.file_checksum(folder / MATCHER)
        return checksums


def runs_folder(source: Source) -> Path:
    """Return the folder of a dataset's runs. Its uid names it, so two servers' datasets of one name share no runs."""
    return files.home() / files.RUNS / source.uid


def save_at_home(run: Run) -> Path:
    """Save a run among those of its dataset, and return its folder."""
    folder = runs_folder(run.manifest.source) / run.manifest.id
    files.make_private_folder(folder.parent)
    run.save(folder)
    return folder


def read_manifest(folder: Path) -> Manifest:
    return _open_folder(folder).manifest


def load_run(folder: Path, vectors: bool = True, with_matcher: bool = False, with_attributes: bool = False) -> Run:
    """Read a run of any format up to FORMAT, and check all that is read against its checksum.

    Without its `vectors`, a large `joint` run opens at once and still has its links. Any other run needs its vectors
    for those, so it always gets them.
    """
    stored = _open_folder(folder)
    with damage_reported(folder):
        can_skip_vectors = stored.manifest.has_confidences and (folder / TENSORS).stat().st_size >= MIN_SKIPPED_BYTES
        tensors = _read_tensors(stored, with_vectors=vectors or not can_skip_vectors)
        facts = tensors.pop("facts")
        entities = migrations.upgraded_table(stored.table(ENTITIES), stored.format)
        relations = migrations.upgraded_table(stored.table(RELATIONS), stored.format)
        if not stored.checksums:
            soundness.check_run(entities, relations, facts, tensors)

        names = stored.tables()
        evidence_names = [name for name in names if name.endswith(EVIDENCE_SUFFIX)]
        reads_matcher = with_matcher and MATCHER in stored.checksums
        predicts_by_values = vectors and bool(stored.manifest.figures.get(PATH_COLUMNS))
        reads_attributes = reads_matcher or ((with_attributes or predicts_by_values) and ATTRIBUTES in names)
        unread_matcher: Arrays | None = None if MATCHER in stored.checksums else {}
        return Run(
            stored.manifest,
            entities,
            relations,
            facts,
            tensors,
            lexicon=stored.table(LEXICON) if LEXICON in names else None,
            evidence={name.removesuffix(EVIDENCE_SUFFIX): stored.table(name) for name in evidence_names},
            attributes=stored.table(ATTRIBUTES) if reads_attributes else None,
            matcher=_read_matcher(stored) if reads_matcher else unread_matcher,
        )


def _open_folder(folder: Path) -> StoredFolder[Manifest]:
    return StoredFolder(folder / MANIFEST, Manifest, FORMAT, migrations.upgraded_run_manifest)


def _read_tensors(stored: StoredFolder[Manifest], with_vectors: bool) -> dict[str, np.ndarray]:
    prefix = f"{TENSORS}/"
    listed = [name.removeprefix(prefix) for name in stored.checksums if name.startswith(prefix)]
    with safe_open(stored.folder / TENSORS, "numpy") as file:
        names = listed or file.keys()
        tensors = {name: file.get_tensor(name) for name in names if with_vectors or not name.endswith("_vectors")}
    if stored.checksums:
        for name, array in tensors.items():
            stored.verify(prefix + name, _tensor_checksum(array))
    return tensors


def _read_matcher(stored: StoredFolder[Manifest]) -> Arrays:
    stored.verify(MATCHER, files.file_checksum(stored.folder / MATCHER))
    return safetensors.numpy.load_file(stored.folder / MATCHER)


def _tensor_checksum(array: np.ndarray) -> str:
    """Return the checksum of one tensor. Each has its own, so that a reader need not hash those that it leaves out."""
    digest = hashlib.sha256(f"{array.dtype.name} {list(array.shape)}\n".encode())
    digest.update(array.reshape(-1).data)
    return digest.hexdigest()
