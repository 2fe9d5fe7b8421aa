"""The types that the public functions return, and that carry predictions to them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from kgalign.data.dataset import Dataset, Rows
from kgalign.data.notebook import Overview, Shown
from kgalign.data.rules.headings import Headings
from kgalign.data.vocabulary import TYPE, captions, ending, is_blank

Figures = dict[str, Any]
MAX_EXAMPLES = 4
MAX_COMMONEST = 8  # An ingest's summary lists this many relations, attributes and types of each graph.


class Reading(NamedTuple):
    """How one source was understood."""

    source: str
    kind: str
    """What it holds, such as "entities", "triples", "edges" or "RDF"."""
    notes: tuple[str, ...] = ()
    """The choices that were made, such as "id from sku"."""


@dataclass(frozen=True, repr=False)
class Ingested(Shown):
    """The summary of an ingest."""

    changed: bool
    """This is false if the dataset already held this data, and in a dry run."""
    graphs: pd.DataFrame
    """For each `graph`, its counts: `entities`, `named`, `relations`, `facts`, `attributes` and `held-out facts`."""
    commonest: dict[str, dict[str, dict[str, int]]]
    """For each graph, the commonest sources of `names`, `relations`, `attributes` and `types`, with their counts."""
    skipped: int
    """The number of malformed lines that were skipped."""
    known_links: int
    held_out_links: int
    known_relation_links: int
    held_out_relation_links: int
    readings: dict[str, list[Reading]]
    """For each graph, how each of its sources was understood."""
    links_left_out: dict[str, int]
    """How many rows of links files do not count as known links, for each reason."""
    mostly_nameless: dict[str, int]
    """For each graph in which most entities have no name, the number of those."""
    headings: dict[str, Headings]
    """For each graph of tables, their columns, and which of those gave the ids, names and types."""
    examples: pd.DataFrame
    """The `graph`, `id`, `name` and `values` of a few entities of each graph. The values are a dict by attribute."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        changed: bool,
        name_sources: dict[str, dict[str, int]],
        skipped: int,
        readings: dict[str, list[Reading]],
        links_left_out: dict[str, int],
    ) -> Self:
        return cls(
            changed=changed,
            graphs=_graph_sizes(dataset),
            commonest={graph: {"names": own} | _commonest(dataset, graph) for graph, own in name_sources.items()},
            skipped=skipped,
            known_links=len(dataset.links),
            held_out_links=len(dataset.held_out.links),
            known_relation_links=len(dataset.relation_links),
            held_out_relation_links=len(dataset.held_out.relation_links),
            readings=readings,
            links_left_out=links_left_out,
            mostly_nameless=_mostly_nameless(dataset.entities),
            headings=dataset.headings,
            examples=_examples(dataset),
        )

    def overview(self) -> Overview:
        totals = {name: int(self.graphs[name].sum()) for name in ("entities", "facts")}
        figures = {"graphs": len(self.graphs), **totals, "known links": self.known_links}
        return Overview("Ingested", figures, {"Graphs": self.graphs, "Sources": self.sources})

    @property
    def sources(self) -> pd.DataFrame:
        return readings_table(self.readings)


def readings_table(readings: dict[str, list[Reading]]) -> pd.DataFrame:
    """Return each graph's readings as a table of `graph`, `source`, `kind` and `notes`."""
    rows = [(graph, own.source, own.kind, "; ".join(own.notes)) for graph in readings for own in readings[graph]]
    return pd.DataFrame(rows, columns=["graph", "source", "kind", "notes"], dtype="str")


def counts_by_graph(graph_columns: dict[str, pd.Series]) -> pd.DataFrame:
    """Count how often each graph occurs in each series. The result is indexed by graph, with a column for each."""
    counts = pd.DataFrame({name: graphs.value_counts() for name, graphs in graph_columns.items()})
    return counts.fillna(0).astype(int)


def _graph_sizes(dataset: Dataset) -> pd.DataFrame:
    graphs = dataset.entities["graph"]
    held_out_facts = np.concatenate([dataset.held_out.validation_facts, dataset.held_out.test_facts])
    graph_columns = {
        "entities": graphs,
        "named": graphs[dataset.entities["name"] != ""],
        "relations": dataset.relations["graph"],
        "facts": graphs.take(dataset.facts[:, 0]),
        "attributes": graphs.take(dataset.attributes["entity"]),
        "held-out facts": graphs.take(held_out_facts[:, 0]),
    }
    return counts_by_graph(graph_columns).sort_index().reset_index(names="graph")


