"""Review and Check: the next case, any one case, and all that has been decided."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from starlette.responses import Response

from kgalign.api.live import history, overview
from kgalign.api.live.case_view import view_case
from kgalign.api.live.dataset import SAMPLE, Queue
from kgalign.reviews.verdicts import FACT, Case
from kgalign.web.context import PATIENCE, Context, Opened, Page

Kind = Literal["entity", "relation", "fact"]
PAGE_SIZE = 50
router = APIRouter()


async def _case(
    graph: str, id: str, other_graph: str, other_id: str, kind: Kind = "entity", relation: str = ""
) -> Case:
    return Case(kind, graph, id, other_graph, other_id, relation if kind == FACT else "")


NamedCase = Annotated[Case, Depends(_case)]


@router.get("/review")
def next_case(context: Page, queue: Kind = "entity") -> Response:
    with context.opened() as opened:
        if queue == FACT:
            opened.live.facts.find_cases(opened.live.reviewed(), PATIENCE)
        with opened.live.lock:
            values = _next(context, opened, queue)
    return context.page("review.html", 200, **values)


@router.get("/check")
def check(context: Page) -> Response:
    with context.reading() as opened:
        values = _next(context, opened, SAMPLE)
        measured = overview.measurement(opened.live, context.site.leases.held(context.dataset))
    return context.page("check.html", 200, measured=measured, **values)


@router.get("/case")
def one_case(context: Page, case: NamedCase) -> Response:
    with context.reading() as (database, header, live):
        view = view_case(live, database, case)
        counts = history.counts(live)
    return context.page("review.html", header=header, view=view, queue=None, counts=counts)


@router.get("/decisions")
def decisions(context: Page, unsure: bool = False, start: Annotated[int, Query(ge=0)] = 0) -> Response:
    with context.reading() as (_, header, live):
        rows, total = history.history(live, start, PAGE_SIZE, unsure)
        counts = history.counts(live)
    paging = {"start": start, "size": PAGE_SIZE, "total": total}
    return context.page("decisions.html", header=header, rows=rows, unsure=unsure, counts=counts, paging=paging)


@router.post("/lease", status_code=204)
def renew_lease(context: Page) -> None:
    context.site.leases.renew(context.visitor.id)


def _next(context: Context, opened: Opened, queue: Queue) -> dict[str, object]:
    database, header, live = opened
    case = context.site.leases.take(context.visitor.id, header.name, live.open_cases(queue))
    return {
        "header": header,
        "queue": queue,
        "view": view_case(live, database, case) if case else None,
        "are_all_taken": case is None and any(live.open_cases(queue)),
        "counts": history.counts(live),
    }
