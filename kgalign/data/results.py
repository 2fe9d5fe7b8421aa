"""What the steps of the pipeline return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.dataset import Dataset
from kgalign.data.vocabulary import TYPE, captions, ending, is_blank

Figures = dict[str, Any]
COMMONEST = 8


class Reading(NamedTuple):
    """How one source was understood."""

    source: str
    kind: str  # such as "entities", "triples", "edges" or "RDF"
    notes: tuple[str, ...] = ()  # such as "id from sku"


@dataclass(frozen=True)
class Ingested:
    changed: bool  # False where the dataset already held this data, and in a dry run
    graphs: pd.DataFrame  # graph, entities, named, relations, facts, attributes, held-out facts
    commonest: dict[str, dict[str, dict[str, int]]]  # for each graph: sources of names, relations, attributes, types
    skipped: int  # malformed lines
    known_links: int
    held_out_links: int
    known_relation_links: int
    held_out_relation_links: int
    readings: dict[str, list[Reading]]  # for each graph
    links_left_out: dict[str, int]  # rows of links files, by why they do not count
    mostly_nameless: dict[str, int]  # the entities with no name, of each graph in which they are the majority

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        changed: bool,
        name_sources: dict[str, dict[str, int]],
        skipped: int,
        readings: dict[str, list[Reading]],
        links_left_out: dict[str, int],
    ) -> "Ingested":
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
        counts = len(dataset.links), len(held_out.links), len(dataset.relation_links), len(held_out.relation_links)
        commonest = {graph: {"names": own} | _commonest(dataset, graph) for graph, own in name_sources.items()}
        table = table.sort_index().reset_index(names="graph")
        linkable = dataset.entities[~is_blank(dataset.entities["id"])]
        nameless = (linkable["name"] == "").groupby(linkable["graph"])
        mostly_nameless = nameless.sum()[nameless.mean() > 0.5].to_dict()
        return cls(changed, table, commonest, skipped, *counts, readings, links_left_out, mostly_nameless)


def _commonest(dataset: Dataset, graph: str) -> dict[str, dict[str, int]]:
    own = (dataset.entities["graph"] == graph).to_numpy()
    values = dataset.attributes[own[dataset.attributes["entity"]]]
    counted = {
        "relations": captions(dataset.relations).take(dataset.facts[own[dataset.facts[:, 0]], 1]),
        "attributes": values["attribute"][values["attribute"] != TYPE],
        "types": values["value"][values["attribute"] == TYPE],
    }
    counts = {kind: cells.value_counts().head(COMMONEST) for kind, cells in counted.items()}
    return {
        kind: top.groupby(ending(top.index.to_series()), sort=False).sum().to_dict() for kind, top in counts.items()
    }


@dataclass(frozen=True)
class Trained:
    id: str
    folder: Path
    figures: Figures


@dataclass(frozen=True)
class Predictions:
    """Edges between a run's rows: `start`, `end`, `score`, `confidence` or None, `rank`, and for facts `relation`."""

    entity_links: pd.DataFrame
    relation_links: pd.DataFrame
    facts: pd.DataFrame
    implications: pd.DataFrame  # start, end, score, converse, shared

    def keyed(self, entities: pd.DataFrame, relations: pd.DataFrame) -> "Predictions":
        """With Neo4j's keys in place of the rows."""

        def ends(table: pd.DataFrame, of: pd.DataFrame, *columns: str) -> pd.DataFrame:
            return table.assign(**{name: of["key"].to_numpy()[table[name]] for name in columns or ("start", "end")})

        return Predictions(
            ends(self.entity_links, entities),
            ends(self.relation_links, relations),
            ends(ends(self.facts, entities), relations, "relation"),
            ends(self.implications, relations),
        )


@dataclass(frozen=True)
class Explanation:
    claim: str
    verdict: str
    confidence: float | None
    sections: dict[str, pd.DataFrame]  # the evidence, under headings; none is empty

    @classmethod
    def of(cls, claim: str, verdict: str, confidence: float | None, sections: dict[str, pd.DataFrame]) -> "Explanation":
        filled = {title: table.reset_index(drop=True) for title, table in sections.items() if len(table)}
        return cls(claim, verdict, confidence, filled)


@dataclass(frozen=True)
class Written:
    run: str
    entity_links: int
    relation_links: int
    facts: int
    implications: int
    own_nodes: int  # edges between the user's own nodes
