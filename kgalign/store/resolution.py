"""A saved resolution: a run's folder, with the whole dataset in a folder inside it."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from kgalign.data.dataset import Dataset, Details, HeldOut
from kgalign.data.errors import KgalignError
from kgalign.data.results import Reading
from kgalign.data.rules.headings import Headings
from kgalign.data.rules.stated import Rules
from kgalign.store import files
from kgalign.store.manifests import DamageError, StoredFolder, write_manifest
from kgalign.store.run import Run, load_run

FORMAT = 1
DATASET = "dataset"
MANIFEST = "dataset.json"
HELD_OUT = "held_out_"  # The names of the held-out arrays' files begin with this.
TABLES = ("entities", "relations", "attributes")
ARRAYS = ("facts", "links", "relation_links")


@dataclass(frozen=True)
class Resolved:
    """All that `resolve` was given and has learned."""

    run: Run
    dataset: Dataset
    rules: Rules | None
    readings: dict[str, list[Reading]]


class Manifest(BaseModel):
    """The content of `dataset.json`."""

    format: int = FORMAT
    benchmark: bool
    graphs: tuple[str, ...]
    headings: dict[str, Headings]
    rules: Rules | None
    readings: dict[str, list[Reading]]


def is_saved_resolution(folder: Path) -> bool:
    return (folder / DATASET / MANIFEST).is_file()


def save_resolved(resolved: Resolved, folder: Path) -> None:
    """Write a new folder, whole or not at all."""
    files.require_vacant(folder)
    dataset = resolved.dataset
    manifest = Manifest(
        benchmark=dataset.benchmark,
        graphs=dataset.order,
        headings=dataset.headings,
        rules=resolved.rules,
        readings=resolved.readings,
    )
    with files.atomically(folder, private=True) as draft:
        resolved.run.save(draft)
        (draft / DATASET).mkdir()
        for name, table in _tables(dataset).items():
            table.to_parquet(draft / DATASET / f"{name}.parquet", index=False)
        write_manifest(draft / DATASET / MANIFEST, manifest)


def load_resolved(folder: Path) -> Resolved:
    """Read a saved resolution, and check all of it against its checksums."""
    if not is_saved_resolution(folder):
        raise KgalignError(f"{folder} is no saved resolution, as it has no {DATASET}/{MANIFEST}")
    stored = StoredFolder(folder / DATASET / MANIFEST, Manifest, FORMAT)
    dataset = _read_dataset(stored)
    run = load_run(folder, with_matcher=True)
    if run.manifest.source.fingerprint != dataset.fingerprint():
        raise DamageError(f"{folder} is damaged: its run was trained on other data than it holds")
    return Resolved(run, dataset, stored.manifest.rules, stored.manifest.readings)


def _tables(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """Return each of the dataset's tables and arrays as a table, by the name of its file."""
    arrays = {name: getattr(dataset, name) for name in ARRAYS}
    arrays |= {HELD_OUT + name: rows for name, rows in vars(dataset.held_out).items()}
    tables = {name: getattr(dataset, name) for name in TABLES} | vars(dataset.details)
    return tables | {name: pd.DataFrame(rows).rename(columns=str) for name, rows in arrays.items()}


def _read_dataset(stored: StoredFolder[Manifest]) -> Dataset:
    def table(name: str) -> pd.DataFrame:
        return stored.table(f"{name}.parquet")

    def rows(name: str) -> np.ndarray:
        return np.array(table(name), np.int64, order="C")

    return Dataset(
        **{name: table(name) for name in TABLES},
        facts=rows("facts"),
        links=rows("links"),
        relation_links=rows("relation_links"),
        held_out=HeldOut(*(rows(HELD_OUT + field.name) for field in fields(HeldOut))),
        benchmark=stored.manifest.benchmark,
        order=stored.manifest.graphs,
        details=Details(*(table(field.name) for field in fields(Details))),
        headings=stored.manifest.headings,
    )
