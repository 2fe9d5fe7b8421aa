"""Answering the queries of the Reconciliation Service API 0.2. An entity's id there is GRAPH:ID."""

from collections import defaultdict
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from kgalign.api.live.dataset import LiveDataset
from kgalign.api.live.entity_view import Listed, listed
from kgalign.data.errors import KgalignError
from kgalign.graphdb.database import Database
from kgalign.reviews.side_by_side import NAME, fields_by_entity
from kgalign.text.cells import as_text

MIN_MATCH_CONFIDENCE = 0.9  # OpenRefine takes a match without asking, so a link's 0.5 would not do.
DEFAULT_LIMIT = 3
MAX_LIMIT = 100
MAX_EXTENDED = 10_000


class EntityValue(BaseModel):
    id: str
    name: str = ""


Value = str | bool | int | float | EntityValue | None


class PropertyValues(BaseModel):
    pid: str
    v: Value | list[Value] = None


class ReconciliationQuery(BaseModel):
    query: str | None = None
    type: str | list[str] | None = None
    limit: float | None = Field(None, ge=0, allow_inf_nan=False)
    properties: list[PropertyValues] = []

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.query is None and not self.properties:
            raise ValueError("it needs a query or properties")
        return self

    @property
    def top(self) -> int:
        return min(int(self.limit or 0) or DEFAULT_LIMIT, MAX_LIMIT)


class Property(BaseModel):
    id: str


class ExtensionQuery(BaseModel):
    ids: list[str] = Field(max_length=MAX_EXTENDED)
    properties: list[Property]


def reconcile(live: LiveDataset, database: Database, queries: list[ReconciliationQuery]) -> list[list[dict[str, Any]]]:
    """Return each query's candidates, the best first. Their scores are confidences in per cent."""
    confidences = _confidences(live, queries)
    with live.lock:
        rows = list({row for found in confidences for row in found})
        entities = dict(zip(rows, listed(live, database, rows), strict=True))
    results = []
    for found in confidences:
        candidates: list[dict[str, Any]] = []
        for row, confidence in found.items():
            # The others that are as sure are the first one's partners in other graphs.
            is_match = not candidates and confidence >= MIN_MATCH_CONFIDENCE
            candidates.append(described(entities[row]) | {"score": round(100 * confidence, 2), "match": is_match})
        results.append(candidates)
    return results


def extend(live: LiveDataset, database: Database, query: ExtensionQuery) -> dict[str, Any]:
    """Return some entities' values, as the answer to a query for data extension."""
    rows = {entity_id: row_of(live, entity_id) for entity_id in query.ids}
    present = [row for row in rows.values() if row >= 0]
    fields = fields_by_entity(live.opened.index, live.opened.attributes(database, present), present)
    wanted = [own.id for own in query.properties]
    return {
        "meta": [{"id": own, "name": own} for own in wanted],
        "rows": {
            entity_id: {own: [{"str": value} for value in fields.get(row, {}).get(own, [])] for own in wanted}
            for entity_id, row in rows.items()
        },
    }


def properties(live: LiveDataset, graph: str = "") -> list[str]:
    """Return the fields of one graph, or of all if there is no such graph."""
    by_graph = live.opened.fields_by_graph
    return list(dict.fromkeys([NAME, *by_graph.get(graph, (own for fields in by_graph.values() for own in fields))]))


def search(live: LiveDataset, text: str, limit: int) -> list[int]:
    row = row_of(live, text)
    return [row] if row >= 0 else live.opened.search.find(text, limit)


def row_of(live: LiveDataset, entity_id: str) -> int:
    """Return the row of the entity GRAPH:ID, or -1."""
    graphs = (graph for graph in live.opened.header.graphs if entity_id.startswith(f"{graph}:"))
    return int(live.opened.entities.rows((graph, entity_id[len(graph) + 1 :]) for graph in graphs).max(initial=-1))


def described(entity: Listed) -> dict[str, Any]:
    graph, entity_id, caption = entity.entity
    types = [{"id": graph, "name": graph}]
    return {"id": f"{graph}:{entity_id}", "name": caption, "description": entity.description, "type": types}


def _confidences(live: LiveDataset, queries: list[ReconciliationQuery]) -> list[dict[int, float]]:
    """Return the rows of each query's candidates, with their confidences."""
    graphs = live.opened.header.graphs
    wanted = [_wanted_graphs(query, graphs) for query in queries]
    by_graph = defaultdict(list)
    for number, query in enumerate(queries):
        by_graph[_graph_of_columns(live, query, wanted[number])].append(number)

    found: list[dict[int, float]] = [{} for _ in queries]
    for graph, numbers in by_graph.items():
        records = [_record(queries[number], graph) for number in numbers]
        top = len(graphs) * max(queries[number].top for number in numbers)
        for number, candidates in zip(numbers, live.model().candidates(records, graph, top), strict=True):
            rows = live.opened.entities.rows((own["graph"], own["id"]) for own in candidates).tolist()
            found[number] = {row: own["confidence"] for row, own in zip(rows, candidates, strict=True)}

    row_graphs = live.opened.index.graphs["entity"]
    results = []
    for query, own_graphs, confidences in zip(queries, wanted, found, strict=True):
        if (row := row_of(live, query.query or "")) >= 0:
            confidences = {row: 1.0}
        # The specification expects an entity of exactly the query's name, however unlikely a match it is.
        namesakes = dict.fromkeys(live.opened.search.named(query.query or "", MAX_LIMIT), 0.0)
        ranked = sorted((namesakes | confidences).items(), key=lambda item: -item[1])
        results.append(dict([item for item in ranked if row_graphs[item[0]] in own_graphs][: query.top]))
    return results


def _wanted_graphs(query: ReconciliationQuery, graphs: list[str]) -> list[str]:
    types = [query.type] if isinstance(query.type, str) and query.type else query.type or []
    if types and not set(types) & set(graphs):
        raise KgalignError(f"the type must be one of the graphs {', '.join(graphs)}")
    return [graph for graph in graphs if not types or graph in types]


def _graph_of_columns(live: LiveDataset, query: ReconciliationQuery, wanted: list[str]) -> str:
    """Return the graph that has most of a query's properties, and of those the first that is `wanted`."""
    named = {own.pid for own in query.properties}
    fields = live.opened.fields_by_graph
    return max(fields, key=lambda graph: (len(named.intersection(fields[graph])), graph in wanted))


def _record(query: ReconciliationQuery, graph: str) -> dict[str, Any]:
    record: dict[str, list[str]] = {NAME: [query.query] if query.query else []}
    for own in query.properties:
        for value in own.v if isinstance(own.v, list) else [own.v]:
            if isinstance(value, EntityValue):
                is_own = value.id.startswith(f"{graph}:")
                value = value.id.removeprefix(f"{graph}:") if is_own else value.name or value.id
            record.setdefault(own.pid, []).append(as_text(value))
    return {column: values if len(values) > 1 else "".join(values) for column, values in record.items()}
