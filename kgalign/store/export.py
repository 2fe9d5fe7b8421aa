"""An export: a TrainingGraph as a folder, from which training runs with no database."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from kgalign.data.dataset import TrainingGraph
from kgalign.data.source import Source
from kgalign.store.manifests import StoredFolder, damage_reported, require_sound_facts, write_manifest

FORMAT = 1
MANIFEST, REJECTED = "export.json", "rejected.parquet"
TABLES = ("entities", "relations", "attributes", "overlaps")
FACT_COLUMNS = ["subject", "relation", "object"]


class Manifest(BaseModel):
    format: int = FORMAT
    source: Source


def is_export(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def exported_source(folder: Path) -> Source:
    return StoredFolder(folder / MANIFEST, Manifest, FORMAT).manifest.source


def write_export(graph: TrainingGraph, folder: Path) -> None:
    folder.mkdir()
    for name in TABLES:
        getattr(graph, name).to_parquet(folder / f"{name}.parquet")
    pd.DataFrame(graph.facts, columns=FACT_COLUMNS).to_parquet(folder / "facts.parquet")
    if len(graph.rejected):
        pd.DataFrame(graph.rejected, columns=["x", "y"]).to_parquet(folder / REJECTED)
    write_manifest(folder / MANIFEST, Manifest(source=graph.source))


def read_export(folder: Path) -> TrainingGraph:
    stored = StoredFolder(folder / MANIFEST, Manifest, FORMAT)
    with damage_reported(folder):
        tables = {name: stored.table(f"{name}.parquet") for name in TABLES}
        if REJECTED in stored.tables():
            tables["rejected"] = stored.table(REJECTED).to_numpy()
        facts = stored.table("facts.parquet")[FACT_COLUMNS].to_numpy()
        graph = TrainingGraph(stored.manifest.source, facts=facts, **tables)
        if not stored.checksums:
            _refuse_plain_damage(graph)
    return graph


def _refuse_plain_damage(graph: TrainingGraph) -> None:
    """Raise a ValueError for what no sound export holds. It stands in where an export has no checksums."""
    for name, table in (("entities", graph.entities), ("relations", graph.relations)):
        if not np.array_equal(table["key"], np.arange(len(table))):
            raise ValueError(f"{name}.parquet has lost or changed rows")
    require_sound_facts(graph.facts, len(graph.entities), len(graph.relations))
    if not graph.attributes["entity"].isin(graph.entities["key"]).all():
        raise ValueError("its attributes do not fit its entities")
