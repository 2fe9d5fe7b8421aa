"""An export: a TrainingGraph as a folder, from which training runs with no database."""

from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from kgalign.core.dataset import TrainingGraph
from kgalign.core.manifests import damage_reported, read_manifest
from kgalign.core.source import Source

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
    return read_manifest(folder / MANIFEST, Manifest, FORMAT).source


def write_export(graph: TrainingGraph, folder: Path) -> None:
    folder.mkdir()
    for name in TABLES:
        getattr(graph, name).to_parquet(folder / f"{name}.parquet")
    pd.DataFrame(graph.facts, columns=FACT_COLUMNS).to_parquet(folder / "facts.parquet")
    if len(graph.rejected):
        pd.DataFrame(graph.rejected, columns=["x", "y"]).to_parquet(folder / REJECTED)
    (folder / MANIFEST).write_text(Manifest(source=graph.source).model_dump_json(indent=2), "utf-8")


def read_export(folder: Path) -> TrainingGraph:
    source = exported_source(folder)
    with damage_reported(folder):
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in TABLES}
        if (folder / REJECTED).exists():
            tables["rejected"] = pd.read_parquet(folder / REJECTED).to_numpy()
        return TrainingGraph(source, facts=pd.read_parquet(folder / "facts.parquet")[FACT_COLUMNS].to_numpy(), **tables)
