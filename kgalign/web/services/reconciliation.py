"""The Reconciliation Service API 0.2, by which OpenRefine matches a column against a dataset.

A graph is a type, its columns are properties, and an entity's id is GRAPH:ID. Clients cannot send a token, so the
address holds a key that only reads this one dataset.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Query
from pydantic import TypeAdapter, ValidationError
from starlette.responses import JSONResponse, Response

from kgalign.api.live import case_view, entity_view, reconciling
from kgalign.api.live.reconciling import ExtensionQuery, ReconciliationQuery
from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import MINTED
from kgalign.graphdb import catalogue
from kgalign.graphdb.headers import Header
from kgalign.web.context import Context, Opened, Page
from kgalign.web.guard import RECONCILIATION
from kgalign.web.rendering import template

BATCH_SIZE = 50  # Clients are asked to send this many queries at once.
MAX_BATCH = 10_000
MAX_SUGGESTED = 10
QUERIES = TypeAdapter(dict[str, ReconciliationQuery])
EXTENSION = TypeAdapter(ExtensionQuery)
Parsed = TypeVar("Parsed")
Cursor = Annotated[int, Query(ge=0, le=1000)]
Prefix = Annotated[str, Query(max_length=500)]
_CALLBACK = re.compile(r"[A-Za-z_$][\w$]{0,99}", re.ASCII)
router = APIRouter(prefix=RECONCILIATION + "{key}", tags=["reconciliation"])


@router.get("")
@router.get("/", include_in_schema=False)
def by_get(context: Page, key: str, queries: str | None = None, extend: str | None = None) -> Response:
    """Return the service's manifest, or answer a batch of `queries` or a query to `extend` data."""
    return _answer(context, key, queries, extend)


@router.post("")
@router.post("/", include_in_schema=False)
def by_post(
    context: Page, key: str, queries: Annotated[str | None, Form()] = None, extend: Annotated[str | None, Form()] = None
) -> Response:
    """Answer a batch of `queries`, or a query to `extend` data."""
    return _answer(context, key, queries, extend)


@router.get("/suggest/entity")
def suggest_entity(context: Page, key: str, prefix: Prefix = "", cursor: Cursor = 0) -> Response:
    with _opened(context, key) as (database, _, live), live.lock:
        found = entity_view.listed(live, database, reconciling.search(live, prefix, cursor + MAX_SUGGESTED)[cursor:])
    described = map(reconciling.described, found)
    return _json(context, {"result": [own | {"notable": own["type"]} for own in described]})


@router.get("/suggest/type")
def suggest_type(context: Page, key: str, prefix: Prefix = "", cursor: Cursor = 0) -> Response:
    return _json(context, {"result": _suggested(_header(context, key).graphs, prefix, cursor)})


@router.get("/suggest/property")
def suggest_property(context: Page, key: str, prefix: Prefix = "", cursor: Cursor = 0) -> Response:
    with _opened(context, key) as (_, _, live):
        return _json(context, {"result": _suggested(reconciling.properties(live), prefix, cursor)})


@router.get("/properties")
def propose_properties(context: Page, key: str, type: str = "", limit: Annotated[int, Query(ge=1)] = 100) -> Response:
    with _opened(context, key) as (_, _, live):
        proposed = [{"id": own, "name": own} for own in reconciling.properties(live, type)[:limit]]
    return _json(context, {"type": type, "limit": limit, "properties": proposed})


@router.get("/preview")
def preview(context: Page, key: str, id: str) -> Response:
    with _opened(context, key) as (database, _, live), live.lock:
        row = reconciling.row_of(live, id)
        if row < 0:
            raise HTTPException(404, f"there is no entity {id}")
        return template("preview.html", side=case_view.side_of(live, database, row))


def _answer(context: Context, key: str, queries: str | None, extend: str | None) -> Response:
    if queries is None and extend is None:
        return _json(context, _manifest(context, key))
    with _opened(context, key) as (database, _, live):
        if queries is None:
            return _json(context, reconciling.extend(live, database, _parsed(EXTENSION, extend or "")))
        batch = _parsed(QUERIES, queries)
        if len(batch) > MAX_BATCH:
            raise HTTPException(413, f"a batch may have {MAX_BATCH:,} queries at most")
        results = reconciling.reconcile(live, database, list(batch.values()))
    return _json(context, {name: {"result": result} for name, result in zip(batch, results, strict=True)})


def _manifest(context: Context, key: str) -> dict[str, Any]:
    header = _header(context, key)
    address = str(context.request.base_url).rstrip("/") + RECONCILIATION + key
    space = f"{MINTED}{quote(header.name, safe='')}:"
    page = address + "/preview?id={{id}}"
    return {
        "versions": ["0.2"],
        "name": f"{header.name} (kgalign)",
        "serviceVersion": version("kgalign"),
        "identifierSpace": space,
        "schemaSpace": space,
        "defaultTypes": [{"id": graph, "name": graph} for graph in header.graphs],
        "batchSize": BATCH_SIZE,
        "view": {"url": page},
        "preview": {"url": page, "width": 420, "height": 240},
        "suggest": {
            own: {"service_url": address, "service_path": f"/suggest/{own}"} for own in ("entity", "type", "property")
        },
        "extend": {"propose_properties": {"service_url": address, "service_path": "/properties"}},
    }


def _header(context: Context, key: str) -> Header:
    with context.site.workspace.connected() as database:
        for header, _ in catalogue.listing(database):
            if header.uid == context.site.access.uid_of(key):
                return header
    raise HTTPException(404, "the dataset of this address has been dropped")


@contextmanager
def _opened(context: Context, key: str) -> Iterator[Opened]:
    # The key decides which dataset is read, whatever the query names.
    context.dataset = _header(context, key).name
    with context.opened(patience=None) as opened:
        yield opened


def _parsed(adapter: TypeAdapter[Parsed], text: str) -> Parsed:
    try:
        return adapter.validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        raise KgalignError(f"{'.'.join(map(str, problem['loc'])) or 'the query'}: {problem['msg']}") from None


def _suggested(names: list[str], prefix: str, cursor: int) -> list[dict[str, str]]:
    fitting = [{"id": name, "name": name} for name in names if prefix.casefold() in name.casefold()]
    return fitting[cursor : cursor + MAX_SUGGESTED]


def _json(context: Context, content: object) -> Response:
    """Return JSON, or the JSONP that older clients ask for with a `callback`."""
    response = JSONResponse(content)
    callback = context.request.query_params.get("callback")
    if callback is None:
        return response
    if not _CALLBACK.fullmatch(callback):
        raise KgalignError("the callback must be a plain name")
    return Response(b"/**/%b(%b)" % (callback.encode(), bytes(response.body)), media_type="text/javascript")
