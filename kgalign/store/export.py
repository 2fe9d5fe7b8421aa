"""An export: a TrainingGraph as a folder, from which training runs with no database.

Its other tables refer only to the rows of its own tables of entities and relations, which name each by graph and id.
"""

from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from kgalign.data.dataset import Rows, TrainingGraph, no_rows
from kgalign.data.rules.headings import Headings
from kgalign.data.rules.rule import Rule
from kgalign.data.source import Source
from kgalign.store import migrations, soundness
from kgalign.store.manifests import StoredFolder, damage_reported, write_manifest

FORMAT = 2
MANIFEST = "export.json"
ENTITIES = "entities.parquet"
RELATIONS = "relations.parquet"
FACTS = "facts.parquet"
ATTRIBUTES = "attributes.parquet"
OVERLAPS = "overlaps.parquet"
REJECTED = "rejected.parquet"
REJECTED_RELATIONS = "rejected_relations.parquet"
ACCEPTED_FACTS = "accepted_facts.parquet"
FACT_COLUMNS = ["subject", "relation", "object"]


class Manifest(BaseModel):
    """The content of `export.json`."""

    format: int = FORMAT
    source: Source
    rules: tuple[Rule, ...] = ()
    headings: dict[str, Headings] = {}


def is_export(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def exported_source(folder: Path) -> Source:
    """Return the dataset that an export was made from."""
    return StoredFolder(folder / MANIFEST, Manifest, FORMAT).manifest.source


def write_export(graph: TrainingGraph, folder: Path) -> None:
    folder.mkdir()
    graph.entities.to_parquet(folder / ENTITIES)
    graph.relations.to_parquet(folder / RELATIONS)
    pd.DataFrame(graph.facts, columns=FACT_COLUMNS).to_parquet(folder / FACTS)
    graph.attributes.to_parquet(folder / ATTRIBUTES)
    graph.overlaps.to_parquet(folder / OVERLAPS)
    reviewed = {
        REJECTED: pd.DataFrame(graph.rejected, columns=["x", "y"]),
        REJECTED_RELATIONS: pd.DataFrame(graph.rejected_relations, columns=["x", "y"]),
        ACCEPTED_FACTS: pd.DataFrame(graph.accepted_facts, columns=FACT_COLUMNS),
    }
    for name, table in reviewed.items():
        if len(table):
            table.to_parquet(folder / name)
    write_manifest(folder / MANIFEST, Manifest(source=graph.source, rules=graph.rules, headings=graph.headings))


def read_export(folder: Path) -> TrainingGraph:
    """Read an export of any format up to FORMAT, and check it against its checksums."""
    stored = StoredFolder(folder / MANIFEST, Manifest, FORMAT)
    with damage_reported(folder):
        entities = stored.table(ENTITIES)
        relations = stored.table(RELATIONS)
        facts = stored.table(FACTS)[FACT_COLUMNS].to_numpy()
        attributes = stored.table(ATTRIBUTES)
        if not stored.checksums:
            soundness.check_export(entities, relations, facts, attributes)
        return TrainingGraph(
            stored.manifest.source,
            migrations.upgraded_table(entities, stored.format),
            migrations.upgraded_table(relations, stored.format),
            facts,
            attributes,
            stored.table(OVERLAPS),
            _optional_rows(stored, REJECTED, 2),
            stored.manifest.rules,
            stored.manifest.headings,
            rejected_relations=_optional_rows(stored, REJECTED_RELATIONS, 2),
            accepted_facts=_optional_rows(stored, ACCEPTED_FACTS, 3),
        )


def _optional_rows(stored: StoredFolder[Manifest], name: str, width: int) -> Rows:
    return stored.table(name).to_numpy() if name in stored.tables() else no_rows(width)
