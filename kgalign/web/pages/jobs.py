"""The progress and the result of work that takes long."""

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from kgalign.api.live.workspace import latest_run
from kgalign.data.errors import KgalignError
from kgalign.graphdb import catalogue
from kgalign.web.context import Context, Page
from kgalign.web.work.tasks import Task, Train

router = APIRouter()


def started(context: Context, task: Task) -> Response:
    """Start a task, and show its progress."""
    with context.site.workspace.connected() as database:
        return context.redirect(f"/jobs/{context.site.jobs.start(task, database.server).id}")


@router.post("/learn")
def learn(context: Page) -> Response:
    """Train again, with the settings of the last training if that was of the default method."""
    with context.site.workspace.connected() as database:
        run = latest_run(catalogue.require(database, context.dataset))
    settings = run.settings if run and run.has_confidences else context.site.settings
    # The run may have come from a machine with another device.
    settings = settings.model_copy(update={"device": context.site.settings.device})
    return started(context, Train(dataset=context.dataset, settings=settings))


@router.get("/jobs/{job_id}")
def show(context: Page, job_id: str) -> Response:
    job = context.site.jobs.get(job_id)
    is_loading = isinstance(job.task, Train) and job.task.draft and job.state.status != "done"
    context.dataset = "" if is_loading or job.task.kind == "drop" else job.task.dataset
    return context.page("job.html", job=job)


@router.post("/jobs/{job_id}/cancel")
def cancel(context: Page, job_id: str) -> Response:
    context.site.jobs.cancel(context.site.jobs.get(job_id))
    return context.redirect(f"/jobs/{job_id}")


@router.post("/jobs/{job_id}/again")
def again(context: Page, job_id: str) -> Response:
    task = context.site.jobs.get(job_id).task
    if isinstance(task, Train) and task.draft and task.draft != context.site.drafts.read(task.draft.id):
        context.notify("these files were changed meanwhile; check them, and train from here", "warning")
        return context.redirect(f"/drafts/{task.draft.id}")
    return started(context, task)


@router.get("/jobs/{job_id}/file")
def download(context: Page, job_id: str) -> Response:
    job = context.site.jobs.get(job_id)
    if not job.state.file:
        raise KgalignError("this job has made no file")
    return FileResponse(job.folder / job.state.file, media_type="application/octet-stream", filename=job.state.file)
