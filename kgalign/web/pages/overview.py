"""Overview: what the latest run has found."""

from fastapi import APIRouter
from starlette.responses import Response

from kgalign.api.live import history, overview
from kgalign.web.context import Page

router = APIRouter()


@router.get("/overview")
def show(context: Page) -> Response:
    with context.reading() as (_, header, live):
        values = {
            "found": overview.findings(live),
            "measured": overview.measurement(live, context.site.leases.held(header.name)),
            "draft": context.site.drafts.loaded_as(header.source),
            "counts": history.counts(live),
        }
    return context.page("overview.html", 200, header=header, jobs=context.site.jobs.of(header.name), **values)
