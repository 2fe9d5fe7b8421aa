"""Lookups as JSON. The server describes them at /openapi.json."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from kgalign.api.live import entity_view
from kgalign.api.live.workspace import latest_run
from kgalign.graphdb import catalogue
from kgalign.web.context import Page

MAX_RECORDS = 10_000
MAX_TOP = 100
FAILURES = {
    400: "The request names something that is not there.",
    401: "The token is missing or wrong.",
    409: "The dataset is not trained.",
    503: "Neo4j is not answering.",
}
Value = str | bool | int | float | None
Dataset = Annotated[str, Query(description="The dataset's name.")]
# The guard checks the token before any of this runs. It is named here only for the description.
router = APIRouter(
    prefix="/api",
    tags=["lookups"],
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={status: {"description": cause} for status, cause in FAILURES.items()},
)


class DatasetSummary(BaseModel):
    name: str
    graphs: list[str]
    entities: int
    run: str | None = Field(description="The id of the latest run on the present data, if there is one.")


class Entity(BaseModel):
    graph: str
    id: str
    name: str = Field(description="The name, or else the id.")
    description: str


class SourcedValue(BaseModel):
    value: str
    chosen: bool = Field(description="Whether a merge under the default rules takes this value.")
    sources: list[str] = Field(description="GRAPH:ID of each member that has it.")


class Cluster(BaseModel):
    size: int
    members: list[Entity] = Field(description="The entity itself, and then up to 100 others.")
    record: dict[str, list[SourcedValue]]


class Question(BaseModel, extra="forbid"):
    records: list[dict[str, Value | list[Value]]] = Field(
        max_length=MAX_RECORDS, description="Each has any of the graph's columns. `name` always stands for the name."
    )
    graph: str | None = Field(None, description="Whose columns the records have. One graph alone need not be named.")
    top: int = Field(3, ge=1, le=MAX_TOP)


class Candidate(BaseModel):
    graph: str
    id: str
    name: str
    cluster: str | None = Field(description="GRAPH:ID of the cluster's first member, if the entity has any link.")
    confidence: float = Field(description="The probability that the record is this entity.")
    match: bool = Field(description="Whether the confidence reaches 0.5.")
    evidence: str


class Answers(BaseModel):
    run: str
    candidates: list[list[Candidate]] = Field(description="A list for each record in its order, the best first.")


@router.get("/datasets")
def datasets(context: Page) -> list[DatasetSummary]:
    """List the datasets."""
    with context.site.workspace.connected() as database:
        runs = [(header, latest_run(header)) for header, _ in catalogue.listing(database)]
    return [
        DatasetSummary(name=own.name, graphs=own.graphs, entities=own.entities, run=run.id if run else None)
        for own, run in runs
    ]


@router.post("/match")
def match(context: Page, dataset: Dataset, question: Question) -> Answers:
    """Say which entity each record is. Nothing is stored."""
    with context.opened(patience=None) as (_, _, live):
        model = live.model()
    found = model.candidates(question.records, question.graph, question.top)
    return Answers(run=model.run_id, candidates=[[Candidate(**own) for own in listed] for listed in found])


@router.get("/search")
def search(
    context: Page,
    dataset: Dataset,
    q: Annotated[str, Query(max_length=500)],
    limit: Annotated[int, Query(ge=1, le=MAX_TOP)] = 10,
) -> list[Entity]:
    """Find entities by a part of their name, or else of their id or of a value."""
    with context.opened(patience=None) as (database, _, live), live.lock:
        return list(map(_entity, entity_view.listed(live, database, live.trained.search.find(q, limit))))


@router.get("/cluster")
def cluster(context: Page, dataset: Dataset, graph: str, id: str) -> Cluster:
    """Return an entity's cluster and its merged record, under the decisions so far."""
    with context.opened(patience=None) as (database, _, live), live.lock:
        view = entity_view.view_entity(live, database, (graph, id))
    record = {
        key: [SourcedValue(value=own.value, chosen=own.is_chosen, sources=own.sources) for own in values]
        for key, values in view.record.items()
    }
    return Cluster(size=view.cluster_size, members=list(map(_entity, view.members)), record=record)


def _entity(listed: entity_view.Listed) -> Entity:
    graph, entity_id, caption = listed.entity
    return Entity(graph=graph, id=entity_id, name=caption, description=listed.description)
