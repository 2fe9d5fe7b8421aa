"""Answering the queries of the Reconciliation Service API 0.2. An entity's id there is GRAPH:ID."""

from collections import ChainMap, defaultdict
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from kgalign.api.live.clusters import cluster_of
from kgalign.api.live.dataset import LiveDataset
from kgalign.api.live.entity_view import Listed, listed
from kgalign.data.errors import KgalignError
from kgalign.graphdb.database import Database
from kgalign.reviews.side_by_side import NAME, fields_by_entity, learned_pairs
from kgalign.reviews.verdicts import ENTITY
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
    """Answer a query for data extension. For a field that an entity lacks, the rest of its cluster speaks."""
    rows = {entity_id: row_of(live, entity_id) for entity_id in query.ids}
    with live.lock:
        members = {row: [row, *cluster_of(live, row)[0].tolist()] for row in rows.values() if row >= 0}
    needed = list({member for cluster in members.values() for member in cluster})
    by_member = fields_by_entity(live.trained.index, live.trained.attributes(database, needed), needed)
    fields = {row: ChainMap(*(by_member[member] for member in cluster)) for row, cluster in members.items()}
    for row in rows.values():
        fields.setdefault(row, ChainMap())
    wanted = [own.id for own in query.properties]
    return {
        "meta": [{"id": own, "name": own} for own in wanted],
        "rows": {
            entity_id: {own: [{"str": value} for value in fields[row].get(own, [])] for own in wanted}
            for entity_id, row in rows.items()
        },
    }


def properties(live: LiveDataset, graph: str = "") -> list[str]:
    """Return the fields of one graph, or of all if there is no such graph."""
    by_graph = live.trained.fields_by_graph
    return list(dict.fromkeys([NAME, *by_graph.get(graph, (own for fields in by_graph.values() for own in fields))]))


def search(live: LiveDataset, text: str, limit: int) -> list[int]:
    row = row_of(live, text)
    return [row] if row >= 0 else live.trained.search.find(text, limit)


def row_of(live: LiveDataset, entity_id: str) -> int:
    """Return the row of the entity GRAPH:ID, or -1."""
    graphs = (graph for graph in live.trained.header.graphs if entity_id.startswith(f"{graph}:"))
    return int(live.trained.entities.rows((graph, entity_id[len(graph) + 1 :]) for graph in graphs).max(initial=-1))


def described(entity: Listed) -> dict[str, Any]:
    graph, entity_id, caption = entity.entity
    types = [{"id": graph, "name": graph}]
    return {"id": f"{graph}:{entity_id}", "name": caption, "description": entity.description, "type": types}


def _confidences(live: LiveDataset, queries: list[ReconciliationQuery]) -> list[dict[int, float]]:
    """Return the rows of each query's candidates, with their confidences."""
    graphs = live.trained.header.graphs
    wanted = [_wanted_graphs(query, graphs) for query in queries]
    by_graph = defaultdict(list)
    for number, query in enumerate(queries):
        by_graph[_graph_of_columns(live, query, wanted[number])].append(number)

    found: list[dict[int, float]] = [{} for _ in queries]
    for graph, numbers in by_graph.items():
        records = [_record(live, queries[number], graph) for number in numbers]
        top = len(graphs) * max(queries[number].top for number in numbers)
        for number, candidates in zip(numbers, live.model().candidates(records, graph, top), strict=True):
            found[number] = _shared_in_clusters(live, candidates)

    row_graphs = live.trained.index.graphs[ENTITY]
    results = []
    for query, own_graphs, confidences in zip(queries, wanted, found, strict=True):
        if (row := row_of(live, query.query or "")) >= 0:
            confidences = {row: 1.0}
        # The specification expects an entity of exactly the query's name, however unlikely a match it is.
        namesakes = dict.fromkeys(live.trained.search.named(query.query or "", MAX_LIMIT), 0.0)
        ranked = sorted((namesakes | confidences).items(), key=lambda item: -item[1])
        results.append(dict([item for item in ranked if row_graphs[item[0]] in own_graphs][: query.top]))
    return results


def _wanted_graphs(query: ReconciliationQuery, graphs: list[str]) -> list[str]:
    types = [query.type] if isinstance(query.type, str) and query.type else query.type or []
    if types and not set(types) & set(graphs):
        raise KgalignError(f"the type must be one of the graphs {', '.join(graphs)}")
    return [graph for graph in graphs if not types or graph in types]


def _shared_in_clusters(live: LiveDataset, candidates: list[dict[str, Any]]) -> dict[int, float]:
    """Return the candidates' confidences by their rows. What speaks for one speaks for those that it is linked to."""
    rows = live.trained.entities.rows((own["graph"], own["id"]) for own in candidates).tolist()
    confidences = {}
    best_by_cluster: dict[str, tuple[float, int]] = {}
    for row, candidate in sorted(zip(rows, candidates, strict=True), key=lambda pair: -pair[1]["confidence"]):
        confidences[row] = candidate["confidence"]
        if candidate["cluster"]:
            best, best_row = best_by_cluster.setdefault(candidate["cluster"], (confidences[row], row))
            with live.lock:
                is_known = live.links.known[row] == live.links.known[best_row]
                link = 1.0 if is_known else live.trained.index.strength(ENTITY, row, best_row) or 0.0
            confidences[row] = max(confidences[row], best * link)
    return confidences


def _column(live: LiveDataset, graph: str, pid: str) -> str | None:
    """Return a graph's column for a property: the one of that name, or else one that the run compares with it."""
    fields = live.trained.fields_by_graph
    if pid == NAME or pid in fields[graph]:
        return pid
    for other_graph in fields:
        for column, other_column in learned_pairs(live.trained.index, graph, other_graph)[0]:
            if other_column == pid:
                return column
    return None


def _graph_of_columns(live: LiveDataset, query: ReconciliationQuery, wanted: list[str]) -> str:
    """Return the graph that has a column for most of a query's properties, at best under the same names."""
    fields = live.trained.fields_by_graph

    def fit(graph: str) -> tuple[int, int, bool]:
        columns = {own.pid: _column(live, graph, own.pid) for own in query.properties}
        return sum(map(bool, columns.values())), sum(pid == column for pid, column in columns.items()), graph in wanted

    return max(fields, key=fit)


def _record(live: LiveDataset, query: ReconciliationQuery, graph: str) -> dict[str, Any]:
    """Return a query as a record of this graph. A field that only another graph has is left out."""
    record: dict[str, list[str]] = {NAME: [query.query] if query.query else []}
    attributes = live.trained.fields_by_graph[graph]
    for own in query.properties:
        column = _column(live, graph, own.pid)
        if column is None and own.pid in properties(live):
            continue
        heading = NAME if column == NAME else attributes.get(column or own.pid, own.pid)
        for value in own.v if isinstance(own.v, list) else [own.v]:
            if isinstance(value, EntityValue):
                is_own = value.id.startswith(f"{graph}:")
                value = value.id.removeprefix(f"{graph}:") if is_own else value.name or value.id
            record.setdefault(heading, []).append(as_text(value))
    return {column: values if len(values) > 1 else "".join(values) for column, values in record.items()}
