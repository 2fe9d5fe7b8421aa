"""Start: the datasets, and making a new one from files or labels."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, UploadFile
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from kgalign.api.connection import choose_server
from kgalign.api.live.workspace import latest_run
from kgalign.data.errors import KgalignError
from kgalign.data.source import check_name
from kgalign.graphdb import catalogue
from kgalign.graphdb.source_nodes import user_labels
from kgalign.io.tables.excel import sheet_names
from kgalign.web.context import PATIENCE, Context, Page
from kgalign.web.pages.draft_form import ENCODINGS, has_encoding, read_form
from kgalign.web.pages.jobs import started
from kgalign.web.work.drafts import Draft
from kgalign.web.work.previews import graph_previews
from kgalign.web.work.tasks import Train

MAX_REVIEWER_LENGTH = 60
router = APIRouter()


async def _form(request: Request) -> FormData:
    return await request.form(max_fields=10_000)


@router.get("/")
def start(context: Page) -> Response:
    with context.site.workspace.connected() as database:
        datasets = [(header, latest_run(header)) for header, _ in catalogue.listing(database)]
        labels = user_labels(database)
    site = context.site
    site.drafts.delete_outdated([header.source for header, _ in datasets])
    drafts = [draft for draft in site.drafts.all() if not draft.loaded]
    return context.page("start.html", datasets=datasets, labels=labels, drafts=drafts, jobs=site.jobs.all())


@router.post("/upload/sources")
def add_files(context: Page, files: list[UploadFile], draft: str | None = None) -> Response:
    with context.site.drafts.changing(draft) as changed:
        for file in files:
            changed.add_file(file.filename or "", file.file)
    return context.redirect(f"/drafts/{changed.id}")


@router.post("/labels")
def add_labels(context: Page, labels: Annotated[list[str] | None, Form()] = None, draft: str | None = None) -> Response:
    if not labels:
        raise KgalignError("tick at least one label")
    with context.site.drafts.changing(draft) as changed:
        for label in labels:
            changed.add_label(label)
    return context.redirect(f"/drafts/{changed.id}")


@router.get("/drafts/{draft_id}")
def show_draft(context: Page, draft_id: str) -> Response:
    draft = context.site.drafts.read(draft_id)
    with context.site.workspace.connected() as database:
        names = [header.name for header, _ in catalogue.listing(database)]
        labels = user_labels(database)
    previews = graph_previews(draft, context.site.workspace.given_server, PATIENCE)
    name = draft.dataset or " + ".join(list(draft.graphs)[:3])
    return context.page(
        "draft.html",
        draft=draft,
        name=name,
        is_taken=name in names,
        previews=previews,
        labels=labels,
        encodings=[ENCODINGS if has_encoding(source) else {} for source in draft.sources],
        sheets=[[] if source.is_label else sheet_names(draft.path(source)) for source in draft.sources],
    )


@router.post("/drafts/{draft_id}")
def change_draft(context: Page, draft_id: str, form: Annotated[FormData, Depends(_form)]) -> Response:
    running = (job.task for job in context.site.jobs.all() if job.is_running)
    if any(isinstance(task, Train) and task.draft and task.draft.id == draft_id for task in running):
        raise KgalignError("these files are being loaded; cancel that before you change them")
    with context.site.drafts.changing(draft_id) as draft:
        if "discard" in form:
            draft.sources = []
        else:
            read_form(draft, form)
        if (position := str(form.get("remove", ""))).isdecimal() and int(position) < len(draft.sources):
            draft.remove(int(position))
    if not draft.sources:
        return context.redirect("/")
    return _train(context, draft) if "train" in form else context.redirect(f"/drafts/{draft.id}")


@router.post("/reviewer")
def name_reviewer(context: Page, back: Annotated[str, Form()], name: Annotated[str, Form()] = "") -> Response:
    return context.named(context.redirect(back), " ".join(name.split())[:MAX_REVIEWER_LENGTH])


@router.post("/neo4j")
def start_neo4j(context: Page, back: Annotated[str, Form()]) -> Response:
    choose_server(context.site.workspace.given_server)
    return context.redirect(back)


def _train(context: Context, draft: Draft) -> Response:
    check_name(draft.dataset)
    stated = {
        kind: tuple(graph for graph in draft.graphs if draft.of(graph).duplicates == kind)
        for kind in ("unique", "duplicates")
    }
    task = Train(dataset=draft.dataset, settings=context.site.settings.model_copy(update=stated), draft=draft)
    return started(context, task)
