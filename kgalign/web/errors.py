"""What the visitor is told when a request cannot be answered, and what to do next."""

import json
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from kgalign.api.live.later import NotReady
from kgalign.api.live.workspace import NeedsTraining
from kgalign.data.errors import KgalignError
from kgalign.graphdb.server import NoAnswer, named_server
from kgalign.web.context import Context
from kgalign.web.rendering import as_sentence, failure, is_for_program

MAX_PROBLEMS = 10
STATUSES: dict[type, int] = {NoAnswer: 503, NeedsTraining: 409}


def handle_errors(app: FastAPI) -> None:
    app.add_exception_handler(KgalignError, _expected)
    app.add_exception_handler(HTTPException, _of_protocol)
    app.add_exception_handler(RequestValidationError, _malformed)
    app.add_exception_handler(Exception, _unexpected)


async def _expected(request: Request, error: Exception) -> Response:
    if is_for_program(request):
        return JSONResponse({"detail": str(error)}, STATUSES.get(type(error), 400))
    context = Context(request)
    if isinstance(error, NoAnswer):
        is_own = not (context.site.workspace.given_server or named_server())
        return context.page("neo4j_down.html", 503, cause=error, is_own=is_own, back=_previous_page(request))
    if request.method == "POST":
        context.notify(error, "failed")
        return context.redirect(_previous_page(request))
    if isinstance(error, NotReady):
        return context.page("loading.html", 202, activity=error)
    if isinstance(error, NeedsTraining):
        return context.page("untrained.html", cause=error, jobs=context.site.jobs.of(context.dataset))
    return failure(request, 400, "This page cannot be shown", as_sentence(error))


async def _of_protocol(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    title = "There is no such page" if error.status_code == 404 else "This request was refused"
    return failure(request, error.status_code, title, as_sentence(error.detail))


async def _malformed(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    if is_for_program(request):
        # The input is not repeated, as it may be long, or no JSON at all.
        problems = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()[:MAX_PROBLEMS]]
        return Response(json.dumps({"detail": problems}), 422, media_type="application/json")
    causes = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    return failure(request, 422, "Something is missing or wrong", f"Go back and try again ({causes}).")


async def _unexpected(request: Request, error: Exception) -> Response:
    advice = "Your decisions are safe. Try again; the window in which `kgalign serve` runs has the details."
    return failure(request, 500, "kgalign has met an error of its own", advice)


def _previous_page(request: Request) -> str:
    previous = urlsplit(request.headers.get("referer", "/"))
    return "/" + previous.path.lstrip("/\\") + (f"?{previous.query}" if previous.query else "")
