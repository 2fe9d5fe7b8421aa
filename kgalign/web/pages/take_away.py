"""Take away: every export, writing into Neo4j, and where other programs look records up."""

import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from starlette.responses import Response

import kgalign
from kgalign.api.live.workspace import has_earlier_run, required_run
from kgalign.data.errors import KgalignError
from kgalign.data.progress import collected_warnings
from kgalign.graphdb import catalogue
from kgalign.graphdb.browser import browser_address, login_hint
from kgalign.graphdb.merged.header import read_header
from kgalign.graphdb.writeback import last_writeback
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.web.context import Context, Page
from kgalign.web.guard import MAX_REQUEST_BYTES, RECONCILIATION
from kgalign.web.pages.jobs import started
from kgalign.web.work.drafts import file_name, save_upload
from kgalign.web.work.tasks import Download, Drop, Export, Merge, WriteBack

Text = Annotated[str, Form()]
Percent = Annotated[int, Form(ge=round(100 * LINK_THRESHOLD), le=100)]
DEFAULT_PERCENT = round(100 * LINK_THRESHOLD)
router = APIRouter()


@router.get("/take-away")
def show(context: Page, percent: int = DEFAULT_PERCENT) -> Response:
    with context.site.workspace.connected() as database:
        header = catalogue.require(database, context.dataset)
        written = last_writeback(database, header)
        merged = read_header(database, header.name)
    root = str(context.request.base_url).rstrip("/")
    return context.page(
        "take_away.html",
        header=header,
        run=required_run(header),
        percent=min(max(percent, DEFAULT_PERCENT), 100),
        written=written,
        merged=merged,
        has_earlier_run=has_earlier_run(header),
        jobs=context.site.jobs.of(header.name),
        browser=browser_address(database.server),
        login=login_hint(database.server),
        max_sheet=MAX_REQUEST_BYTES,
        root=root,
        reconciliation=root + RECONCILIATION + context.site.access.lookup_key(header.uid),
    )


@router.post("/export")
def export(
    context: Page,
    what: Annotated[Download, Form()],
    format: Text = "",
    percent: Percent = DEFAULT_PERCENT,
    first: Text = "",
    second: Text = "",
    choose: Text = "",
) -> Response:
    task = Export(
        dataset=context.dataset,
        what=what,
        format=format,
        min_confidence=_min_confidence(percent),
        pair=(first or second, second or first) if first or second else None,
        choose=_for_every_property(choose),
    )
    return started(context, task)


@router.post("/write-back")
def write_back(
    context: Page, percent: Percent = DEFAULT_PERCENT, own_nodes: Annotated[bool, Form()] = False
) -> Response:
    return started(
        context, WriteBack(dataset=context.dataset, min_confidence=_min_confidence(percent), own_nodes=own_nodes)
    )


@router.post("/merge")
def merge(context: Page, percent: Percent = DEFAULT_PERCENT, choose: Text = "", prefix: Text = "") -> Response:
    task = Merge(
        prefix=prefix.strip() or None,
        dataset=context.dataset,
        min_confidence=_min_confidence(percent),
        choose=_for_every_property(choose),
    )
    return started(context, task)


@router.post("/drop")
def drop(context: Page, name: Text) -> Response:
    """Delete a dataset, with all that the workbench keeps of it."""
    if name.strip() != context.dataset:
        raise KgalignError("that is not the dataset's name, so nothing was deleted")
    with context.site.workspace.connected() as database:
        source = catalogue.require(database, context.dataset).source
    if draft := context.site.drafts.loaded_as(source):
        draft.delete()
    for job in context.site.jobs.of(context.dataset):
        context.site.jobs.delete(job)
    return started(context, Drop(dataset=context.dataset))


@router.post("/sheet")
def apply_sheet(context: Page, files: UploadFile) -> Response:
    with tempfile.TemporaryDirectory() as folder, collected_warnings() as warnings:
        path = Path(folder) / file_name(files.filename or "")
        save_upload(files.file, path)
        counts = _applied(context, path)
    rows = ", ".join(f"{counts[own]:,} {own}" for own in ("accept", "reject", "unsure", "split") if counts[own])
    context.notify(
        f"The sheet's answers are stored: {rows}" if rows else "The sheet has no answers in its first column"
    )
    for warning in warnings:
        context.notify(warning, "warning")
    return context.redirect(context.url("/decisions"))


def _applied(context: Context, path: Path) -> dict[str, int]:
    with kgalign.review(
        context.dataset, by=context.required_reviewer(), server=context.site.workspace.server
    ) as review:
        try:
            return review.apply(path, overwrite=False)
        except KgalignError as error:
            cause = str(error).replace(str(path), path.name)
            raise KgalignError(f"nothing was stored. {cause}") from error


def _min_confidence(percent: int) -> float | None:
    """A run without confidences refuses any threshold, even the default."""
    return None if percent == DEFAULT_PERCENT else percent / 100


def _for_every_property(rule: str) -> dict[str, str] | None:
    return {"*": rule} if rule else None
