"""Storing decisions, and taking them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import pandas as pd
from fastapi import APIRouter, Form
from starlette.responses import Response

from kgalign.api.live import clusters, history
from kgalign.api.live.case_view import case_in_words
from kgalign.data.errors import KgalignError, ServerError
from kgalign.data.progress import collected_warnings
from kgalign.reviews.wording import counted, quoted
from kgalign.web.context import Context, Opened, Page, Step
from kgalign.web.pages.review import NamedCase

Text = Annotated[str, Form()]
OUTCOMES = {"accept": "Accepted", "reject": "Rejected", "unsure": "Marked as unsure"}
router = APIRouter()


@router.post("/decide")
def decide(
    context: Page,
    case: NamedCase,
    decision: Annotated[Literal["accept", "reject", "unsure"], Form()],
    data: Text,
    back: Text,
    comment: Text = "",
) -> Response:
    with _changing(context) as opened:
        try:
            stored = context.store(opened, data).decide(case, decision, comment.strip())
        except KgalignError as error:
            if comment.strip() and not isinstance(error, ServerError):
                raise KgalignError(f"{error}. Your comment was: {comment}") from error
            raise
        if stored["by"].ne(context.reviewer).any():
            context.notify("the same had been decided already, and your comment was added to that", "warning")
            return context.redirect(back)
        _note(context, f"{OUTCOMES[decision]}: {case_in_words(opened.live, case)}", stored, back)
    return context.redirect(back)


@router.post("/split")
def split(context: Page, graph: str, id: str, data: Text, back: Text, members: Annotated[int, Form()]) -> Response:
    """Split an entity off, if its cluster still has the number of `members` that the page showed."""
    with _changing(context) as opened:
        store, live = context.store(opened, data), opened.live
        row = live.trained.entities.require((graph, id))
        with live.lock:
            if len(clusters.cluster_of(live, row)[0]) != members:
                raise KgalignError("nothing was stored, as this cluster has changed meanwhile; look again")
            rejections = clusters.splitting(live, row)
        description = f"Split {quoted(live.trained.index.caption(row))} off from {counted(len(rejections), 'record')}"
        _note(context, description, store.record_links(rejections), back)
    return context.redirect(back)


@router.post("/join")
def join(context: Page, case: NamedCase, data: Text, members: Annotated[int, Form()]) -> Response:
    """Join two clusters, if they still have the number of `members` that the page showed."""
    back = context.url("/entity", graph=case.graph, id=case.id)
    # That this makes duplicates needs no warning, as the page has just asked about that.
    with context.opened(patience=None) as opened:
        store, live = context.store(opened, data), opened.live
        with live.lock:
            x, y = case.rows(live.trained.entities)
            if clusters.joined_size(live, x, y) != members:
                raise KgalignError("nothing was stored, as these clusters have changed meanwhile; look again")
            acceptances = clusters.joining(live, x, y)
        _note(context, f"Joined {members:,} records", store.record_links(acceptances), back)
    return context.redirect(back)


@router.post("/undo")
def undo(context: Page, data: Text) -> Response:
    if not context.steps:
        raise KgalignError("there is nothing to undo here; any decision can be taken back under Review, Decided")
    step = context.steps[-1]
    with _changing(context) as opened:
        is_undone = context.store(opened, data).withdraw(step.stored)
    context.steps.pop()
    if not is_undone:
        raise KgalignError("someone has taken that decision back or changed it already")
    context.notify(f"This is undone: {step.description[0].lower()}{step.description[1:]}")
    return context.redirect(step.page)


@router.post("/withdraw")
def withdraw(context: Page, pair: Text, moment: Annotated[int, Form()], data: Text, back: Text) -> Response:
    """Take anyone's decision back, unless it has changed since the page showed it."""
    with _changing(context) as opened:
        with opened.live.lock:
            seen = history.made_together(opened.live, pair, moment)
        if seen.empty or not context.store(opened, data).withdraw(seen):
            raise KgalignError("someone has taken that decision back or changed it already")
    context.notify("The decision is taken back")
    return context.redirect(back)


@contextmanager
def _changing(context: Context) -> Iterator[Opened]:
    """Open the dataset, however long that takes, and pass any warnings on to the visitor."""
    with collected_warnings() as warnings, context.opened(patience=None) as opened:
        yield opened
    for warning in warnings:
        context.notify(warning, "warning")


def _note(context: Context, description: str, stored: pd.DataFrame, page: str) -> None:
    if stored.empty:
        context.notify("the same had been decided already, and that decision was kept", "warning")
    else:
        context.steps.append(Step(description, stored, page))
