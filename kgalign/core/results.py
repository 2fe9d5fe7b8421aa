"""What the steps of the pipeline return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kgalign.core.dataset import Dataset

Figures = dict[str, Any]


@dataclass(frozen=True)
class Ingested:
    changed: bool  # False where the dataset already held this data
    graphs: pd.DataFrame  # graph, entities, named, relations, facts, attributes, held-out facts
    known_links: int
    held_out_links: int
    known_relation_links: int
    held_out_relation_links: int

    @classmethod
    def of(cls, dataset: Dataset, changed: bool) -> "Ingested":
        graphs, held_out = dataset.entities["graph"], dataset.held_out
        counted = {
            "entities": graphs,
            "named": graphs[dataset.entities["name"] != ""],
            "relations": dataset.relations["graph"],
            "facts": graphs.take(dataset.facts[:, 0]),
            "attributes": graphs.take(dataset.attributes["entity"]),
            "held-out facts": graphs.take(np.concatenate([held_out.validation_facts, held_out.test_facts])[:, 0]),
        }
        table = pd.DataFrame({name: own.value_counts() for name, own in counted.items()}).fillna(0).astype(int)
        links = dataset.links, held_out.links, dataset.relation_links, held_out.relation_links
        return cls(changed, table.sort_index().reset_index(names="graph"), *map(len, links))


@dataclass(frozen=True)
class Trained:
    id: str
    folder: Path
    figures: Figures


@dataclass(frozen=True)
class Predictions:
    """Edges to write: `start` and `end` keys, `score`, `confidence` or None, `rank`, and for facts a `relation` key."""

    entity_links: pd.DataFrame
    relation_links: pd.DataFrame
    facts: pd.DataFrame
    implications: pd.DataFrame  # start, end, score, converse, shared


@dataclass(frozen=True)
class Written:
    run: str
    entity_links: int
    relation_links: int
    facts: int
    implications: int
