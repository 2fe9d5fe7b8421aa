"""Explore: searching, one entity with its cluster, joining two clusters, and what has changed."""

from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from kgalign.api.live import clusters, entity_view
from kgalign.api.live.later import NotReady
from kgalign.api.live.workspace import has_earlier_run
from kgalign.graphdb.browser import browser_address, cluster_query, login_hint
from kgalign.results.diff.training import without_figures
from kgalign.web.context import PATIENCE, Page
from kgalign.web.pages.review import PAGE_SIZE, NamedCase
from kgalign.web.rendering import template

MAX_FOUND = 30
router = APIRouter()


@router.get("/explore")
def search(context: Page, q: Annotated[str, Query(max_length=500)] = "", graph: str = "", id: str = "") -> Response:
    """Search for entities. If `graph` and `id` name one, the search is for another to join it with."""
    with context.reading() as (database, header, live):
        trained = live.trained
        rows = trained.search.find(q, MAX_FOUND + 1) if q.strip() else trained.examples
        found = entity_view.listed(live, database, rows[:MAX_FOUND])
        joining = entity_view.listed(live, database, [trained.entities.require((graph, id))])[0] if id else None
    return context.page(
        "explore.html", header=header, q=q, found=found, has_more=len(rows) > MAX_FOUND, joining=joining
    )


@router.get("/entity")
def entity(context: Page, graph: str, id: str) -> Response:
    with context.reading() as (database, header, live):
        view = entity_view.view_entity(live, database, (graph, id))
    browser = browser_address(database.server, cmd="edit", arg=cluster_query(header.source.uid, view.keys))
    return context.page("entity.html", header=header, view=view, browser=browser, login=login_hint(database.server))


@router.get("/entity/facts")
def predicted_facts(context: Page, graph: str, id: str) -> Response:
    """This is a part of the entity's page. It comes by itself, as the first use of the model of facts takes long."""
    try:
        with context.opened() as (_, _, live):
            facts = live.facts.about(live.trained.entities.require((graph, id)), live.reviewed(), PATIENCE)
            with live.lock:
                proposed = entity_view.proposed_facts(live, facts)
    except NotReady:
        return Response(status_code=202)
    return template("predicted_facts.html", context=context, facts=proposed)


@router.get("/join")
def before_joining(context: Page, case: NamedCase) -> Response:
    with context.reading() as (database, header, live):
        x, y = case.rows(live.trained.entities)
        sides = [entity_view.view_cluster(live, database, row) for row in (x, y)]
        size = clusters.joined_size(live, x, y)
    return context.page("join.html", header=header, case=case, sides=sides, size=size)


@router.get("/changes")
def changes(context: Page, start: Annotated[int, Query(ge=0)] = 0) -> Response:
    with context.opened() as (_, header, live):
        diff = live.trained.changes.get(PATIENCE) if has_earlier_run(header) else None
    if diff is None:
        return context.page("changes.html", header=header, counts=None)
    shown = slice(start, start + PAGE_SIZE)
    # The change of a cluster of two is that of its link.
    links, larger = diff.links, diff.clusters[diff.clusters["size"] > 2]
    return context.page(
        "changes.html",
        header=header,
        counts=diff.counts(),
        links=links[shown].to_dict("records"),
        clusters=larger[shown].to_dict("records"),
        paging={"start": start, "size": PAGE_SIZE, "total": max(len(links), len(larger))},
        without_figures=without_figures,
    )