def _commonest(dataset: Dataset, graph: str) -> dict[str, dict[str, int]]:
    in_graph = (dataset.entities["graph"] == graph).to_numpy()
    facts = dataset.facts[in_graph[dataset.facts[:, 0]]]
    values = dataset.attributes[in_graph[dataset.attributes["entity"]]]
    is_type = values["attribute"] == TYPE
    return {
        "relations": _top_counts(captions(dataset.relations).take(facts[:, 1])),
        "attributes": _top_counts(values["attribute"][~is_type]),
        "types": _top_counts(values["value"][is_type]),
    }


def _top_counts(texts: pd.Series) -> dict[str, int]:
    """Return the commonest texts with their counts. An IRI is shortened to its last part."""
    top = texts.value_counts().head(MAX_COMMONEST)
    return dict(top.groupby(ending(top.index.to_series()), sort=False).sum().to_dict())


def _examples(dataset: Dataset) -> pd.DataFrame:
    entities = dataset.entities[~is_blank(dataset.entities["id"])].groupby("graph").head(MAX_EXAMPLES)
    values = dataset.attributes[dataset.attributes["entity"].isin(entities.index)]
    by_entity: dict[int, dict[str, list[str]]] = {row: {} for row in entities.index}
    for row, attribute, value in values[["entity", "attribute", "value"]].itertuples(index=False):
        by_entity[row].setdefault(attribute, []).append(value)
    return entities.assign(values=list(by_entity.values())).reset_index(drop=True)


def _mostly_nameless(entities: pd.DataFrame) -> dict[str, int]:
    linkable = entities[~is_blank(entities["id"])]
    nameless = (linkable["name"] == "").groupby(linkable["graph"])
    return dict(nameless.sum()[nameless.mean() > 0.5].to_dict())


@dataclass(frozen=True, repr=False)
class Trained(Shown):
    """A run that training has saved."""

    id: str
    folder: Path
    figures: Figures

    def overview(self) -> Overview:
        numbers = [(name, value) for name, value in self.figures.items() if isinstance(value, int | float | str)]
        table = pd.DataFrame(numbers, columns=["figure", "value"], dtype=object)
        return Overview("Trained", {"run": self.id, "in": self.folder}, {"Figures": table})


@dataclass(frozen=True)
class Predictions:
    """The edges that a run predicts, each from the row `start` to the row `end` of the run's tables.

    Links and facts have a `score`, a `confidence` or None, and a `rank`. Facts also have a `relation`.
    Implications have a `score`, the `converse` score, and the number of facts that are `shared`.
    """

    entity_links: pd.DataFrame
    relation_links: pd.DataFrame
    facts: pd.DataFrame
    implications: pd.DataFrame

    def renumbered(self, entity_numbers: Rows, relation_numbers: Rows) -> "Predictions":
        """Return the same edges with each entity's and each relation's row replaced by its new number."""
        facts = self.facts.assign(relation=relation_numbers[self.facts["relation"]])
        return Predictions(
            _with_ends_renumbered(self.entity_links, entity_numbers),
            _with_ends_renumbered(self.relation_links, relation_numbers),
            _with_ends_renumbered(facts, entity_numbers),
            _with_ends_renumbered(self.implications, relation_numbers),
        )


def _with_ends_renumbered(edges: pd.DataFrame, numbers: Rows) -> pd.DataFrame:
    return edges.assign(start=numbers[edges["start"]], end=numbers[edges["end"]])


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    """The evidence for and against one link or fact."""

    claim: str
    verdict: str
    confidence: float | None
    sections: dict[str, pd.DataFrame]
    """Tables of evidence under their headings. None of them is empty."""
    reasons: tuple[str, ...] = ()
    """The evidence that counts most, in plain sentences."""

    @classmethod
    def of(
        cls, claim: str, verdict: str, confidence: float | None, sections: dict[str, pd.DataFrame], reasons: list[str]
    ) -> Self:
        """Build an explanation from those of the sections that have any rows."""
        filled = {title: table.reset_index(drop=True) for title, table in sections.items() if len(table)}
        return cls(claim, verdict, confidence, filled, tuple(reasons))

    def overview(self) -> Overview:
        confidence = {} if self.confidence is None else {"confidence": self.confidence}
        reasons = {"In plain words": pd.DataFrame({"reason": self.reasons})} if self.reasons else {}
        return Overview(self.claim, {"verdict": self.verdict, **confidence}, reasons | self.sections)


@dataclass(frozen=True)
class Written:
    """How many edges of each kind a writeback wrote, and from which run."""

    run: str
    entity_links: int
    relation_links: int
    facts: int
    implications: int
    own_nodes: int
    """The number of edges between the user's own nodes."""
